// The grids that one snapshot shows to viewers, as XDMF text. xdmf.hpp explains "reader 2" and
// "reader 3".
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "format/manifest.hpp"
#include "format/schema.hpp"

namespace apio::xdmf {

// Stands for the snapshot's name. No field's name has a control character.
constexpr char own_file = '\1';

// A file beside series.xmf, with the 32-bit numbers 0, 1, 2 and so on. They make scattered points
// into cells. With more points than this, reader 3 shows them only as "Point Gaussian".
constexpr const char* vertices_file = "series.vertices";
constexpr std::int64_t most_vertices = std::int64_t{1} << 26;

// Gives the directory of a stored mesh, from that of the series.
using MeshFinder = std::function<std::string(std::uint64_t id)>;

// The fields that lie on one mesh, whatever their layouts.
struct Grid {
  std::string name;
  // The topology, geometry and attributes of each. A block layout has a piece for each box that no
  // finer level covers, and any other layout has one.
  std::vector<std::string> pieces;
  std::string empty;           // A piece of the same kind with no cells.
  std::uint64_t data_set = 0;  // See EntryTemplate::data_set().
  std::int64_t vertices = 0;   // How many numbers it needs in vertices_file.
};

// The levels of the schema must have their boxes.
std::vector<Grid> grids_of(const format::Schema& schema, const format::Offsets& offsets,
                           const MeshFinder& find_mesh);

}  // namespace apio::xdmf
