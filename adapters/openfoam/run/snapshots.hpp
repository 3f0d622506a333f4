// The time directories that are not yet published. Each goes through these states:
//
//   open       The solver is adding files to it.
//   closed     The solver has moved on, and the writer is still storing its files.
//   synced     It is complete on this rank's disk, in the directory of disk/hidden_directory.hpp.
//   published  Every rank has synced it, and it has been renamed into place.
//
// For one thread at a time.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "disk/hidden_directory.hpp"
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

  // Returns the name of the open time, or an empty string if there is none.
  std::string open_time() const { return open_ ? open_->time : ""; }
  // `just_made` says that the solver has just created the time's directory, which is then hidden.
  void open(const std::string& time, bool just_made);
  // These four concern the open time. `name` is a file's path inside it.
  std::string path_for(const std::string& name) const;
  void add(const std::string& name);
  bool has(const std::string& name) const { return open_->files.count(name) != 0; }
  // Collective. Notes a runTime.write(). The open time is then published once all ranks sync it.
  void count_write();
  void close();

  // Whether purgeWrite may be asking for this time. The answer is the same on all ranks.
  bool may_purge(const std::string& time) const;
  // Removes that time once all ranks have published the open time.
  void purge(const std::string& time);

  // Collective. Publishes the times that all ranks have synced. Does not wait for the writer.
  void step();

  std::vector<std::string> unpublished_times() const;
  // Lets a file call of the solver find what it would after OpenFOAM's own write. This may wait for
  // the writer. Returns the path to use instead, if any.
  std::optional<std::string> locate(const TimePath& path);
  // Whether publish_open() must precede locate(): the time is visible, but has queued files.
  bool must_publish_for(const TimePath& path) const;
  // These two wait for the writer, but not for other ranks. After publish_open() the time stays
  // open. None of its fields may be lent during that call.
  void publish_closed();
  void publish_open();

  // Collective, and the last call. Removes the hidden directory, unless the writer has failed.
  void finish();
  // Publishes the closed times without MPI, and returns whether clean_up() may follow. Another
  // thread may be in any other call. `clean_exit` says that the other ranks are closing the same
  // times.
  bool finish_alone(bool clean_exit);
  // Publishes and purges what is left on this rank, and removes the hidden directory.
  void clean_up();
  std::uint64_t written() const { return writes_; }

 private:
  struct Snapshot {
    std::string time;
    std::set<std::string> files;        // Those that were queued for the writer.
    std::set<std::string> directories;  // Those that locate() has created for the solver.
    bool visible = false;         // A time of this name is visible, or will be before this one.
    bool solver_touched = false;  // By file calls of its own.
    bool has_write = false;       // It has had a runTime.write().

    // The following are set once it is closed.
    SyncedTime name;
    bool publish_queued = false;
    bool stored = false;  // It has files to publish. Read it only when `synced` is set.
    std::atomic<bool> synced = false;
    std::atomic<bool> published = false;

    // Whether a file that went to the writer has this path, or lies below it.
    bool has_file(const std::string& path) const;
    bool has_below(const std::string& path) const;
  };

  void close(const std::shared_ptr<Snapshot>& snapshot);
  Writer::Work publish_job(const std::shared_ptr<Snapshot>& snapshot);
  void purge_up_to(std::uint64_t write);

  Writer& writer_;
  std::optional<HiddenDirectory> hidden_;
  std::optional<storage::File> lock_;
  std::shared_ptr<Snapshot> open_;
  std::deque<std::shared_ptr<Snapshot>> closed_;
  std::uint64_t closings_ = 0;
  std::set<std::string> purgeable_;
  // The times to purge, each with the number of the write that must be published first.
  std::deque<std::pair<std::uint64_t, std::string>> purges_;

  // Set by the first runTime.write().
  std::uint64_t run_ = 0;
  int communicator_ = -1;           // Stays -1 in a serial run.
  std::vector<std::string> roots_;  // The roots of all ranks.

  // How many calls of runTime.write() have reached each state, on this rank or on all.
  std::uint64_t writes_ = 0;
  std::atomic<std::uint64_t> closed_here_ = 0;
  std::atomic<std::uint64_t> closed_by_all_ = 0;
  std::atomic<std::uint64_t> synced_here_ = 0;
  std::uint64_t synced_by_all_ = 0;
  std::atomic<std::uint64_t> published_here_ = 0;
  std::uint64_t published_by_all_ = 0;
};

}  // namespace apio::foam
