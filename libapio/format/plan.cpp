#include "format/plan.hpp"

#include <algorithm>
#include <map>
#include <string>

#include "format/hdf5.hpp"
#include "format/manifest.hpp"
#include "format/sparse_image.hpp"

namespace apio::format {
namespace {

using hdf5::checked;
using hdf5::Id;
using Dimensions = std::vector<hsize_t>;

hid_t hdf5_type(Type type) {
  const hid_t types[] = {H5T_IEEE_F32LE, H5T_IEEE_F64LE, H5T_STD_I32LE, H5T_STD_I64LE,
                         H5T_STD_U8LE};
  return types[static_cast<int>(type) - 1];
}

Id make_space(const Dimensions& dimensions) {
  return Id(H5Screate_simple(static_cast<int>(dimensions.size()), dimensions.data(), nullptr));
}

// With no time stamps, equal snapshots are equal files.
hid_t timeless(hid_t properties) {
  checked(H5Pset_obj_track_times(properties, false));
  return properties;
}

std::string pool_name(Type type) {
  return fmt::format("/apio/data/{}", name_of(type));
}

// Builds the HDF5 objects of one snapshot in `file`.
class Builder {
 public:
  Builder(const Schema& schema, hid_t file, Plan& plan)
      : schema_(schema), file_(file), plan_(plan) {
    checked(H5Pset_char_encoding(links_, H5T_CSET_UTF8));
  }

  std::vector<Extent> build() {
    add_seal();
    for (const char* group : {"/apio/data", "/apio/boxes", "/fields", "/values", "/ids"}) {
      add_group(group);
    }
    assign_slots();
    for (std::size_t array = 0; array < schema_.arrays.size(); ++array) add_view(array);
    add_stamp();
    add_pools();
    add_tables();
    return places_.pools;
  }

 private:
  void add_group(const char* name) {
    const Id properties(H5Pcreate(H5P_GROUP_CREATE));
    const Id group(H5Gcreate2(file_, name, links_, timeless(properties), H5P_DEFAULT));
  }

  // Adds a contiguous dataset, filled from `data` if there is any, and returns its file offset.
  std::uint64_t add_plain(const std::string& name, hid_t type, const Dimensions& dimensions,
                          const void* data = nullptr) {
    const Id properties(H5Pcreate(H5P_DATASET_CREATE));
    checked(H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY));
    checked(H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER));
    const Id dataset(H5Dcreate2(file_, name.c_str(), type, make_space(dimensions), links_,
                                timeless(properties), H5P_DEFAULT));
    if (std::count(dimensions.begin(), dimensions.end(), 0) != 0) return 0;
    if (data != nullptr) checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    return H5Dget_offset(dataset);
  }

  // The first allocation that is aligned, so it gets the second page.
  void add_seal() {
    add_group("/apio");
    if (add_plain("/apio/seal", H5T_STD_U64LE, {sizeof(Seal) / 8}) != seal_extent.offset) {
      base::fail(base::Code::system, "this HDF5 does not put the seal at byte {}",
                 seal_extent.offset);
    }
    const Id version(H5Acreate2(file_, "apio_format_version", H5T_STD_I32LE, make_space({}),
                                H5P_DEFAULT, H5P_DEFAULT));
    checked(H5Awrite(version, H5T_NATIVE_UINT64, &format_version));
  }

  // Offsets are from the start of each pool until add_pools. A rank's blocks are adjacent, and no
  // two ranks share a page.
  void assign_slots() {
    for (std::size_t rank = 0; rank < schema_.ranks; ++rank) {
      for (std::size_t array = 0; array < schema_.arrays.size(); ++array) {
        std::uint64_t& pool_size = pool_sizes_[schema_.arrays[array].type];
        const std::uint64_t size = schema_.block_size(array, rank);
        plan_.slots.push_back({pool_size, checksums_size_});
        pool_size += base::whole_pages(size);
        checksums_size_ += granules(size) * sizeof(std::uint64_t);
      }
      checksums_size_ = base::whole_pages(checksums_size_);
    }
  }

  // The names that users read an array by. A layout's ids have one for each of its fields.
  std::vector<std::string> view_names(const Array& array) const {
    if (!array.holds_ids()) return {"/fields/" + array.name};
    std::vector<std::string> names;
    for (const Array& field : schema_.arrays) {
      if (field.layout == array.layout && !field.holds_ids()) names.push_back("/ids/" + field.name);
    }
    return names;
  }

  // Adds the virtual dataset that shows an array's blocks as one global array.
  void add_view(std::size_t index) {
    const Array& array = schema_.arrays[index];
    const Layout& layout = schema_.layouts[array.layout];
    const auto with_components = [&](const base::Shape& shape, int last) {
      Dimensions dimensions(shape.begin(), shape.end());
      if (array.components > 1) dimensions.push_back(static_cast<hsize_t>(last));
      return dimensions;
    };
    const std::size_t element = size_of(array.type);
    const Id global = make_space(with_components(layout.shape, array.components));
    const Id pool = make_space({pool_sizes_[array.type] / element});
    const Id properties(H5Pcreate(H5P_DATASET_CREATE));
    for (std::size_t rank = 0; rank < schema_.ranks; ++rank) {
      const hsize_t length = schema_.block_size(index, rank) / element;
      if (length == 0) continue;
      const base::Box box = layout.box(rank);
      const hsize_t first = plan_.slots[rank * schema_.arrays.size() + index].data / element;
      select(global, with_components(box.start, 0), with_components(box.count, array.components));
      select(pool, {first}, {length});
      checked(H5Pset_virtual(properties, global, ".", pool_name(array.type).c_str(), pool));
    }
    checked(H5Sselect_all(global));

    const std::vector<std::string> names = view_names(array);
    const Id view(H5Dcreate2(file_, names.front().c_str(), hdf5_type(array.type), global, links_,
                             timeless(properties), H5P_DEFAULT));
    for (std::size_t i = 1; i < names.size(); ++i) {
      checked(H5Olink(view, file_, names[i].c_str(), links_, H5P_DEFAULT));
    }
  }

  static void select(hid_t space, const Dimensions& start, const Dimensions& block) {
    const Dimensions once(start.size(), 1);
    checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, once.data(),
                                block.data()));
  }

  void add_stamp() {
    plan_.frame.step_offset = add_plain("/step", H5T_STD_I64LE, {});
    plan_.frame.time_offset = add_plain("/time", H5T_IEEE_F64LE, {});
    for (const Value& value : schema_.values) {
      const auto count = static_cast<hsize_t>(value.count);
      places_.values.push_back(add_plain("/values/" + value.name, hdf5_type(value.type), {count}));
      plan_.frame.values.push_back({places_.values.back(), value.size()});
    }
  }

  std::uint64_t add_pool(const std::string& name, hid_t type, std::uint64_t size) {
    const std::uint64_t offset = add_plain(name, type, {size / H5Tget_size(type)});
    if (size > 0) places_.pools.push_back({offset, size});
    return offset;
  }

  void add_pools() {
    std::map<Type, std::uint64_t> offsets;
    for (const auto& [type, size] : pool_sizes_) {
      offsets[type] = add_pool(pool_name(type), hdf5_type(type), size);
    }
    const std::uint64_t checksums = add_pool("/apio/checksums", H5T_STD_U64LE, checksums_size_);
    std::sort(places_.pools.begin(), places_.pools.end(),
              [](const Extent& a, const Extent& b) { return a.offset < b.offset; });
    for (std::size_t i = 0; i < plan_.slots.size(); ++i) {
      plan_.slots[i].data += offsets[schema_.arrays[i % schema_.arrays.size()].type];
      plan_.slots[i].checksums += checksums;
    }
  }

  void add_tables() {
    places_.slots = add_plain("/apio/slots", H5T_STD_U64LE,
                              {schema_.ranks, schema_.arrays.size(), 2}, plan_.slots.data());
    for (const Layout& layout : schema_.layouts) {
      places_.boxes.push_back(add_plain(fmt::format("/apio/boxes/{}", places_.boxes.size()),
                                        H5T_STD_I64LE, {schema_.ranks, 2, layout.shape.size()},
                                        layout.boxes.data()));
    }
    const std::string text = write_manifest(schema_, places_);
    Seal& seal = plan_.frame.seal;
    seal.manifest = {add_plain("/apio/manifest", H5T_STD_U8LE, {text.size()}, text.data()),
                     text.size()};
    seal.manifest_checksum = checksum(text.data(), text.size());
  }

  const Schema& schema_;
  hid_t file_;
  Plan& plan_;
  const Id links_{H5Pcreate(H5P_LINK_CREATE)};
  std::map<Type, std::uint64_t> pool_sizes_;
  std::uint64_t checksums_size_ = 0;
  Places places_;
};

}  // namespace

Plan lay_out(const Schema& schema) {
  Plan plan;
  SparseImage image;
  std::vector<Extent> pools;
  {
    const Id creation(H5Pcreate(H5P_FILE_CREATE));
    const Id access(H5Pcreate(H5P_FILE_ACCESS));
    image.attach(access);
    checked(H5Pset_alignment(access, base::page_size, base::page_size));
    checked(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
    const Id file(H5Fcreate("snapshot", H5F_ACC_TRUNC, timeless(creation), access));
    pools = Builder(schema, file, plan).build();
    checked(H5Fflush(file, H5F_SCOPE_LOCAL));  // Closing has no way to report a failure.
  }
  plan.frame.seal.file_size = image.size();
  for (const Extent& extent : frame_extents(pools, image.size())) {
    plan.frame.parts.push_back({extent.offset, std::vector<std::byte>(extent.size)});
    image.read(extent.offset, extent.size, plan.frame.parts.back().bytes.data());
  }
  return plan;
}

}  // namespace apio::format
