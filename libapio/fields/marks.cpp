#include "fields/marks.hpp"

#include <algorithm>
#include <mutex>
#include <thread>
#include <utility>

#include "base/process_wide.hpp"
#include "fields/call_scope.hpp"
#include "transport/io_ranks/thread_level.hpp"
#include "windows/released_set.hpp"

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

struct Shared {
  windows::ReleasedSet released;
  std::atomic<bool> busy{false};  // Some stream is not idle.
  std::atomic<bool> has_fu{false};
  std::atomic<bool> has_lu{false};
  std::mutex mutex;  // Guards `streams`, and every Marks.
  std::vector<Marks*> streams;
};

Shared& shared() {
  return base::process_wide<Shared>();
}

// Every mark comes here, so it stores only once, and threads do not fight over the cache line.
void raise_flag(std::atomic<bool>& flag) {
  if (!flag.load(std::memory_order_relaxed)) flag.store(true, std::memory_order_relaxed);
}

}  // namespace

// Holds the mutex, and updates `busy` when it lets go.
class Marks::Lock {
 public:
  ~Lock() {
    const auto& streams = shared().streams;
    shared().busy = !std::all_of(streams.begin(), streams.end(), std::mem_fn(&Marks::idle));
  }

 private:
  CallScope scope_;
  std::lock_guard<std::mutex> guard_{shared().mutex};
};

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
    for (const std::size_t index : stream->found_) {
      stream->fields_[index].released = true;
      span.size = std::max(span.size, stream->fields_[index].memory_size());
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
    for (const std::size_t index : stream->found_) {
      const Field& field = stream->fields_[index];
      if (field.layout->cells() > 0) sizes.merge(mpi::Range(field.memory_size()));
    }
  }
  for (Marks* stream : all.streams) {
    if (stream->idle()) continue;
    const Mode mode = stream->options_.mode;
    for (const std::size_t index : stream->found_) {
      Field& field = stream->fields_[index];
      const bool released = std::exchange(field.released, false);
      if (!stream->snapshot_) continue;
      // A second LU shows that the first was not the last.
      if (Window* first = window_of_open_step(field)) stream->tracker_->withdraw(*first);
      if ((released || address_released) && sizes.agreed() && !field.history.distrusted() &&
          stream->transport_.borrows() && (mode == Mode::pipeline || mode == Mode::classic)) {
        stream->open_window(index, static_cast<const std::byte*>(data));
      }
    }
    timer.charge(stream->times_);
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
  for (const std::size_t index : found_) {
    const auto& open = fields_[index].history.open;
    while (!open.empty()) first_update(own(open.front()));
  }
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
  const auto [index, step] = std::pair(window.index, window.step);
  if (!tracker_->first_update(window, usual_release())) note_late_change(index, step);
}

void Marks::close(Window& window, Release how, bool alive) {
  const auto [index, step] = std::pair(window.index, window.step);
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

Marks::Window* Marks::window_of_open_step(Field& field) {
  const auto& open = field.history.open;
  return !open.empty() && !open.back()->ended ? &own(open.back()) : nullptr;
}

void Marks::open_window(std::size_t index, const std::byte* array) {
  Field& field = fields_[index];
  auto made = std::make_unique<Window>();
  made->field = &field.history;
  made->array = {array, field.memory_size()};
  made->observer = observer(index, snapshot_->info.step);
  made->index = index;
  made->data = array;
  made->step = snapshot_->info.step;
  made->serial = serial_;
  const auto lose_snapshot = [snapshot = std::weak_ptr(snapshot_), &field] {
    if (const auto in_flight = snapshot.lock()) in_flight->changed = &field.name;
  };
  Window& window = own(&tracker_->open(std::move(made), field.source(array), lose_snapshot));
  if (writer_ && options_.mode == Mode::pipeline && transport_.reads_in_background()) start(window);
}

// The guard must hash the very bytes that are written. So a guarded array is taken in place only by
// a transport that reads it while the solver stands still.
void Marks::start(Window& window) {
  std::unique_ptr<pipeline::Source> box =
      window.guard ? window.guard->source() : fields_[window.index].source(window.data);
  window.transfer =
      submit(window.index, std::move(box), !window.guard || !transport_.reads_in_background());
}

std::shared_ptr<pipeline::Transfer> Marks::submit(std::size_t index,
                                                  std::unique_ptr<pipeline::Source> box,
                                                  bool in_place) {
  const Field& field = fields_[index];
  auto source = field.as_stored(std::move(box));
  in_place = in_place && source->size() >= smallest_in_place;
  const bool may_spill = usual_release() == Release::spill && options_.buffer != 0;
  const std::optional<Clock::duration>& usual = field.history.last_window;
  const auto expected_fu = may_spill && usual ? Clock::now() + *usual : Clock::time_point::max();
  return writer_->submit(std::move(source), index, in_place ? Route::in_place : Route::bounced,
                         expected_fu);
}

void Marks::open_step(std::shared_ptr<transport::RankSnapshot> snapshot) {
  const Lock lock;
  // An idle stream is not told of LUs, so what it knows of earlier FUs may be out of date.
  if (idle()) {
    for (Field& field : fields_) field.released = false;
  }
  log_ = snapshot->log;
  snapshot_ = std::move(snapshot);
  ++serial_;
  opened_ = Clock::now();
  for (Field& field : fields_) {
    const auto& open = field.history.open;
    while (!open.empty() && serial_ - own(open.front()).serial > oldest_window &&
           (!open.front()->transfer || open.front()->transfer->finished())) {
      tracker_->close(*open.front(), Release::wait, false);
    }
  }
}

void Marks::start_writing(std::vector<std::shared_ptr<const Layout>> lists) {
  const Lock lock;
  writer_ = transport_.open(snapshot_);
  lists_ = std::move(lists);
}

// Returns false if the window had to be withdrawn. The caller must then queue the field again.
bool Marks::end_window(Window& window) {
  Field& field = fields_[window.index];
  if (field.address.get() != window.data) {
    tracker_->withdraw(window);
    return false;
  }
  if (!window.transfer && !tracker_->watches(window)) {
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

void Marks::take_fields(std::vector<Taken>& taken) {
  // Where the solver is going to wait anyway, a copy gains nothing.
  const bool in_place = options_.mode == Mode::sync || options_.buffer == 0;
  taken.reserve(fields_.size());
  if (index_) index_->locate_all();
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    Field& field = fields_[index];
    if (Window* window = window_of_open_step(field); window != nullptr && end_window(*window)) {
      ++field.history.costs.queued_at_lu;
      if (window->rehearsal) taken.push_back({index, std::move(window->transfer)});
    } else if (field.layout->cells() > 0) {
      taken.push_back({index, submit(index, field.source(field.array()), in_place)});
      ++field.history.costs.taken_at_end;
    }
  }
  std::size_t index = fields_.size();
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
  Field& field = fields_[rehearsed.index];
  const Clock::duration timeout = for_each_byte * static_cast<std::int64_t>(field.block_size());
  if (timeout < 5 * pause || !transport_.reads_in_background()) return;
  const pipeline::StallObserver told = observer(rehearsed.index, step);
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
    const auto& open = field.history.open;
    if (!open.empty() && own(open.back()).serial == serial_) tracker_->withdraw(*open.back());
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
  std::exchange(writer_, nullptr)->finish();
  for (const Taken& each : taken) {
    const windows::Costs& costs = fields_[each.index].history.costs;
    if (costs.queued_at_lu == 1 && costs.taken_at_end == 0) wait_briefly(each, step, one_step_on);
  }
  // That wait stands for the window, so the next snapshot can spill ahead as the later ones do.
  for (const Taken& each : taken) {
    windows::History& history = fields_[each.index].history;
    if (history.costs.queued_at_lu == 1) history.pieces_in_window = each.transfer->progress();
  }
  // From the back, while the writer works from the front.
  const Release how = options_.mode == Mode::sync ? Release::wait : Release::spill;
  for (auto at = taken.rbegin(); at != taken.rend(); ++at) {
    fields_[at->index].history.costs.add(at->transfer->release(how, observer(at->index, step)));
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
  if (const std::byte* array = field.address.get()) before_change(array, field.memory_size());
  const Lock lock;
  const auto& open = field.history.open;
  while (!open.empty()) first_update(own(open.front()));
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
