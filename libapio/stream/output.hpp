// The writing half of a stream, which mode=off does without: its directory, its share of the
// rank's writer, and its snapshots in flight. Calls are collective unless they say otherwise.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "fields/contents.hpp"
#include "fields/marks.hpp"
#include "learn/learner.hpp"
#include "mpi/team.hpp"
#include "options/options.hpp"
#include "parallel/commits.hpp"
#include "series/open_series.hpp"
#include "stream/report.hpp"
#include "trace/trace.hpp"
#include "transport/threads.hpp"

namespace apio::runtime {

// Collective. Commits the mesh below the directory of a stream, unless a sound copy is there.
void store_mesh(Team& team, const Options& options, const storage::Path& directory,
                DescribedMesh& described);

class Output {
 public:
  // Makes and pins the directory, unless it lies below one that is pinned.
  Output(Team& team, const Options& options, Contents& contents, Usage& usage,
         const storage::Path& directory, series::Role role = series::Role::series);
  ~Output();

  const storage::Path& directory() const { return paths_.directory; }
  const series::Paths& paths() const { return paths_; }

  bool writing() const { return snapshot_ != nullptr; }
  // Before the first step, and the first after a restore.
  void start_series(const series::SeriesStart& start);
  // Flushes, and leaves the directory fit to restore from.
  void prepare_restore();
  // For every step. The first lays the snapshots out, so that a refusal comes early.
  void begin_step(std::int64_t step = 0);
  // Local, and the same on every rank. Whether open_step() would not block.
  bool opens_at_once() const;
  // Local. Lets the marks lend fields to a step whose open_step() will come at its end.
  void announce_step(std::int64_t step, double time);
  // Blocks only to lay out contents that have changed, and to store a mesh that is new.
  void open_step(std::int64_t step, double time);
  // Local. Drops the file of the open step, which can no longer have the layout that it was planned
  // for, and announces the step instead.
  void plan_again(std::int64_t step, double time);
  // As a step ends: counts the particles, and stores the meshes that are new.
  void prepare_window();
  // On the root. Whether that step's snapshot is yet to be committed.
  bool is_in_flight(std::int64_t step) const;
  void pause_pruning(bool on) { series_->pruner().pause(on); }  // On the root.
  // For every step: as apio_end_step is entered, and when all else is done.
  void leave_solver() { learner_.end_step(); }
  void end_step();
  void locate_blocks() { marks_->locate_blocks(); }       // Local.
  void abandon_step();                                    // Local.
  void release();                                         // Local.
  void release(Field& field) { marks_->release(field); }  // Local.
  void drive() { commits_->drive(); }

  void flush(bool step_open, bool arrays_alive = true);
  // Flushes and reports. Throws if any snapshot has failed.
  void close(bool arrays_alive);
  // Local. Commits the ended steps as far as the other ranks allow, and says which are left. `why`
  // says what is ending the run.
  void finish_alone(std::string_view why);
  // Local. The same, but only destruction may follow, and that will leave MPI alone.
  void abandon();

 private:
  bool probe();
  double free_seconds();
  void meet_at(std::int64_t step);
  const std::shared_ptr<RankPlan>& current_plan();
  void store_if_new(const std::shared_ptr<DescribedMesh>& mesh, const Options& options);
  void store_meshes(std::int64_t step);
  void start_writing(std::shared_ptr<Snapshot> snapshot);
  std::optional<base::Failure> take_late_failure();
  void end_snapshot();
  void drop_snapshot();
  void share_files(const transport::SystemFacts& system);
  void share_votes(bool same_inodes);
  bool is_settled(const Snapshot& snapshot) const;
  // On the root. Files are written on the commit thread, where RLIMIT_FSIZE cannot kill the
  // process.
  template <class Work>
  void on_commit_thread(const Work& work);

  Team& team_;
  const Options& options_;
  Contents& contents_;
  Usage& usage_;
  series::Paths paths_;
  std::unique_ptr<transport::BackgroundThreads> threads_;
  std::unique_ptr<transport::Transport> transport_;
  transport::Sharing sharing_;  // Off the root, only `files`, `direct` and `made_by_root`.
  format::Appending appending_;
  std::optional<transport::Tuner> tuner_;
  std::unique_ptr<series::OpenSeries> series_;  // On the root.
  std::unique_ptr<Committer> committer_;        // On the root.
  std::unique_ptr<Marks> marks_;
  std::unique_ptr<Commits> commits_;
  std::optional<trace::Trace> trace_;
  learn::Learner learner_{contents_.fields(), options_.learn};

  std::shared_ptr<RankPlan> plan_;
  std::shared_ptr<Snapshot> snapshot_;   // Of the open step.
  std::shared_ptr<Snapshot> announced_;  // The same, until it has a plan.
  std::uint64_t opened_ = 0;             // Counts snapshots, abandoned ones too.
  std::uint64_t ended_ = 0;
  std::uint64_t votes_offset_ = 0;  // Of this rank's ring in the votes file.
  // A failure that lost no snapshot. The next snapshot returns it.
  std::optional<base::Failure> late_;
  Clock::duration computed_{};  // The solver's own time until the last snapshot.
  Clock::duration writer_cpu_at_open_{};
  Clock::duration held_back_{};
  Clock::duration flushing_{};
};

}  // namespace apio::runtime
