// A directory's series.xmf. At any moment it is well-formed, and names only snapshots that exist.
//
// A short one is replaced whole. A long one has room at its end, inside a processing instruction,
// which readers skip. An entry is written there, followed by the start of another instruction, and
// then shown by blanking the first one's four bytes. So a snapshot costs the same however many
// came before it. Nothing is synced: refresh() makes it all again from the snapshots.
#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "hdf5/xdmf.hpp"
#include "storage/file.hpp"

namespace apio::series {

constexpr const char* series_file_name = "series.xmf";

// One thread at a time. After a failure, the next call starts afresh.
class SeriesFile {
 public:
  // `temporary` is a path in `directory` that nothing else uses.
  SeriesFile(storage::Path directory, storage::Path temporary);

  // Makes the file for a directory that no longer changes, unless it has one. Nothing will mend it
  // later, so it is synced, and it is not made if a snapshot cannot be read now.
  static void make_once(const storage::Path& directory, const storage::Path& temporary);

  // Lists the snapshots whose header and manifest can be read now, and leaves no room at the end.
  void refresh();
  // After those snapshots have got their names. The steps rise.
  void add(const std::vector<std::int64_t>& steps);
  // Before those snapshots go.
  void drop(std::int64_t step);
  void drop_from(std::int64_t step);

 private:
  struct Entry {
    std::int64_t step;
    double time;
    std::uint64_t manifest;  // Its checksum.
    std::uint64_t data_set;  // See xdmf::EntryTemplate.
    format::Extent place;    // In the file, with its gaps.
  };

  template <class Change>
  void change(const Change& work);
  template <class Read>
  void try_reading(const Read& read) const;
  const xdmf::EntryTemplate& template_of(const Entry& entry);
  void scan();
  std::optional<Entry> read_entry(std::int64_t step);
  void provide_vertices(std::int64_t count);
  std::string text_of(const Entry& entry);
  bool append(std::size_t first);
  void rewrite(bool with_room);
  void write_temporary(bool with_room);

  storage::Path directory_;
  storage::Path temporary_;
  // The few that were used last, each with its manifest's checksum.
  std::list<std::pair<std::uint64_t, xdmf::EntryTemplate>> templates_;
  std::deque<Entry> entries_;  // In order of steps.
  std::int64_t vertices_ = 0;  // How many this object has written to xdmf::vertices_file.
  bool never_refreshed_ = false;
  bool trusted_ = false;               // Whether `entries_` is what the file shows.
  bool times_rise_ = true;             // If not, viewers are shown step numbers as times.
  bool one_data_set_ = false;          // See xdmf::EntryTemplate.
  std::optional<storage::File> file_;  // While it has room.
  std::deque<format::Extent> rooms_;   // Each is inside an instruction of its own.
};

}  // namespace apio::series
