// apio diff
#include <fmt/format.h>

#include <map>
#include <set>

#include "catalog.hpp"
#include "commands.hpp"
#include "compare.hpp"
#include "output.hpp"

namespace apio::tool {
namespace {

using format::LayoutKind;
using format::Reader;
using format::Type;

constexpr const char* ordinals[] = {"first", "second"};
constexpr const char* letters[] = {"a", "b"};

// One pair of snapshots. Either path may be empty, where a series lacks the step.
using Pair = std::array<std::string, 2>;

struct Subject {
  const char* kind;  // "step", "time", "field", "mesh" or "value"
  std::string name;
};

// Collects what differs between two snapshots.
class SnapshotDiff {
 public:
  SnapshotDiff(const Pair& paths, const DiffOptions& options)
      : readers_{open_snapshot(paths[0]), open_snapshot(paths[1])}, options_(options) {
    for (Reader& reader : readers_) reader.check_subfiles();
  }

  void run() {
    if (options_.only.empty()) compare_step_and_time();
    for_each_name("value", &format::Schema::values, &SnapshotDiff::compare_values);
    for_each_name("field", &format::Schema::arrays, &SnapshotDiff::compare_fields);
  }

  const Json& records() const { return records_; }
  const std::vector<std::string>& lines() const { return lines_; }

 private:
  using Compare = void (SnapshotDiff::*)(const Subject&, std::size_t, std::size_t);

  template <class Items>
  void for_each_name(const char* kind, Items format::Schema::* items, Compare compare) {
    std::map<std::string, std::array<std::optional<std::size_t>, 2>> indices;
    for (std::size_t side = 0; side < 2; ++side) {
      const Items& stored = readers_[side].schema().*items;
      for (std::size_t i = 0; i < stored.size(); ++i) {
        const std::vector<std::string>& only = options_.only;
        const bool wanted =
            only.empty() || std::count(only.begin(), only.end(), stored[i].name) > 0;
        if (wanted && !stored[i].name.empty()) indices[stored[i].name][side] = i;
      }
    }
    for (const auto& [name, index] : indices) {
      if (index[0] && index[1]) {
        (this->*compare)({kind, name}, *index[0], *index[1]);
      } else {
        const std::size_t side = index[0] ? 0 : 1;
        add({kind, name}, "missing", {{"only_in", letters[side]}},
            fmt::format("only in the {}", ordinals[side]));
      }
    }
  }

  void add(const Subject& subject, const char* what, const Json& details, const std::string& text) {
    Json record = {{"kind", subject.kind}};
    if (!subject.name.empty()) record["name"] = subject.name;
    record["what"] = what;
    record.update(details);
    records_.push_back(record);
    lines_.push_back(subject.name.empty()
                         ? fmt::format("  {}: {}", subject.kind, text)
                         : fmt::format("  {} '{}': {}", subject.kind, subject.name, text));
  }

  // Returns whether the two sides agree in this property.
  bool agree(const Subject& subject, const char* what, const base::Shape& a, const base::Shape& b) {
    if (a == b) return true;
    add(subject, what, {{"a", a}, {"b", b}},
        fmt::format("{} {} against {}", what, format::describe(a), format::describe(b)));
    return false;
  }

  bool comparable(const Subject& subject, Type a, Type b) {
    if (a == b || options_.tolerance) return true;
    add(subject, "type", {{"a", name_of(a)}, {"b", name_of(b)}},
        fmt::format("type {} against {}; give a tolerance to compare them", name_of(a),
                    name_of(b)));
    return false;
  }

  void add_numbers(const Subject& subject, const Differences& found, Json largest,
                   const std::string& where) {
    const Differences::Largest& worst = *found.largest();
    const Number gap{Type::f64, worst.gap};
    largest.update(
        {{"difference", to_json(gap)}, {"a", to_json(worst.a)}, {"b", to_json(worst.b)}});
    const std::string pair = fmt::format("{} against {}", show(worst.a), show(worst.b));
    add(subject, "numbers",
        {{"count", found.count()}, {"compared", found.compared()}, {"largest", largest}},
        where.empty() ? pair
                      : fmt::format("{} of {} numbers differ; the most by {:.6g}, at {}: {}",
                                    found.count(), found.compared(), gap.value, where, pair));
  }

  void compare_run(const Subject& subject, Differences found, const void* a, const void* b,
                   int count) {
    found.add(static_cast<const std::byte*>(a), static_cast<const std::byte*>(b), count,
              [](std::uint64_t at) { return base::Shape{static_cast<std::int64_t>(at)}; });
    if (found.count() == 0) return;
    const base::Shape& index = found.largest()->where;
    add_numbers(subject, found, {{"index", index}}, count > 1 ? fmt::format("[{}]", index[0]) : "");
  }

  void compare_step_and_time() {
    const format::Header& a = readers_[0].header();
    const format::Header& b = readers_[1].header();
    compare_run({"step", ""}, {Type::i64, Type::i64, std::nullopt}, &a.step, &b.step, 1);
    compare_run({"time", ""}, {Type::f64, Type::f64, options_.tolerance}, &a.time, &b.time, 1);
  }

  void compare_values(const Subject& subject, std::size_t index_a, std::size_t index_b) {
    const format::Value& a = readers_[0].schema().values[index_a];
    const format::Value& b = readers_[1].schema().values[index_b];
    if (!agree(subject, "shape", {a.count}, {b.count}) || !comparable(subject, a.type, b.type)) {
      return;
    }
    compare_run(subject, {a.type, b.type, options_.tolerance},
                readers_[0].read_value(index_a).data(), readers_[1].read_value(index_b).data(),
                a.count);
  }

  bool comparable(const Subject& subject, const Side& a, const Side& b) {
    const auto kind = [](const Side& side) {
      return side.layout().kind == LayoutKind::box ? std::string("box") : std::string("list");
    };
    if (kind(a) != kind(b)) {
      add(subject, "layout", {{"a", kind(a)}, {"b", kind(b)}},
          fmt::format("a {} against a {}", kind(a), kind(b)));
      return false;
    }
    return (kind(a) == "list" || agree(subject, "shape", a.layout().shape, b.layout().shape)) &&
           agree(subject, "components", {a.array().components}, {b.array().components}) &&
           comparable(subject, a.array().type, b.array().type);
  }

  void compare_fields(const Subject& subject, std::size_t index_a, std::size_t index_b) {
    const Side a{readers_[0], index_a};
    const Side b{readers_[1], index_b};
    if (!comparable(subject, a, b)) return;
    const bool list = a.layout().kind != LayoutKind::box;
    Progress progress(fmt::format("comparing {} of {}", subject.name, file_name(a.reader.path())),
                      (a.cells() + b.cells()) * (list ? 2 : 1));
    const Comparison job{{a, b}, options_.memory, progress};
    if (options_.only.empty() && meshes_.emplace(a.array().layout, b.array().layout).second) {
      if (const auto how = compare_meshes(job, options_.tolerance)) {
        add({"mesh", subject.name}, "mesh", {{"how", *how}}, *how);
      }
    }
    Differences found(a.array().type, b.array().type, options_.tolerance);
    const bool by_id = list && !identical({{a.ids(), b.ids()}, options_.memory, progress});
    if (by_id) {
      add_strays(subject, compare_by_id(job, found));
    } else {
      compare_arrays(job, found);
    }
    if (found.count() == 0) return;

    base::Shape index = found.largest()->where;
    const std::int64_t component = index.back();
    index.pop_back();
    std::int64_t id = index[0];
    if (list && !by_id) {
      a.reader.read_packed(a.ids().index, {index, {1}}, &id);
    }
    std::string where =
        list ? fmt::format("id {}", id) : fmt::format("[{}]", fmt::join(index, ", "));
    if (a.array().components > 1) where += fmt::format(", component {}", component);
    Json place = list ? Json{{"id", id}} : Json{{"index", index}};
    place["component"] = component;
    add_numbers(subject, found, place, where);
  }

  void add_strays(const Subject& subject, const std::array<Strays, 2>& strays) {
    for (std::size_t side = 0; side < 2; ++side) {
      const auto [count, least] = strays[side];
      if (count == 0) continue;
      add(subject, "ids", {{"only_in", letters[side]}, {"count", count}, {"least", least}},
          fmt::format("{} only in the {}; the least is {}", counted(count, "id"), ordinals[side],
                      least));
    }
  }

  std::array<Reader, 2> readers_;
  const DiffOptions& options_;
  std::set<std::pair<std::size_t, std::size_t>> meshes_;  // The layouts that have been compared.
  Json records_ = Json::array();
  std::vector<std::string> lines_;
};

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
    SnapshotDiff diff(pair, options);
    diff.run();
    const bool equal = diff.lines().empty();
    record["status"] = equal ? "equal" : "different";
    record["differences"] = diff.records();
    const char* alike = options.tolerance ? "agree within the tolerance" : "are equal";
    output.line(fmt::format("'{}' and '{}' {}", pair[0], pair[1], equal ? alike : "differ"));
    for (const std::string& line : diff.lines()) output.line(line);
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
