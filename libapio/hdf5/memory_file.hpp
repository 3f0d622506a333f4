// An HDF5 file that is being laid out in memory. It starts with the dataset for AP-IO's header.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format/chunk_index.hpp"
#include "format/metadata.hpp"
#include "hdf5/handle.hpp"
#include "hdf5/sparse_image.hpp"

namespace apio::hdf5 {

using format::Array;
using format::Extent;
using format::Schema;
using format::Type;

using Dimensions = std::vector<hsize_t>;

hid_t hdf5_type(Type type);
Id make_space(const Dimensions& dimensions);
// HDF5 has an axis for the components, if the array has several. `last` is the number for it.
Dimensions with_components(const base::Shape& shape, const Array& array, int last);
// Has a dataset show format::fill_with_no_data() where it has none.
void set_no_data(hid_t properties, Type type);

class MemoryFile {
 public:
  // `half_node` is as in format/chunk_index.hpp.
  explicit MemoryFile(unsigned half_node);

  void add_group(const std::string& name, H5F_libver_t oldest = H5F_LIBVER_V110);
  // Adds a contiguous dataset, filled from `data` if there is any, and returns its file offset.
  std::uint64_t add_plain(const std::string& name, hid_t type, const Dimensions& dimensions,
                          const void* data = nullptr);
  void add_texts(const std::string& name, hid_t type, const std::vector<const char*>& texts);
  void add_dataset(const std::string& name, hid_t type, hid_t space, hid_t properties,
                   H5F_libver_t oldest = H5F_LIBVER_V110);
  // Adds a chunked dataset with no chunks yet. Returns its address, for chunk_index_field().
  // Many of these are fast only if no other dataset or group comes between them.
  std::uint64_t add_chunked(const std::string& name, const Array& array,
                            const format::ChunkTree& tree, bool has_gaps);
  void add_soft_link(const std::string& name, const std::string& target);
  void add_attribute(const std::string& object, const std::string& key, hid_t type,
                     const Dimensions& dimensions, const void* data);
  // What a reference to that object holds.
  hobj_ref_t address_of(const std::string& object) const;
  void add_alias(const std::string& name, const std::string& original);
  // A group of links to objects in `file`. No checksum covers that name, so it may be changed.
  void add_links(const std::string& group, const std::string& file, const std::string& there,
                 const std::vector<std::string>& names);

  // Returns the file's size. Only the two calls below may follow.
  std::uint64_t close();
  // The offset of the eight bytes in which a chunked dataset keeps the address of its index.
  std::uint64_t chunk_index_field(std::uint64_t dataset) const;
  // The bytes up to `end` that are neither in an area nor the header.
  std::vector<format::Patch> patches(const std::vector<Extent>& areas, std::uint64_t end) const;

 private:
  template <class Number>
  Number number_at(std::uint64_t offset) const;
  void use_format(H5F_libver_t oldest);

  SparseImage image_;
  const Id links_{H5Pcreate(H5P_LINK_CREATE)};
  std::optional<Id> file_;
  H5F_libver_t format_ = H5F_LIBVER_EARLIEST;
};

}  // namespace apio::hdf5
