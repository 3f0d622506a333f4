// The time directories that are on their way: open, then queued, sealed, agreed on and published.
// disk/staging.hpp says what each of those is on the disk. For one thread at a time.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "disk/staging.hpp"
#include "disk/writer.hpp"
#include "intercept/file_calls.hpp"

namespace apio::foam {

class Snapshots {
 public:
  // `root` holds the times. It is empty on a rank whose data another rank writes.
  Snapshots(Writer& writer, const std::string& root);
  ~Snapshots() { writer_.drain(); }
  Snapshots(const Snapshots&) = delete;
  Snapshots& operator=(const Snapshots&) = delete;

  // The time that takes files now, or else an empty name.
  std::string open_time() const { return open_ ? open_->time : ""; }
  // If the solver has just made its directory, that is hidden again.
  void open(const std::string& time, bool just_made);
  // These four concern the open time. `name` is a file's path inside it.
  std::string path_for(const std::string& name) const;
  void add(const std::string& name);
  bool has(const std::string& name) const { return open_->files.count(name) != 0; }
  // Collective. All ranks are writing it, so it is published when all have sealed it.
  void count_write();
  void close();

  // Whether purgeWrite may be asking for this time. It is the same on all ranks.
  bool may_purge(const std::string& time) const;
  // Removes it once all ranks have published the open time.
  void purge(const std::string& time);

  // Collective. Moves the times on, without waiting for the writer.
  void step();

  std::vector<std::string> unpublished_times() const;
  // Gives a call of the solver's own what it would find after a stock write. It may wait for the
  // writer. Returns the path to use instead, if any.
  std::optional<std::string> locate(const TimePath& path);
  // Whether that takes publish_open() first: the time shows already, and has files on their way.
  bool must_publish_for(const TimePath& path) const;
  // These two wait, but not for other ranks. The open time stays open, and must have no loans.
  void publish_closed();
  void publish_open();

  // Collective, and the last call. Leaves the staging directory only after a failure.
  void finish();
  // Publishes what is closed with no MPI, and says whether clean_up() may follow. Another thread
  // may be in any other call. `orderly` says that the other ranks are closing the same times.
  bool finish_alone(bool orderly);
  // Publishes and purges what is left on this rank, and removes the staging directory.
  void clean_up();
  std::uint64_t written() const { return writes_; }

 private:
  struct Snapshot {
    std::string time;
    std::set<std::string> files;        // That went to the writer.
    std::set<std::string> directories;  // Of those, as far as they were made for the solver.
    bool shows = false;                 // A directory of that name does, or will before this one.
    bool foreign = false;               // The solver has changed it by calls of its own.
    bool counted = false;               // It has had a runTime.write().

    // Once it is closed.
    SealedTime name;
    bool released = false;  // The writer was told to publish it.
    bool stored = false;    // There is something to publish. The writer's, until it is sealed.
    std::atomic<bool> sealed = false;
    std::atomic<bool> published = false;

    // Whether a file that went to the writer has this path, or lies below it.
    bool has_file(const std::string& path) const;
    bool has_below(const std::string& path) const;
  };

  void close(const std::shared_ptr<Snapshot>& snapshot);
  Writer::Work release(const std::shared_ptr<Snapshot>& snapshot);
  void purge_up_to(std::uint64_t write);

  Writer& writer_;
  std::optional<Staging> staging_;
  std::optional<storage::File> lock_;
  std::shared_ptr<Snapshot> open_;
  std::deque<std::shared_ptr<Snapshot>> closed_;
  std::uint64_t closings_ = 0;
  std::set<std::string> purgeable_;
  std::deque<std::pair<std::uint64_t, std::string>> purges_;  // Each after that write.

  // Set by the first runTime.write().
  std::uint64_t run_ = 0;
  int communicator_ = -1;           // In a parallel run.
  std::vector<std::string> roots_;  // Of all ranks.

  // Counts of runTime.write(), by how far they have come.
  std::uint64_t writes_ = 0;
  std::atomic<std::uint64_t> closed_here_ = 0;
  std::atomic<std::uint64_t> closed_by_all_ = 0;
  std::atomic<std::uint64_t> sealed_here_ = 0;
  std::uint64_t sealed_by_all_ = 0;
  std::atomic<std::uint64_t> published_here_ = 0;
  std::uint64_t published_by_all_ = 0;
};

}  // namespace apio::foam
