// Brings the entries of a stored list to the ranks that have their ids now.
//
// Each rank reads an equal share of the stored entries, so the file is read once. Each id has a
// home rank, by its hash, where its stored copies meet the ranks that ask for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "fields/layout.hpp"
#include "format/reader.hpp"
#include "mpi/team.hpp"

namespace apio::runtime {

// The range of a stored list's `entries` that this rank reads for an exchange.
base::Box share_of(const Team& team, std::int64_t entries);

// Collective, but for unchanged().
class ListExchange {
 public:
  // From the layout of the stored `array` to `layout`. Throws unless both have the same ids.
  ListExchange(Team& team, format::Reader& reader, std::size_t array, const Layout& layout);

  // Whether each rank has the entries that it stored, and so can simply read them.
  bool unchanged() const { return unchanged_; }
  // Otherwise, fills `data` from a stored array with that layout.
  void fill(std::size_t array, std::byte* data);

 private:
  using Ids = std::vector<std::int64_t>;

  // How a rank's entries travel to their home ranks.
  struct Routing {
    std::vector<std::size_t> places;  // Of each entry among those sent.
    std::vector<int> sent_counts, sent_starts;
    std::vector<int> arrived_counts, arrived_starts;
    Ids arrived;
  };

  bool has_own_entries(std::size_t array, const Layout& layout);
  Routing send_home(const Ids& ids);
  void match(std::size_t array);
  Ids read_ids(std::size_t array, const base::Box& box);

  Team& team_;
  format::Reader& reader_;
  bool unchanged_;
  base::Box share_;
  Routing stored_;
  Routing asked_;
  // For each arrival here, the first stored arrival with its id.
  std::vector<std::size_t> original_of_stored_;
  std::vector<std::size_t> original_of_asked_;
};

}  // namespace apio::runtime
