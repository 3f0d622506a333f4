#include "fields/marks.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "fields/marks_lock.hpp"
#include "transport/io_ranks/thread_level.hpp"

namespace apio::runtime {
namespace {

using base::Code;
using pipeline::Release;
using pipeline::Route;
using windows::Span;
using windows::Tracker;

// A smaller array is always bounced: its copy costs less than a wait at FU might.
constexpr std::uint64_t smallest_in_place = std::uint64_t{16} << 10;
// Windows that no FU closes are forgotten after so many snapshots, once they are written.
constexpr std::uint64_t oldest_window = 16;

// Every mark comes here, so it stores only once, and threads do not fight over the cache line.
void raise_flag(std::atomic<bool>& flag) {
  if (!flag.load(std::memory_order_relaxed)) flag.store(true, std::memory_order_relaxed);
}

}  // namespace

Marks::Marks(const Options& options, transport::Transport& transport, std::deque<Field>& fields,
             CallTimes& times)
    : options_(options),
      transport_(transport),
      fields_(fields),
      times_(times),
      tracker_(options.check) {
  const Lock lock;
  shared().streams.push_back(this);
  shared().released.clear();  // Those addresses may belong to other arrays by now.
}

Marks::~Marks() {
  const Lock lock;
  tracker_.reset();
  auto& streams = shared().streams;
  streams.erase(std::remove(streams.begin(), streams.end(), this), streams.end());
}

bool Marks::has_fu() {
  return shared().has_fu;
}

bool Marks::has_lu() {
  return shared().has_lu;
}

void Marks::iwait(const void* data) {
  if (data == nullptr) return;
  Shared& all = shared();
  all.released.insert(data);
  raise_flag(all.has_fu);
  io_ranks::note_directive();
  if (!all.busy) return;
  const Lock lock;
  MarkTimer timer;
  Span span{data, 1};
  for (Marks* stream : all.streams) {
    if (stream->idle()) continue;
    stream->find_fields_at(data);
    for (const FieldBlock& of : stream->found_) {
      stream->state_of(of).released = true;
      span.size = std::max(span.size, stream->fields_[of.field].memory_size(of.block));
    }
  }
  for (Marks* stream : all.streams) {
    if (stream->idle()) continue;
    stream->release_matching(span);
    timer.charge(stream->times_);
  }
}

void Marks::iwrite(const void* data) {
  if (data == nullptr) return;
  Shared& all = shared();
  const bool address_released = all.released.erase(data);
  raise_flag(all.has_lu);
  io_ranks::note_directive();
  if (!all.busy) return;
  const Lock lock;
  MarkTimer timer;

  // With arrays of different sizes here, there is no telling which one the LU means.
  mpi::Range<std::uint64_t> sizes;
  for (Marks* stream : all.streams) {
    stream->find_fields_at(data);
    for (const auto& [index, block] : stream->found_) {
      const Field& field = stream->fields_[index];
      if (!field.is_empty(block)) sizes.merge(mpi::Range(field.memory_size(block)));
    }
  }
  for (Marks* stream : all.streams) {
    if (stream->idle()) continue;
    stream->last_update(static_cast<const std::byte*>(data), address_released, sizes.agreed());
    timer.charge(stream->times_);
  }
}

bool Marks::may_lend(const Field& field) const {
  return !field.history.distrusted() && transport_.borrows() &&
         (options_.mode == Mode::pipeline || options_.mode == Mode::classic);
}

// A compressed block has no fixed place, so it starts only once its bytes are final.
bool Marks::may_rewrite() const {
  return !options_.compresses();
}

// For the blocks in found_.
void Marks::last_update(const std::byte* data, bool address_released, bool unambiguous) {
  for (const FieldBlock& of : found_) {
    const bool released = std::exchange(state_of(of).released, false);
    if (!snapshot_) continue;
    // A second LU shows that the first was not the last.
    if (Window* first = window_of_open_step(state_of(of))) tracker_->withdraw(*first);
    if ((released || address_released) && unambiguous && may_lend(fields_[of.field])) {
      open_window(of, data);
    }
  }
  if (!snapshot_ || !has_block_fields_) return;
  if (address_released && unambiguous) {
    unclaimed_.insert(data);
  } else {
    unclaimed_.erase(data);
  }
}

void Marks::before_change(const void* memory, std::size_t size) {
  const Lock lock;
  for (Marks* stream : shared().streams) {
    if (stream->idle()) continue;
    MarkTimer timer;
    stream->found_.clear();
    stream->release_matching({memory, size});
    timer.charge(stream->times_);
  }
  shared().released.erase(memory);
}

void Marks::exclusively(const std::function<void()>& change) {
  const Lock lock;
  change();
  for (Marks* stream : shared().streams) stream->index_.reset();
}

void Marks::find_fields_at(const void* data) {
  if (!index_) index_.emplace(fields_);
  index_->find(data, !idle() || in_loop_, found_);
}

// Closes the windows on this memory, and those on earlier buffers of the fields in found_.
void Marks::release_matching(const Span& span) {
  matching_.clear();
  tracker_->find(span, matching_);
  for (windows::Window* window : matching_) first_update(own(window));
  for (const FieldBlock& of : found_) {
    const auto& open = state_of(of).history.open;
    while (!open.empty()) first_update(own(open.front()));
  }
  // NOLINTBEGIN(performance-no-int-to-ptr): they are only compared
  unclaimed_.erase(unclaimed_.lower_bound(reinterpret_cast<const void*>(span.begin)),
                   unclaimed_.lower_bound(reinterpret_cast<const void*>(span.begin + span.size)));
  // NOLINTEND(performance-no-int-to-ptr)
}

void Marks::note_late_change(std::size_t index, std::int64_t step) {
  if (options_.check != Check::on || late_change_) return;
  const Wording words = wording(fields_[index].language);
  late_change_.emplace(Code::check,
                       fmt::format("field '{0}' changed in its window, after its {1} in step {2} "
                                   "and before an {3}; put an {3} ahead of that update",
                                   fields_[index].name, words.lu, step, words.fu));
}

void Marks::first_update(Window& window) {
  const auto [index, step] = std::pair(window.of.field, window.step);
  if (!tracker_->first_update(window, usual_release())) note_late_change(index, step);
}

void Marks::close(Window& window, Release how, bool alive) {
  const auto [index, step] = std::pair(window.of.field, window.step);
  if (!tracker_->close(window, how, alive)) note_late_change(index, step);
}

Release Marks::usual_release() const {
  const bool waits = options_.mode == Mode::classic || options_.mode == Mode::sync;
  return waits ? Release::wait : Release::spill;
}

pipeline::StallObserver Marks::observer(std::size_t index, std::int64_t step) const {
  if (!log_) return {};
  return [&log = *log_, index, step](const pipeline::Stall& stall) {
    log.add({stall.spilled > 0 ? trace::Kind::spill : trace::Kind::wait, step, stall.start,
             stall.start + stall.length, index, stall.spilled});
  };
}

Marks::Window* Marks::window_of_open_step(BlockState& block) {
  const auto& open = block.history.open;
  return !open.empty() && !open.back()->ended ? &own(open.back()) : nullptr;
}

Marks::Window& Marks::open_window(const FieldBlock& of, const std::byte* array) {
  Field& field = fields_[of.field];
  ++shared().lendings;
  auto made = std::make_unique<Window>();
  made->field = &field.history;
  made->history = &state_of(of).history;
  made->array = {array, field.memory_size(of.block)};
  made->later_block = of.block > 0;
  made->observer = observer(of.field, snapshot_->info.step);
  made->of = of;
  made->data = array;
  made->step = snapshot_->info.step;
  made->serial = serial_;
  const auto lose_snapshot = [snapshot = std::weak_ptr(snapshot_), &field] {
    if (const auto in_flight = snapshot.lock()) in_flight->changed = &field.name;
  };
  Window& window =
      own(&tracker_->open(std::move(made), field.source(array, of.block), lose_snapshot));
  if (writer_ && options_.mode == Mode::pipeline && transport_.reads_in_background() &&
      may_rewrite())
    start(window);
  return window;
}

// The guard must hash the very bytes that are written. So a guarded array is taken in place only by
// a transport that reads it while the solver stands still.
void Marks::start(Window& window) {
  std::unique_ptr<pipeline::Source> box =
      window.guard ? window.guard->source()
                   : fields_[window.of.field].source(window.data, window.of.block);
  const bool in_place = !window.guard || !transport_.reads_in_background();
  window.transfer = submit(window.of, std::move(box), in_place ? Route::in_place : Route::bounced);
}

std::shared_ptr<pipeline::Transfer> Marks::submit(const FieldBlock& of,
                                                  std::unique_ptr<pipeline::Source> box,
                                                  Route route) {
  const Field& field = fields_[of.field];
  auto source = field.as_stored(std::move(box));
  if (route == Route::in_place && source->size() < smallest_in_place) route = Route::bounced;
  const bool may_spill = usual_release() == Release::spill && options_.buffer != 0;
  const std::optional<Clock::duration>& usual = field.history.last_window;
  const auto expected_fu = may_spill && usual ? Clock::now() + *usual : Clock::time_point::max();
  return writer_->submit(std::move(source), first_blocks_[of.field] + of.block, route, expected_fu);
}

void Marks::open_step(std::shared_ptr<transport::RankSnapshot> snapshot) {
  const Lock lock;
  // An idle stream is not told of LUs, so what it knows of earlier FUs may be out of date.
  const bool was_idle = idle();
  log_ = snapshot->log;
  snapshot_ = std::move(snapshot);
  ++serial_;
  opened_ = Clock::now();
  unclaimed_.clear();
  for (Field& field : fields_) {
    has_block_fields_ = has_block_fields_ || field.address.has_blocks;
    for (BlockState& block : field.blocks) {
      block.released = block.released && !was_idle;
      const auto& open = block.history.open;
      while (!open.empty() && serial_ - own(open.front()).serial > oldest_window &&
             (!open.front()->transfer || open.front()->transfer->finished())) {
        tracker_->close(*open.front(), Release::wait, false);
      }
    }
  }
}

void Marks::start_writing(std::vector<std::shared_ptr<const Layout>> lists) {
  const Lock lock;
  first_blocks_ = {0};
  for (const Field& field : fields_)
    first_blocks_.push_back(first_blocks_.back() + field.blocks.size());
  writer_ = transport_.open(snapshot_);
  lists_ = std::move(lists);
}

void Marks::locate_blocks() {
  const Lock lock;
  note_block_addresses();
}

void Marks::note_block_addresses() {
  for (Field& field : fields_) {
    for (std::size_t block = 0; field.address.has_blocks && block < field.blocks.size(); ++block) {
      const std::byte* array = field.find_array(block);
      if (std::exchange(field.blocks[block].address, array) != array) index_.reset();
    }
  }
}

// Returns false if the window had to be withdrawn. The caller must then queue the field again.
bool Marks::end_window(Window& window) {
  Field& field = fields_[window.of.field];
  if (field.find_array(window.of.block) != window.data ||
      field.memory_size(window.of.block) != window.array.size) {
    tracker_->withdraw(window);
    return false;
  }
  if (!window.transfer && !tracker_->watches(window) && may_rewrite()) {
    start(window);
    if (window.transfer->finished()) {
      Tracker::end_step_unwatched(window);
      return true;
    }
  }
  if (tracker_->end_step(window)) {
    if (!window.transfer) start(window);
    return true;
  }
  if (options_.check == Check::on) {
    const Wording words = wording(field.language);
    base::fail(Code::check,
               "field '{0}' changed between its {1} and {2}; move the {1} after its last update",
               field.name, words.lu, words.end_step);
  }
  return false;
}

// Returns whether the block's LU in this step holds.
bool Marks::lend(const FieldBlock& of, std::vector<Taken>& taken) {
  BlockState& block = state_of(of);
  Window* window = window_of_open_step(block);
  if (window != nullptr && fields_[of.field].address.has_blocks && window->data != block.address) {
    tracker_->withdraw(*std::exchange(window, nullptr));
  }
  if (window == nullptr && unclaimed_.count(block.address) != 0 && may_lend(fields_[of.field])) {
    window = &open_window(of, block.address);
  }
  if (window == nullptr && fields_[of.field].named.learned_fu_in == step_number_)
    window = open_where_it_is(of);
  if (window == nullptr || !end_window(*window)) return false;
  if (window->rehearsal) taken.push_back({of, std::move(window->transfer)});
  return true;
}

void Marks::fetch(std::size_t index) {
  Field& field = fields_[index];
  std::optional<base::Failure> failure;
  const auto transfer = submit(
      {index, 0}, field.address.device->source(field.name, field.runs(), failure), Route::fetched);
  try {
    field.history.costs.add(
        transfer->release(Release::spill, observer(index, snapshot_->info.step)));
  } catch (...) {
    transfer->withdraw({});
    throw;
  }
  if (!failure) return;
  transfer->withdraw({});
  throw base::Failure(*failure);
}

void Marks::take_fields(std::vector<Taken>& taken) {
  // Where the solver is going to wait anyway, a copy gains nothing.
  const bool in_place = options_.mode == Mode::sync || options_.buffer == 0;
  taken.reserve(first_blocks_.back());
  note_block_addresses();
  if (index_) index_->locate_all();
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    Field& field = fields_[index];
    bool lent = false;
    bool copied = false;
    for (std::size_t block = 0; block < field.blocks.size(); ++block) {
      const FieldBlock of{index, block};
      if (lend(of, taken)) {
        lent = true;
      } else if (!field.is_empty(block)) {
        copied = true;
        if (field.address.device) {
          fetch(index);
        } else {
          taken.push_back({of, submit(of, field.source(field.array(block), block),
                                      in_place ? Route::in_place : Route::bounced)});
        }
      }
    }
    field.history.costs.queued_at_lu += lent ? 1 : 0;
    field.history.costs.taken_at_end += copied ? 1 : 0;
  }
  std::size_t index = first_blocks_.back();
  for (const auto& list : lists_) {
    writer_->submit(ids_source(list), index++, Route::bounced, Clock::time_point::max());
  }
}

// A field whose marks prove right will not need the pool again, if it can be written within a step.
// So its first rehearsal waits for the writer for about as long as a copy into fresh memory takes,
// though not past `deadline`, and spills only the rest.
void Marks::wait_briefly(const Taken& rehearsed, std::int64_t step, Clock::time_point deadline) {
  constexpr std::chrono::nanoseconds for_each_byte{1};
  constexpr std::chrono::microseconds pause{200};
  Field& field = fields_[rehearsed.of.field];
  const Clock::duration timeout =
      for_each_byte * static_cast<std::int64_t>(rehearsed.transfer->task->source->size());
  if (timeout < 5 * pause || !transport_.reads_in_background()) return;
  const pipeline::StallObserver told = observer(rehearsed.of.field, step);
  pipeline::StallMeter meter(told);
  const Clock::time_point start = Clock::now();
  while (!rehearsed.transfer->finished() && Clock::now() < std::min(start + timeout, deadline)) {
    std::this_thread::sleep_for(pause);
  }
  meter.add(start, 0);
  field.history.costs.add(meter.finish());
}

void Marks::withdraw_open_step() {
  for (Field& field : fields_) {
    for (BlockState& block : field.blocks) {
      const auto& open = block.history.open;
      if (!open.empty() && own(open.back()).serial == serial_) tracker_->withdraw(*open.back());
    }
  }
}

void Marks::end_step() {
  const Lock lock;
  const std::int64_t step = snapshot_->info.step;
  const Clock::time_point one_step_on = Clock::now() + (Clock::now() - opened_);
  std::vector<Taken> taken;
  snapshot_->failure = base::attempt([&] { take_fields(taken); });
  if (snapshot_->failure) {
    withdraw_open_step();
    for (const Taken& each : taken) each.transfer->withdraw({});
  }
  snapshot_.reset();
  unclaimed_.clear();
  std::exchange(writer_, nullptr)->finish();
  for (const Taken& each : taken) {
    const windows::Costs& costs = fields_[each.of.field].history.costs;
    if (costs.queued_at_lu == 1 && costs.taken_at_end == 0) wait_briefly(each, step, one_step_on);
  }
  // That wait stands for the window, so the next snapshot can spill ahead as the later ones do.
  for (const Taken& each : taken) {
    if (fields_[each.of.field].history.costs.queued_at_lu != 1) continue;
    state_of(each.of).history.pieces_in_window = each.transfer->progress();
  }
  // From the back, while the writer works from the front.
  const Release how = options_.mode == Mode::sync ? Release::wait : Release::spill;
  for (auto at = taken.rbegin(); at != taken.rend(); ++at) {
    fields_[at->of.field].history.costs.add(
        at->transfer->release(how, observer(at->of.field, step)));
  }
}

void Marks::abandon_step() {
  const Lock lock;
  if (!snapshot_) return;
  withdraw_open_step();
  snapshot_.reset();
  if (writer_) std::exchange(writer_, nullptr)->drop();
}

void Marks::release(Field& field) {
  for (std::size_t block = 0; block < field.blocks.size(); ++block) {
    const std::byte* array =
        field.address.has_blocks ? field.blocks[block].address : field.address.get();
    if (array != nullptr) before_change(array, field.memory_size(block));
  }
  const Lock lock;
  release_windows(field, true);
}

void Marks::release_all() {
  const Lock lock;
  in_loop_ = false;
  for (windows::Window* window : tracker_->all()) close(own(window), Release::spill, true);
}

void Marks::wait_for_all(bool arrays_alive) {
  const Lock lock;
  in_loop_ = false;
  for (windows::Window* window : tracker_->all()) {
    // This wait is the flush's, and is not counted against the field.
    if (window->transfer) window->transfer->release(Release::wait, {});
    close(own(window), Release::wait, arrays_alive);
  }
}

std::optional<base::Failure> Marks::take_late_change() {
  const Lock lock;
  return std::exchange(late_change_, std::nullopt);
}

}  // namespace apio::runtime
