// Brings the entries of a stored list to the ranks that have their ids now.
//
// Each rank reads a share of the stored entries, so the file is read once. The ids are matched
// first: each has a home rank, by its hash, where its stored copies meet the ranks that ask for it.
// That leaves each entry of the program with its source, a place in some rank's share. Each field
// is then fetched from those places.
//
// A rank holds one share at a time, of the ids or of a field. Beside it are the sources, and a hash
// table and message buffers that hold only a fraction of the list. For a field of doubles, all that
// is at most about twice the size of the rank's own array.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/pages.hpp"
#include "fields/layout.hpp"
#include "format/reader.hpp"
#include "mpi/team.hpp"

namespace apio::runtime {

// The range of a stored list's `entries` that this rank reads for an exchange. It is in proportion
// to the rank's part of `layout`, so a rank with few entries needs little memory.
base::Box share_of(std::int64_t entries, const Layout& layout);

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
  // An array of sources. A source is a rank in the bits above `index_bits_`, and an index into that
  // rank's share below them. Each takes only the bytes that it needs, usually three or four.
  class Sources {
   public:
    Sources() = default;
    Sources(std::size_t size, int bits);

    std::size_t size() const { return size_; }
    std::uint64_t operator[](std::size_t i) const;
    void set(std::size_t i, std::uint64_t source);

   private:
    std::size_t size_ = 0;
    std::size_t width_ = 0;
    base::Pages bytes_;
  };

  // The entries of this rank's share that are copies. Of the stored entries with one id, the first
  // to reach its home rank is the original, and the others are copies.
  class Copies {
   public:
    Copies() = default;
    explicit Copies(std::size_t entries) : groups_(base::divide_up(entries, group_size)) {}

    bool has(std::size_t i) const { return groups_[i / group_size].flags[i % group_size]; }
    void add(std::size_t i) { groups_[i / group_size].flags[i % group_size] = true; }
    // Call it after the last add(). For each copy `i`, `originals[i]` is its original's source.
    void keep_originals(const std::int64_t* originals, int source_bits);
    bool empty() const { return originals_.size() == 0; }
    std::uint64_t original_of(std::size_t i) const;

   private:
    static constexpr std::size_t group_size = 64;
    struct Group {
      std::bitset<group_size> flags;
      std::size_t copies_before = 0;
    };

    std::vector<Group> groups_;
    Sources originals_;  // One for each copy, in order.
  };

  bool has_own_entries(std::size_t array, const Layout& layout);
  void match(std::size_t array, const std::vector<std::int64_t>& wanted);
  base::Pages read(std::size_t array, const base::Box& box);
  base::Pages read_ids(std::size_t array, const base::Box& box);
  std::size_t share_size() const { return static_cast<std::size_t>(share_.count[0]); }

  Team& team_;
  format::Reader& reader_;
  bool unchanged_;
  base::Box share_;
  int index_bits_ = 0;
  Sources sources_;  // Of this rank's entries in the program.
  Copies copies_;
};

}  // namespace apio::runtime
