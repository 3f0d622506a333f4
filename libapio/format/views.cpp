#include "format/views.hpp"

#include <cmath>
#include <string>

#include "format/parts.hpp"
#include "format/regions.hpp"

namespace apio::format {
namespace {

using hdf5::checked;
using hdf5::Id;

// HDF5 takes some kilobytes for each mapping of an open dataset, both here and in a reader. So
// beyond most_mappings, an array is shown through a dataset for each region.
constexpr std::size_t blocks_in_a_region = 256;

void select(hid_t space, const Dimensions& start, const Dimensions& block) {
  const Dimensions once(start.size(), 1);
  checked(
      H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, once.data(), block.data()));
}

std::string links_to(std::size_t part) {
  return fmt::format("/apio/parts/{}", part);
}

// One virtual dataset, of a box of an array.
class View {
 public:
  View(const Array& array, const base::Box& box)
      : array_(array), box_(box), space_(make_space(with(box.count, array.components))) {}

  // Shows what is selected in `space`, of that dataset, at `box` of the array.
  void map(const base::Box& box, const std::string& dataset, hid_t space) {
    Dimensions start = with(box.start, 0);
    for (std::size_t axis = 0; axis < box.start.size(); ++axis) start[axis] -= box_.start[axis];
    select(space_, start, with(box.count, array_.components));
    checked(H5Pset_virtual(properties_, space_, ".", dataset.c_str(), space));
  }

  // HDF5 shows the fill value for a file that is missing, and says nothing. Zeros would pass.
  void fill_gaps_loudly() {
    const double fills[] = {NAN, NAN, INT32_MIN, static_cast<double>(INT64_MIN), UINT8_MAX};
    checked(H5Pset_fill_value(properties_, H5T_NATIVE_DOUBLE,
                              &fills[static_cast<int>(array_.type) - 1]));
  }

  void add_to(Draft& file, const std::string& name) {
    checked(H5Sselect_all(space_));
    file.add_dataset(name, hdf5_type(array_.type), space_, properties_);
  }

  hid_t space() const { return space_; }

 private:
  Dimensions with(const base::Shape& shape, int last) const {
    Dimensions dimensions(shape.begin(), shape.end());
    if (array_.components > 1) dimensions.push_back(static_cast<hsize_t>(last));
    return dimensions;
  }

  const Array& array_;
  base::Box box_;
  const Id space_;
  const Id properties_{H5Pcreate(H5P_DATASET_CREATE)};
};

struct Viewer {
  Draft& file;
  const Schema& schema;
  const std::vector<Pools>& pools;
  const std::vector<Slot>& slots;

  // The names that users read an array by. A layout's ids have one for each of its fields.
  std::vector<std::string> names_of(const Array& array) const {
    if (!array.holds_ids()) return {"/fields/" + array.name};
    std::vector<std::string> names;
    for (const Array& field : schema.arrays) {
      if (field.layout == array.layout && !field.holds_ids()) names.push_back("/ids/" + field.name);
    }
    return names;
  }

  void map_blocks(View& view, std::size_t index, const Region& region) const {
    const Array& array = schema.arrays[index];
    const std::size_t element = size_of(array.type);
    const bool apart = !schema.parts.empty();
    if (apart) view.fill_gaps_loudly();
    const Id space = make_space({0});
    for (const std::size_t rank : region.ranks) {
      const std::size_t part = apart ? schema.parts[rank] : 0;
      const Extent& pool = pools[part].of_type.at(array.type);
      const hsize_t length = pool.size / element;
      checked(H5Sset_extent_simple(space, 1, &length, nullptr));
      select(space, {(slots[rank * schema.arrays.size() + index].data - pool.offset) / element},
             {schema.block_size(index, rank) / element});
      view.map(schema.layouts[array.layout].box(rank),
               fmt::format("{}/{}", apart ? links_to(part) : pools_group, name_of(array.type)),
               space);
    }
  }

  void add(std::size_t index, const std::vector<Region>& regions) const {
    const Array& array = schema.arrays[index];
    const base::Shape& shape = schema.layouts[array.layout].shape;
    View whole(array, {base::Shape(shape.size()), shape});
    if (regions.size() == 1) map_blocks(whole, index, regions[0]);
    for (std::size_t i = 0; regions.size() > 1 && i < regions.size(); ++i) {
      const std::string name = fmt::format("/apio/regions/{}-{}", index, i);
      View view(array, regions[i].box);
      map_blocks(view, index, regions[i]);
      view.add_to(file, name);
      whole.map(regions[i].box, name, view.space());
    }
    const std::vector<std::string> names = names_of(array);
    whole.add_to(file, names.front());
    for (std::size_t i = 1; i < names.size(); ++i) file.add_alias(names[i], names.front());
  }
};

}  // namespace

void add_views(Draft& file, const Schema& schema, const std::vector<Pools>& pools,
               const std::vector<Slot>& slots) {
  file.add_group("/fields");
  file.add_group("/ids");
  if (!schema.parts.empty()) file.add_group("/apio/parts");
  for (std::size_t part = 0; !schema.parts.empty() && part < pools.size(); ++part) {
    std::vector<std::string> types;
    for (const auto& [type, pool] : pools[part].of_type) types.emplace_back(name_of(type));
    file.add_links(links_to(part), part_path(parts_link(0, 0), part).text(), pools_group, types);
  }

  const bool nested = schema.ranks > most_mappings;
  if (nested) file.add_group("/apio/regions");
  for (std::size_t layout = 0; layout < schema.layouts.size(); ++layout) {
    const std::vector<Region> regions = cut_into_regions(
        schema.layouts[layout], schema.ranks, nested ? blocks_in_a_region : most_mappings);
    for (std::size_t array = 0; array < schema.arrays.size(); ++array) {
      if (schema.arrays[array].layout == layout) {
        Viewer{file, schema, pools, slots}.add(array, regions);
      }
    }
  }
}

}  // namespace apio::format
