#include "windows/tracker.hpp"

#include <algorithm>

namespace apio::windows {
namespace {

template <class Hash>
bool timed(History& field, const Hash& hash) {
  const Clock::time_point start = Clock::now();
  const bool result = hash();
  field.costs.hashing += Clock::now() - start;
  return result;
}

}  // namespace

// The key's first number is the bit length of the array's size.
Tracker::Key Tracker::key_of(const Span& array) {
  return {64 - __builtin_clzll(array.size | 1), array.begin};
}

Tracker::~Tracker() {
  while (!empty()) withdraw(*windows_.begin()->second);
}

Window& Tracker::open(std::unique_ptr<Window> window, std::unique_ptr<pipeline::BoxSource> box,
                      std::function<void()> on_late_change) {
  History& field = *window->field;
  window->rehearsal = check_ == Check::guard && !field.rehearsed;
  if (check_ != Check::off) {
    const auto on_change = [&field, guards = check_ == Check::guard,
                            then = std::move(on_late_change)] {
      if (guards) field.stop_trusting(Distrust::changed_late);
      then();
    };
    window->guard =
        std::make_shared<Guard>(std::move(box), window->array, window->later_block, on_change);
  }
  // Hashing here too finds a change in the step whether or not the writer was quick enough to.
  if (watches(*window)) timed(field, [&] { return window->guard->note(); });
  window->opened = Clock::now();
  std::vector<Window*>& open = window->history->open;
  open.reserve(open.size() + 1);
  const Key key = key_of(window->array);
  Window& opened = *windows_.emplace(key, std::move(window))->second;
  open.push_back(&opened);
  return opened;
}

// Pieces that the FU would spill are spilled now, which hashes them in the same pass. The field's
// first stays lent, so that the guard goes on watching the marks.
bool Tracker::end_step(Window& window) {
  History& field = *window.field;
  std::function<void()> spill_ahead;
  if (window.transfer && window.history->pieces_in_window) {
    spill_ahead = [&] {
      const pipeline::ReleaseCost cost = window.transfer->spill_from(
          std::max<std::uint64_t>(*window.history->pieces_in_window, window.later_block ? 0 : 1),
          window.observer);
      field.costs.add(cost);
      field.costs.hashing -= cost.copying;
    };
  }
  if (!window.guard || timed(field, [&] { return window.guard->fix(spill_ahead); })) {
    return window.ended = true;
  }
  if (check_ == Check::guard) field.stop_trusting(Distrust::changed_early);
  withdraw(window);
  return false;
}

void Tracker::release(Window& window, pipeline::Release how) {
  if (!window.transfer) return;
  window.field->costs.add(window.transfer->release(how, window.observer));
  window.transfer.reset();
}

bool Tracker::first_update(Window& window, pipeline::Release how) {
  if (!window.ended) {
    withdraw(window);
    return true;
  }
  History& field = *window.field;
  field.last_window = Clock::now() - window.opened;
  field.costs.in_windows += *field.last_window;
  ++field.costs.windows;
  if (window.transfer && how == pipeline::Release::spill) {
    window.history->pieces_in_window = window.transfer->progress();
  }
  release(window, how);
  const bool clean = !watches(window) || timed(field, [&] { return window.guard->unchanged(); });
  if (window.rehearsal) field.rehearsed = clean;
  if (window.rehearsal && !clean) field.stop_trusting(Distrust::changed_late);
  erase(window);
  return clean;
}

bool Tracker::close(Window& window, pipeline::Release how, bool alive) {
  release(window, how);
  const bool clean = check_ != Check::on || !alive || window.guard->unchanged();
  erase(window);
  return clean;
}

void Tracker::withdraw(Window& window) {
  if (window.transfer) window.field->costs.add(window.transfer->withdraw(window.observer));
  erase(window);
}

void Tracker::erase(Window& window) {
  std::vector<Window*>& open = window.history->open;
  open.erase(std::find(open.begin(), open.end(), &window));
  auto at = windows_.lower_bound(key_of(window.array));
  while (at->second.get() != &window) ++at;
  // Its destructor may free memory, which the adapter hears of and looks up here.
  const auto last = windows_.extract(at);
}

std::vector<Window*> Tracker::all() const {
  std::vector<Window*> all;
  all.reserve(windows_.size());
  for (const auto& [key, window] : windows_) all.push_back(window.get());
  std::stable_sort(all.begin(), all.end(),
                   [](const Window* a, const Window* b) { return a->opened < b->opened; });
  return all;
}

void Tracker::find(const Span& span, std::vector<Window*>& found) const {
  for (auto at = windows_.begin(); at != windows_.end();) {
    const int bits = at->first.first;
    const std::uintptr_t reach = std::min<std::uintptr_t>(span.begin, std::uintptr_t{1} << bits);
    const Key last{bits, span.begin + span.size};
    for (at = windows_.lower_bound({bits, span.begin - reach});
         at != windows_.end() && at->first <= last; ++at) {
      if (at->second->array.overlaps(span)) found.push_back(at->second.get());
    }
    at = windows_.lower_bound({bits + 1, 0});
  }
}

}  // namespace apio::windows
