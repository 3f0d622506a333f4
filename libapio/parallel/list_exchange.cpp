#include "parallel/list_exchange.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <numeric>

#include "base/checksum.hpp"

namespace apio::runtime {
namespace {

using base::Code;
using base::fail;

// MPI counts are ints.
void check_countable(std::uint64_t entries) {
  if (entries <= INT_MAX) return;
  fail(Code::argument, "restoring a list on another layout needs under 2^31 entries a rank");
}

std::vector<int> starts_of(const std::vector<int>& counts) {
  std::vector<int> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  return starts;
}

}  // namespace

base::Box share_of(const Team& team, std::int64_t entries) {
  const std::int64_t each = (entries + team.size() - 1) / team.size();
  const std::int64_t first = std::min(entries, each * team.rank());
  return {{first}, {std::min(each, entries - first)}};
}

ListExchange::ListExchange(Team& team, format::Reader& reader, std::size_t array,
                           const Layout& layout)
    : team_(team), reader_(reader), unchanged_(has_own_entries(array, layout)) {
  if (unchanged_) return;
  const format::Schema& schema = reader.schema();
  share_ = share_of(team, schema.layouts[schema.arrays[array].layout].shape[0]);

  Ids stored_ids;
  team.together([&] { stored_ids = read_ids(array, share_); });
  stored_ = send_home(stored_ids);
  asked_ = send_home(layout.ids);
  team.together([&] { match(array); });
}

ListExchange::Ids ListExchange::read_ids(std::size_t array, const base::Box& box) {
  Ids ids(base::volume(box.count));
  reader_.read_packed(reader_.ids_of(reader_.schema().arrays[array].layout), box, ids.data());
  return ids;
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
  const bool same_count = same_ranks && stored_here == layout.box.count[0];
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
      fail(
          Code::mismatch,
          "field '{}' is a list with no ids, so it needs the same count on each rank; the "
          "program has {}, but '{}' has {}",
          schema.arrays[array].name,
          side(static_cast<std::size_t>(team_.size()), layout.global.shape[0], layout.box.count[0]),
          reader_.path(), side(reader_.schema().ranks, stored.shape[0], stored_here));
    });
    return true;
  }
  if (!on_every_rank(same_count)) return false;
  bool same_ids = false;
  team_.together([&] { same_ids = read_ids(array, layout.box) == layout.ids; });
  return on_every_rank(same_ids);
}

ListExchange::Routing ListExchange::send_home(const Ids& ids) {
  const auto ranks = static_cast<std::size_t>(team_.size());
  Routing routing;
  Ids sent;
  team_.together([&] {
    check_countable(ids.size());
    routing.sent_counts.resize(ranks);
    routing.arrived_counts.resize(ranks);
    routing.places.reserve(ids.size());
    for (const std::int64_t id : ids) {
      ++routing.sent_counts[routing.places.emplace_back(base::checksum(&id, sizeof id) % ranks)];
    }
    std::vector<int> next = routing.sent_starts = starts_of(routing.sent_counts);
    sent.resize(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) {
      routing.places[i] = static_cast<std::size_t>(next[routing.places[i]]++);
      sent[routing.places[i]] = ids[i];
    }
  });
  MPI_Alltoall(routing.sent_counts.data(), 1, MPI_INT, routing.arrived_counts.data(), 1, MPI_INT,
               team_.comm());
  team_.together([&] {
    const std::uint64_t total = std::accumulate(routing.arrived_counts.begin(),
                                                routing.arrived_counts.end(), std::uint64_t{0});
    check_countable(total);
    routing.arrived_starts = starts_of(routing.arrived_counts);
    routing.arrived.resize(total);
  });
  MPI_Alltoallv(sent.data(), routing.sent_counts.data(), routing.sent_starts.data(), MPI_INT64_T,
                routing.arrived.data(), routing.arrived_counts.data(),
                routing.arrived_starts.data(), MPI_INT64_T, team_.comm());
  return routing;
}

void ListExchange::match(std::size_t array) {
  const std::string& field = reader_.schema().arrays[array].name;
  std::vector<std::pair<std::int64_t, std::size_t>> sorted;
  sorted.reserve(stored_.arrived.size());
  for (const std::int64_t id : stored_.arrived) sorted.emplace_back(id, sorted.size());
  std::sort(sorted.begin(), sorted.end());

  std::vector<bool> claimed(sorted.size());
  for (const std::int64_t id : asked_.arrived) {
    const auto found =
        std::lower_bound(sorted.begin(), sorted.end(), std::pair(id, std::size_t{0}));
    if (found == sorted.end() || found->first != id) {
      fail(Code::mismatch, "field '{}' has id {} in the program, but not in '{}'", field, id,
           reader_.path());
    }
    claimed[original_of_asked_.emplace_back(found->second)] = true;
  }
  original_of_stored_.resize(sorted.size());
  for (std::size_t i = 0, original = 0; i < sorted.size(); ++i) {
    if (i == 0 || sorted[i].first != sorted[i - 1].first) original = sorted[i].second;
    original_of_stored_[sorted[i].second] = original;
    if (!claimed[original]) {
      fail(Code::mismatch, "field '{}' has id {} in '{}', but on no rank of the program", field,
           sorted[i].first, reader_.path());
    }
  }
}

void ListExchange::fill(std::size_t array, std::byte* data) {
  const format::Array& field = reader_.schema().arrays[array];
  const std::size_t cell = field.cell_size();
  const mpi::Bytes entry(cell);
  std::vector<std::byte> out;
  std::vector<std::byte> in;
  const auto copy = [&](std::byte* to, std::size_t at, const std::vector<std::byte>& from,
                        std::size_t index) {
    std::memcpy(to + at * cell, from.data() + index * cell, cell);
  };

  team_.together([&] {
    in.resize(stored_.places.size() * cell);
    reader_.read_packed(array, share_, in.data());
    out.resize(in.size());
    for (std::size_t i = 0; i < stored_.places.size(); ++i)
      copy(out.data(), stored_.places[i], in, i);
    in.resize(stored_.arrived.size() * cell);
  });
  MPI_Alltoallv(out.data(), stored_.sent_counts.data(), stored_.sent_starts.data(), entry,
                in.data(), stored_.arrived_counts.data(), stored_.arrived_starts.data(), entry,
                team_.comm());

  team_.together([&] {
    for (std::size_t i = 0; i < original_of_stored_.size(); ++i) {
      if (std::memcmp(&in[i * cell], &in[original_of_stored_[i] * cell], cell) == 0) continue;
      fail(Code::mismatch,
           "the copies of id {} of field '{}' differ in '{}', so it restores only on the layout "
           "that wrote it",
           stored_.arrived[i], field.name, reader_.path());
    }
    out.resize(asked_.arrived.size() * cell);
    for (std::size_t i = 0; i < asked_.arrived.size(); ++i)
      copy(out.data(), i, in, original_of_asked_[i]);
    in.resize(asked_.places.size() * cell);
  });
  MPI_Alltoallv(out.data(), asked_.arrived_counts.data(), asked_.arrived_starts.data(), entry,
                in.data(), asked_.sent_counts.data(), asked_.sent_starts.data(), entry,
                team_.comm());
  for (std::size_t i = 0; i < asked_.places.size(); ++i) copy(data, i, in, asked_.places[i]);
}

}  // namespace apio::runtime
