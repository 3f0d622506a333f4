// The XDMF text by which viewers see snapshots. It holds no data, only paths into HDF5 files.
//
// ParaView has two readers of XDMF, here called reader 2 (vtkXdmfReader) and reader 3
// (vtkXdmf3Reader). They need different things, above all on several ranks. So the text has parts
// that only one of them sees, and docs/xdmf.md lists those.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "format/manifest.hpp"
#include "format/schema.hpp"

namespace apio::xdmf {

// Around the entries of a series.
constexpr std::string_view head =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\">\n<Domain>\n"
    "<Grid Name=\"series\" GridType=\"Collection\" CollectionType=\"Temporal\">\n";
std::string tail();

// Gives the directory of a stored mesh, from that of the series.
using MeshFinder = std::function<std::string(std::uint64_t id)>;

// Whether reader 2 takes them for two times, in this order.
inline bool shown_apart(double earlier, double later) {
  return later > earlier + std::numeric_limits<double>::epsilon() &&
         earlier < later - std::numeric_limits<double>::epsilon();
}

// What the entries of all snapshots with one manifest have in common.
class EntryTemplate {
 public:
  EntryTemplate(const format::Schema& schema, const format::Offsets& offsets,
                const MeshFinder& find_mesh);

  // Equal for snapshots that reader 2 can show as one data set that changes with time, and 0 for
  // those that it cannot. It keeps the kind and the extent of the first such data set for good.
  std::uint64_t data_set() const { return data_set_; }
  // One element, on lines of its own, in which "?>" never occurs. Without `one_data_set`, which all
  // entries of a series must agree on, reader 2 shows a block for each grid.
  std::string entry(std::int64_t step, double time, bool one_data_set) const;

 private:
  // The fields that lie on one mesh, whatever their layouts.
  struct Grid {
    std::string name;
    format::MeshKind kind;
    std::string geometry;
    std::string attributes;
  };

  std::vector<Grid> grids_;
  std::uint64_t data_set_ = 0;
};

}  // namespace apio::xdmf
