// Blocks on several levels, whose true contents every rank can name.
#pragma once

#include <apio/apio.h>

#include <vector>

#include "support/random.hpp"
#include "support/restart.hpp"

namespace apio::test {

// All ranks' blocks.
struct Forest {
  Axes shape;
  int refinement = 2;
  Axes ghosts;
  std::vector<apio_block> blocks;

  // Its blocks are equal or uneven, and it keeps either all levels or only the leaves.
  static Forest random(Random& shared);
  // Other blocks in the same domain.
  Forest regridded(Random& shared) const;
  // `count` blocks of `length` cells in a row, on level 0.
  static Forest row(std::int64_t count, std::int64_t length);

  // What a cell holds in that version of a field.
  static std::int64_t number(int version, int level, const Axes& cell);
};

// The arrays of one i64 field, for this rank's share of a forest.
class BlockField {
 public:
  // The rank gets every `size`th block, from a place that depends on `turn`.
  void deal(const Forest& forest, int size = ranks(), int turn = 0);

  int make_layout(apio_stream* stream, apio_layout** layout) const;
  void add_to(apio_stream* stream, const char* name = "u");
  void give_layout(apio_stream* stream, const char* name = "u") const;

  // With an FU and an LU for each block, if `marked`.
  void fill(int version, bool marked = true);
  // Whether every block is that version, with its ghosts untouched.
  bool holds(int version) const;

  std::vector<apio_block> blocks;
  std::vector<std::vector<std::int64_t>> arrays;

 private:
  std::vector<std::int64_t> contents(std::size_t index, int version) const;

  Forest forest_;
};

// Whether HDF5 reads that version from each level of field "u", and no data between the blocks.
testing::AssertionResult holds(const Results& results, std::int64_t step, const Forest& forest,
                               int version);

}  // namespace apio::test
