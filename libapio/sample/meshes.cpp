#include "sample/meshes.hpp"

#include <filesystem>
#include <set>

#include "format/names.hpp"

namespace apio::sample {
namespace {

namespace fs = std::filesystem;
using format::MeshKind;
using format::Type;

base::Failure blame(const std::string& snapshot, const base::Failure& failure) {
  return {failure.code(),
          fmt::format("'{}' cannot be viewed: its mesh {}", snapshot, failure.what())};
}

format::Reader open_at(const std::string& path, const format::Layout& layout) {
  if (!storage::exists(path)) base::fail(base::Code::missing, "'{}' is missing", path);
  format::Reader reader(path);
  reader.check_subfiles();
  const format::Mesh& mesh = *layout.mesh;
  if (mesh.kind == MeshKind::unstructured) {
    reader.mesh_field(format::points_field, Type::f64, 3, mesh.points);
    reader.mesh_field(format::topology_field, Type::i64, 1, mesh.topology);
    if (layout.shape != base::Shape{mesh.on_points ? mesh.points : mesh.cells}) {
      base::fail(base::Code::damaged, "'{}' is not of its fields' size", path);
    }
  }
  for (std::size_t axis = 0; mesh.kind == MeshKind::rectilinear && axis < layout.shape.size();
       ++axis) {
    reader.mesh_field(format::axis_field(axis), Type::f64, 1,
                      layout.shape[axis] + (mesh.on_points ? 0 : 1));
  }
  return reader;
}

}  // namespace

std::string mesh_path(const std::string& directory, std::uint64_t id) {
  return fs::path(directory) / format::mesh_directory(id) / format::snapshot_name(0);
}

std::string find_mesh(const std::string& snapshot, std::uint64_t id) {
  const fs::path home = fs::path(snapshot).parent_path();
  std::string own = mesh_path(home.empty() ? "." : home, id);
  if (storage::exists(own)) return own;
  for (fs::path directory = fs::weakly_canonical(fs::absolute(snapshot)).parent_path();;
       directory = directory.parent_path().parent_path()) {
    if (storage::exists(mesh_path(directory, id))) return mesh_path(directory, id);
    if (directory.parent_path().filename() != "branches") return own;
  }
}

format::Reader open_mesh(const std::string& snapshot, const format::Layout& layout) {
  try {
    return open_at(find_mesh(snapshot, layout.mesh->id), layout);
  } catch (const base::Failure& failure) {
    throw blame(snapshot, failure);
  }
}

std::vector<base::Failure> MeshChecker::faults_of(const format::Reader& snapshot) {
  std::vector<base::Failure> faults;
  std::set<std::uint64_t> seen;
  for (const format::Layout& layout : snapshot.schema().layouts) {
    if (!layout.has_stored_mesh() || !seen.insert(layout.mesh->id).second) continue;
    const std::string path = find_mesh(snapshot.path(), layout.mesh->id);
    const auto [first, is_new] = checked_.try_emplace(path);
    if (is_new) {
      first->second = base::attempt([&] {
        format::Reader mesh = open_at(path, layout);
        check_(mesh);
      });
    }
    if (first->second) faults.push_back(blame(snapshot.path(), *first->second));
  }
  return faults;
}

}  // namespace apio::sample
