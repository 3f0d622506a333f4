#include "hdf5/memory_file.hpp"

#include <algorithm>
#include <utility>

#include "format/codec.hpp"

namespace apio::hdf5 {

namespace {

[[noreturn]] void fail_placing(const char* what) {
  base::fail(base::Code::system, "this HDF5 does not put {} where AP-IO needs it", what);
}

// With no time stamps, equal snapshots are equal files.
hid_t timeless(hid_t properties) {
  checked(H5Pset_obj_track_times(properties, false));
  return properties;
}

}  // namespace

hid_t hdf5_type(Type type) {
  const hid_t types[] = {H5T_IEEE_F32LE, H5T_IEEE_F64LE, H5T_STD_I32LE, H5T_STD_I64LE,
                         H5T_STD_U8LE};
  return types[static_cast<int>(type) - 1];
}

Id make_space(const Dimensions& dimensions) {
  return Id(H5Screate_simple(static_cast<int>(dimensions.size()), dimensions.data(), nullptr));
}

Dimensions with_components(const base::Shape& shape, const Array& array, int last) {
  Dimensions dimensions(shape.begin(), shape.end());
  if (array.components > 1) dimensions.push_back(static_cast<hsize_t>(last));
  return dimensions;
}

void set_no_data(hid_t properties, Type type) {
  std::array<std::byte, sizeof(double)> number{};
  format::fill_with_no_data(type, number.data(), 1);
  checked(H5Pset_fill_value(properties, hdf5_type(type), number.data()));
}

// AP-IO changes some of HDF5's structures after HDF5 has laid them out: the superblock, chunked
// datasets and external links. Those are made in HDF5's earliest format, which has no checksums.
// A switch takes time in proportion to the file's objects so far.
void MemoryFile::use_format(H5F_libver_t oldest) {
  if (std::exchange(format_, oldest) == oldest) return;
  checked(H5Fset_libver_bounds(*file_, oldest, H5F_LIBVER_V110));
}

MemoryFile::MemoryFile(unsigned half_node) {
  checked(H5Pset_char_encoding(links_, H5T_CSET_UTF8));
  const Id creation(H5Pcreate(H5P_FILE_CREATE));
  checked(H5Pset_istore_k(creation, half_node));
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  image_.attach(access);
  checked(H5Pset_alignment(access, base::page_size, base::page_size));
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_V110));
  file_.emplace(H5Fcreate("snapshot", H5F_ACC_TRUNC, timeless(creation), access));

  // The first allocation that is aligned, so it gets the second page.
  add_group("/apio");
  const Extent& header = format::header_extent;
  if (add_plain("/apio/header", H5T_STD_U64LE, {header.size / 8}) != header.offset) {
    fail_placing("the header");
  }
  const Id attribute(H5Acreate2(*file_, "apio_format_version", H5T_STD_I32LE, make_space({}),
                                H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, H5T_NATIVE_UINT64, &format::current_version));
}

void MemoryFile::add_group(const std::string& name, H5F_libver_t oldest) {
  use_format(oldest);
  const Id properties(H5Pcreate(H5P_GROUP_CREATE));
  const Id group(H5Gcreate2(*file_, name.c_str(), links_, timeless(properties), H5P_DEFAULT));
}

std::uint64_t MemoryFile::add_plain(const std::string& name, hid_t type,
                                    const Dimensions& dimensions, const void* data) {
  use_format(H5F_LIBVER_V110);
  const Id properties(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY));
  checked(H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER));
  const Id dataset(H5Dcreate2(*file_, name.c_str(), type, make_space(dimensions), links_,
                              timeless(properties), H5P_DEFAULT));
  if (std::count(dimensions.begin(), dimensions.end(), 0) != 0) return 0;
  if (data != nullptr) checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
  return H5Dget_offset(dataset);
}

void MemoryFile::add_texts(const std::string& name, hid_t type,
                           const std::vector<const char*>& texts) {
  add_dataset(name, type, make_space({texts.size()}), Id(H5Pcreate(H5P_DATASET_CREATE)));
  const Id dataset(H5Dopen2(*file_, name.c_str(), H5P_DEFAULT));
  checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, texts.data()));
}

void MemoryFile::add_dataset(const std::string& name, hid_t type, hid_t space, hid_t properties,
                             H5F_libver_t oldest) {
  use_format(oldest);
  const Id dataset(
      H5Dcreate2(*file_, name.c_str(), type, space, links_, timeless(properties), H5P_DEFAULT));
}

std::uint64_t MemoryFile::add_chunked(const std::string& name, const Array& array,
                                      const format::ChunkTree& tree, bool has_gaps) {
  const auto of_dataset = [&](const base::Shape& shape) {
    return tree.flat ? Dimensions(shape.begin(), shape.end())
                     : with_components(shape, array, array.components);
  };
  const Id properties(H5Pcreate(H5P_DATASET_CREATE));
  const Dimensions dimensions = of_dataset(tree.chunk);
  checked(H5Pset_chunk(properties, static_cast<int>(dimensions.size()), dimensions.data()));
  if (array.codec == format::Codec::deflate) {
    checked(H5Pset_shuffle(properties));
    checked(H5Pset_deflate(properties, format::deflate_level));
  }
  if (has_gaps) set_no_data(properties, array.type);
  add_dataset(name, hdf5_type(array.type), make_space(of_dataset(tree.shape)), properties,
              H5F_LIBVER_EARLIEST);
  return address_of(name);
}

hobj_ref_t MemoryFile::address_of(const std::string& object) const {
  hobj_ref_t address = 0;
  checked(H5Rcreate(&address, *file_, object.c_str(), H5R_OBJECT, -1));
  return address;
}

void MemoryFile::add_soft_link(const std::string& name, const std::string& target) {
  checked(H5Lcreate_soft(target.c_str(), *file_, name.c_str(), links_, H5P_DEFAULT));
}

void MemoryFile::add_attribute(const std::string& object, const std::string& key, hid_t type,
                               const Dimensions& dimensions, const void* data) {
  use_format(H5F_LIBVER_V110);
  const Id properties(H5Pcreate(H5P_ATTRIBUTE_CREATE));
  checked(H5Pset_char_encoding(properties, H5T_CSET_UTF8));
  const Id owner(H5Oopen(*file_, object.c_str(), H5P_DEFAULT));
  const Id attribute(
      H5Acreate2(owner, key.c_str(), type, make_space(dimensions), properties, H5P_DEFAULT));
  checked(H5Awrite(attribute, type, data));
}

void MemoryFile::add_alias(const std::string& name, const std::string& original) {
  checked(H5Lcreate_hard(*file_, original.c_str(), *file_, name.c_str(), links_, H5P_DEFAULT));
}

// Up to eight links lie in the group's own object header.
void MemoryFile::add_links(const std::string& group, const std::string& file,
                           const std::string& there, const std::vector<std::string>& names) {
  add_group(group, H5F_LIBVER_EARLIEST);
  for (const std::string& name : names) {
    checked(H5Lcreate_external(file.c_str(), fmt::format("{}/{}", there, name).c_str(), *file_,
                               fmt::format("{}/{}", group, name).c_str(), links_, H5P_DEFAULT));
  }
}

template <class Number>
Number MemoryFile::number_at(std::uint64_t offset) const {
  Number number = 0;
  image_.read(offset, sizeof number, &number);
  return number;
}

std::uint64_t MemoryFile::close() {
  checked(H5Fflush(*file_, H5F_SCOPE_LOCAL));  // Closing has no way to report a failure.
  file_.reset();
  if (number_at<std::uint64_t>(format::file_size_field) != image_.size()) fail_placing("the size");
  // The superblock still caches the symbol table that the root group had before its first link.
  // HDF5 would clear that on opening the file read-write, and so break the metadata's checksum.
  constexpr Extent root_cache{76, 24};
  image_.write(root_cache.offset, root_cache.size, std::array<std::byte, root_cache.size>().data());
  return image_.size();
}

// In the file format specification, a version 1 object header has its size at byte 8 and messages
// from byte 16 on. Each message starts with eight bytes, of which two give its type and two its
// size.
std::uint64_t MemoryFile::chunk_index_field(std::uint64_t dataset) const {
  constexpr std::uint16_t layout_message = 0x08;
  constexpr std::uint16_t continuation_message = 0x10;
  constexpr std::uint16_t version_3_chunked = 0x0203;
  std::vector<Extent> lists{{dataset + 16, number_at<std::uint32_t>(dataset + 8)}};
  for (std::size_t i = 0; i < lists.size() && number_at<std::uint8_t>(dataset) == 1; ++i) {
    for (auto at = lists[i].offset; at < lists[i].end();
         at += 8 + number_at<std::uint16_t>(at + 2)) {
      const auto type = number_at<std::uint16_t>(at);
      if (type == layout_message && number_at<std::uint16_t>(at + 8) == version_3_chunked) {
        return at + 11;
      }
      if (type == continuation_message) {
        lists.push_back({number_at<std::uint64_t>(at + 8), number_at<std::uint64_t>(at + 16)});
      }
    }
  }
  fail_placing("a chunk index");
}

std::vector<format::Patch> MemoryFile::patches(const std::vector<Extent>& areas,
                                               std::uint64_t end) const {
  std::vector<format::Patch> patches;
  for (const Extent& extent : format::metadata_extents(areas, end)) {
    patches.push_back({extent.offset, std::vector<std::byte>(extent.size)});
    image_.read(extent.offset, extent.size, patches.back().bytes.data());
  }
  return patches;
}

}  // namespace apio::hdf5
