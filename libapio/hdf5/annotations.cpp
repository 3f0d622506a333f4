#include "hdf5/annotations.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "format/grid.hpp"
#include "format/manifest.hpp"

namespace apio::hdf5 {
namespace {

// UTF-8 of any length, which h5py reads as str.
class TextType : public Id {
 public:
  TextType() : Id(H5Tcopy(H5T_C_S1)) {
    checked(H5Tset_size(*this, H5T_VARIABLE));
    checked(H5Tset_cset(*this, H5T_CSET_UTF8));
  }
};

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

std::string path_of(const Schema& schema, std::size_t array) {
  return format::group_of_level(schema.layout_of(array).level) + "fields/" +
         schema.arrays[array].name;
}

// The dimension scales of one group. HDF5's own H5DSattach_scale writes a scale's list of users
// again for each one, so the attributes of its specification are written here, once.
class Scales {
 public:
  Scales(MemoryFile& file, std::string group) : file_(file), group_(std::move(group)) {}

  void attach(const std::string& dataset, const Array& array, const format::Layout& layout) {
    std::vector<std::size_t> scales = scales_of(array.layout, layout);
    if (array.components > 1) {
      std::vector<double> numbers(array.component_names.empty() ? array.components : 0);
      std::iota(numbers.begin(), numbers.end(), 0);
      scales.push_back(find_or_add("component", std::move(numbers), array.component_names));
    }
    std::vector<hvl_t> lists;
    lists.reserve(scales.size());
    for (const std::size_t scale : scales) {
      scales_[scale].users.push_back({file_.address_of(dataset), static_cast<int>(lists.size())});
      lists.push_back({1, &scales_[scale].address});
    }
    file_.add_attribute(dataset, "DIMENSION_LIST", Id(H5Tvlen_create(H5T_STD_REF_OBJ)),
                        {lists.size()}, lists.data());
    fields_.emplace_back(array.name, dataset);
  }

  void finish() {
    const Id user(H5Tcreate(H5T_COMPOUND, sizeof(User)));
    checked(H5Tinsert(user, "dataset", offsetof(User, dataset), H5T_STD_REF_OBJ));
    checked(H5Tinsert(user, "dimension", offsetof(User, dimension), H5T_NATIVE_INT));
    for (const Scale& scale : scales_) {
      add_fixed_text(scale.name, "CLASS", "DIMENSION_SCALE");
      add_fixed_text(scale.name, "NAME", scale.name);
      file_.add_attribute(group_ + scale.name, "REFERENCE_LIST", user, {scale.users.size()},
                          scale.users.data());
    }
    for (const auto& [name, dataset] : fields_) {
      if (taken_.count(name) == 0) file_.add_soft_link(group_ + name, dataset);
    }
  }

 private:
  struct User {
    hobj_ref_t dataset;
    int dimension;
    int zero = 0;  // In place of padding, so that equal snapshots are equal files.
  };
  struct Scale {
    std::string stem;
    std::vector<double> numbers;
    std::vector<std::string> texts;  // In place of the numbers.
    std::string name;
    hobj_ref_t address;
    std::vector<User> users;
  };

  const std::vector<std::size_t>& scales_of(std::size_t index, const format::Layout& layout) {
    std::vector<std::size_t>& scales = of_layouts_[index];
    const std::size_t axes = layout.shape.size();
    for (std::size_t axis = scales.size(); axis < axes; ++axis) {
      scales.push_back(find_or_add(
          std::string(1, "xyz"[axes - 1 - axis]),
          format::entry_coordinates(*layout.mesh, format::grid_points(layout, axis)), {}));
    }
    return scales;
  }

  // Staggered grids have x, x_1 and so on.
  std::size_t find_or_add(const std::string& stem, std::vector<double> numbers,
                          const std::vector<std::string>& texts) {
    int others = 0;
    for (std::size_t i = 0; i < scales_.size(); ++i) {
      if (scales_[i].stem != stem) continue;
      if (scales_[i].numbers == numbers && scales_[i].texts == texts) return i;
      ++others;
    }
    const std::string name = others == 0 ? stem : fmt::format("{}_{}", stem, others);
    if (texts.empty()) {
      file_.add_plain(group_ + name, H5T_IEEE_F64LE, {numbers.size()}, numbers.data());
    } else {
      file_.add_texts(group_ + name, TextType(), pointers_to(texts));
    }
    taken_.insert(name);
    scales_.push_back({stem, std::move(numbers), texts, name, file_.address_of(group_ + name), {}});
    return scales_.size() - 1;
  }

  void add_fixed_text(const std::string& scale, const char* key, const std::string& text) {
    const Id type(H5Tcopy(H5T_C_S1));
    checked(H5Tset_size(type, text.size() + 1));
    file_.add_attribute(group_ + scale, key, type, {}, text.c_str());
  }

  MemoryFile& file_;
  std::string group_;
  std::vector<Scale> scales_;
  std::map<std::size_t, std::vector<std::size_t>> of_layouts_;
  std::vector<std::pair<std::string, std::string>> fields_;  // The name and the dataset of each.
  std::set<std::string> taken_{"apio", "fields", "ids",    "levels",
                               "step", "time",   "values", "vectors"};
};

}  // namespace

void add_attributes(MemoryFile& file, const Schema& schema) {
  const TextType text_type;
  std::multimap<std::string, std::string> objects{{"", "/"}};  // By the name of their owner.
  const auto name_components = [&](const std::string& object, const auto& names) {
    file.add_attribute(object, format::component_names_key, text_type, {names.size()},
                       pointers_to(names).data());
  };
  for (std::size_t i = 0; i < schema.arrays.size(); ++i) {
    const Array& array = schema.arrays[i];
    if (!array.holds_ids()) objects.emplace(array.name, path_of(schema, i));
    if (!array.component_names.empty()) name_components(path_of(schema, i), array.component_names);
  }
  for (const format::Value& value : schema.values)
    objects.emplace(value.name, "/values/" + value.name);
  for (const format::Vector& vector : schema.vectors) {
    for (int level = 0; !schema.arrays_of(vector, level).empty(); ++level) {
      const std::string object = format::group_of_level(level) + "vectors/" + vector.name;
      name_components(objects.emplace(vector.name, object)->second, vector.fields);
    }
  }
  for (const format::Attribute& attribute : schema.attributes) {
    for (auto [at, end] = objects.equal_range(attribute.owner); at != end; ++at) {
      if (attribute.type) {
        file.add_attribute(at->second, attribute.key, hdf5_type(*attribute.type),
                           attribute.count() > 1 ? Dimensions{attribute.count()} : Dimensions(),
                           attribute.bytes.data());
      } else {
        const std::vector<std::string> text{attribute.text()};
        file.add_attribute(at->second, attribute.key, text_type, {}, pointers_to(text).data());
      }
    }
  }
}

void add_axes(MemoryFile& file, const Schema& schema) {
  std::map<int, Scales> levels;
  for (std::size_t i = 0; i < schema.arrays.size(); ++i) {
    const Array& array = schema.arrays[i];
    const format::Layout& layout = schema.layout_of(i);
    const auto [shortest, longest] = std::minmax_element(layout.shape.begin(), layout.shape.end());
    if (array.holds_ids() || !format::knows_grid(layout) || *shortest == 0 ||
        std::max<std::int64_t>(*longest, array.components) > format::longest_stored_axis) {
      continue;
    }
    levels.try_emplace(layout.level, file, format::group_of_level(layout.level))
        .first->second.attach(path_of(schema, i), array, layout);
  }
  for (auto& [level, scales] : levels) scales.finish();
}

}  // namespace apio::hdf5
