// apio diff
#include <fmt/format.h>

#include <map>
#include <set>

#include "catalog.hpp"
#include "commands.hpp"
#include "snapshot_diff.hpp"

namespace apio::tool {
namespace {

using format::Reader;

// A file is compared with the same step of a directory.
std::vector<Pair> find_pairs(const std::vector<std::string>& paths, Json& problems) {
  const bool directory[] = {is_directory(paths[0]), is_directory(paths[1])};
  if (!directory[0] && !directory[1]) return {{paths[0], paths[1]}};
  std::map<std::int64_t, Pair> steps;
  for (std::size_t side = 0; side < 2; ++side) {
    if (!directory[side]) continue;
    const Series series = read_series(paths[side]);
    if (series.paths.empty() && series.problems.empty()) {
      base::fail(base::Code::argument, "'{}' holds no snapshots", paths[side]);
    }
    for (const std::string& problem : series.problems) problems.push_back(problem);
    for (const std::string& path : series.paths) {
      steps[*series::step_of(file_name(path))][side] = path;
    }
  }
  if (directory[0] != directory[1]) {
    const std::size_t side = directory[0] ? 1 : 0;
    Pair pair = steps[format::read_header(paths[side]).step];
    pair[side] = paths[side];
    return {pair};
  }
  std::vector<Pair> pairs;
  pairs.reserve(steps.size());
  for (const auto& [step, pair] : steps) pairs.push_back(pair);
  return pairs;
}

// With a misspelt name, nothing would be compared and every pair would be called equal.
void require_names(const std::vector<Pair>& pairs, const std::vector<std::string>& only) {
  std::set<std::string> unseen(only.begin(), only.end());
  bool all_read = true;
  bool paired = false;
  for (const Pair& pair : pairs) {
    if (pair[0].empty() || pair[1].empty()) continue;
    paired = true;
    for (const std::string& path : pair) {
      if (unseen.empty()) return;
      const auto failure = base::attempt([&] {
        Reader reader(path);
        reader.check_subfiles();
        for (const format::Value& value : reader.schema().values) unseen.erase(value.name);
        for (const format::Array& array : reader.schema().arrays) {
          if (!array.name.empty()) unseen.erase(array.name);
        }
      });
      if (failure && !vanished(path)) all_read = false;
    }
  }
  // A damaged file may be the one that has the name, and the comparison will fail on it.
  if (!unseen.empty() && paired && all_read) {
    base::fail(base::Code::argument, "no field or value to compare is called '{}'",
               *unseen.begin());
  }
}

// Nothing if a file has vanished.
std::optional<Json> compare_pair(const Pair& pair, const DiffOptions& options,
                                 const Output& output) {
  Json record = {{"a", pair[0].empty() ? Json() : Json(pair[0])},
                 {"b", pair[1].empty() ? Json() : Json(pair[1])},
                 {"status", "unpaired"},
                 {"differences", Json::array()}};
  if (pair[0].empty() || pair[1].empty()) {
    output.line(fmt::format("'{}' has no counterpart", pair[0] + pair[1]));
    return record;
  }
  const auto failure = base::attempt([&] {
    const SnapshotDifferences diff = compare_snapshots(pair, options);
    const bool equal = diff.lines.empty();
    record["status"] = equal ? "equal" : "different";
    record["differences"] = diff.records;
    const char* alike = options.tolerance ? "agree within the tolerance" : "are equal";
    output.line(fmt::format("'{}' and '{}' {}", pair[0], pair[1], equal ? alike : "differ"));
    for (const std::string& line : diff.lines) output.line(line);
  });
  if (!failure) return record;
  if (vanished(pair[0]) || vanished(pair[1])) return std::nullopt;
  record["status"] = read_status(*failure);
  record["cause"] = failure->what();
  output.line(failure->what());
  return record;
}

}  // namespace

bool diff(const Request& request, const DiffOptions& options) {
  if (request.paths.size() != 2) {
    base::fail(base::Code::argument, "diff takes two paths, and got {}", request.paths.size());
  }
  Json problems = Json::array();
  const std::vector<Pair> pairs = find_pairs(request.paths, problems);
  require_names(pairs, options.only);
  Output output(request.json, "pairs");
  std::uint64_t count = 0;
  std::uint64_t equal = 0;
  for (const Pair& pair : pairs) {
    const std::optional<Json> record = compare_pair(pair, options, output);
    if (!record) continue;
    ++count;
    if (record->at("status") == "equal") ++equal;
    output.item(*record);
  }
  for (const Json& problem : problems) output.line(problem.get<std::string>());
  if (count != 1) output.line(fmt::format("{} of {} steps agree", equal, count));

  const bool good = count > 0 && equal == count && problems.empty();
  output.finish({{"problems", problems}, {"equal", good}});
  return good;
}

}  // namespace apio::tool
