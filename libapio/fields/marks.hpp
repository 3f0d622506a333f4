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
#include <set>
#include <string_view>
#include <unordered_map>

#include "fields/call_times.hpp"
#include "fields/field.hpp"
#include "fields/field_index.hpp"
#include "options/options.hpp"
#include "transport/transport.hpp"
#include "windows/tracker.hpp"

namespace apio::runtime {

class Marks {
 public:
  Marks(const Options& options, transport::Transport& transport, std::deque<Field>& fields,
        CallTimes& times);
  // Stops reading, and drops what was not read yet.
  ~Marks();

  static void iwait(const void* data);
  static void iwrite(const void* data);
  // The calls of the same names in apio/directives.h.
  static void iwait_field(const char* name);
  static void iwrite_field(const char* name);
  static void learned_fu(const char* name, unsigned mark, unsigned nth);
  static void learned_lu(const char* name, unsigned mark, unsigned nth, unsigned of);
  // Whether this process has made such a call, in any step.
  static bool has_fu();
  static bool has_lu();
  // Acts as an FU for memory that is about to be overwritten or freed. It does not call the fields'
  // locate functions, since their containers may be half destroyed.
  static void before_change(const void* memory, std::size_t size);

  // Runs `change` on the fields while no directive of another thread can be looking at them.
  static void exclusively(const std::function<void()>& change);

  // For every step, written or not: as it begins, and when it has ended.
  void enter_loop() { in_loop_.store(true, std::memory_order_relaxed); }
  void count_step() { step_number_.store(step_number_ + 1, std::memory_order_relaxed); }
  // From here, LUs open windows for `snapshot`.
  void open_step(std::shared_ptr<transport::RankSnapshot> snapshot);
  // Before end_step(), once that snapshot has its request. Its blocks are the fields', and then the
  // ids of `lists`. The fields of earlier LUs are queued when the step ends.
  void start_writing(std::vector<std::shared_ptr<const Layout>> lists);
  // Queues the rest of the open snapshot and its sync, and releases all that is not lent.
  void end_step();
  // Asks the solver where the blocks of its fields are, so that an LU can tell them. The end of a
  // written step does so too. A block that its LU could not tell is lent from then on.
  void locate_blocks();
  // Drops the open snapshot, if there is one, and its file.
  void abandon_step();

  // No step may be open for these three. The first acts as an FU for a field, in every stream.
  void release(Field& field);
  // Releases all of this stream's arrays, spilling what is not yet written.
  void release_all();
  // Releases them by waiting. `arrays_alive` says whether check=on may look at them.
  void wait_for_all(bool arrays_alive);

  // A change that check=on saw after its step had ended.
  std::optional<base::Failure> take_late_change();

 private:
  struct Shared;
  class Lock;
  static Shared& shared();

  struct Window : windows::Window {
    FieldBlock of{};
    const std::byte* data = nullptr;
    std::int64_t step = 0;
    std::uint64_t serial = 0;  // Of its snapshot.
  };
  static Window& own(windows::Window* window) { return static_cast<Window&>(*window); }

  // A block that is released before apio_end_step returns.
  struct Taken {
    FieldBlock of;
    std::shared_ptr<pipeline::Transfer> transfer;
  };

  bool idle() const { return !snapshot_ && tracker_->empty(); }
  void find_fields_at(const void* data);
  BlockState& state_of(const FieldBlock& of) { return fields_[of.field].blocks[of.block]; }
  bool may_lend(const Field& field) const;
  bool may_rewrite() const;
  void last_update(const std::byte* data, bool address_released, bool unambiguous);
  Window& open_window(const FieldBlock& of, const std::byte* array);
  void start(Window& window);
  std::shared_ptr<pipeline::Transfer> submit(const FieldBlock& of,
                                             std::unique_ptr<pipeline::Source> box,
                                             pipeline::Route route);
  void release_matching(const windows::Span& span);
  void first_update(Window& window);
  void close(Window& window, pipeline::Release how, bool alive);
  void note_late_change(std::size_t index, std::int64_t step);
  static Window* window_of_open_step(BlockState& block);
  void note_block_addresses();
  bool end_window(Window& window);
  bool lend(const FieldBlock& of, std::vector<Taken>& taken);
  void fetch(std::size_t index);
  void take_fields(std::vector<Taken>& taken);
  void wait_briefly(const Taken& rehearsed, std::int64_t step, Clock::time_point deadline);
  void withdraw_open_step();
  pipeline::Release usual_release() const;
  pipeline::StallObserver observer(std::size_t index, std::int64_t step) const;

  // marks_by_name.cpp
  template <class Action>
  static void for_fields_named(const char* name, const Action& action);
  void release_windows(Field& field, bool of_open_step_too);
  void withdraw_windows(Field& field);
  Window* open_where_it_is(const FieldBlock& of);
  void open_windows(std::size_t field);
  NamedMarks::Count& count_pass(Field& field, unsigned mark) const;

  const Options& options_;
  transport::Transport& transport_;
  std::deque<Field>& fields_;
  CallTimes& times_;

  std::shared_ptr<transport::RankSnapshot> snapshot_;  // Of the open step, if that is written.
  std::unique_ptr<transport::SnapshotWriter> writer_;  // Takes its blocks.
  std::vector<std::shared_ptr<const Layout>> lists_;
  std::vector<std::size_t> first_blocks_;  // Of each field, in the request; then of the lists.
  bool has_block_fields_ = false;
  std::set<const void*> unclaimed_;  // Addresses that had an FU and then an LU in the open step,
                                     // and are no known block.
  std::shared_ptr<trace::Log> log_;  // The stream's trace, with trace=on.
  std::uint64_t serial_ = 0;
  Clock::time_point opened_;  // The last snapshot.
  // True from the first step until the arrays are released. Only then is it safe to locate a moving
  // field.
  std::atomic<bool> in_loop_{false};
  std::atomic<std::uint64_t> step_number_{1};
  std::unordered_map<std::string_view, std::size_t> numbers_;  // Of the fields, by name.
  std::optional<windows::Tracker> tracker_;
  std::optional<FieldIndex> index_;         // Made again after the fields have changed.
  std::vector<FieldBlock> found_;           // The result of find_fields_at.
  std::vector<windows::Window*> matching_;  // Scratch space, kept to save an allocation.
  std::optional<base::Failure> late_change_;
};

}  // namespace apio::runtime
