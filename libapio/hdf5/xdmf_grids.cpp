#include "hdf5/xdmf_grids.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/checksum.hpp"
#include "format/grid.hpp"
#include "format/levels.hpp"
#include "format/names.hpp"
#include "format/tiles.hpp"

namespace apio::xdmf {
namespace {

using format::Layout;
using format::Mesh;
using format::MeshKind;
using format::most_mesh_axes;
using format::Type;

constexpr int most_components = 64;
// A rank of reader 2 that gets no cell of a data set reads all of them.
constexpr std::int64_t fewest_to_split = 16;

std::string escaped(std::string_view name) {
  std::string text;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const std::string_view three = name.substr(i, 3);
    if (three == "\uFFFE" || three == "\uFFFF") {  // UTF-8 has them, and XML does not.
      text += "\uFFFD";
      i += 2;
    } else if (std::string_view("&<>\"").find(name[i]) != std::string_view::npos) {
      text += fmt::format("&#{};", static_cast<int>(name[i]));
    } else {
      text += name[i];
    }
  }
  return text;
}

std::string item(std::string_view how, Type type, const base::Shape& shape, std::string_view text) {
  const bool real = type == Type::f32 || type == Type::f64;
  const char* whole = type == Type::u8 ? "UChar" : "Int";
  return fmt::format(R"(<DataItem {} NumberType="{}" Precision="{}" Dimensions="{}">{}</DataItem>)",
                     how, real ? "Float" : whole, size_of(type), fmt::join(shape, " "), text);
}

// On several ranks, reader 2 opens files with parallel HDF5, which refuses virtual datasets, unless
// the path says SERIAL. Reader 3 knows no such word, and passes over CDATA.
std::string stored(Type type, const base::Shape& shape, std::string_view path,
                   std::string_view first = "") {
  return item(R"(Format="HDF")", type, shape, fmt::format("{}<![CDATA[SERIAL:]]>{}", first, path));
}

// A box of a dataset, or a dataset that reader 2 cannot read in pieces as it is. It reads this
// whole, and takes its piece from memory. Reader 3 knows only "HyperSlab", which it fails at, so it
// reads the element's own text.
std::string slab(Type type, const base::Shape& shown, std::string_view path,
                 const base::Shape& whole, const base::Box& box) {
  const auto& [start, count] = box;
  const base::Shape stride(whole.size(), 1);
  const auto list = [](const base::Shape& numbers) {
    return fmt::to_string(fmt::join(numbers, " "));
  };
  const std::string selection =
      item(R"(Format="XML")", Type::i64, {3, static_cast<std::int64_t>(whole.size())},
           fmt::format("{} {} {}", list(start), list(stride), list(count)));
  return item(R"(ItemType="hyperslab" Format="HDF")", type, shown,
              fmt::format("{}|{}:{}:{}:{}{}{}", path, list(start), list(stride), list(count),
                          list(whole), selection, stored(type, whole, path)));
}

std::string numbers(const std::vector<double>& all) {
  return fmt::format(R"(<DataItem Format="XML" Precision="8" Dimensions="{}">{}</DataItem>)",
                     all.size(), fmt::join(all, " "));
}

// Readers put a grid of two axes in the plane of y and z, so every grid has three.
template <class Number>
std::vector<Number> in_space(std::vector<Number> axes, Number missing) {
  axes.insert(axes.begin(), most_mesh_axes - axes.size(), missing);
  return axes;
}

// Axes beyond the third are stacked along the first.
base::Shape folded(base::Shape shape) {
  for (; shape.size() > most_mesh_axes; shape.erase(shape.begin())) shape[1] *= shape[0];
  return shape;
}

Mesh unit_mesh(const Layout& layout) {
  Mesh unit;
  unit.origin.assign(folded(layout.shape).size(), 0);
  unit.spacing.assign(unit.origin.size(), std::pow(layout.refinement, -layout.level));
  return unit;
}

bool is_grid(const Mesh& mesh) {
  return mesh.kind != MeshKind::unstructured && mesh.kind != MeshKind::scattered;
}

// The cells of a curvilinear grid cannot be made one cell thick. Reader 2 reads a field on flat
// ones only if it has no further axis, so no components, and cannot take pieces of it.
bool has_flat_cells(const Mesh& mesh, const base::Shape& shape) {
  return mesh.kind == MeshKind::curvilinear && !mesh.on_points && shape.size() < most_mesh_axes;
}

base::Shape shown_shape(const Mesh& mesh, const base::Shape& shape) {
  return is_grid(mesh) && !has_flat_cells(mesh, shape) ? in_space(folded(shape), std::int64_t{1})
                                                       : shape;
}

std::string structured(MeshKind kind, const base::Shape& points, std::string_view items) {
  const bool uniform = kind == MeshKind::uniform;
  return fmt::format(
      "<Topology TopologyType=\"{}\" Dimensions=\"{}\"/>\n"
      "<Geometry GeometryType=\"{}\">{}</Geometry>\n",
      uniform ? "3DCoRectMesh" : "3DRectMesh", fmt::join(points, " "),
      uniform ? "ORIGIN_DXDYDZ" : "VXVYVZ", items);
}

// Reader 2 would keep a grid for later times, with fields that those lack, and for other pieces. It
// does not if the topology's text starts with an element.
constexpr std::string_view uncached = R"(<Information Name="cache" Value="no"/>)";

// Only reader 2 makes a vertex of each point by itself.
std::string vertices(std::int64_t count) {
  const std::string numbers = item(R"(Format="Binary" Endian="Little")", Type::i32, {count},
                                   fmt::format("{}{}", uncached, vertices_file));
  return fmt::format(
      R"(<Topology TopologyType="Polyvertex" NumberOfElements="{}" NodesPerElement="1">{}</Topology>)",
      count, count <= most_vertices ? numbers : "");
}

std::string empty_piece(MeshKind kind) {
  const std::string none = R"(<DataItem Format="XML" Dimensions="0"> </DataItem>)";
  if (kind == MeshKind::uniform) return structured(kind, {0, 0, 0}, none + none);
  if (kind == MeshKind::rectilinear) return structured(kind, {0, 0, 0}, none + none + none);
  if (kind != MeshKind::curvilinear) return "";
  return fmt::format(R"(<Topology TopologyType="3DSMesh" Dimensions="0 0 0"/>)"
                     R"(<Geometry GeometryType="XYZ">{}</Geometry>)",
                     none);
}

// See EntryTemplate::data_set().
std::uint64_t data_set_of(const Mesh& mesh, const base::Shape& shape) {
  if (has_flat_cells(mesh, shape)) return 0;
  base::Shape key{static_cast<std::int64_t>(mesh.kind)};
  if (is_grid(mesh)) {
    std::int64_t cells = 1;
    for (const std::int64_t length : in_space(folded(shape), std::int64_t{1})) {
      key.push_back(mesh.on_points ? length - 1 : length);
      cells *= std::max<std::int64_t>(key.back(), 1);
    }
    if (cells < fewest_to_split) return 0;
  }
  return base::checksum(key.data(), key.size() * sizeof key[0]) | 1U;
}

// A field or a vector, on one level.
struct Dataset {
  std::string name;
  std::string path;
  Type type;
  int components;
  std::vector<std::string> component_names;
};

// `box` is the part of the layout that the piece shows.
std::string attributes(const Dataset& data, const Mesh& mesh, base::Shape whole, base::Box box) {
  const auto attribute = [&](std::string_view suffix, const char* kind, const std::string& item) {
    return fmt::format(
        "<Attribute Name=\"{}{}\" AttributeType=\"{}\" Center=\"{}\">{}</Attribute>\n",
        escaped(data.name), escaped(suffix), kind, mesh.on_points ? "Node" : "Cell", item);
  };
  const int count = data.components;
  const base::Shape cells = shown_shape(mesh, box.count);
  base::Shape shown = cells;
  if (count > 1) {
    whole.push_back(count);
    shown.push_back(count);
    box.start.push_back(0);
    box.count.push_back(count);
  }
  std::string text;
  const bool as_one = count == 1 || ((count <= 3 || count == 9) && !has_flat_cells(mesh, cells));
  if (as_one) {
    const char* kind = count == 9 ? "Tensor" : "Vector";
    text = attribute("", count == 1 ? "Scalar" : kind,
                     shown == whole && box.count == whole
                         ? stored(data.type, whole, data.path)
                         : slab(data.type, shown, data.path, whole, box));
  }
  if (count == 1 || (as_one && data.component_names.empty())) return text;

  // Versions of VTK disagree on the shape of a Matrix, and XDMF has no names for components. So
  // each is a scalar.
  box.count.back() = 1;
  for (int i = 0; i < std::min(count, most_components); ++i) {
    box.start.back() = i;
    const std::string label =
        data.component_names.empty() ? std::to_string(i) : data.component_names[i];
    text += attribute("[" + label + "]", "Scalar", slab(data.type, cells, data.path, whole, box));
  }
  return text;
}

class Builder {
 public:
  Builder(const format::Schema& schema, const format::Offsets& offsets, const MeshFinder& find_mesh)
      : schema_(schema), offsets_(offsets), find_mesh_(find_mesh) {}

  std::vector<Grid> run() {
    for (std::size_t i = 0; i < schema_.arrays.size(); ++i) {
      if (schema_.arrays[i].holds_ids() || schema_.layout_of(i).level > 0) continue;
      add(i, [&](int level) { return field(i + level); });
    }
    for (std::size_t i = 0; i < schema_.vectors.size(); ++i) {
      const std::vector<std::size_t> arrays = schema_.arrays_of(schema_.vectors[i]);
      if (arrays.empty() ||
          schema_.arrays_of(schema_.vectors[i], schema_.levels_of(arrays[0]) - 1).empty())
        continue;
      add(arrays[0], [&](int level) { return vector(i, level); });
    }
    return std::move(grids_);
  }

 private:
  struct Piece {
    int level;
    base::Box box;
  };
  struct Placed {
    std::size_t grid;
    Mesh mesh;
    std::vector<Piece> pieces;
  };

  Dataset field(std::size_t index) const {
    const format::Array& array = schema_.arrays[index];
    const std::string path = offsets_.aliases && format::needs_alias(array.name)
                                 ? format::alias_of(index)
                                 : format::group_of_level(schema_.layout_of(index).level) +
                                       "fields/" + escaped(array.name);
    return {array.name, fmt::format("{}:{}", own_file, path), array.type, array.components,
            array.component_names};
  }

  Dataset vector(std::size_t index, int level) const {
    const auto& [name, fields] = schema_.vectors[index];
    const std::string path = format::needs_alias(name)
                                 ? format::alias_of_vector(index, level)
                                 : format::group_of_level(level) + "vectors/" + name;
    return {name,
            fmt::format("{}:{}", own_file, path),
            schema_.arrays[*schema_.find_field(fields[0])].type,
            static_cast<int>(fields.size()),
            {}};
  }

  // Positions that no longer fit their layout are passed over.
  Mesh mesh_of(const Layout& layout) const {
    if (!layout.mesh) return unit_mesh(layout);
    Mesh mesh = *layout.mesh;
    if (mesh.has_axes() || !format::position_arrays(schema_, layout).empty()) return mesh;
    mesh.positions.clear();
    return layout.has_stored_mesh() ? mesh : unit_mesh(layout);
  }

  std::string positions(const Mesh& mesh, base::Shape shape) const {
    const auto named = [&](const format::Vector& each) { return each.name == mesh.positions; };
    const auto found = std::find_if(schema_.vectors.begin(), schema_.vectors.end(), named);
    const Dataset data = found != schema_.vectors.end()
                             ? vector(static_cast<std::size_t>(found - schema_.vectors.begin()), 0)
                             : field(*schema_.find_field(mesh.positions));
    shape.push_back(data.components);
    return fmt::format("<Geometry GeometryType=\"{}\">{}</Geometry>\n",
                       data.components == 2 ? "XY" : "XYZ", stored(data.type, shape, data.path));
  }

  std::string of_stored_mesh(const Mesh& mesh, std::string_view field, Type type,
                             const base::Shape& shape, std::string_view first = "") const {
    return stored(
        type, shape,
        fmt::format("{}/{}:/fields/{}", find_mesh_(mesh.id), format::snapshot_name(0), field),
        first);
  }

  std::string unstructured(const Mesh& mesh) const {
    const std::string topology = fmt::format(
        "<Topology TopologyType=\"Mixed\" NumberOfElements=\"{}\">{}</Topology>\n", mesh.cells,
        of_stored_mesh(mesh, format::topology_field, Type::i64, {mesh.topology}, uncached));
    if (!mesh.positions.empty()) return topology + positions(mesh, {mesh.points});
    return fmt::format("{}<Geometry GeometryType=\"XYZ\">{}</Geometry>\n", topology,
                       of_stored_mesh(mesh, format::points_field, Type::f64, {mesh.points, 3}));
  }

  std::string geometry(const Layout& layout, Mesh mesh, const base::Box& box) const {
    if (mesh.kind == MeshKind::unstructured) return unstructured(mesh);
    if (mesh.kind == MeshKind::scattered)
      return vertices(layout.shape[0]) + positions(mesh, layout.shape);
    if (mesh.kind == MeshKind::curvilinear) {
      const base::Shape points = format::shape_of_points(layout);
      base::Shape shown = shown_shape(mesh, points);
      if (shown.size() == 1) shown.push_back(1);
      return fmt::format(R"(<Topology TopologyType="{}DSMesh" Dimensions="{}"/>{})", shown.size(),
                         fmt::join(shown, " "), positions(mesh, points));
    }
    // VTK reads no field on the cells of a flat grid, so those are one cell thick.
    base::Shape points = in_space(folded(box.count), std::int64_t{1});
    for (std::int64_t& length : points) length += mesh.on_points ? 0 : 1;
    const std::size_t axes = layout.shape.size();
    std::string items;
    if (mesh.kind == MeshKind::uniform) {
      for (std::size_t axis = 0; layout.sparse() && axis < axes; ++axis) {
        mesh.origin[axis] += static_cast<double>(box.start[axis]) * mesh.spacing[axis];
      }
      const double depth = mesh.spacing.back() * std::pow(layout.refinement, layout.level);
      items = numbers(in_space(mesh.origin, 0.0)) + numbers(in_space(mesh.spacing, depth));
    }
    for (std::size_t x = 1; mesh.kind == MeshKind::rectilinear && x <= most_mesh_axes; ++x) {
      if (x <= axes) {
        items += of_stored_mesh(mesh, format::axis_field(axes - x), Type::f64,
                                {points[most_mesh_axes - x]});
      } else {
        items += mesh.on_points ? numbers({0}) : numbers({0, mesh.depth});
      }
    }
    return structured(mesh.kind, points, items);
  }

  // Finds or makes the grid for the layout of that array, which is of level 0.
  const Placed& place(std::size_t array) {
    const std::size_t index = schema_.arrays[array].layout;
    const Layout* levels = &schema_.layouts[index];
    const auto [known, is_new] = placed_.try_emplace(index);
    Placed& placed = known->second;
    if (!is_new) return placed;
    placed.mesh = mesh_of(*levels);
    for (int level = 0, count = schema_.levels_of(array); levels->sparse() && level < count;
         ++level) {
      const Layout* finer = level + 1 < count ? &levels[level + 1] : nullptr;
      for (base::Box& box : format::uncovered_boxes(levels[level], finer)) {
        placed.pieces.push_back({level, std::move(box)});
      }
    }
    if (!levels->sparse() && base::volume(levels->shape) > 0)
      placed.pieces = {{0, format::whole(levels->shape)}};
    if (placed.pieces.empty()) return placed;
    std::vector<std::string> geometries;
    geometries.reserve(placed.pieces.size());
    for (const auto& [level, box] : placed.pieces) {
      geometries.push_back(geometry(levels[level], mesh_of(levels[level]), box));
    }
    placed.grid = grid_numbers_.try_emplace(geometries, grids_.size()).first->second;
    if (placed.grid == grids_.size()) {
      grids_.push_back({escaped(schema_.arrays[array].name), std::move(geometries),
                        empty_piece(placed.mesh.kind),
                        levels->sparse() ? 0 : data_set_of(placed.mesh, levels->shape)});
      if (placed.mesh.kind == MeshKind::scattered && levels->shape[0] <= most_vertices)
        grids_.back().vertices = levels->shape[0];
    }
    return placed;
  }

  void add(std::size_t array, const std::function<Dataset(int level)>& dataset_of) {
    const Placed& placed = place(array);
    std::map<int, Dataset> datasets;
    for (std::size_t i = 0; i < placed.pieces.size(); ++i) {
      const auto& [level, box] = placed.pieces[i];
      if (datasets.count(level) == 0) datasets[level] = dataset_of(level);
      grids_[placed.grid].pieces[i] +=
          attributes(datasets[level], placed.mesh, schema_.layout_of(array + level).shape, box);
    }
  }

  const format::Schema& schema_;
  const format::Offsets& offsets_;
  const MeshFinder& find_mesh_;
  std::vector<Grid> grids_;
  std::map<std::vector<std::string>, std::size_t> grid_numbers_;  // By their pieces' geometries.
  std::map<std::size_t, Placed> placed_;                          // By layout.
};

}  // namespace

std::vector<Grid> grids_of(const format::Schema& schema, const format::Offsets& offsets,
                           const MeshFinder& find_mesh) {
  return Builder(schema, offsets, find_mesh).run();
}

}  // namespace apio::xdmf
