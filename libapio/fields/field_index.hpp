// Finds a stream's fields by the address of their array, for every FU and LU.
#pragma once

#include <cstddef>
#include <deque>
#include <unordered_map>
#include <vector>

#include "fields/field.hpp"
#include "windows/moving_index.hpp"

namespace apio::runtime {

// It must be made again when a field is added or given another address.
class FieldIndex {
 public:
  explicit FieldIndex(const std::deque<Field>& fields)
      : moving_(moving_among(fields)), places_(moving_.size(), [this, &fields](std::size_t which) {
          return fields[moving_[which]].address.get();
        }) {
    for (std::size_t index = 0; index < fields.size(); ++index) {
      if (!fields[index].address.moving) fixed_.emplace(fields[index].address.get(), index);
    }
  }
  FieldIndex(const FieldIndex&) = delete;
  FieldIndex& operator=(const FieldIndex&) = delete;

  // Sets `found` to the fields at `data`. The moving ones are left out unless `may_locate`.
  void find(const void* data, bool may_locate, std::vector<std::size_t>& found) {
    found.clear();
    if (may_locate) places_.find({data, 1}, found);
    for (std::size_t& which : found) which = moving_[which];
    for (auto [at, end] = fixed_.equal_range(data); at != end; ++at) found.push_back(at->second);
  }

  // Notes where each moving field is now.
  void locate_all() { places_.ask_all(); }

 private:
  static std::vector<std::size_t> moving_among(const std::deque<Field>& fields) {
    std::vector<std::size_t> moving;
    for (std::size_t index = 0; index < fields.size(); ++index) {
      if (fields[index].address.moving) moving.push_back(index);
    }
    return moving;
  }

  std::unordered_multimap<const void*, std::size_t> fixed_;
  std::vector<std::size_t> moving_;
  windows::MovingIndex places_;
};

}  // namespace apio::runtime
