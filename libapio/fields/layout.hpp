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

struct Layout {
  format::Layout global;  // Only the root has its boxes.
  base::Box box;          // In the global array.
  base::Shape memory_shape;
  base::Box memory_box;                      // In the local array.
  std::vector<std::int64_t> ids;             // For LayoutKind::list.
  std::shared_ptr<DescribedMesh> described;  // If `global` has a mesh.

  std::uint64_t cells() const { return base::volume(box.count); }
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

// Both are collective.
std::shared_ptr<Layout> make_box_layout(Team& team, const BoxArguments& arguments);
std::shared_ptr<Layout> make_list_layout(Team& team, std::int64_t count, const std::int64_t* ids);

// This rank's ids of a list layout, which the source keeps alive.
std::unique_ptr<pipeline::Source> ids_source(std::shared_ptr<const Layout> layout);

}  // namespace apio::runtime
