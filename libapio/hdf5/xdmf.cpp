#include "hdf5/xdmf.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/checksum.hpp"
#include "format/names.hpp"

namespace apio::xdmf {
namespace {

using format::Array;
using format::Layout;
using format::Mesh;
using format::MeshKind;
using format::most_mesh_axes;
using format::Type;

// Stands for the snapshot's name. No field's name has a control character.
constexpr char own_file = '\1';
constexpr int most_components = 64;
constexpr std::string_view collection = R"(GridType="Collection" CollectionType="Spatial")";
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

// One component, or all, of a dataset that reader 2 cannot read in pieces as it is. It reads this
// whole, and takes its piece from memory. Reader 3 knows only "HyperSlab", which it fails at, so it
// reads the element's own text.
std::string slab(Type type, const base::Shape& shown, std::string_view path,
                 const base::Shape& whole, std::optional<int> component) {
  base::Shape start(whole.size(), 0);
  base::Shape count = whole;
  const base::Shape stride(whole.size(), 1);
  if (component) {
    start.back() = *component;
    count.back() = 1;
  }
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

Mesh mesh_of(const Layout& layout) {
  if (layout.mesh) return *layout.mesh;
  Mesh unit;
  unit.origin.assign(folded(layout.shape).size(), 0);
  unit.spacing.assign(unit.origin.size(), 1);
  return unit;
}

std::string structured(MeshKind kind, const base::Shape& points, std::string_view items) {
  const bool uniform = kind == MeshKind::uniform;
  return fmt::format(
      "<Topology TopologyType=\"{}\" Dimensions=\"{}\"/>\n"
      "<Geometry GeometryType=\"{}\">{}</Geometry>\n",
      uniform ? "3DCoRectMesh" : "3DRectMesh", fmt::join(points, " "),
      uniform ? "ORIGIN_DXDYDZ" : "VXVYVZ", items);
}

std::string geometry(const Mesh& mesh, const base::Shape& shape, const MeshFinder& find_mesh) {
  const auto of_mesh = [&](std::string_view field, Type type, const base::Shape& its_shape,
                           std::string_view first = "") {
    return stored(
        type, its_shape,
        fmt::format("{}/{}:/fields/{}", find_mesh(mesh.id), format::snapshot_name(0), field),
        first);
  };
  if (mesh.kind == MeshKind::unstructured) {
    // Reader 2 would keep the grid for later times, with fields that those lack, and for other
    // pieces. It does not if the topology's text starts with an element.
    constexpr std::string_view uncached = R"(<Information Name="cache" Value="no"/>)";
    return fmt::format(
        "<Topology TopologyType=\"Mixed\" NumberOfElements=\"{}\">{}</Topology>\n"
        "<Geometry GeometryType=\"XYZ\">{}</Geometry>\n",
        mesh.cells, of_mesh(format::topology_field, Type::i64, {mesh.topology}, uncached),
        of_mesh(format::points_field, Type::f64, {mesh.points, 3}));
  }
  // VTK reads no field on the cells of a flat grid, so those are one cell thick.
  base::Shape points = in_space(folded(shape), std::int64_t{1});
  for (std::int64_t& length : points) length += mesh.on_points ? 0 : 1;
  const bool uniform = mesh.kind == MeshKind::uniform;
  std::string items;
  if (uniform) {
    items =
        numbers(in_space(mesh.origin, 0.0)) + numbers(in_space(mesh.spacing, mesh.spacing.back()));
  }
  for (std::size_t x = 1; !uniform && x <= most_mesh_axes; ++x) {
    if (x <= shape.size()) {
      items +=
          of_mesh(format::axis_field(shape.size() - x), Type::f64, {points[most_mesh_axes - x]});
    } else {
      items += mesh.on_points ? numbers({0}) : numbers({0, mesh.depth});
    }
  }
  return structured(mesh.kind, points, items);
}

std::string attributes(const Array& array, const Mesh& mesh, base::Shape shape,
                       std::string_view dataset) {
  const auto attribute = [&](std::string_view suffix, const char* kind, const std::string& data) {
    return fmt::format(
        "<Attribute Name=\"{}{}\" AttributeType=\"{}\" Center=\"{}\">{}</Attribute>\n",
        escaped(array.name), suffix, kind, mesh.on_points ? "Node" : "Cell", data);
  };
  const std::string path = fmt::format("{}:{}", own_file, dataset);
  const int count = array.components;
  base::Shape shown = shape;
  if (mesh.kind != MeshKind::unstructured) shown = in_space(folded(shape), std::int64_t{1});
  if (count > 1) shape.push_back(count);
  if (count <= 3 || count == 9) {
    if (count > 1) shown.push_back(count);
    const char* kind = count == 9 ? "Tensor" : "Vector";
    return attribute("", count == 1 ? "Scalar" : kind,
                     shown == shape ? stored(array.type, shape, path)
                                    : slab(array.type, shown, path, shape, std::nullopt));
  }

  // Versions of VTK disagree on the shape of a Matrix, so each component is a scalar.
  std::string text;
  for (int i = 0; i < std::min(count, most_components); ++i) {
    text += attribute(fmt::format("[{}]", i), "Scalar", slab(array.type, shown, path, shape, i));
  }
  return text;
}

// See EntryTemplate::data_set().
std::uint64_t data_set_of(const Mesh& mesh, const base::Shape& shape) {
  base::Shape key{static_cast<std::int64_t>(mesh.kind)};
  if (mesh.kind != MeshKind::unstructured) {
    std::int64_t cells = 1;
    for (const std::int64_t length : in_space(folded(shape), std::int64_t{1})) {
      key.push_back(mesh.on_points ? length - 1 : length);
      cells *= std::max<std::int64_t>(key.back(), 1);
    }
    if (cells < fewest_to_split) return 0;
  }
  return base::checksum(key.data(), key.size() * sizeof key[0]) | 1U;
}

std::string with_file(std::string_view text, std::int64_t step) {
  const std::string name = format::snapshot_name(step);
  std::string result;
  for (std::size_t at = 0; (at = text.find(own_file)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(name);
    text.remove_prefix(at + 1);
  }
  return result.append(text);
}

// Reader 3 has two modes. The first shares out the grids of one kind in a collection among the
// ranks, but every rank reads a lone one. So each grid has an empty partner.
std::string empty_grid(MeshKind kind) {
  const std::string none = R"(<DataItem Format="XML" Dimensions="0"> </DataItem>)";
  std::string body;
  if (kind == MeshKind::uniform) body = structured(kind, {0, 0, 0}, none + none);
  if (kind == MeshKind::rectilinear) body = structured(kind, {0, 0, 0}, none + none + none);
  return fmt::format(R"(<Grid Name="empty">{}</Grid>)", body);
}

}  // namespace

// The second mode of reader 3 shares out the top-level collections. A rank that gets none learns of
// no times, and then the ranks wait for each other for ever. So 16 x 16 collections follow the
// series, which list its times and show nothing. Reader 2 sees none of this, since "include" means
// nothing to it without a namespace.
std::string tail() {
  std::string outer;
  std::string inner;
  for (int i = 0; i < 16; ++i) {
    outer += R"x(<include xpointer="xpointer(id('many')/*)"/>)x";
    inner += R"(<include xpointer="idle"/>)";
  }
  return fmt::format(R"x(</Grid>
{0}
</Domain>
<Domain xml:id="many">{1}</Domain>
<Domain><Grid Name="" xml:id="idle" {2}><Time Value="-1.7e308"/>
<Grid GridType="Collection" CollectionType="Temporal">
<include xpointer="xpointer(/Xdmf/Domain/Grid/Grid/Information/Grid|id('idle')/Time)"/>
</Grid></Grid></Domain>
</Xdmf>
)x",
                     outer, inner, collection);
}

EntryTemplate::EntryTemplate(const format::Schema& schema, const format::Offsets& offsets,
                             const MeshFinder& find_mesh) {
  for (std::size_t i = 0; i < schema.arrays.size(); ++i) {
    const Array& array = schema.arrays[i];
    const Layout& layout = schema.layouts[array.layout];
    if (array.holds_ids() || base::volume(layout.shape) == 0) continue;
    const Mesh mesh = mesh_of(layout);
    const std::string where = geometry(mesh, layout.shape, find_mesh);
    auto grid =
        std::find_if(grids_.begin(), grids_.end(), [&](auto& g) { return g.geometry == where; });
    if (grid == grids_.end()) {
      grid = grids_.insert(grid, {escaped(array.name), mesh.kind, where, ""});
      data_set_ = grids_.size() == 1 ? data_set_of(mesh, layout.shape) : 0;
    }
    const bool aliased = offsets.aliases && format::needs_alias(array.name);
    grid->attributes +=
        attributes(array, mesh, layout.shape,
                   aliased ? format::alias_of(i) : "/fields/" + escaped(array.name));
  }
}

std::string EntryTemplate::entry(std::int64_t step, double time, bool one_data_set) const {
  const std::string when = fmt::format(R"(<Time Value="{}"/>)", time);
  const std::string for_tail =
      fmt::format(R"(<Information Name="time" Value=""><Grid Name="" {}>{}</Grid></Information>)",
                  collection, when);
  const bool whole = one_data_set && grids_.size() == 1;
  std::string text =
      whole ? "" : fmt::format("<Grid Name=\"snapshot\" {}>{}{}\n", collection, when, for_tail);
  for (std::size_t i = 0; i < grids_.size(); ++i) {
    // Reader 3 sees the grid and its empty partner. Reader 2 follows the reference to the grid.
    const Grid& grid = grids_[i];
    text += fmt::format(
        "<Grid Name=\"{0}\" {1} Reference=\"id('s{2}-{3}')\">{4}{5}\n"
        "<Grid Name=\"{0}\" xml:id=\"s{2}-{3}\">{4}\n{6}{7}</Grid>\n{8}</Grid>",
        whole ? "snapshot" : grid.name, collection, step, i, whole ? when : "",
        whole ? for_tail : "", grid.geometry, with_file(grid.attributes, step),
        empty_grid(grid.kind));
  }
  return whole ? text : text + "</Grid>";
}

}  // namespace apio::xdmf
