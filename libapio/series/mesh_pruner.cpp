#include "series/mesh_pruner.hpp"

#include <charconv>
#include <utility>

#include "base/error.hpp"
#include "format/reader.hpp"
#include "series/directory.hpp"
#include "series/listing.hpp"
#include "series/snapshot_files.hpp"

namespace apio::series {
namespace {

// A link can make a branch its own ancestor.
constexpr int deepest_branch = 100;

std::string name_of(std::uint64_t id) {
  return fmt::format("{:016x}", id);
}

std::set<std::uint64_t> meshes_of(const storage::Path& snapshot) {
  std::set<std::uint64_t> ids;
  try {
    const format::Reader reader(snapshot, storage::Direct::off, format::Reader::Boxes::none);
    for (const format::Layout& layout : reader.schema().layouts) {
      if (layout.has_stored_mesh()) ids.insert(layout.mesh->id);
    }
  } catch (const base::Failure& failure) {
    // A damaged snapshot needs no mesh. One that only cannot be read now may need any, so pruning
    // stops.
    if (failure.code() != base::Code::damaged) throw;
  }
  return ids;
}

}  // namespace

void MeshPruner::hold(std::uint64_t id, std::weak_ptr<const void> user) {
  const std::lock_guard lock(mutex_);
  for (auto at = held_.begin(); at != held_.end();) {
    at = at->second.expired() ? held_.erase(at) : std::next(at);
  }
  held_.emplace(id, std::move(user));
}

bool MeshPruner::is_held(std::uint64_t id) {
  for (auto [at, end] = held_.equal_range(id); at != end; ++at) {
    if (!at->second.expired()) return true;
  }
  return false;
}

void MeshPruner::spare_needed(const storage::Path& directory, int depth, Ids& unneeded,
                              std::map<std::string, Ids>& seen) {
  if (depth > deepest_branch) {
    base::fail(base::Code::io, "'{}' has over {} levels of branches", paths_.directory, depth - 1);
  }
  for (const std::string& name : storage::list(directory)) {
    if (!step_of(name)) continue;
    const storage::Path path = directory / name;
    const auto known = needs_.find(path.text());
    const Ids& ids = seen[path.text()] = known != needs_.end() ? known->second : meshes_of(path);
    for (const std::uint64_t id : ids) unneeded.erase(id);
  }
  for (const std::int64_t branch : branches(directory)) {
    spare_needed(branch_directory(directory, branch), depth + 1, unneeded, seen);
  }
}

// Files that a user has put in the mesh's directory stay, and then so does the directory.
void MeshPruner::remove(const storage::Path& meshes, const std::string& name) const {
  const std::optional<storage::Path> directory = storage::pin_unless_link(meshes / name);
  if (!directory) return;
  const Paths mesh{*directory, paths_.run};
  remove_snapshot(mesh, 0);
  remove_hidden_files(mesh);
  storage::remove(mesh.file(lock_name));
  storage::remove_if_empty(meshes / name);
}

void MeshPruner::prune() {
  const std::optional<storage::Path> meshes = storage::pin_unless_link(paths_.file("meshes"));
  if (!meshes) return;
  Ids unneeded;
  for (const std::string& name : storage::list(*meshes)) {
    std::uint64_t id = 0;
    std::from_chars(name.data(), name.data() + name.size(), id, 16);
    const std::lock_guard lock(mutex_);
    if (name_of(id) == name && !is_held(id)) unneeded.insert(id);
  }
  if (unneeded.empty()) return;
  std::map<std::string, Ids> seen;
  spare_needed(paths_.directory, 0, unneeded, seen);
  needs_ = std::move(seen);
  // The snapshots' removal must be durable first, or a power cut could bring one back without its
  // mesh.
  if (!unneeded.empty()) storage::sync_directory(paths_.directory);
  for (const std::uint64_t id : unneeded) {
    const std::lock_guard lock(mutex_);
    if (!is_held(id)) remove(*meshes, name_of(id));
  }
}

}  // namespace apio::series
