// Finds a stream's fields by the address of their array, for every FU and LU.
#pragma once

#include <cstddef>
#include <deque>
#include <unordered_map>
#include <vector>

#include "fields/field.hpp"
#include "windows/moving_index.hpp"

namespace apio::runtime {

struct FieldBlock {
  std::size_t field;
  std::size_t block;
};

// It must be made again when a field is added, or it or one of its blocks gets another address.
class FieldIndex {
 public:
  explicit FieldIndex(const std::deque<Field>& fields)
      : moving_(moving_among(fields)), places_(moving_.size(), [this, &fields](std::size_t which) {
          return fields[moving_[which]].address.get();
        }) {
    for (std::size_t index = 0; index < fields.size(); ++index) {
      const Field& field = fields[index];
      for (std::size_t block = 0; !moves(field) && block < field.blocks.size(); ++block) {
        const void* array =
            field.address.has_blocks ? field.blocks[block].address : field.address.get();
        if (array != nullptr) fixed_.emplace(array, FieldBlock{index, block});
      }
    }
  }
  FieldIndex(const FieldIndex&) = delete;
  FieldIndex& operator=(const FieldIndex&) = delete;

  // Sets `found` to the fields at `data`. The moving ones are left out unless `may_locate`.
  void find(const void* data, bool may_locate, std::vector<FieldBlock>& found) {
    found.clear();
    if (may_locate) {
      places_.find({data, 1}, moved_);
      for (const std::size_t which : moved_) found.push_back({moving_[which], 0});
    }
    for (auto [at, end] = fixed_.equal_range(data); at != end; ++at) found.push_back(at->second);
  }

  // Notes where each moving field is now.
  void locate_all() { places_.ask_all(); }

 private:
  // A count of particles, too, may be read only in the time loop.
  static bool moves(const Field& field) {
    return field.address.moving || field.layout->particles != nullptr;
  }
  static std::vector<std::size_t> moving_among(const std::deque<Field>& fields) {
    std::vector<std::size_t> moving;
    for (std::size_t index = 0; index < fields.size(); ++index) {
      if (moves(fields[index])) moving.push_back(index);
    }
    return moving;
  }

  std::unordered_multimap<const void*, FieldBlock> fixed_;
  std::vector<std::size_t> moving_;
  windows::MovingIndex places_;
  std::vector<std::size_t> moved_;  // Scratch space, kept to save an allocation.
};

}  // namespace apio::runtime
