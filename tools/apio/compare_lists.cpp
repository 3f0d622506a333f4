// Matches list entries by id. Each pass over the files gathers the ids whose hash lies in one
// range, so that the table never outgrows its memory.
#include <algorithm>
#include <cstring>
#include <vector>

#include "base/pages.hpp"
#include "compare.hpp"
#include "format/block_reader.hpp"
#include "format/tiles.hpp"

namespace apio::tool {
namespace {

// One to one, so a range of hashes that is halved often enough holds few enough ids.
std::uint64_t scatter(std::int64_t id) {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;  // 2^64 over the golden ratio.
  const std::uint64_t product = static_cast<std::uint64_t>(id) * odd;
  return (product ^ product >> 32) * odd;
}

// Shows `visit` all ids and entries of a list, some at a time, until it returns false.
template <class Visit>
bool for_each_batch(const Side& field, const Visit& visit) {
  format::Reader& reader = field.reader;
  const std::size_t cell_size = field.array().cell_size();
  const bool tiled = field.array().tiled() || field.ids().array().tiled();
  // A chunk at either end of a batch is inflated twice.
  const std::uint64_t room = format::granule_size * (tiled ? 16 : 1);
  const base::Shape most{static_cast<std::int64_t>(base::divide_up(room, cell_size + 8))};
  std::vector<std::int64_t> ids(most[0]);
  std::vector<std::byte> cells(most[0] * cell_size);
  auto* id_bytes = reinterpret_cast<std::byte*>(ids.data());
  if (tiled) {
    return format::for_each_tile({{0}, field.layout().shape}, most, [&](const base::Box& run) {
      reader.read_box(field.ids().index, run, {id_bytes, most, {0}});
      reader.read_box(field.index, run, {cells.data(), most, {0}});
      return visit(ids.data(), cells.data(), run.count[0]);
    });
  }
  for (std::size_t index = 0; index < field.layout().box_count(); ++index) {
    if (reader.schema().block_size(field.index, index) == 0) continue;
    format::BlockReader id_block(reader, {field.ids().index, index});
    format::BlockReader block(reader, {field.index, index});
    const auto take = [&](const base::Box& run) {
      id_block.read(run.start[0] * sizeof ids[0], run.count[0] * sizeof ids[0], id_bytes);
      block.read(run.start[0] * cell_size, run.count[0] * cell_size, cells.data());
      return visit(ids.data(), cells.data(), run.count[0]);
    };
    if (!format::for_each_tile({{0}, field.layout().box(index).count}, most, take)) return false;
  }
  return true;
}

struct Range {
  std::uint64_t first;
  std::uint64_t last;
};

class Matcher {
 public:
  Matcher(const Comparison& job, Differences& differences)
      : job_(job),
        differences_(differences),
        components_(job.sides[0].array().components),
        cell_size_{job.sides[0].array().cell_size(), job.sides[1].array().cell_size()},
        row_size_(2 * (cell_size_[0] + cell_size_[1])),
        both_(job.sides[0].cells() + job.sides[1].cells()),
        capacity_(std::clamp<std::uint64_t>(
            std::min(job.memory / (row_size_ + sizeof(Entry) + 2 * sizeof(std::uint32_t)), both_),
            1, INT32_MAX)),
        rows_(capacity_ * row_size_),
        table_(2 * capacity_) {
    entries_.reserve(capacity_);
  }

  std::array<Strays, 2> run() {
    // Most ids are on both sides, and a range may hold a few more than its share.
    const std::uint64_t longer = std::max(job_.sides[0].cells(), job_.sides[1].cells());
    const std::uint64_t passes =
        both_ <= capacity_ ? 1 : base::divide_up(longer + longer / 8, capacity_);
    const std::uint64_t width = UINT64_MAX / passes;
    job_.progress.extend((passes - 1) * both_);
    for (std::uint64_t pass = 0; pass < passes; ++pass) {
      match({pass * width, pass + 1 == passes ? UINT64_MAX : (pass + 1) * width - 1});
    }
    return strays_;
  }

 private:
  struct Entry {
    std::int64_t id;
    std::array<bool, 2> seen;
  };

  // An entry's row holds, for each side, the least and then the greatest copy of each component.
  std::byte* least(std::size_t entry, std::size_t side) const {
    return rows_.data() + entry * row_size_ + side * 2 * cell_size_[0];
  }

  void match(const Range& range) {
    entries_.clear();
    std::fill(table_.begin(), table_.end(), 0);
    if (gather(0, range) && gather(1, range)) {
      for (std::size_t entry = 0; entry < entries_.size(); ++entry) judge(entry);
      return;
    }
    job_.progress.extend(2 * both_);
    const std::uint64_t middle = range.first + (range.last - range.first) / 2;
    match({range.first, middle});
    match({middle + 1, range.last});
  }

  // False if the table is full.
  bool gather(std::size_t side, const Range& range) {
    const std::size_t cell_size = cell_size_[side];
    return for_each_batch(job_.sides[side], [&](const std::int64_t* ids, const std::byte* cells,
                                                std::uint64_t count) {
      job_.progress.advance(count);
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint64_t hash = scatter(ids[i]);
        if (hash < range.first || hash > range.last) continue;
        const std::optional<std::size_t> entry = find_or_add(ids[i], hash);
        if (!entry) return false;
        record(*entry, side, cells + i * cell_size);
      }
      return true;
    });
  }

  std::optional<std::size_t> find_or_add(std::int64_t id, std::uint64_t hash) {
    std::size_t at = hash % table_.size();
    while (table_[at] != 0 && entries_[table_[at] - 1].id != id) {
      if (++at == table_.size()) at = 0;
    }
    if (table_[at] == 0) {
      if (entries_.size() == capacity_) return std::nullopt;
      entries_.push_back({id, {}});
      table_[at] = entries_.size();
    }
    return table_[at] - 1;
  }

  void record(std::size_t entry, std::size_t side, const std::byte* cell) {
    const std::size_t cell_size = cell_size_[side];
    std::byte* low = least(entry, side);
    std::byte* high = low + cell_size;
    if (!std::exchange(entries_[entry].seen[side], true)) {
      std::memcpy(low, cell, cell_size);
      std::memcpy(high, cell, cell_size);
      return;
    }
    const format::Type type = job_.sides[side].array().type;
    const std::size_t size = size_of(type);
    for (std::size_t at = 0; at < cell_size; at += size) {
      if (precedes(type, cell + at, low + at)) std::memcpy(low + at, cell + at, size);
      if (precedes(type, high + at, cell + at)) std::memcpy(high + at, cell + at, size);
    }
  }

  void judge(std::size_t index) {
    const Entry& entry = entries_[index];
    if (!entry.seen[0] || !entry.seen[1]) {
      Strays& strays = strays_[entry.seen[0] ? 0 : 1];
      ++strays.count;
      strays.least = std::min(strays.least, entry.id);
      return;
    }
    for (std::int64_t component = 0; component < components_; ++component) {
      const std::byte* low_a = least(index, 0) + component * (cell_size_[0] / components_);
      const std::byte* low_b = least(index, 1) + component * (cell_size_[1] / components_);
      const std::byte* high_a = low_a + cell_size_[0];
      const std::byte* high_b = low_b + cell_size_[1];
      const bool a_is_lower = differences_.gap(low_a, high_b) > differences_.gap(high_a, low_b);
      differences_.add(a_is_lower ? low_a : high_a, a_is_lower ? high_b : low_b, 1,
                       [&](std::uint64_t) { return base::Shape{entry.id, component}; });
    }
  }

  const Comparison& job_;
  Differences& differences_;
  std::int64_t components_;
  std::array<std::size_t, 2> cell_size_;
  std::size_t row_size_;
  std::uint64_t both_;  // The entries of both sides.
  std::size_t capacity_;
  base::Pages rows_;
  std::vector<std::uint32_t> table_;  // Open addressing: an index into entries_ plus 1, or 0.
  std::vector<Entry> entries_;
  std::array<Strays, 2> strays_;
};

}  // namespace

std::array<Strays, 2> compare_by_id(const Comparison& job, Differences& differences) {
  return Matcher(job, differences).run();
}

}  // namespace apio::tool
