#include "parallel/list_exchange.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>

#include "parallel/batched_requests.hpp"

namespace apio::runtime {
namespace {

using base::Code;
using base::fail;

// Ids are matched in rounds, so that a hash table holds only a fraction of them. Each round scans
// all of a rank's ids, which limits their number. Short lists take fewer rounds.
constexpr std::uint64_t most_rounds = 16;
constexpr std::uint64_t fewest_ids_in_a_round = 1 << 13;

int bits_to_count(std::uint64_t things) {
  int bits = 0;
  while ((std::uint64_t{1} << bits) < things) ++bits;
  return bits;
}

// The finalizer of SplitMix64. Every round hashes every id, and base::checksum is too slow for
// that. The lowest bits choose the round, the next 32 the slot, and the highest the home rank.
std::uint64_t hash_of(std::int64_t id) {
  auto hash = static_cast<std::uint64_t>(id);
  hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ (hash >> 27)) * 0x94d049bb133111eb;
  return hash ^ (hash >> 31);
}

// The stored ids that are at home on this rank in one round, in a table with linear probing.
class IdTable {
 public:
  struct Slot {
    std::int64_t id;
    std::uint64_t source : 62;
    bool used : 1;
    bool claimed : 1;
  };

  explicit IdTable(std::size_t expected)
      : size_(expected + expected / 2 + 1), slots_(size_ * sizeof(Slot)) {}

  Slot* begin() const { return as<Slot>(slots_); }
  Slot* end() const { return begin() + size_; }

  // The slot with this id, or else an unused one.
  Slot& find(std::int64_t id) const {
    Slot* slot = begin() + (((hash_of(id) / most_rounds & UINT32_MAX) * size_) >> 32);
    while (slot->used && slot->id != id) slot = slot + 1 == end() ? begin() : slot + 1;
    return *slot;
  }

  // Returns the source with which the id was first added.
  std::uint64_t add(std::int64_t id, std::uint64_t source) {
    if ((used_ + 1) * 8 > size_ * 7) grow();
    Slot& slot = find(id);
    if (!slot.used) {
      slot = {id, source, true, false};
      ++used_;
    }
    return slot.source;
  }

  void clear() {
    std::fill(begin(), end(), Slot{});
    used_ = 0;
  }

 private:
  void grow() {
    IdTable larger(size_);
    for (const Slot& slot : *this) {
      if (slot.used) larger.find(slot.id) = slot;
    }
    size_ = larger.size_;
    slots_ = std::move(larger.slots_);
  }

  std::size_t size_;
  std::size_t used_ = 0;
  base::Pages slots_;
};

void put_source(std::byte* reply, std::uint64_t source) {
  std::memcpy(reply, &source, sizeof source);
}

std::uint64_t get_source(const std::byte* reply) {
  std::uint64_t source = 0;
  std::memcpy(&source, reply, sizeof source);
  return source;
}

}  // namespace

// The format is little-endian, and so is every machine that runs this. A source is therefore the
// first bytes of a word, and the last one needs room for a whole word to be loaded.
ListExchange::Sources::Sources(std::size_t size, int bits)
    : size_(size),
      width_(static_cast<std::size_t>(std::max(bits + 7, 8) / 8)),
      bytes_(size * width_ + sizeof(std::uint64_t)) {}

std::uint64_t ListExchange::Sources::operator[](std::size_t i) const {
  return get_source(bytes_.data() + i * width_) & (UINT64_MAX >> (64 - 8 * width_));
}

void ListExchange::Sources::set(std::size_t i, std::uint64_t source) {
  std::memcpy(bytes_.data() + i * width_, &source, width_);
}

void ListExchange::Copies::keep_originals(const std::int64_t* originals, int source_bits) {
  std::size_t count = 0;
  for (Group& group : groups_) {
    group.copies_before = count;
    count += group.flags.count();
  }
  originals_ = Sources(count, source_bits);
  for (std::size_t i = 0, kept = 0; kept < count; ++i) {
    if (has(i)) originals_.set(kept++, static_cast<std::uint64_t>(originals[i]));
  }
}

std::uint64_t ListExchange::Copies::original_of(std::size_t i) const {
  const Group& group = groups_[i / group_size];
  return originals_[group.copies_before + (group.flags << (group_size - i % group_size)).count()];
}

base::Box share_of(std::int64_t entries, const Layout& layout) {
  const std::int64_t whole = layout.global.shape[0];
  const auto scaled = [&](std::int64_t part) {
    if (part == whole) return entries;
    const double fraction = static_cast<double>(part) / static_cast<double>(whole);
    return std::min<std::int64_t>(entries, std::llround(fraction * static_cast<double>(entries)));
  };
  const std::int64_t first = scaled(layout.box().start[0]);
  return {{first}, {scaled(layout.box().start[0] + layout.box().count[0]) - first}};
}

ListExchange::ListExchange(Team& team, format::Reader& reader, std::size_t array,
                           const Layout& layout)
    : team_(team), reader_(reader), unchanged_(has_own_entries(array, layout)) {
  if (unchanged_) return;
  share_ = share_of(reader.schema().layout_of(array).shape[0], layout);
  team.together([&] {
    // Indices have 32 bits, and MPI counts are ints.
    if (std::max(share_size(), layout.ids.size()) <= INT_MAX) return;
    fail(Code::argument, "restoring a list on another layout needs under 2^31 entries a rank");
  });
  match(array, layout.ids);
}

base::Pages ListExchange::read(std::size_t array, const base::Box& box) {
  base::Pages entries(base::volume(box.count) * reader_.schema().arrays[array].cell_size());
  reader_.read_packed(array, box, entries.data());
  return entries;
}

base::Pages ListExchange::read_ids(std::size_t array, const base::Box& box) {
  return read(reader_.ids_of(reader_.schema().arrays[array].layout), box);
}

bool ListExchange::has_own_entries(std::size_t array, const Layout& layout) {
  const format::Schema& schema = reader_.schema();
  const format::Layout& stored = schema.layouts[schema.arrays[array].layout];
  const auto rank = static_cast<std::size_t>(team_.rank());
  const bool same_ranks = reader_.schema().ranks == static_cast<std::size_t>(team_.size());
  std::int64_t stored_here = 0;
  for (std::size_t box = 0; same_ranks && box < stored.box_count(); ++box) {
    if (stored.owner(box) == rank) stored_here += stored.box(box).count[0];
  }
  const bool same_count = same_ranks && stored_here == layout.box().count[0];
  const auto on_every_rank = [&](bool mine) {
    MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_C_BOOL, MPI_LAND, team_.comm());
    return mine;
  };

  if (layout.global.kind == format::LayoutKind::numbered) {
    team_.together([&] {
      if (same_count || (stored.shape[0] == 0 && layout.global.shape[0] == 0)) return;
      const auto side = [&](std::size_t ranks, std::int64_t total, std::int64_t here) {
        return same_ranks ? fmt::format("{} entries on rank {}", here, rank)
                          : fmt::format("{} entries on {} ranks", total, ranks);
      };
      fail(Code::mismatch,
           "field '{}' is a list with no ids, so it needs the same count on each rank; the "
           "program has {}, but '{}' has {}",
           schema.arrays[array].name,
           side(static_cast<std::size_t>(team_.size()), layout.global.shape[0],
                layout.box().count[0]),
           reader_.path(), side(reader_.schema().ranks, stored.shape[0], stored_here));
    });
    return true;
  }
  if (!on_every_rank(same_count)) return false;
  bool same_ids = false;
  team_.together([&] {
    const base::Pages ids = read_ids(array, layout.box());
    same_ids = std::equal(layout.ids.begin(), layout.ids.end(), as<std::int64_t>(ids));
  });
  return on_every_rank(same_ids);
}

void ListExchange::match(std::size_t array, const std::vector<std::int64_t>& wanted) {
  const std::string& field = reader_.schema().arrays[array].name;
  const auto ranks = static_cast<std::size_t>(team_.size());
  std::vector<std::int64_t> share_ends(ranks);
  MPI_Allgather(share_.count.data(), 1, MPI_INT64_T, share_ends.data(), 1, MPI_INT64_T,
                team_.comm());
  const auto largest_share =
      static_cast<std::uint64_t>(*std::max_element(share_ends.begin(), share_ends.end()));
  std::partial_sum(share_ends.begin(), share_ends.end(), share_ends.begin());
  index_bits_ = bits_to_count(largest_share);
  const int source_bits = index_bits_ + bits_to_count(ranks);
  const std::uint64_t first_source = static_cast<std::uint64_t>(team_.rank()) << index_bits_;
  std::uint64_t rounds = 1;
  while (rounds < most_rounds && largest_share / rounds >= 2 * fewest_ids_in_a_round) rounds *= 2;

  base::Pages stored_ids;
  std::optional<IdTable> table;
  team_.together([&] {
    stored_ids = read_ids(array, share_);
    sources_ = Sources(wanted.size(), source_bits);
    copies_ = Copies(share_size());
    table.emplace(share_size() / rounds);
  });
  // Once an entry is known to be a copy, its original's source replaces its id here.
  auto* const stored = as<std::int64_t>(stored_ids);

  struct Request {
    std::int64_t id;
    std::uint64_t source;  // Of a stored entry.
  };
  using Requests = BatchedRequests<Request>;
  std::optional<Requests> requests(std::in_place, team_, std::max(share_size(), wanted.size()),
                                   sizeof(std::uint64_t));
  for (std::uint64_t round = 0; round < rounds; ++round) {
    // A rank is home to ids in proportion to its share.
    const auto home_in_this_round = [&](std::int64_t id) {
      const std::uint64_t hash = hash_of(id);
      if ((hash & (rounds - 1)) != round) return Requests::no_rank;
      const double fraction = static_cast<double>(hash >> 32) * 0x1p-32;
      const auto entry =
          static_cast<std::int64_t>(fraction * static_cast<double>(share_ends.back()));
      return static_cast<int>(std::upper_bound(share_ends.begin(), share_ends.end() - 1, entry) -
                              share_ends.begin());
    };
    requests->run(
        share_size(),
        [&](std::size_t i) {
          const int home = home_in_this_round(stored[i]);
          return home == Requests::no_rank || copies_.has(i) ? Requests::no_rank : home;
        },
        [&](std::size_t i) { return Request{stored[i], first_source + i}; },
        [&](const Request& request, std::byte* reply) {
          put_source(reply, table->add(request.id, request.source));
        },
        [&](std::size_t i, const std::byte* reply) {
          if (get_source(reply) == first_source + i) return;
          copies_.add(i);
          stored[i] = static_cast<std::int64_t>(get_source(reply));
        });
    requests->run(
        wanted.size(), [&](std::size_t i) { return home_in_this_round(wanted[i]); },
        [&](std::size_t i) { return Request{wanted[i], 0}; },
        [&](const Request& request, std::byte* reply) {
          IdTable::Slot& slot = table->find(request.id);
          if (!slot.used) {
            fail(Code::mismatch, "field '{}' has id {} in the program, but not in '{}'", field,
                 request.id, reader_.path());
          }
          slot.claimed = true;
          put_source(reply, slot.source);
        },
        [&](std::size_t i, const std::byte* reply) { sources_.set(i, get_source(reply)); });
    team_.together([&] {
      for (const IdTable::Slot& slot : *table) {
        if (slot.used == slot.claimed) continue;
        fail(Code::mismatch, "field '{}' has id {} in '{}', but on no rank of the program", field,
             slot.id, reader_.path());
      }
      table->clear();
    });
  }
  // The originals take the memory that these two free.
  requests.reset();
  table.reset();
  team_.together([&] { copies_.keep_originals(stored, source_bits); });
}

void ListExchange::fill(std::size_t array, std::byte* data) {
  const format::Array& field = reader_.schema().arrays[array];
  const std::size_t cell = field.cell_size();
  base::Pages share;
  team_.together([&] { share = read(array, share_); });

  using Requests = BatchedRequests<std::uint32_t>;
  Requests requests(team_, std::max(share_size(), sources_.size()), cell);
  const auto rank_of = [&](std::uint64_t source) {
    return static_cast<int>(source >> index_bits_);
  };
  const auto index_of = [&](std::uint64_t source) {
    return static_cast<std::uint32_t>(source & ((std::uint64_t{1} << index_bits_) - 1));
  };
  const auto send_entry = [&](std::uint32_t index, std::byte* reply) {
    std::memcpy(reply, share.data() + index * cell, cell);
  };

  requests.run(
      copies_.empty() ? 0 : share_size(),
      [&](std::size_t i) {
        return copies_.has(i) ? rank_of(copies_.original_of(i)) : Requests::no_rank;
      },
      [&](std::size_t i) { return index_of(copies_.original_of(i)); }, send_entry,
      [&](std::size_t i, const std::byte* original) {
        if (std::memcmp(share.data() + i * cell, original, cell) == 0) return;
        const base::Box entry{{share_.start[0] + static_cast<std::int64_t>(i)}, {1}};
        fail(Code::mismatch,
             "the copies of id {} of field '{}' differ in '{}', so it restores only on the layout "
             "that wrote it",
             *as<std::int64_t>(read_ids(array, entry)), field.name, reader_.path());
      });
  requests.run(
      sources_.size(), [&](std::size_t i) { return rank_of(sources_[i]); },
      [&](std::size_t i) { return index_of(sources_[i]); }, send_entry,
      [&](std::size_t i, const std::byte* entry) { std::memcpy(data + i * cell, entry, cell); });
}

}  // namespace apio::runtime
