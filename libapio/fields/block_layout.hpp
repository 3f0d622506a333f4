// apio_block_layout: its checks, and the levels that it makes of the ranks' blocks.
#pragma once

#include <apio/apio.h>

#include <cstdint>
#include <memory>

#include "fields/layout.hpp"

namespace apio::runtime {

struct BlockArguments {
  int ndims;
  const std::int64_t* global_shape;
  int refinement;
  const std::int64_t* ghosts;
  std::int64_t count;
  const apio_block* blocks;
};

// Collective.
std::shared_ptr<Layout> make_block_layout(Team& team, const BlockArguments& given);

}  // namespace apio::runtime
