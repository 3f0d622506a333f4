// The stored meshes that snapshots name.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "format/reader.hpp"

namespace apio::sample {

// Where a stream in that directory stores the mesh.
std::string mesh_path(const std::string& directory, std::uint64_t id);
// That place for a snapshot's directory, unless only the stream that it is a branch of, or the
// directory that the snapshot is a link into, has the mesh.
std::string find_mesh(const std::string& snapshot, std::uint64_t id);

// Throws unless it is there, with the fields that `layout` needs.
format::Reader open_mesh(const std::string& snapshot, const format::Layout& layout);

// Checks each mesh once, however many snapshots name it.
class MeshChecker {
 public:
  // `check` throws for a mesh that is open, but not sound.
  explicit MeshChecker(std::function<void(format::Reader&)> check) : check_(std::move(check)) {}

  // Each names the snapshot and the mesh.
  std::vector<base::Failure> faults_of(const format::Reader& snapshot);

 private:
  std::function<void(format::Reader&)> check_;
  std::map<std::string, std::optional<base::Failure>> checked_;  // By path.
};

}  // namespace apio::sample
