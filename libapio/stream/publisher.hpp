// Turns the blocks that the ranks have written into a snapshot with a name. On the root, no MPI.
//
//   add      at the end of the step: the root's writer stores the frame, but for HDF5's signature.
//            From then on the next run can finish the snapshot, once its blocks are whole.
//   decide   on the committer: signs, syncs and names the file, or removes it
//
// The votes come by MPI while the solver makes step calls. For a snapshot that has waited a while,
// the committer also looks for them in the votes file. Whichever is first decides.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "format/votes.hpp"
#include "stream/directory.hpp"
#include "stream/pipeline_share.hpp"
#include "stream/sharing.hpp"
#include "stream/snapshot.hpp"

namespace apio::stream {

// The sum of all ranks' votes for a snapshot.
struct Totals {
  std::uint64_t digest = 0;
  // If a file was removed and made again, some blocks are gone. Its inode number shows that.
  std::uint64_t writers = 0;  // Ranks that opened a file.
  std::uint64_t inodes = 0;   // The sum of their terms.

  static std::uint64_t term(std::uint64_t inode) { return format::checksum(&inode, sizeof inode); }
  static Totals of_one(std::uint64_t digest, std::uint64_t inode) {
    return {digest, inode != 0 ? 1U : 0U, inode != 0 ? term(inode) : 0};
  }
  void merge(const Totals& other) {
    digest += other.digest;
    writers += other.writers;
    inodes += other.inodes;
  }
};

class Publisher {
 public:
  // `same_inodes` says whether the ranks see one inode number for one file.
  Publisher(Directory& directory, const PipelineShare& threads, const Sharing& sharing,
            std::vector<format::Extent> votes_of_nodes, bool same_inodes);
  // Waits for its jobs.
  ~Publisher();
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;

  // For the solver's thread, when a snapshot's step opens, is abandoned, and ends.
  void open(const std::shared_ptr<Snapshot>& snapshot);
  void drop(const std::shared_ptr<Snapshot>& snapshot);
  void add(const std::shared_ptr<Snapshot>& snapshot);

  // On the committer, once the snapshot is framed. Does nothing if it is decided already.
  void decide(Snapshot& snapshot, const std::optional<base::Failure>& failure,
              const Totals& totals);

 private:
  struct Pending {
    std::shared_ptr<Snapshot> snapshot;
    Clock::time_point ended;
    // What the votes file has shown so far.
    std::size_t nodes_heard = 0;
    Totals totals;
  };

  void write_frame(Snapshot& snapshot);
  void check_parts(const Snapshot& snapshot, const Totals& totals) const;
  format::Seal sign(const Snapshot& snapshot, const Totals& totals) const;
  void set_alarm();
  void look_for_votes();
  bool count_votes(Pending& pending, storage::File& votes) const;

  Directory& directory_;
  const PipelineShare& threads_;
  const Sharing& sharing_;
  const std::vector<format::Extent> votes_of_nodes_;
  std::vector<std::size_t> ranks_of_nodes_;
  const bool same_inodes_;

  std::mutex mutex_;  // Guards the queue itself. Only the committer removes or changes an entry.
  std::deque<std::shared_ptr<Pending>> pending_;
};

}  // namespace apio::stream
