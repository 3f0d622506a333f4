#include "stream/publisher.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "format/parts.hpp"
#include "stream/file_set.hpp"
#include "stream/io_ranks/split.hpp"

namespace apio::stream {
namespace {

using base::Code;

// Step calls that come more often than this bring the votes first, and the file is never read.
constexpr std::chrono::milliseconds look_interval{200};

[[noreturn]] void replaced(const storage::Path& path) {
  base::fail(Code::io, "'{}' was removed or replaced while it was being written", path);
}

}  // namespace

Publisher::Publisher(Directory& directory, const PipelineShare& threads, const Sharing& sharing,
                     std::vector<format::Extent> votes_of_nodes, bool same_inodes)
    : directory_(directory),
      threads_(threads),
      sharing_(sharing),
      votes_of_nodes_(std::move(votes_of_nodes)),
      ranks_of_nodes_(sharing.node_count),
      same_inodes_(same_inodes) {
  for (const std::uint32_t node : sharing.nodes.of_rank) ++ranks_of_nodes_[node];
}

Publisher::~Publisher() {
  threads_.wait();
  threads_.committer().run([this] { threads_.committer().cancel_alarm(this); });
}

// A failure shows again in those who write to the files.
void Publisher::open(const std::shared_ptr<Snapshot>& snapshot) {
  if (!sharing_.made_by_root) return;
  threads_.finisher().post_urgent([snapshot] {
    base::attempt([&] {
      const storage::Path& parts = snapshot->temporary_parts;
      if (parts.empty()) return storage::File(snapshot->temporary, O_WRONLY | O_CREAT).close();
      storage::make_one_directory(parts);
      for (std::size_t part = 0; part < snapshot->plan->parts.size(); ++part) {
        storage::File(format::part_path(parts, part), O_WRONLY | O_CREAT).close();
      }
    });
  });
}

// Otherwise only the ranks that wrote to the files have made them, and each removes its own.
void Publisher::drop(const std::shared_ptr<Snapshot>& snapshot) {
  if (!sharing_.made_by_root) return;
  threads_.finisher().post([this, snapshot] { directory_.discard(*snapshot); });
}

void Publisher::add(const std::shared_ptr<Snapshot>& snapshot) {
  auto pending = std::make_shared<Pending>();
  pending->snapshot = snapshot;
  pending->ended = Clock::now();
  threads_.finisher().post_urgent([this, snapshot] {
    snapshot->frame_failure = base::attempt([&] { write_frame(*snapshot); });
    snapshot->framed = true;
  });
  const std::lock_guard lock(mutex_);
  pending_.push_back(std::move(pending));
  if (pending_.size() == 1) set_alarm();
}

void Publisher::write_frame(Snapshot& snapshot) {
  directory_.record_start();
  storage::File file(snapshot.temporary, O_WRONLY | O_CREAT);
  snapshot.seal = snapshot.plan->frame.write_unsigned(file, snapshot.stamp);
  // The sync of the root's own blocks comes later, and covers the frame if it has any in this file.
  if (!snapshot.temporary_parts.empty() || io_ranks::count() > 0 ||
      snapshot.assignment.checksum_count() == 0) {
    file.sync();
  }
  file.close();
}

void Publisher::check_parts(const Snapshot& snapshot, const Totals& totals) const {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < snapshot.plan->parts.size(); ++i) {
    const RankPlan::Part& part = snapshot.plan->parts[i];
    const storage::File file(format::part_path(snapshot.temporary_parts, i), O_RDONLY);
    const storage::FileStatus status = file.status();
    if (status.size != part.size) {
      base::fail(Code::io, "'{}' was changed while it was being written", file.path());
    }
    sum += part.writers * Totals::term(status.inode);
  }
  if (same_inodes_ && sum != totals.inodes) {
    base::fail(Code::io, "a file in '{}' was removed while it was being written",
               snapshot.temporary_parts);
  }
  storage::sync_directory(snapshot.temporary_parts);
}

format::Seal Publisher::sign(const Snapshot& snapshot, const Totals& totals) const {
  const bool apart = !snapshot.temporary_parts.empty();
  if (apart) check_parts(snapshot, totals);
  storage::File file(snapshot.temporary, O_RDWR);
  const storage::FileStatus status = file.status();
  if (!apart && same_inodes_ && totals.writers * Totals::term(status.inode) != totals.inodes) {
    replaced(file.path());
  }
  format::Seal seal;
  file.read(&seal, sizeof seal, format::seal_extent.offset);
  if (seal.own_checksum != snapshot.seal.own_checksum || status.size != seal.file_size) {
    replaced(file.path());
  }
  seal = format::sign(file, snapshot.seal, totals.digest);
  file.sync();
  file.close();
  if (apart) name_parts(directory_.paths(), snapshot.temporary_parts, seal);
  return seal;
}

void Publisher::decide(Snapshot& snapshot, const std::optional<base::Failure>& failure,
                       const Totals& totals) {
  if (snapshot.decided) return;
  const Clock::time_point start = Clock::now();
  const auto lost = base::attempt([&] {
    if (failure) throw base::Failure(*failure);
    if (snapshot.frame_failure) throw base::Failure(*snapshot.frame_failure);
    directory_.require_lock();
    snapshot.late = directory_.publish(snapshot.temporary, sign(snapshot, totals));
  });
  if (lost) {
    directory_.discard(snapshot);
    snapshot.lost.emplace(lost->code(), fmt::format("the snapshot of step {} is lost: {}",
                                                    snapshot.stamp.step, lost->what()));
  }
  if (snapshot.log) snapshot.log->add(trace::Kind::commit, snapshot.stamp.step, start);
  snapshot.decided = true;
  const std::lock_guard lock(mutex_);
  pending_.erase(std::find_if(pending_.begin(), pending_.end(),
                              [&](const auto& each) { return each->snapshot.get() == &snapshot; }));
  if (pending_.empty()) threads_.committer().cancel_alarm(this);
}

void Publisher::set_alarm() {
  threads_.committer().set_alarm(this, Clock::now() + look_interval, [this] {
    base::attempt([&] { look_for_votes(); });
    const std::lock_guard lock(mutex_);
    if (!pending_.empty()) set_alarm();
  });
}

// A snapshot that is refused here is left for the votes by MPI, which carry the cause.
void Publisher::look_for_votes() {
  std::unique_lock lock(mutex_);
  const auto all = pending_;
  lock.unlock();
  // Opened afresh, since a network file system may show other nodes' writes only then.
  std::optional<storage::File> votes;
  for (const std::shared_ptr<Pending>& pending : all) {
    if (pending->snapshot->refused) continue;
    if (!pending->snapshot->framed || Clock::now() - pending->ended < look_interval) return;
    if (!votes) {
      votes.emplace(directory_.paths().votes(), O_RDONLY,
                    sharing_.remote_writers && sharing_.direct != storage::Direct::off
                        ? storage::Direct::automatic
                        : storage::Direct::off);
    }
    if (count_votes(*pending, *votes)) {
      decide(*pending->snapshot, std::nullopt, pending->totals);
    } else if (!pending->snapshot->refused) {
      return;  // Snapshots get their names in order.
    }
  }
}

// Whether every rank has synced its blocks, and agrees with the root.
bool Publisher::count_votes(Pending& pending, storage::File& votes) const {
  Snapshot& snapshot = *pending.snapshot;
  const format::Vote stamp = format::Vote::for_stamp(snapshot.serial, snapshot.stamp);
  for (; pending.nodes_heard < votes_of_nodes_.size(); ++pending.nodes_heard) {
    Totals totals;
    std::size_t synced = 0;
    format::read_votes(votes, votes_of_nodes_[pending.nodes_heard], [&](const format::Vote& vote) {
      if (vote.serial != stamp.serial) return;
      if (!vote.agrees_with(stamp)) snapshot.refused = true;
      if (vote.state != format::Vote::State::synced) return;
      ++synced;
      totals.merge(Totals::of_one(vote.digest, vote.inode));
    });
    if (snapshot.refused || synced != ranks_of_nodes_[pending.nodes_heard]) return false;
    pending.totals.merge(totals);
  }
  return true;
}

}  // namespace apio::stream
