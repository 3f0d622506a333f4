#include "run/lent_fields.hpp"

#include <fmt/format.h>

#include <atomic>

#include "directives/hooks.hpp"
#include "scalarList.H"

namespace apio::foam {
namespace {

using windows::Distrust;

LentFields* instance = nullptr;

// Tests whether our operator delete[] is in use. A preloaded allocator would replace it.
bool frees_are_seen() {
  static std::atomic<const void*> wanted;
  Foam::scalarList list(1000);
  wanted = list.cdata();
  apio_foam_hooks.freeing = [](const void* array) {
    if (array == wanted) wanted = nullptr;
  };
  list.clear();
  apio_foam_hooks.freeing = nullptr;
  return wanted == nullptr;
}

}  // namespace

LentFields::LentFields(Writer& writer) : writer_(writer), sees_frees_(frees_are_seen()) {
  instance = this;
  apio_foam_hooks.freeing = freeing;
}

LentFields::~LentFields() {
  for (windows::Window* window : tracker_.all()) give_up(static_cast<Window&>(*window));
  apio_foam_hooks.freeing = nullptr;
}

LentFields::Window* LentFields::window_at(const void* array) const {
  std::vector<windows::Window*> found;
  tracker_.find({array, 0}, found);
  for (windows::Window* window : found) {
    if (static_cast<Window*>(window)->numbers.data == array) return static_cast<Window*>(window);
  }
  return nullptr;
}

void LentFields::freeing(const void* array) noexcept {
  if (std::this_thread::get_id() != instance->solver_) return;
  instance->last_updates_.erase(array);
  Window* window = instance->window_at(array);
  if (window == nullptr) return;
  if (!window->ended) window->field->stop_trusting(Distrust::moved);
  instance->tracker_.first_update(*window, pipeline::Release::spill);
}

LentFields::Window& LentFields::open(const FieldFile& field) {
  const Numbers& numbers = *field.object.numbers();
  auto made = std::make_unique<Window>();
  made->field = &field.stats.history;
  made->history = &field.stats.array;
  made->array = {numbers.data, numbers.bytes()};
  made->stats = &field.stats;
  made->path = field.path;
  made->numbers = numbers;
  const auto stop = [&writer = writer_, name = field.name] {
    writer.fail(fmt::format(
        "{0} changed after runTime.write() and before its #FU, while it was being written. "
        "Put #FU {0} ahead of that change, or set APIO_OPTIONS=mode=copy",
        name));
  };
  windows::Window& window =
      tracker_.open(std::move(made), source_of(numbers.data, numbers.bytes()), stop);
  window.opened = last_updates_.at(numbers.data);
  return static_cast<Window&>(window);
}

// Ends a window without an FU. A file that runTime.write() has closed is still written whole.
void LentFields::give_up(Window& window, Distrust reason) {
  window.field->stop_trusting(reason);
  if (window.ended) {
    tracker_.close(window, pipeline::Release::spill, false);
  } else {
    tracker_.withdraw(window);
  }
}

void LentFields::first_update(const void* array) {
  last_updates_.erase(array);
  Window* window = window_at(array);
  if (window == nullptr) return;
  const Stopwatch stopwatch(window->stats->solver);
  tracker_.first_update(*window, pipeline::Release::spill);
}

bool LentFields::last_update(const void* array) {
  if (!last_updates_.emplace(array, Clock::now()).second) return false;
  if (Window* window = window_at(array)) give_up(*window, Distrust::no_fu);
  return rehearsed_any_;
}

void LentFields::lend(const FieldFile& field) {
  Window& window = open(field);
  window.head = field.object.head();
  window.style = field.object.style();
  window.file = std::make_unique<QueuedFile>(writer_, field.path, window.style, field.stats);
  window.file->add(window.head);
  const auto transfer = std::make_shared<pipeline::Transfer>(writer_.pipeline());
  transfer->task = window.file->lend(window.guard->source(), window.numbers.components);
  window.transfer = transfer;
}

// The caller copies the field, so the window has no transfer.
void LentFields::rehearse(const FieldFile& field) {
  const auto& numbers = field.object.numbers();
  if (!numbers || last_updates_.count(numbers->data) == 0 || window_at(numbers->data) != nullptr) {
    return;
  }
  windows::History& history = field.stats.history;
  if (!sees_frees_) history.stop_trusting(Distrust::unseen_frees);
  if (history.distrusted() || history.rehearsed) return;
  tracker_.end_step(open(field));
  rehearsed_any_ = true;
}

bool LentFields::finish(const FieldFile& field) {
  const auto& open = field.stats.array.open;
  if (open.empty()) {
    rehearse(field);
    return false;
  }
  auto& window = static_cast<Window&>(*open.front());
  const auto& numbers = field.object.numbers();
  if (window.ended) {
    // The field is written again: twice in one step, or with no FU since the last write.
    if (window.path != field.path) give_up(window, Distrust::no_fu);
  } else if (numbers && (numbers->data != window.numbers.data)) {
    give_up(window, Distrust::moved);
  } else if (numbers && (window.path != field.path || !(window.style == field.object.style()) ||
                         window.head != field.object.head())) {
    give_up(window);
  } else if (!numbers || numbers->count != window.numbers.count) {
    give_up(window, Distrust::changed_early);
  } else if (tracker_.end_step(window)) {
    const std::unique_ptr<QueuedFile> file = std::move(window.file);
    ++field.stats.history.costs.queued_at_lu;
    field.object.write_tail(*file);
    file->close();
    return true;
  }
  return false;
}

void LentFields::end_step() {
  last_updates_.clear();
  for (windows::Window* window : tracker_.all()) {
    if (!window->ended) tracker_.withdraw(*window);
  }
}

}  // namespace apio::foam
