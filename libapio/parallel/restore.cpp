#include "parallel/restore.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "fields/marks.hpp"
#include "format/reader.hpp"
#include "parallel/list_exchange.hpp"
#include "parallel/mesh_match.hpp"
#include "series/listing.hpp"

namespace apio::runtime {
namespace {

using base::Code;
using base::fail;
using base::Failure;
using format::LayoutKind;

std::string describe(const format::Layout& layout, format::Type type, int components) {
  const std::string cells = layout.kind == LayoutKind::box
                                ? "a box of " + format::describe(layout.shape)
                                : fmt::format("a list of {}", layout.shape[0]);
  return fmt::format("{} with {} x {}", cells, components, format::name_of(type));
}

template <class Named>
std::string names_of(const std::vector<Named>& things) {
  std::string names;
  for (const Named& thing : things) {
    if (!thing.name.empty()) names += fmt::format("{}'{}'", names.empty() ? "" : ", ", thing.name);
  }
  return names.empty() ? "none" : names;
}

std::size_t match_field(const format::Reader& reader, const Field& field) {
  const format::Schema& schema = reader.schema();
  const auto index = reader.find_field(field.name);
  if (!index) {
    fail(Code::mismatch, "the program has field '{}', but '{}' has not; it has {}", field.name,
         reader.path(), names_of(schema.arrays));
  }
  const format::Array& array = schema.arrays[*index];
  const format::Layout& stored = schema.layouts[array.layout];
  const format::Layout& wanted = field.layout->global;
  // The length of a list depends on how many ids the ranks share.
  const bool same_cells = wanted.kind == LayoutKind::box
                              ? stored.kind == LayoutKind::box && stored.shape == wanted.shape
                              : stored.kind != LayoutKind::box;
  if (!same_cells || array.type != field.type || array.components != field.components) {
    fail(Code::mismatch, "field '{}' is {} in the program, but {} in '{}'", field.name,
         describe(wanted, field.type, field.components),
         describe(stored, array.type, array.components), reader.path());
  }
  return *index;
}

std::vector<std::byte> read_value(format::Reader& reader, const format::Value& wanted) {
  const auto& values = reader.schema().values;
  const auto stored = std::find_if(values.begin(), values.end(),
                                   [&](const auto& value) { return value.name == wanted.name; });
  if (stored == values.end()) {
    fail(Code::mismatch, "the program has value '{}', but '{}' has not; it has {}", wanted.name,
         reader.path(), names_of(values));
  }
  if (stored->type != wanted.type || stored->count != wanted.count) {
    fail(Code::mismatch, "value '{}' is {} x {} in the program, but {} x {} in '{}'", wanted.name,
         wanted.count, format::name_of(wanted.type), stored->count, format::name_of(stored->type),
         reader.path());
  }
  return reader.read_value(static_cast<std::size_t>(stored - values.begin()));
}

// The root alone reads and checks a layout's boxes, whose number grows with the ranks that wrote
// the snapshot. They pass the other ranks a few at a time. Each keeps those that touch a `wanted`
// box, and those that it wrote.
void share_boxes(Team& team, format::Reader& reader, std::size_t index,
                 const std::vector<format::Samples>& wanted) {
  constexpr std::uint64_t boxes_at_once = 1 << 14;
  const format::Layout& layout = reader.schema().layouts[index];
  const std::size_t axes = layout.shape.size();
  const std::size_t row_size = 1 + 2 * axes;  // The owner, the start and the count.
  const std::uint64_t total = reader.offsets().layouts[index].box_count;
  for (std::uint64_t first = 0; first < total; first += boxes_at_once) {
    const std::uint64_t count = std::min(boxes_at_once, total - first);
    std::vector<std::int64_t> rows(count * row_size);
    for (std::uint64_t i = 0; team.root() && i < count; ++i) {
      rows[i * row_size] = static_cast<std::int64_t>(layout.owner(first + i));
      std::copy_n(&layout.boxes[(first + i) * 2 * axes], 2 * axes, &rows[i * row_size + 1]);
    }
    MPI_Bcast(rows.data(), static_cast<int>(rows.size()), MPI_INT64_T, 0, team.comm());
    for (std::uint64_t i = 0; !team.root() && i < count; ++i) {
      const std::int64_t owner = rows[i * row_size];
      const std::int64_t* start = &rows[i * row_size + 1];
      const auto touches = [&](const format::Samples& box) {
        return box.touch(start, start + axes);
      };
      if (owner != team.rank() && std::none_of(wanted.begin(), wanted.end(), touches)) continue;
      reader.add_box(index, first + i, static_cast<std::uint32_t>(owner), start);
    }
  }
}

// Every mismatch between the program and the snapshot is found before any array changes.
Moment restore_from(Team& team, Contents& contents, const storage::Path& path, std::int64_t step) {
  struct Target {
    Field* field;
    std::size_t array;
    std::byte* data;
    ListExchange* exchange;
  };
  std::optional<format::Reader> reader;
  std::vector<Target> targets;
  std::vector<std::vector<std::byte>> values;
  std::map<std::size_t, std::vector<format::Samples>> wanted;  // By stored layout.
  team.together([&] {
    using Boxes = format::Reader::Boxes;
    reader.emplace(path, contents.options().direct, team.root() ? Boxes::all : Boxes::none);
    if (reader->header().step != step) {
      fail(Code::damaged, "'{}' has the wrong name: it holds step {}", path, reader->header().step);
    }
    if (reader->schema().extract) {
      fail(Code::mismatch, "'{}' is an extract, for viewing; restore the snapshot that it is from",
           path);
    }
    if (team.root()) reader->check_subfiles();
    for (Field& field : contents.fields()) {
      const bool owns_cells = field.layout->cells() > 0;
      targets.push_back(
          {&field, match_field(*reader, field), owns_cells ? field.array() : nullptr, nullptr});
      const std::size_t layout = reader->schema().arrays[targets.back().array].layout;
      const format::Layout& stored = reader->schema().layouts[layout];
      wanted[layout].push_back(format::Samples::all_of(
          stored.kind == LayoutKind::box ? field.layout->box
                                         : share_of(stored.shape[0], *field.layout)));
    }
    for (const Value& value : contents.values()) {
      values.push_back(team.root() ? read_value(*reader, value.stored)
                                   : std::vector<std::byte>(value.stored.size()));
    }
  });
  // What the root has checked holds for the others only if they have its file.
  team.require_same("which file has the snapshot's name",
                    fmt::format("the header {:016x}", reader->header().own_checksum));
  std::map<std::pair<const Layout*, std::size_t>, bool> meshes_move;
  for (const Target& target : targets) {
    const Layout& layout = *target.field->layout;
    const auto [known, is_new] =
        meshes_move.try_emplace({&layout, reader->schema().arrays[target.array].layout});
    if (is_new) known->second = match_mesh(team, *reader, target.array, layout);
    if (known->second) contents.note_moving_mesh(*target.field);
  }
  for (const auto& [layout, boxes] : wanted) share_boxes(team, *reader, layout, boxes);

  std::map<std::pair<const Layout*, std::size_t>, ListExchange> exchanges;
  for (Target& target : targets) {
    const Layout& layout = *target.field->layout;
    if (layout.global.kind == LayoutKind::box) continue;
    const auto key = std::pair(&layout, reader->schema().arrays[target.array].layout);
    target.exchange =
        &exchanges.try_emplace(key, team, *reader, target.array, layout).first->second;
  }

  for (const Target& target : targets) {
    if (target.data != nullptr) Marks::before_change(target.data, target.field->memory_size());
  }
  const auto needs_exchange = [](const Target& target) {
    return target.exchange != nullptr && !target.exchange->unchanged();
  };
  team.together([&] {
    for (const Target& target : targets) {
      if (needs_exchange(target)) continue;
      const Layout& layout = *target.field->layout;
      reader->read_box(target.array, layout.box,
                       {target.data, layout.memory_shape, layout.memory_box.start});
    }
  });
  for (const Target& target : targets) {
    if (needs_exchange(target)) target.exchange->fill(target.array, target.data);
  }

  for (std::size_t i = 0; i < values.size(); ++i) {
    MPI_Bcast(values[i].data(), static_cast<int>(values[i].size()), MPI_BYTE, 0, team.comm());
    std::memcpy(contents.values()[i].data, values[i].data(), values[i].size());
  }
  return {step, reader->header().time};
}

// The steps to try, oldest first.
std::vector<std::int64_t> candidates(const storage::Path& directory, std::int64_t wanted) {
  std::vector<std::int64_t> steps = series::list_steps(directory);
  if (wanted == latest || steps.empty()) return steps;
  const auto next = std::lower_bound(steps.begin(), steps.end(), wanted);
  if (next != steps.end() && *next == wanted) return {wanted};
  fail(Code::argument,
       "'{}' has no snapshot of step {}; it has {}, from step {} to {}, and the nearest {} is {}",
       directory, wanted, steps.size(), steps.front(), steps.back(),
       next == steps.begin() ? "after" : "before", next == steps.begin() ? *next : next[-1]);
}

}  // namespace

std::optional<Moment> restore(Team& team, Contents& contents, const storage::Path& directory,
                              std::int64_t wanted_step) {
  std::vector<std::int64_t> steps;  // On the root.
  team.together([&] {
    if (team.root()) steps = candidates(directory, wanted_step);
  });
  std::optional<Failure> newest_damage;
  for (std::size_t tried = 0;; ++tried) {
    std::int64_t step = tried < steps.size() ? steps[steps.size() - 1 - tried] : -1;
    MPI_Bcast(&step, 1, MPI_INT64_T, 0, team.comm());
    if (step < 0 && !newest_damage) return std::nullopt;
    if (step < 0) {
      fail(Code::damaged, "all snapshots are damaged ({} tried); of the newest: {}", tried,
           newest_damage->what());
    }
    try {
      return restore_from(team, contents, directory / format::snapshot_name(step), step);
    } catch (const Failure& failure) {
      if (failure.code() != Code::damaged || wanted_step != latest) throw;
      if (!newest_damage) newest_damage = failure;
      if (team.root())
        base::say(team.stream_name(), "warning",
                  fmt::format("{}; passing over it", failure.what()));
    }
  }
}

}  // namespace apio::runtime
