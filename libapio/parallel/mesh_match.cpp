#include "parallel/mesh_match.hpp"

#include <algorithm>
#include <cstring>

#include "fields/mesh.hpp"
#include "format/mesh_outline.hpp"
#include "series/listing.hpp"
#include "series/stored_mesh.hpp"

namespace apio::runtime {
namespace {

using base::Code;
using format::Mesh;
using format::MeshKind;
using format::Reader;

// Another compiler or decomposition may round a mesh's coordinates differently.
double rounding(double length, double largest_coordinate) {
  return 1e-9 * length + 1e-14 * largest_coordinate;
}

const format::Layout& layout_of(const Reader& reader, std::size_t array) {
  return reader.schema().layouts[reader.schema().arrays[array].layout];
}

// A snapshot from before the mesh first moved is not marked as moving. Its neighbours in the series
// may show that it is.
bool others_have_another_mesh(const Reader& snapshot, std::size_t array) {
  const storage::Path directory = snapshot.location().parent();
  const std::vector<std::int64_t> steps = series::list_steps(directory);
  if (steps.empty()) return false;
  const std::string& name = snapshot.schema().arrays[array].name;
  const auto here = std::lower_bound(steps.begin(), steps.end() - 1, snapshot.header().step);
  bool another = false;
  for (const auto at : {steps.begin(), steps.end() - 1, here == steps.begin() ? here : here - 1,
                        std::min(here + 1, steps.end() - 1)}) {
    base::attempt([&] {
      const Reader other(directory / format::snapshot_name(*at), storage::Direct::off,
                         Reader::Boxes::none);
      const auto index = other.find_field(name);
      const std::optional<Mesh> mesh = index ? layout_of(other, *index).mesh : std::nullopt;
      // An unstructured mesh's id changes with the decomposition too.
      const bool comparable = mesh && (mesh->kind != MeshKind::unstructured ||
                                       other.schema().ranks == snapshot.schema().ranks);
      another = another || (mesh && mesh->moves) ||
                (comparable && !mesh->same_as(*layout_of(snapshot, array).mesh));
    });
  }
  return another;
}

class Comparison {
 public:
  Comparison(Team& team, const Reader& snapshot, std::size_t array, const Layout& layout)
      : team_(team),
        snapshot_(snapshot),
        name_(snapshot.schema().arrays[array].name),
        stored_(layout_of(snapshot, array)),
        layout_(layout) {}

  void run() {
    const Mesh& mine = *layout_.global.mesh;
    const bool unstructured = mine.kind == MeshKind::unstructured;
    team_.together([&] {
      if (mine.on_points != stored_.mesh->on_points) {
        differ(mine.on_points ? "it lies on points, and was stored on cells"
                              : "it lies on cells, and was stored on points");
      }
    });
    // The points of a mesh that this stream has stored already are no longer at hand.
    if (mine.kind != MeshKind::uniform && layout_.described->fields.empty()) return;
    if (unstructured) return compare_points();
    team_.together([&] {
      if (team_.root()) compare_grids();
    });
  }

 private:
  [[noreturn]] void differ(const std::string& how) const {
    base::fail(Code::mismatch,
               "field '{}' has another mesh in the program than in '{}': {}; to change the mesh on "
               "purpose, describe it after apio_restore",
               name_, snapshot_.path(), how);
  }

  Reader& stored_mesh() {
    if (mesh_reader_) return *mesh_reader_;
    const storage::Path directory = snapshot_.location().parent();
    return mesh_reader_.emplace(directory / series::find_mesh(directory, stored_.mesh->id) /
                                format::snapshot_name(0));
  }

  std::vector<double> my_axis(std::size_t axis) const {
    if (layout_.global.mesh->kind == MeshKind::uniform)
      return series::grid_axis(layout_.global, axis, {});
    const std::vector<std::byte>& bytes = layout_.described->fields[axis].bytes;
    std::vector<double> coordinates(bytes.size() / sizeof(double));
    std::memcpy(coordinates.data(), bytes.data(), bytes.size());
    return coordinates;
  }

  void compare_grids() {
    for (std::size_t axis = 0; axis < stored_.shape.size(); ++axis) {
      const std::vector<double> mine = my_axis(axis);
      std::vector<double> theirs;
      const auto unread = base::attempt([&] {
        theirs = series::grid_axis(stored_, axis, [&]() -> Reader& { return stored_mesh(); });
      });
      if (unread)
        differ(fmt::format("their coordinates have other checksums ({})", unread->what()));
      if (mine.empty()) continue;
      const double allowed =
          rounding(mine.back() - mine.front(), std::max(-mine.front(), mine.back()));
      for (std::size_t i = 0; i < mine.size(); ++i) {
        if (std::abs(mine[i] - theirs[i]) <= allowed) continue;
        differ(fmt::format("on {}, coordinate {} is {}, and was {}",
                           format::describe_axis(axis, stored_.shape.size()),
                           format::shown_index(static_cast<std::int64_t>(i)), mine[i], theirs[i]));
      }
    }
  }

  // The root alone reads the stored points.
  void compare_points() {
    const std::vector<std::byte>& bytes = layout_.described->fields[0].bytes;
    const auto* points = reinterpret_cast<const double*>(bytes.data());
    const std::size_t count = bytes.size() / (3 * sizeof(double));
    format::Bounds mine;
    mine.add(points, count);
    MPI_Allreduce(MPI_IN_PLACE, mine.least.data(), 3, MPI_DOUBLE, MPI_MIN, team_.comm());
    MPI_Allreduce(MPI_IN_PLACE, mine.greatest.data(), 3, MPI_DOUBLE, MPI_MAX, team_.comm());
    std::optional<format::MeshOutline> outline;
    team_.together([&] { outline.emplace(mine, stored_.mesh->points).add(points, count); });
    std::vector<double>& distances = outline->distances();
    MPI_Reduce(team_.root() ? MPI_IN_PLACE : distances.data(), distances.data(),
               static_cast<int>(distances.size()), MPI_DOUBLE, MPI_MIN, 0, team_.comm());
    team_.together([&] {
      if (team_.root()) compare_with_stored(mine, *outline);
    });
  }

  void compare_with_stored(const format::Bounds& mine, const format::MeshOutline& outline) {
    format::Bounds bounds;
    format::MeshOutline theirs(mine, stored_.mesh->points);
    const auto unread = base::attempt([&] {
      format::read_points(stored_mesh(), [&](const double* points, std::size_t count) {
        bounds.add(points, count);
        theirs.add(points, count);
      });
    });
    // The snapshot is whole without its mesh, and another decomposition is the likely cause.
    if (unread) {
      return base::say(team_.stream_name(), "warning",
                       fmt::format("the mesh of field '{}' is not compared with the stored one: {}",
                                   name_, unread->what()));
    }
    const double gap = std::max(mine.gap(bounds), outline.gap(theirs));
    if (gap > rounding(mine.longest_side(), mine.largest_coordinate())) {
      differ(fmt::format("their points lie {:.3g} or more apart", gap));
    }
  }

  Team& team_;
  const Reader& snapshot_;
  const std::string& name_;
  const format::Layout& stored_;
  const Layout& layout_;
  std::optional<Reader> mesh_reader_;
};

}  // namespace

bool match_mesh(Team& team, const Reader& snapshot, std::size_t array, const Layout& layout) {
  const std::optional<Mesh>& stored = layout_of(snapshot, array).mesh;
  const std::optional<Mesh>& mine = layout.global.mesh;
  if (!stored || !stored->positions.empty() || (mine && !mine->positions.empty())) return false;
  if (stored->moves || !mine || mine->same_as(*stored)) return stored->moves;
  std::string moves;
  team.together([&] {
    if (team.root() && others_have_another_mesh(snapshot, array)) moves = "yes";
  });
  if (!team.broadcast(moves).empty()) return true;
  Comparison(team, snapshot, array, layout).run();
  return false;
}

}  // namespace apio::runtime
