// The virtual datasets that show an array's blocks as one global array, where they cannot be
// chunks.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "hdf5/areas.hpp"
#include "hdf5/regions.hpp"

namespace apio::hdf5 {

constexpr const char* flat_group = "/apio/chunks";
std::string flat_dataset(std::size_t array);

class Views {
 public:
  // `areas` has those of each subfile, or else those of `file` itself. Links to the subfiles have
  // subfiles_link(0, 0) for their directory.
  Views(MemoryFile& file, const Schema& schema, const std::vector<Areas>& areas);

  // A compressed array is shown from its `flat` dataset, which has the name flat_dataset().
  void add(const std::string& name, std::size_t array,
           const std::vector<format::PlannedBlock*>& blocks, const format::ChunkTree* flat);
  // Shows those arrays as the components of one.
  void add_vector(const std::string& name, const std::vector<std::size_t>& arrays);

 private:
  const std::vector<Region>& regions_of(std::size_t layout);

  MemoryFile& file_;
  const Schema& schema_;
  const std::vector<Areas>& areas_;
  std::map<std::size_t, std::vector<Region>> regions_;  // By layout.
  bool has_regions_group_ = false;
};

}  // namespace apio::hdf5
