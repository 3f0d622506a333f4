#include "parallel/restore.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "fields/marks.hpp"
#include "parallel/field_match.hpp"
#include "parallel/list_exchange.hpp"
#include "parallel/mesh_match.hpp"

namespace apio::runtime {
namespace {

using base::Code;
using base::fail;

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
class Restorer {
 public:
  Restorer(Team& team, Contents& contents, const storage::Path& path, std::int64_t step)
      : team_(team),
        contents_(contents),
        reader_(open_together(team, path, step, contents.options().direct,
                              format::Reader::Boxes::none)) {}

  Moment run() {
    team_.together([&] { match(); });
    match_meshes();
    for (const auto& [layout, boxes] : wanted_) share_boxes(team_, reader_, layout, boxes);
    for (Target& target : targets_) {
      if (!target.field->layout->global.has_ids()) continue;
      ListExchange& exchange =
          exchanges_
              .try_emplace(key_of(target), team_, reader_, target.array, *target.field->layout)
              .first->second;
      if (!exchange.unchanged()) target.exchange = &exchange;
    }
    fill_fields();
    for (auto& [value, bytes] : values_) {
      MPI_Bcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, team_.comm());
      std::memcpy(value->data, bytes.data(), bytes.size());
    }
    if (team_.root() && !absent_.empty()) {
      base::say(team_.stream_name(), "note",
                fmt::format("'{}' lacks {}; with absent=keep, the program keeps what it has there",
                            reader_.path(), list_names(absent_)));
    }
    return {reader_.header().step, reader_.header().time};
  }

 private:
  struct Target {
    Field* field;
    std::size_t array;
    std::vector<std::byte*> data;  // For each block. Null for an empty one, and on a device.
    ListExchange* exchange;        // Unless each rank can read its own.
  };
  using Key = std::pair<const Layout*, std::size_t>;  // The program's layout, and the stored one.

  Key key_of(const Target& target) const {
    return {target.field->layout.get(), reader_.schema().arrays[target.array].layout};
  }

  void match() {
    if (reader_.schema().extract) {
      fail(Code::mismatch, "'{}' is an extract, for viewing; restore the snapshot that it is from",
           reader_.path());
    }
    const bool keeps = contents_.options().absent == Absent::keep;
    std::set<Key> seen;
    for (Field& field : contents_.fields()) {
      const std::optional<std::size_t> array = match_field(reader_, field, keeps);
      if (!array) {
        absent_.push_back(field.name);
        continue;
      }
      Target& target = targets_.emplace_back(Target{&field, *array, {}, nullptr});
      if (seen.insert(key_of(target)).second) match_boxes(target);
      for (std::size_t block = 0; block < field.blocks.size(); ++block) {
        target.data.push_back(field.is_empty(block) || field.address.device ? nullptr
                                                                            : field.array(block));
      }
    }
    for (const Value& value : contents_.values()) {
      if (const auto index = match_value(reader_, value.stored, keeps || value.is_control)) {
        values_.emplace_back(&value, team_.root() ? reader_.read_value(*index)
                                                  : std::vector<std::byte>(value.stored.size()));
      } else if (!value.is_control) {
        absent_.push_back(value.stored.name);
      }
    }
  }

  // Where either side has blocks, every rank reads all of the stored boxes.
  void match_boxes(const Target& target) {
    const auto [layout, index] = key_of(target);
    const format::Layout& stored = reader_.schema().layouts[index];
    if (stored.sparse()) {
      for (int level = 0; !team_.root() && level < reader_.schema().levels_of(target.array);
           ++level) {
        reader_.read_boxes(index + level);
      }
    } else {
      wanted_[index].push_back(
          format::Samples::all_of(layout->global.has_ids()  ? share_of(stored.shape[0], *layout)
                                  : layout->global.sparse() ? format::whole(stored.shape)
                                                            : layout->box()));
    }
    for (const Block& block : layout->blocks)
      require_cells(reader_, target.array, block.level, block.box);
  }

  void match_meshes() {
    std::map<Key, bool> moves;
    for (const Target& target : targets_) {
      const auto [known, is_new] = moves.try_emplace(key_of(target));
      if (is_new) known->second = match_mesh(team_, reader_, target.array, *target.field->layout);
      if (known->second) contents_.note_moving_mesh(*target.field);
    }
  }

  void fill_fields() {
    for (const Target& target : targets_) {
      for (std::size_t block = 0; block < target.data.size(); ++block) {
        if (target.data[block] != nullptr)
          Marks::before_change(target.data[block], target.field->memory_size(block));
      }
    }
    team_.together([&] {
      for (const Target& target : targets_) {
        if (target.exchange == nullptr)
          target.field->address.device ? read_to_device(target) : read(target);
      }
    });
    for (const Target& target : targets_) {
      if (target.exchange != nullptr) exchange(target);
    }
  }

  void read(const Target& target) {
    for (std::size_t i = 0; i < target.data.size(); ++i) {
      const Block& block = target.field->layout->blocks[i];
      if (target.data[i] == nullptr) continue;
      reader_.read_box(target.array + block.level, block.box,
                       {target.data[i], block.local->shape, block.local->box.start});
    }
  }

  void read_to_device(const Target& target) {
    const Field& field = *target.field;
    const base::Box& box = field.layout->box();
    const base::Shape slab = format::slab_of(base::Shape(box.count.size(), 1), box.count,
                                             largest_transfer / field.cell_size());
    const base::Pages packed(base::volume(slab) * field.cell_size());
    std::uint64_t done = 0;
    format::for_each_tile(box, slab, [&](const base::Box& part) {
      const std::size_t size = base::volume(part.count) * field.cell_size();
      reader_.read_packed(target.array, part, packed.data());
      field.address.device->put(field.name, field.runs(), std::exchange(done, done + size), size,
                                packed.data());
      return true;
    });
  }

  // The entries of a list arrive in no order, so those of a device field wait on the host.
  void exchange(const Target& target) {
    const Field& field = *target.field;
    if (!field.address.device) return target.exchange->fill(target.array, target.data[0]);
    base::Pages host;
    team_.together([&] { host = base::Pages(field.memory_size(0)); });
    target.exchange->fill(target.array, host.data());
    team_.together([&] {
      field.address.device->put(field.name, field.runs(), 0, field.memory_size(0), host.data());
    });
  }

  Team& team_;
  Contents& contents_;
  format::Reader reader_;
  std::vector<Target> targets_;
  std::vector<std::pair<const Value*, std::vector<std::byte>>> values_;
  std::vector<std::string> absent_;
  std::map<std::size_t, std::vector<format::Samples>> wanted_;  // By stored layout.
  std::map<Key, ListExchange> exchanges_;
};

}  // namespace

std::optional<Moment> restore(Team& team, Contents& contents, const storage::Path& source,
                              std::int64_t wanted_step) {
  std::optional<Moment> moment;
  with_snapshot(team, source, wanted_step, [&](const storage::Path& path, std::int64_t step) {
    contents.count_particles(team);
    moment = Restorer(team, contents, path, step).run();
  });
  return moment;
}

void require_exact(const Options& options) {
  if (options.precision != Precision::native) {
    fail(Code::argument, "a stream with precision=f32 does not restore, since it drops digits");
  }
  if (options.bounds.lossy()) {
    fail(Code::argument, "a stream with bits or tolerance does not restore, since it drops digits");
  }
}

}  // namespace apio::runtime
