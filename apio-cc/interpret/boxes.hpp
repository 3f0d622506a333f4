// Which parts of the fields' arrays are known to be in their boxes, and which to be ghost cells.
#pragma once

#include "interpret/memory.hpp"

namespace apio::cc {

class Boxes {
 public:
  explicit Boxes(Memory& memory) : memory_(memory) {}

  // A layout of which the first `entries` are known not to be ghosts.
  void add_list_layout(Id layout, std::int64_t entries);
  void add_box_layout(Id layout, op::Box cells);
  // The field at `address` has this layout. In C++, `layout` is an object that holds the layout.
  // `cell` is the least size of a cell in bytes, which is `exact` or not.
  void add_field(const State& state, Value address, Value layout, std::int64_t cell, bool exact);

  bool is_inside(Value written) const;
  // `size` is that of what is written, in bytes, or 0.
  bool is_outside(Value written, std::int64_t size) const;

 private:
  Memory& memory_;
  Places& places_ = memory_.places();
  std::map<Id, std::int64_t> entries_;  // By list layout, and by array that has one.
  std::map<Id, op::Box> cells_;         // By layout.
  std::map<Id, op::Box> bytes_;         // By array: all its fields lie within these.
};

}  // namespace apio::cc
