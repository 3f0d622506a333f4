#include "hdf5/views.hpp"

#include <utility>

#include "format/manifest.hpp"
#include "format/names.hpp"

namespace apio::hdf5 {
namespace {

// HDF5 takes some kilobytes for each mapping of an open dataset, both here and in a reader. So
// beyond most_mappings, an array is shown through a dataset for each region.
constexpr std::size_t most_mappings = 1024;
constexpr std::size_t blocks_in_a_region = 256;

void select(hid_t space, const Dimensions& start, const Dimensions& block) {
  const Dimensions once(start.size(), 1);
  checked(
      H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, once.data(), block.data()));
}

std::string links_to(std::size_t subfile) {
  return fmt::format("/apio/parts/{}", subfile);
}

// One virtual dataset, of a box of an array.
class View {
 public:
  View(const Array& array, const base::Box& box)
      : array_(array),
        box_(box),
        space_(make_space(with_components(box.count, array, array.components))) {}

  // Shows what is selected in `space`, of that dataset, at `box` of the array.
  void map(const base::Box& box, const std::string& dataset, hid_t space) {
    Dimensions start = with_components(box.start, array_, 0);
    for (std::size_t axis = 0; axis < box.start.size(); ++axis) start[axis] -= box_.start[axis];
    select(space_, start, with_components(box.count, array_, array_.components));
    checked(H5Pset_virtual(properties_, space_, ".", dataset.c_str(), space));
  }

  // HDF5 silently shows the fill value for a subfile that is missing, as between a level's blocks.
  void fill_gaps_loudly() { set_no_data(properties_, array_.type); }

  void add_to(MemoryFile& file, const std::string& name) {
    checked(H5Sselect_all(space_));
    file.add_dataset(name, hdf5_type(array_.type), space_, properties_);
  }

  hid_t space() const { return space_; }

 private:
  const Array& array_;
  base::Box box_;
  const Id space_;
  const Id properties_{H5Pcreate(H5P_DATASET_CREATE)};
};

}  // namespace

std::string flat_dataset(std::size_t array) {
  return fmt::format("{}/{}", flat_group, array);
}

Views::Views(MemoryFile& file, const Schema& schema, const std::vector<Areas>& areas)
    : file_(file), schema_(schema), areas_(areas) {
  if (schema.subfiles.empty()) return;
  file.add_group("/apio/parts");
  for (std::size_t subfile = 0; subfile < areas.size(); ++subfile) {
    std::vector<std::string> types;
    for (const auto& [type, area] : areas[subfile].of_type) types.emplace_back(name_of(type));
    file.add_links(links_to(subfile),
                   format::subfile_path(format::subfiles_link(0, 0), subfile).text(), areas_group,
                   types);
  }
}

const std::vector<Region>& Views::regions_of(std::size_t layout) {
  std::vector<Region>& regions = regions_[layout];
  if (!regions.empty()) return regions;
  const format::Layout& boxes = schema_.layouts[layout];
  regions = cut_into_regions(
      boxes, boxes.box_count() > most_mappings ? blocks_in_a_region : most_mappings);
  if (regions.size() > 1 && !std::exchange(has_regions_group_, true))
    file_.add_group("/apio/regions");
  return regions;
}

void Views::add(const std::string& name, std::size_t array,
                const std::vector<format::PlannedBlock*>& blocks, const format::ChunkTree* flat) {
  const Array& stored = schema_.arrays[array];
  const format::Layout& layout = schema_.layout_of(array);
  const std::size_t element = size_of(stored.type);
  const bool in_subfiles = !schema_.subfiles.empty();
  const auto map_blocks = [&](View& view, const Region& region) {
    if (in_subfiles || layout.sparse()) view.fill_gaps_loudly();
    const Id space = make_space({0});
    const auto map = [&](std::size_t block, const std::string& dataset, hsize_t length,
                         hsize_t first) {
      checked(H5Sset_extent_simple(space, 1, &length, nullptr));
      select(space, {first}, {blocks[block]->size / element});
      view.map(layout.box(block), dataset, space);
    };
    for (const std::size_t block : region.blocks) {
      if (flat != nullptr) {
        map(block, flat_dataset(array), flat->shape[0], flat->first_chunks[block] * flat->chunk[0]);
        continue;
      }
      const std::size_t subfile = in_subfiles ? schema_.subfiles[layout.owner(block)] : 0;
      const Extent& area = areas_[subfile].of_type.at(stored.type);
      const std::string group = in_subfiles ? links_to(subfile) : areas_group;
      map(block, fmt::format("{}/{}", group, name_of(stored.type)), area.size / element,
          (blocks[block]->record.stored.offset - area.offset) / element);
    }
  };

  const std::vector<Region>& regions = regions_of(stored.layout);
  View whole(stored, {base::Shape(layout.shape.size()), layout.shape});
  if (regions.size() == 1) map_blocks(whole, regions[0]);
  if (layout.sparse()) whole.fill_gaps_loudly();
  for (std::size_t i = 0; regions.size() > 1 && i < regions.size(); ++i) {
    const std::string region_name = fmt::format("/apio/regions/{}-{}", array, i);
    View view(stored, regions[i].box);
    map_blocks(view, regions[i]);
    view.add_to(file_, region_name);
    whole.map(regions[i].box, region_name, view.space());
  }
  whole.add_to(file_, name);
}

void Views::add_vector(const std::string& name, const std::vector<std::size_t>& arrays) {
  const Array& first = schema_.arrays[arrays[0]];
  const format::Layout& layout = schema_.layouts[first.layout];
  Dimensions shape(layout.shape.begin(), layout.shape.end());
  const Id source = make_space(shape);
  shape.push_back(arrays.size());
  const Id space = make_space(shape);
  const Id properties(H5Pcreate(H5P_DATASET_CREATE));
  set_no_data(properties, first.type);
  Dimensions start(shape.size());
  shape.back() = 1;
  for (std::size_t i = 0; i < arrays.size() && base::volume(layout.shape) > 0; ++i) {
    start.back() = i;
    select(space, start, shape);
    // The name of a source is a pattern, in which '%' is special.
    const std::string& field = schema_.arrays[arrays[i]].name;
    const std::string dataset = format::needs_alias(field)
                                    ? format::alias_of(arrays[i])
                                    : format::group_of_level(layout.level) + "fields/" + field;
    checked(H5Pset_virtual(properties, space, ".", dataset.c_str(), source));
  }
  checked(H5Sselect_all(space));
  file_.add_dataset(name, hdf5_type(first.type), space, properties);
}

}  // namespace apio::hdf5
