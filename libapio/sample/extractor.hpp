// Makes the extract of one snapshot after another.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "sample/compressed_file.hpp"
#include "sample/cut.hpp"

namespace apio::sample {

// It refers to its source.
struct Extract {
  NewSnapshot snapshot;
  std::vector<std::shared_ptr<const Cut>> cuts;               // For each of its layouts.
  std::vector<std::pair<std::string, std::string>> left_out;  // Each field, and why.

  // Those that are to be stored beside it, by their ids. They refer to `cuts`.
  std::map<std::uint64_t, NewSnapshot> meshes() const;
};

class Extractor {
 public:
  Extractor(const Selection& selection, bool for_csv) : selection_(selection), for_csv_(for_csv) {}

  // Reads no field but positions. Throws a wrong call if the selection gives nothing of a field
  // that it names, or of any.
  Extract plan(Source& source);

 private:
  // A cut, or why there is none.
  struct Outcome {
    std::shared_ptr<const Cut> cut;
    std::string cause;
  };
  // Its id, whether the fields are on its points, and their shape.
  using MeshKey = std::tuple<std::uint64_t, bool, base::Shape>;

  std::set<std::string> wanted_fields(const Source& source) const;
  Outcome cut_layout(Source& source, std::size_t array) const;
  std::map<std::size_t, Outcome> cut_layouts(Source& source, const std::set<std::string>& wanted);

  const Selection& selection_;
  const bool for_csv_;
  std::map<MeshKey, Outcome> last_;  // Of the last snapshot, so that a mesh is read only once.
};

}  // namespace apio::sample
