// Cuts an unstructured mesh, or scattered points. What fits the budget keeps its cells. What must
// be thinned out becomes a cloud of vertices, since scattered cells would be too small to see.
#include <algorithm>

#include "format/grid.hpp"
#include "format/tiles.hpp"
#include "sample/cut.hpp"
#include "sample/meshes.hpp"
#include "sample/positions.hpp"

namespace apio::sample {
namespace {

using Numbers = std::vector<std::int64_t>;

constexpr std::uint64_t read_size = std::uint64_t{2} << 20;
constexpr std::int64_t xdmf_vertex = 1;

// One cell of XDMF's Mixed topology.
struct Cell {
  std::int64_t kind = 0;
  Numbers corners;

  bool counted() const { return kind <= 3; }
};

class StoredMesh {
 public:
  StoredMesh(Source& snapshot, const format::Layout& layout)
      : mesh_(*layout.mesh),
        reader_(open_mesh(snapshot.path(), layout)),
        topology_(*reader_.find_field(format::topology_field)) {
    const std::vector<std::size_t> moving = format::position_arrays(snapshot.schema(), layout);
    if (moving.empty()) {
      positions_.emplace(stored_, std::vector{*reader_.find_field(format::points_field)});
    } else {
      positions_.emplace(snapshot, moving);
    }
  }

  const Positions& positions() const { return *positions_; }

  // Calls visit(number, cell) for those before `end`. Cells differ in length, so none can be
  // passed over.
  template <class Visit>
  void for_each_cell(std::int64_t end, const Visit& visit) {
    constexpr std::int64_t corners_of_kind[] = {0, 0, 0, 0, 3, 4, 4, 5, 6, 8};
    Numbers run;
    std::size_t used = 0;
    std::int64_t read = 0;
    const auto next = [&](std::int64_t least, std::int64_t most) {
      if (used == run.size() && read < mesh_.topology) {
        const base::Shape count{std::min<std::int64_t>(read_size / 8, mesh_.topology - read)};
        run.resize(count[0]);
        reader_.read_packed(topology_, {{read}, count}, run.data());
        read += count[0];
        used = 0;
      }
      if (used == run.size() || run[used] < least || run[used] > most) {
        format::damaged(reader_.path(), "its topology makes no sense");
      }
      return run[used++];
    };
    Cell cell;
    for (std::int64_t number = 0; number < end; ++number) {
      cell.kind = next(1, std::size(corners_of_kind) - 1);
      cell.corners.resize(cell.counted() ? next(1, mesh_.topology) : corners_of_kind[cell.kind]);
      for (std::int64_t& corner : cell.corners) corner = next(0, mesh_.points - 1);
      visit(number, cell);
    }
  }

 private:
  const format::Mesh& mesh_;
  format::Reader reader_;
  StoredSource stored_{reader_};
  std::size_t topology_;
  std::optional<Positions> positions_;
};

// The extract's mesh, as it grows.
struct Piece {
  std::vector<double> xyz;
  Numbers topology;
  std::vector<double> centres = {};  // Of the cells that were taken.
  std::int64_t cells = 0;

  void add(const Cell& cell) {
    topology.push_back(cell.kind);
    if (cell.counted()) topology.push_back(static_cast<std::int64_t>(cell.corners.size()));
    topology.insert(topology.end(), cell.corners.begin(), cell.corners.end());
    ++cells;
  }
};

// Makes the corners indices into `points`. False unless all are there.
bool renumber(Cell& cell, const Numbers& points) {
  for (std::int64_t& corner : cell.corners) {
    const auto found = std::lower_bound(points.begin(), points.end(), corner);
    if (found == points.end() || *found != corner) return false;
    corner = found - points.begin();
  }
  return true;
}

// With the cells that have all their corners, and a vertex for each point that is then in none.
Piece take_points(StoredMesh& mesh, const Cut& cut, std::int64_t cells) {
  Piece piece{mesh.positions().of(cut.entries), {}};
  std::vector<bool> shown(cut.entries.size());
  mesh.for_each_cell(cut.stride == 1 ? cells : 0, [&](std::int64_t, Cell& cell) {
    if (!renumber(cell, cut.entries)) return;
    piece.add(cell);
    for (const std::int64_t corner : cell.corners) shown[corner] = true;
  });
  for (std::size_t point = 0; point < shown.size(); ++point) {
    if (!shown[point]) piece.add({xdmf_vertex, {static_cast<std::int64_t>(point)}});
  }
  return piece;
}

Piece take_cells(StoredMesh& mesh, const Cut& cut) {
  std::vector<Cell> cells;
  Numbers points;
  mesh.for_each_cell(cut.entries.back() + 1, [&](std::int64_t number, const Cell& cell) {
    if (number != cut.entries[cells.size()]) return;
    cells.push_back(cell);
    points.insert(points.end(), cell.corners.begin(), cell.corners.end());
  });
  std::sort(points.begin(), points.end());
  points.erase(std::unique(points.begin(), points.end()), points.end());
  std::vector<double> xyz = mesh.positions().of(points);

  Piece piece;
  for (Cell& cell : cells) {
    renumber(cell, points);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      double sum = 0;
      for (const std::int64_t corner : cell.corners) sum += xyz[3 * corner + axis];
      piece.centres.push_back(sum / static_cast<double>(cell.corners.size()));
    }
    piece.add(cut.stride == 1 ? cell : Cell{xdmf_vertex, {piece.cells}});
  }
  piece.xyz = cut.stride == 1 ? xyz : piece.centres;
  return piece;
}

// For each point, or for each cell before `end`, which is within if one of its corners is.
std::vector<bool> entries_within(StoredMesh& mesh, bool on_points, std::int64_t end,
                                 const Selection& selection) {
  std::vector<bool> points = mesh.positions().within(selection);
  if (on_points) return points;
  std::vector<bool> cells(end);
  mesh.for_each_cell(end, [&](std::int64_t number, const Cell& cell) {
    cells[number] = std::any_of(cell.corners.begin(), cell.corners.end(),
                                [&](std::int64_t corner) { return points[corner]; });
  });
  return cells;
}

}  // namespace

std::optional<Cut> cut_unstructured(const CutRequest& request, const format::Layout& layout,
                                    const base::Box& box) {
  const Selection& selection = request.selection;
  std::optional<StoredMesh> mesh;
  if (layout.has_stored_mesh()) mesh.emplace(request.snapshot, layout);
  const Positions scattered(request.snapshot,
                            format::position_arrays(request.snapshot.schema(), layout));
  const bool on_points = layout.mesh->on_points;
  const std::int64_t first = box.start[0];
  const std::int64_t end = first + box.count[0];
  const bool bounded = !selection.bounds.empty();
  std::vector<bool> inside;
  if (bounded)
    inside = mesh ? entries_within(*mesh, on_points, end, selection) : scattered.within(selection);
  const std::int64_t count =
      bounded ? std::count(inside.begin() + first, inside.begin() + end, true) : box.count[0];
  // Particles may come into the bounds later.
  if (count == 0 && !mesh) return Cut{{{0}, {0}, {1}}, {}, 1, layout.mesh, {}};
  if (count == 0) return std::nullopt;

  Cut cut;
  cut.stride = static_cast<std::int64_t>(base::divide_up(count, selection.points));
  for (std::int64_t entry = first, seen = 0; entry < end; entry += bounded ? 1 : cut.stride) {
    if (!bounded || (inside[entry] && seen++ % cut.stride == 0)) cut.entries.push_back(entry);
  }
  cut.samples = {{first}, {static_cast<std::int64_t>(cut.entries.size())}, {cut.stride}};
  cut.mesh = layout.mesh;
  Piece piece;
  if (mesh)
    piece = on_points ? take_points(*mesh, cut, layout.mesh->cells) : take_cells(*mesh, cut);
  if (request.for_csv)
    cut.places = !mesh ? scattered.of(cut.entries) : on_points ? piece.xyz : piece.centres;
  if (!bounded) cut.entries = {};
  if (!mesh) return cut;

  cut.mesh->positions.clear();  // The new mesh has the points where they are now.
  cut.mesh->id = 0;
  cut.mesh->points = static_cast<std::int64_t>(piece.xyz.size() / 3);
  cut.mesh->cells = piece.cells;
  cut.mesh->topology = static_cast<std::int64_t>(piece.topology.size());
  cut.add_mesh_field(format::points_field, 3, piece.xyz);
  cut.add_mesh_field(format::topology_field, 1, piece.topology);
  return cut;
}

}  // namespace apio::sample
