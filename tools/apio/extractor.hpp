// Makes the extract of one snapshot after another.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "cut.hpp"
#include "target_directory.hpp"

namespace apio::tool {

// It refers to the source's reader.
struct Extract {
  NewSnapshot snapshot;
  std::vector<std::shared_ptr<const Cut>> cuts;               // For each of its layouts.
  std::vector<std::pair<std::string, std::string>> left_out;  // Each field, and why.
};

class Extractor {
 public:
  explicit Extractor(const Selection& selection) : selection_(selection) {}

  // Reads no field. Throws a wrong call if the selection gives nothing of a field that it names,
  // or of any.
  Extract plan(format::Reader& source);
  // Those that the place has no sound copy of.
  void store_meshes(const Extract& extract, const TargetDirectory& place);

 private:
  // A cut, or why there is none.
  struct Outcome {
    std::shared_ptr<const Cut> cut;
    std::string cause;
  };
  // Its id, whether the fields are on its points, and their shape.
  using MeshKey = std::tuple<std::uint64_t, bool, base::Shape>;

  Outcome cut_layout(const std::string& snapshot, const format::Layout& layout) const;
  std::map<std::size_t, Outcome> cut_layouts(const format::Reader& source);
  bool wanted(const format::Array& array) const;

  const Selection& selection_;
  std::map<MeshKey, Outcome> last_;  // Of the last snapshot, so that a mesh is read only once.
  std::set<std::uint64_t> stored_;
};

}  // namespace apio::tool
