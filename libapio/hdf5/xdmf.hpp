// The XDMF text by which viewers see snapshots. It holds no data, only paths into HDF5 files.
//
// ParaView has two readers of XDMF, here called reader 2 (vtkXdmfReader) and reader 3
// (vtkXdmf3Reader). They need different things, above all on several ranks. So the text has parts
// that only one of them sees, and docs/xdmf.md lists those.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "hdf5/xdmf_grids.hpp"

namespace apio::xdmf {

// Around the entries of a series.
constexpr std::string_view head =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\">\n<Domain>\n"
    "<Grid Name=\"series\" GridType=\"Collection\" CollectionType=\"Temporal\">\n";
std::string tail();

// Whether reader 2 takes them for two times, in this order.
inline bool shown_apart(double earlier, double later) {
  return later > earlier + std::numeric_limits<double>::epsilon() &&
         earlier < later - std::numeric_limits<double>::epsilon();
}

// What the entries of all snapshots with one manifest have in common.
class EntryTemplate {
 public:
  EntryTemplate(const format::Schema& schema, const format::Offsets& offsets,
                const MeshFinder& find_mesh)
      : grids_(grids_of(schema, offsets, find_mesh)) {}

  // Equal for snapshots that reader 2 can show as one data set that changes with time, and 0 for
  // those that it cannot. It keeps the kind and the extent of the first such data set for good.
  std::uint64_t data_set() const { return grids_.size() == 1 ? grids_[0].data_set : 0; }
  // How many numbers the entries need in vertices_file.
  std::int64_t vertices() const;
  // One element, on lines of its own, in which "?>" never occurs. Without `one_data_set`, which all
  // entries of a series must agree on, reader 2 shows a block for each grid.
  std::string entry(std::int64_t step, double time, bool one_data_set) const;

 private:
  std::vector<Grid> grids_;
};

}  // namespace apio::xdmf
