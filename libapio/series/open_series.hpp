// A job's hold on its stream's directory, on the root: it locks, publishes, and after each snapshot
// prunes and brings series.xmf up to date. Those last two can fail without costing a snapshot. The
// threads that may call are as for Publisher.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "series/pruner.hpp"
#include "series/publisher.hpp"
#include "series/series_file.hpp"

namespace apio::series {

// A stored mesh is a series of one snapshot, with no series.xmf and no notes to the user.
enum class Role : std::uint8_t { series, mesh };

class OpenSeries {
 public:
  // Recovers what a dead job had whole on disk, and removes the rest of its hidden files.
  OpenSeries(Paths paths, const Options& options, std::string stream_name, Role role);
  ~OpenSeries();

  Directory& directory() { return directory_; }
  Publisher& publisher() { return publisher_; }
  Pruner& pruner() { return pruner_; }

  void start_series(const SeriesStart& start);
  // Throws if the snapshot is lost. Returns a failure that came after it had its name. With
  // `more_follow`, series.xmf may be left for a later call of either of these two.
  std::optional<base::Failure> publish(const storage::Path& file, const format::Header& header,
                                       bool more_follow);
  void catch_up(bool more_follow);
  // Has the destructor leave this run's hidden files for the next job to recover.
  void leave_unfinished() { leaves_unfinished_ = true; }

  void refresh_series_file();
  // Gives a series.xmf to each branch that has none.
  void add_series_files_to_branches() const;

 private:
  bool listing_is_due(bool more_follow) const;
  void list_new_snapshots();
  template <class Change>
  void change_series_file(const Change& change);
  void warn_of(const std::optional<base::Failure>& failure) const;

  std::string stream_name_;
  Directory directory_;
  Publisher publisher_;
  Pruner pruner_;
  std::optional<SeriesFile> series_file_;
  std::vector<std::int64_t> unlisted_;  // Steps that are published, and not yet in series.xmf.
  std::chrono::steady_clock::time_point listed_;
  bool series_file_current_ = true;
  bool leaves_unfinished_ = false;
};

}  // namespace apio::series
