// How a field is spread over the ranks, and where this rank's part lies in its local array.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/box.hpp"
#include "format/schema.hpp"
#include "mpi/team.hpp"
#include "pipeline/source.hpp"

namespace apio::runtime {

using mpi::Team;

struct DescribedMesh;

// An array of the solver's, and where in it the cells lie that are not ghosts.
struct LocalArray {
  base::Shape shape;
  base::Box box;
};

// What a rank stores of a field in one piece: its box, or one of its blocks.
struct Block {
  std::int64_t number = 0;  // Among the blocks that the rank has listed.
  int level = 0;
  base::Box box;  // In the global array of that level.
  std::shared_ptr<const LocalArray> local;
};

struct Layout {
  format::Layout global;              // Of level 0. Only the root has its boxes.
  std::vector<format::Layout> finer;  // The other levels, likewise. They have no mesh of their own.
  // A block layout has those that are not empty, level after level. Any other has exactly one.
  std::vector<Block> blocks;
  std::vector<std::int64_t> ids;             // For LayoutKind::list.
  const std::int64_t* particles = nullptr;   // The solver's count. See count_particles().
  std::shared_ptr<DescribedMesh> described;  // If `global` has a mesh.

  // Not for a block layout.
  const base::Box& box() const { return blocks.front().box; }
  std::uint64_t cells() const;
};

// The arguments of apio_box_layout.
struct BoxArguments {
  int ndims;
  const std::int64_t* global_shape;
  const std::int64_t* start;
  const std::int64_t* count;
  const std::int64_t* memory_shape;
  const std::int64_t* memory_start;
};

// All four are collective.
std::shared_ptr<Layout> make_box_layout(Team& team, const BoxArguments& arguments);
std::shared_ptr<Layout> make_list_layout(Team& team, std::int64_t count, const std::int64_t* ids);
std::shared_ptr<Layout> make_particle_layout(Team& team, const std::int64_t* count);
// Brings the boxes of a particle layout up to the solver's counts. Returns whether any has changed.
bool count_particles(Team& team, Layout& layout);

// This rank's ids of a list layout, which the source keeps alive.
std::unique_ptr<pipeline::Source> ids_source(std::shared_ptr<const Layout> layout);

}  // namespace apio::runtime
