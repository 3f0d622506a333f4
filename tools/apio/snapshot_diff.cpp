#include "snapshot_diff.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "catalog.hpp"
#include "compare.hpp"
#include "listing.hpp"

namespace apio::tool {
namespace {

using format::Reader;
using format::Type;

constexpr const char* ordinals[] = {"first", "second"};
constexpr const char* letters[] = {"a", "b"};

struct Subject {
  const char* kind;  // "step", "time", "field", "mesh", "value", "vector" or "attribute"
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
    if (!options_.only.empty()) return;
    for_each_name("vector", &format::Schema::vectors, &SnapshotDiff::compare_vectors);
    compare_attributes();
  }

  const SnapshotDifferences& found() const { return found_; }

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
        // Of a field with levels, this is level 0.
        if (wanted && !stored[i].name.empty() && !indices[stored[i].name][side])
          indices[stored[i].name][side] = i;
      }
    }
    for (const auto& [name, index] : indices) {
      if (index[0] && index[1]) {
        (this->*compare)({kind, name}, *index[0], *index[1]);
      } else {
        add_missing({kind, name}, index[0] ? 0 : 1);
      }
    }
  }

  void add_missing(const Subject& subject, std::size_t side) {
    add(subject, "missing", {{"only_in", letters[side]}},
        fmt::format("only in the {}", ordinals[side]));
  }

  void compare_names(const Subject& subject, const std::vector<std::string>& a,
                     const std::vector<std::string>& b) {
    if (a == b) return;
    add(subject, "components", {{"a", a}, {"b", b}},
        fmt::format("components ({}) against ({})", fmt::join(a, ", "), fmt::join(b, ", ")));
  }

  void compare_vectors(const Subject& subject, std::size_t a, std::size_t b) {
    compare_names(subject, readers_[0].schema().vectors[a].fields,
                  readers_[1].schema().vectors[b].fields);
  }

  void compare_attributes() {
    std::map<std::string, std::array<const format::Attribute*, 2>> pairs;
    for (std::size_t side = 0; side < 2; ++side) {
      for (const format::Attribute& each : readers_[side].schema().attributes) {
        if (each.is_bound()) continue;  // The numbers show what it did.
        pairs[fmt::format("{}/{}", each.owner, each.key)][side] = &each;
      }
    }
    for (const auto& [name, pair] : pairs) {
      const Subject subject{"attribute", name};
      const auto [a, b] = pair;
      if (a == nullptr || b == nullptr) {
        add_missing(subject, a != nullptr ? 0 : 1);
      } else if (a->type && b->type && a->count() == b->count()) {
        if (!comparable(subject, *a->type, *b->type)) continue;
        compare_run(subject, {*a->type, *b->type, options_.tolerance}, a->bytes.data(),
                    b->bytes.data(), static_cast<int>(a->count()));
      } else if (!a->type && !b->type) {
        compare_texts(subject, *a, *b);
      } else {
        add(subject, "content", {{"a", show(*a)}, {"b", show(*b)}},
            fmt::format("{} against {}", show(*a), show(*b)));
      }
    }
  }

  // Shows both from a little before their first difference, on its line.
  void compare_texts(const Subject& subject, format::Attribute a, format::Attribute b) {
    constexpr std::ptrdiff_t context = 24;
    if (a.bytes == b.bytes) return;
    const auto first = a.bytes.begin();
    const auto differs = std::mismatch(first, a.bytes.end(), b.bytes.begin(), b.bytes.end()).first;
    const auto line = 1 + std::count(first, differs, std::byte{'\n'});
    auto start = differs;
    while (start != first && start[-1] != std::byte{'\n'} &&
           (differs - start < context || (*start & std::byte{0xC0}) == std::byte{0x80})) {
      --start;
    }
    b.bytes.erase(b.bytes.begin(), b.bytes.begin() + (start - first));
    a.bytes.erase(first, start);
    add(subject, "content", {{"line", line}, {"a", show(a)}, {"b", show(b)}},
        fmt::format("line {}: {} against {}", line, show(a), show(b)));
  }

  void add(const Subject& subject, const char* what, const Json& details, const std::string& text) {
    Json record = {{"kind", subject.kind}};
    if (!subject.name.empty()) record["name"] = subject.name;
    record["what"] = what;
    record.update(details);
    found_.records.push_back(record);
    found_.lines.push_back(subject.name.empty()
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
      return std::string(side.layout().has_ids() ? "list" : name_of(side.layout().kind));
    };
    if (kind(a) != kind(b)) {
      add(subject, "layout", {{"a", kind(a)}, {"b", kind(b)}},
          fmt::format("{0}{1} against {2}{3}", kind(a).back() == 's' ? "" : "a ", kind(a),
                      kind(b).back() == 's' ? "" : "a ", kind(b)));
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
    if (options_.only.empty())
      compare_names(subject, a.array().component_names, b.array().component_names);
    const int levels = a.reader.schema().levels_of(index_a);
    const int other_levels = b.reader.schema().levels_of(index_b);
    agree(subject, "levels", {levels}, {other_levels});
    for (int level = 0; level < std::min(levels, other_levels); ++level) {
      if (level == 1 &&
          !agree(subject, "refinement", {a.layout().refinement}, {b.layout().refinement}))
        return;
      compare_level(subject, {a.reader, index_a + level}, {b.reader, index_b + level});
    }
  }

  // Two sets of blocks are alike if they cover the same cells, however they are cut.
  void compare_blocks(const Subject& subject, const Side& a, const Side& b) {
    std::uint64_t shared = 0;
    for (std::size_t box = 0; box < a.layout().box_count(); ++box) {
      shared += b.reader.box_index(b.array().layout).cells_in(a.layout().box(box));
    }
    if (shared == a.cells() && shared == b.cells()) return;
    add(subject, "blocks",
        {{"level", a.layout().level},
         {"only_in_a", a.cells() - shared},
         {"only_in_b", b.cells() - shared}},
        fmt::format("level {} has {} only in the first, and {} only in the second",
                    a.layout().level, counted(a.cells() - shared, "cell"), b.cells() - shared));
  }

  void compare_level(const Subject& subject, const Side& a, const Side& b) {
    const bool list = a.layout().has_ids();
    if (a.layout().sparse()) compare_blocks(subject, a, b);
    Progress progress(fmt::format("comparing {} of {}", subject.name, file_name(a.reader.path())),
                      (a.cells() + b.cells()) * (list ? 2 : 1));
    const Comparison job{{a, b}, options_.memory, progress};
    if (options_.only.empty() && a.layout().level == 0 &&
        meshes_.emplace(a.array().layout, b.array().layout).second) {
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
    if (a.layout().sparse()) {
      where += fmt::format(" of level {}", a.layout().level);
      place["level"] = a.layout().level;
    }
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
  SnapshotDifferences found_;
};

}  // namespace

SnapshotDifferences compare_snapshots(const Pair& paths, const DiffOptions& options) {
  SnapshotDiff diff(paths, options);
  diff.run();
  return diff.found();
}

}  // namespace apio::tool
