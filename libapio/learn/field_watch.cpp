#include "learn/field_watch.hpp"

#include <algorithm>

#include "windows/span.hpp"

namespace apio::learn {

// A solver may be in the middle of a regrid at any statement, and may have freed its containers
// after its last step. Only a build that asks to be measured has its code called inside a step.
void FieldWatch::locate(State& state, Moment moment) const {
  const runtime::Address& address = field_->address;
  const bool may_ask_in_step =
      !address.has_blocks && (moment == Moment::probe || address.locate == nullptr);
  const bool may_ask =
      moment == Moment::step_call || (moment != Moment::between_steps && may_ask_in_step);
  if (state.layout != field_->layout) state = {field_->layout, {}};
  if (!may_ask || field_->address.device) return;
  state.arrays.clear();
  for (std::size_t block = 0; block < field_->blocks.size(); ++block) {
    state.arrays.push_back({field_->find_array(block), field_->memory_size(block)});
  }
}

bool FieldWatch::has_ghosts() const {
  const auto& blocks = field_->layout->blocks;
  return field_->layout->particles == nullptr &&
         std::any_of(blocks.begin(), blocks.end(), [](const runtime::Block& block) {
           return block.local->shape != block.local->box.count;
         });
}

// Where the box is a small part of its array, the rest is mostly other fields.
bool FieldWatch::hashes_whole(const State& state) const {
  std::uint64_t bytes = 0;
  for (const Array& array : state.arrays) bytes += array.size;
  return state.layout->particles != nullptr ||
         bytes <= 3 * state.layout->cells() * field_->cell_size();
}

std::uint64_t FieldWatch::hash(const State& state, bool whole) const {
  std::uint64_t sum = 0;
  for (std::size_t block = 0; block < state.arrays.size(); ++block) {
    const auto [data, size] = state.arrays[block];
    if (data == nullptr || size == 0 || !windows::Span(data, size).mapped()) continue;
    if (whole) {
      sum = base::checksum(data, size, sum);
      continue;
    }
    const runtime::LocalArray& local = *state.layout->blocks[block].local;
    const pipeline::BoxSource box(data, local.shape, local.box, field_->cell_size());
    pipeline::for_each_granule(box.size(), [&](std::size_t offset, std::size_t length) {
      const std::uint64_t granule = box.checksum(offset, length);
      sum = base::checksum(&granule, sizeof granule, sum);
    });
  }
  return sum;
}

FieldWatch::Seen FieldWatch::look(Moment moment) {
  State next = now_;
  locate(next, moment);
  const auto same_place = [&](const State& other) {
    return other.layout == next.layout && other.arrays == next.arrays;
  };
  const auto same_start = [](const std::vector<Array>& a, const std::vector<Array>& b) {
    return !a.empty() && !b.empty() && a.front().data == b.front().data;
  };
  const bool whole = hashes_whole(next);
  next.whole = hash(next, whole);
  if (!same_place(now_) || next.whole != now_.whole) {
    next.box = whole && has_ghosts() ? hash(next, false) : next.whole;
  }

  Seen seen;
  seen.box = !same_place(now_) || next.box != now_.box;
  seen.ghosts = !seen.box && next.whole != now_.whole;
  if (ended_ && same_place(*ended_)) {
    seen.overwritten = next.box != ended_->box;
  } else if (ended_) {
    // After a swap, the old array holds the snapshot until it is written to, or freed.
    // So does an array of particles whose count alone has changed.
    const bool swapped = ended_->layout == next.layout && (next.layout->particles == nullptr ||
                                                           same_start(ended_->arrays, next.arrays));
    seen.overwritten = !swapped || hash(*ended_, hashes_whole(*ended_)) != ended_->whole;
  }
  if (seen.overwritten) ended_.reset();
  now_ = std::move(next);
  return seen;
}

}  // namespace apio::learn
