// A stream's side of FU, LU and the end of a step: which fields a mark means, and how each reaches
// the snapshot. windows/tracker.hpp has the rules for the windows themselves. No MPI.
//
// One mutex guards every stream's Marks, since an FU acts on all streams. It is held until a
// release is complete, so no second caller can return early. The writer never takes it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "stream/carrier.hpp"
#include "stream/field.hpp"
#include "stream/field_index.hpp"
#include "stream/options.hpp"
#include "stream/snapshot.hpp"
#include "windows/tracker.hpp"

namespace apio::stream {

class Marks {
 public:
  Marks(const Options& options, Carrier& carrier, std::deque<Field>& fields);
  // Stops reading, and drops what was not read yet.
  ~Marks();
  Marks(const Marks&) = delete;
  Marks& operator=(const Marks&) = delete;

  static void iwait(const void* data);
  static void iwrite(const void* data);
  // An FU for memory that is about to be overwritten or freed. It calls no locate: containers may
  // be dying.
  static void before_change(const void* memory, std::size_t size);

  // Runs `change` on the fields while no directive of another thread can be looking at them.
  static void exclusively(const std::function<void()>& change);

  // For every step, written or not.
  void enter_loop() { in_loop_.store(true, std::memory_order_relaxed); }
  // From here, LUs queue into `snapshot`.
  void open_step(std::shared_ptr<Snapshot> snapshot);
  // Queues the rest of the open snapshot and its sync, and releases all that is not lent.
  void end_step();
  // Drops the open snapshot, if there is one, and its file.
  void abandon_step();

  // No step may be open for these three. An FU for a field, in every stream:
  void release(Field& field);
  // Lets go of this stream's arrays:
  void release_all();
  // The same, but copies nothing. `arrays_alive` says whether check=on may look at them.
  void wait_for_all(bool arrays_alive);

  // A change that check=on saw after its step had ended.
  std::optional<base::Failure> take_late_breach();

 private:
  class Lock;

  struct Window : windows::Window {
    std::size_t index = 0;  // Of the field.
    const std::byte* data = nullptr;
    std::int64_t step = 0;
    std::uint64_t serial = 0;  // Of its snapshot.
  };
  static Window& own(windows::Window* window) { return static_cast<Window&>(*window); }

  // A field that is released before apio_end_step returns.
  struct Taken {
    std::size_t index;
    std::shared_ptr<windows::Transfer> transfer;
  };

  bool idle() const { return !snapshot_ && tracker_->empty(); }
  void find_fields_at(const void* data);
  void open_window(std::size_t index, const std::byte* array);
  void start(Window& window);
  std::shared_ptr<windows::Transfer> submit(std::size_t index,
                                            std::unique_ptr<pipeline::Source> box, bool straight);
  void release_matching(const windows::Span& span);
  void first_update(Window& window);
  void close(Window& window, pipeline::Release how, bool alive);
  void note_late_change(std::size_t index, std::int64_t step);
  static Window* window_of_open_step(Field& field);
  bool end_window(Window& window);
  void take_fields(std::vector<Taken>& taken);
  void wait_briefly(const Taken& rehearsed, std::int64_t step);
  void withdraw_open_step();
  pipeline::Release usual_release() const;
  pipeline::Witness witness(std::size_t index, std::int64_t step) const;

  const Options& options_;
  Carrier& carrier_;
  std::deque<Field>& fields_;

  std::shared_ptr<Snapshot> snapshot_;  // Of the open step, if that is written.
  std::unique_ptr<Shipment> shipment_;  // Carries it.
  std::shared_ptr<trace::Log> log_;     // Every snapshot has the same.
  std::uint64_t serial_ = 0;
  // From a step until the arrays are released, the moving fields' containers are alive.
  std::atomic<bool> in_loop_{false};
  std::optional<windows::Tracker> tracker_;
  std::optional<FieldIndex> index_;         // Made again after the fields have changed.
  std::vector<std::size_t> found_;          // The result of find_fields_at.
  std::vector<windows::Window*> matching_;  // Kept for its memory.
  std::optional<base::Failure> late_breach_;
};

}  // namespace apio::stream
