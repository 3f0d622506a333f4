// The part of Marks for the marks that name a field, and not its array. apio-cc places them, and
// apio/directives.h says what each does.
#include <utility>

#include "fields/marks_lock.hpp"
#include "transport/io_ranks/thread_level.hpp"

namespace apio::runtime {

// A mark may stand in code that AP-IO calls back, such as a field's `locate`.
template <class Action>
void Marks::for_fields_named(const char* name, const Action& action) {
  if (CallScope::on_this_thread()) return;
  io_ranks::note_directive();
  const Lock lock;
  MarkTimer timer;
  for (Marks* stream : shared().streams) {
    const bool was_idle = stream->idle();
    std::deque<Field>& fields = stream->fields_;
    for (std::size_t index = stream->numbers_.size(); index < fields.size(); ++index)
      stream->numbers_.emplace(fields[index].name, index);
    if (name == nullptr) {
      for (std::size_t index = 0; index < fields.size(); ++index) {
        if (fields[index].named.learned_fu_in != 0) action(*stream, index);
      }
    } else if (const auto found = stream->numbers_.find(name); found != stream->numbers_.end()) {
      action(*stream, found->second);
    }
    if (!was_idle) timer.charge(stream->times_);
  }
  if (name == nullptr) shared().lends_by_name = false;
}

void Marks::release_windows(Field& field, bool of_open_step_too) {
  for (BlockState& block : field.blocks) {
    const auto& open = block.history.open;
    while (!open.empty() && (of_open_step_too || open.front()->ended))
      first_update(own(open.front()));
  }
}

void Marks::withdraw_windows(Field& field) {
  for (BlockState& block : field.blocks) {
    if (Window* window = window_of_open_step(block)) tracker_->withdraw(*window);
  }
}

Marks::Window* Marks::open_where_it_is(const FieldBlock& of) {
  const Field& field = fields_[of.field];
  if (!snapshot_ || !may_lend(field) || field.is_empty(of.block)) return nullptr;
  const std::byte* array =
      field.address.has_blocks ? field.blocks[of.block].address : field.address.get();
  shared().lends_by_name = true;
  return array != nullptr ? &open_window(of, array) : nullptr;
}

void Marks::open_windows(std::size_t field) {
  for (std::size_t block = 0; block < fields_[field].blocks.size(); ++block)
    open_where_it_is({field, block});
}

NamedMarks::Count& Marks::count_pass(Field& field, unsigned mark) const {
  NamedMarks::Count& count = field.named.counts[mark];
  if (count.step != step_number_) count = {step_number_, 0, count.passes};
  ++count.passes;
  return count;
}

// An FU may stand in a branch that is taken for every cell, so a repeated one takes no lock.
static bool is_repeated(const char* name, std::uint64_t lendings) {
  thread_local std::pair<std::uint64_t, std::vector<const char*>> done;
  if (std::exchange(done.first, lendings) != lendings) done.second.clear();
  if (std::find(done.second.begin(), done.second.end(), name) != done.second.end()) return true;
  if (!CallScope::on_this_thread()) done.second.push_back(name);
  return false;
}

void Marks::iwait_field(const char* name) {
  if (name == nullptr ? !shared().lends_by_name : is_repeated(name, shared().lendings)) return;
  shared().has_fu = true;
  for_fields_named(name, [](Marks& marks, std::size_t index) {
    marks.release_windows(marks.fields_[index], true);
    marks.fields_[index].named.released = true;
  });
}

void Marks::iwrite_field(const char* name) {
  shared().has_lu = true;
  for_fields_named(name, [](Marks& marks, std::size_t index) {
    ++shared().lendings;
    marks.withdraw_windows(marks.fields_[index]);
    if (std::exchange(marks.fields_[index].named.released, false)) marks.open_windows(index);
  });
}

void Marks::learned_fu(const char* name, unsigned mark, unsigned nth) {
  shared().has_fu = true;
  for_fields_named(name, [&](Marks& marks, std::size_t index) {
    Field& field = marks.fields_[index];
    if (marks.count_pass(field, mark).passes < nth) return;
    if (std::exchange(field.named.learned_fu_in, marks.step_number_) != marks.step_number_)
      marks.release_windows(field, false);
  });
}

// The passes are counted from the step's last, since a run may have more blocks or stages than the
// measured one. A step that has more than the step before is lent from its end.
void Marks::learned_lu(const char* name, unsigned mark, unsigned nth, unsigned of) {
  shared().has_lu = true;
  for_fields_named(name, [&](Marks& marks, std::size_t index) {
    Field& field = marks.fields_[index];
    const NamedMarks::Count& count = marks.count_pass(field, mark);
    const std::uint64_t expected = count.passes_before != 0 ? count.passes_before : of;
    const bool is_the_one = count.passes + (of - nth) == expected;
    if (is_the_one || count.passes == expected + 1) marks.withdraw_windows(field);
    if (is_the_one && field.named.learned_fu_in == marks.step_number_) marks.open_windows(index);
  });
}

}  // namespace apio::runtime
