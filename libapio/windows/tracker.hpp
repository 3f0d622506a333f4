// The open windows, and the guard's rules for them. libapio's streams and the OpenFOAM adapter both
// use it. No MPI, no HDF5, and no lock: one thread at a time.
//
//   open          at an LU; the caller may then start a transfer from the window's source()
//   end_step      fixes what the snapshot must hold, and finds a change since the LU
//   first_update  releases the array
//
// With check=guard, a field's windows are rehearsals until one has reached its FU unchanged. The
// caller releases a rehearsal's array at the end of the step, so nothing rests on it. After that
// the array is lent until its FU, and a change ahead of the writer is found as it is read. Any
// change that is found ends the trust for good.
//
// No call takes longer for the number of open windows, but for a search in a tree.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "pipeline/spiller.hpp"
#include "windows/guard.hpp"
#include "windows/history.hpp"

namespace apio::windows {

// The caller may derive from it, to keep more with each window.
struct Window {
  virtual ~Window() = default;

  // Set by the caller, before open().
  History* field = nullptr;
  ArrayHistory* history = nullptr;
  Span array;
  bool later_block = false;          // The array is a block of its field, and not the first.
  pipeline::StallObserver observer;  // Hears of the stalls in releasing it.
  // Set by the caller, when it starts one.
  std::shared_ptr<pipeline::Transfer> transfer;

  // Set by the tracker.
  Clock::time_point opened;
  bool rehearsal = false;
  bool ended = false;            // Its step has ended.
  std::shared_ptr<Guard> guard;  // None with check=off.
};

class Tracker {
 public:
  explicit Tracker(Check check) : check_(check) {}
  // Withdraws what is open.
  ~Tracker();
  Tracker(const Tracker&) = delete;
  Tracker& operator=(const Tracker&) = delete;

  // `box` is the part of the array that is written. `on_late_change` is called, on any thread, if
  // the transfer reads other bytes than the step ended with: its snapshot must not commit.
  Window& open(std::unique_ptr<Window> window, std::unique_ptr<pipeline::BoxSource> box,
               std::function<void()> on_late_change);

  // False if the array has changed since the LU. Then the window is withdrawn.
  bool end_step(Window& window);
  // Replaces end_step() for an array that the transfer took whole while the solver stood still.
  static void end_step_unwatched(Window& window) { window.ended = true; }

  // These three end the window. The first withdraws it if its step has not ended; otherwise it
  // gives false if the array is found changed.
  bool first_update(Window& window, pipeline::Release how);
  // For an array that is free to change for some other reason than its FU, which shows nothing of
  // the marks. Only check=on looks at it, if it is still `alive`, and may give false.
  bool close(Window& window, pipeline::Release how, bool alive);
  // The transfer stops where it is.
  void withdraw(Window& window);

  // Whether its array is also hashed at its LU and at its FU.
  bool watches(const Window& window) const { return window.rehearsal || check_ == Check::on; }
  bool empty() const { return windows_.empty(); }
  // Oldest first.
  std::vector<Window*> all() const;
  // Appends those whose arrays overlap `span`.
  void find(const Span& span, std::vector<Window*>& found) const;

 private:
  // Arrays of like size are in order of address, so that few lie within reach of any one address.
  using Key = std::pair<int, std::uintptr_t>;
  static Key key_of(const Span& array);
  static void release(Window& window, pipeline::Release how);
  void erase(Window& window);

  const Check check_;
  std::multimap<Key, std::unique_ptr<Window>> windows_;
};

}  // namespace apio::windows
