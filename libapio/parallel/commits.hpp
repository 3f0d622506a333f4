// How the ranks commit snapshots without blocking. Each ended snapshot goes through one round:
//
//   writing     this rank's transport writes and syncs its blocks
//   voting      MPI_Ireduce brings every rank's result to the root
//   committing  the root's Committer names the file or removes it, unless it has already
//   announcing  MPI_Ibcast tells every rank the outcome
//
// The step calls drive the rounds, but a snapshot's name does not wait for them: see committer.hpp.
// Ranks reach a phase at different times, yet must start the collectives of one communicator in one
// order. So votes and outcomes each have their own communicator.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include "mpi/handles.hpp"
#include "mpi/team.hpp"
#include "options/options.hpp"
#include "parallel/committer.hpp"
#include "parallel/snapshot.hpp"
#include "parallel/wrong_marks.hpp"
#include "pipeline/pipeline.hpp"
#include "transport/threads.hpp"
#include "transport/transport.hpp"

namespace apio::runtime {

// A failure that the root has printed already.
struct Announced : base::Failure {
  explicit Announced(const base::Failure& failure) : base::Failure(failure) {}
};

// Why this rank cannot vote for a snapshot that it has synced, if it cannot.
std::optional<base::Failure> local_failure(const Snapshot& snapshot);

struct CommitStats {
  std::int64_t committed = 0;
  std::int64_t lost = 0;
  std::optional<base::Failure> first_failure;
  bool direct = true;
  bool staged = true;
  Clock::duration syncing{};
  Clock::duration helpers_cpu{};
  std::uint64_t raw_bytes = 0;  // Of this rank's blocks.
  std::uint64_t stored_bytes = 0;
};

class Commits {
 public:
  // `committer` is null on every rank but the root.
  Commits(Team& team, const Options& options, transport::Transport& transport,
          const transport::BackgroundThreads& threads, Committer* committer,
          transport::Tuner& tuner, std::deque<Field>& fields);

  // Starts the round of an ended snapshot. With none, the round only shows that all ranks have
  // written equally many. `late` is a failure that costs no snapshot, for every rank to learn.
  void add(std::shared_ptr<Snapshot> snapshot, const std::optional<base::Failure>& late);

  // Advances every round as far as it can without waiting. Makes no call if none is in flight.
  void drive();
  // Drives, then sleeps briefly.
  void idle();

  // Waits until all rounds but the last `left` are done.
  void wait_until_left(std::size_t left);
  // Then drops those, and throws the first failure among them. Every rank retires the same rounds
  // here, so all throw the same.
  void retire(std::size_t left);

  // Waits until every snapshot added so far is committed or lost. Retires nothing.
  void finish_snapshots();

  // The ended snapshots whose outcome has not been announced, oldest first.
  std::vector<std::shared_ptr<Snapshot>> in_flight() const;
  // Stops for good, with no collective call. The commit thread's queue must be empty. MPI keeps
  // pointers into the rounds in flight, so this object must never be destroyed afterwards.
  void abandon();

  const CommitStats& stats() const { return stats_; }

 private:
  enum class Phase : std::uint8_t { writing, voting, committing, announcing, done };

  struct Outcome {
    mpi::FirstFailure lost;
    mpi::FirstFailure late;
    WrongMarks wrong_marks;
    transport::Measured measured{};
  };

  struct Vote {
    mpi::Range<std::int64_t> step;  // -1 in a round with no snapshot.
    mpi::Range<double> time;
    mpi::Range<std::uint64_t> serial;
    // Value i is summed into slot i % size, so that a vote of fixed size can name one that differs.
    std::array<mpi::Range<std::uint64_t>, 16> values;
    Totals totals;
    Outcome outcome;

    void merge(const Vote& other);
  };

  struct Round {
    std::shared_ptr<Snapshot> snapshot;
    transport::Tuner::Turn turn;
    Phase phase = Phase::writing;
    MPI_Request request = MPI_REQUEST_NULL;
    Vote mine;
    Vote all;  // On the root.
    Outcome outcome;
    std::atomic<bool> decided{false};  // Until then, `outcome` is the commit thread's.
  };

  void advance(Round& round, Phase earlier);
  void vote(Round& round);
  void check_same_step(const Vote& all) const;
  static void check_same_values(const Vote& all, const RankPlan& plan);
  void decide(Round& round);
  void conclude(Round& round);
  void nap();

  Team& team_;
  const Options& options_;
  transport::Transport& transport_;
  const transport::BackgroundThreads& threads_;
  Committer* committer_;
  transport::Tuner& tuner_;
  std::deque<Field>& fields_;
  mpi::Comm votes_;
  mpi::Comm outcomes_;
  mpi::Reduction<Vote> reduction_;
  std::deque<Round> rounds_;
  CommitStats stats_;
};

}  // namespace apio::runtime
