// The fields that an annotated solver lends to the writer, from an LU to the next FU.
//
// OpenFOAM changes fields in places that no directive marks, so a directive is only a hint.
// libapio's windows/tracker.hpp rehearses and guards each window. What is particular to OpenFOAM:
//
// - Only the internal field is lent. The boundary is taken at runTime.write(), which ends the step.
// - Freeing the array counts as an FU.
// - A change in place after runTime.write(), ahead of the writer, stops the run.
//
// For the solver's thread.
#pragma once

#include <map>
#include <thread>

#include "disk/queued_file.hpp"
#include "format/objects.hpp"
#include "windows/tracker.hpp"

namespace apio::foam {

// A field's file in the time directory that is being written.
struct FieldFile {
  const ObjectFile& object;
  const std::string& name;  // Relative to the time directory.
  const std::string& path;
  FieldStats& stats;
};

class LentFields {
 public:
  // At most one may exist at a time.
  explicit LentFields(Writer& writer);
  ~LentFields();
  LentFields(const LentFields&) = delete;
  LentFields& operator=(const LentFields&) = delete;

  void first_update(const void* array);
  // Returns true if the caller should find the array's field, and lend() it if it is trusted.
  bool last_update(const void* array);
  void lend(const FieldFile& field);

  // Completes a lent field's file at runTime.write(). Returns false if the caller must copy the
  // field instead.
  bool finish(const FieldFile& field);
  // Withdraws the fields that were lent for a runTime.write() that did not happen.
  void end_step();

 private:
  struct Window : windows::Window {
    FieldStats* stats = nullptr;
    std::string path;
    Numbers numbers;
    std::unique_ptr<QueuedFile> file;  // Open until runTime.write(). Null in a rehearsal.
    std::string head;
    Style style;
  };

  static void freeing(const void* array) noexcept;
  Window* window_at(const void* array) const;
  Window& open(const FieldFile& field);
  void give_up(Window& window, windows::Distrust reason = windows::Distrust::none);
  void rehearse(const FieldFile& field);

  Writer& writer_;
  const std::thread::id solver_ = std::this_thread::get_id();
  bool sees_frees_ = false;
  bool rehearsed_any_ = false;
  std::map<const void*, Clock::time_point> last_updates_;  // This step's LUs with no FU since.
  windows::Tracker tracker_{Check::guard};
};

}  // namespace apio::foam
