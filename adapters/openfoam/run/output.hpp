// A run's output, from its first write in the time loop to its end. The file handlers pass it what
// OpenFOAM asks of them:
//
//   format/        turns an object into bytes, except for a field's long list of numbers
//   disk/          queues both on libapio's pipeline, whose writer formats and stores them
//   intercept/     redirects the solver's own file calls to the times that are still hidden
//   snapshots      publishes a time directory once it is complete on every rank
//   partial_times  skips a time that a kill has left on only some ranks
//   crash_watch    lets the writer finish when the run dies
//   write_end      tells whether a dying run has finished its last runTime.write()
//   lent_fields    starts writing an annotated field at its LU, with no copy
//
// For the solver's thread. Every failure ends the run with a FatalError.
#pragma once

#include <map>
#include <mutex>

#include "Time.H"
#include "options/options.hpp"
#include "run/crash_watch.hpp"
#include "run/lent_fields.hpp"
#include "run/snapshots.hpp"

namespace apio::foam {

// Where a rank's files go.
struct WriteTarget {
  std::string root;               // The directory that holds the times.
  Foam::label communicator = -1;  // The ranks that collate into it, or -1 if uncollated.

  bool operator==(const WriteTarget& other) const {
    return root == other.root && communicator == other.communicator;
  }
};

class Output {
 public:
  // All file handlers share one Output, which is destroyed with the last of them.
  static std::shared_ptr<Output> shared();
  Output();
  // Collective. Finishes the writing, and prints the report.
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  // Whether the adapter writes this object: only if a solver is writing it into its current time.
  // The stock handler writes all others.
  bool takes(const Foam::regIOobject& object, const WriteTarget& target) const;
  bool write(const Foam::regIOobject& object, Foam::IOstreamOption option, bool on_this_rank,
             const WriteTarget& target);
  // Collective, if the time goes forward.
  void set_time(const Foam::Time& time);

  // Whether the path is a time directory that purgeWrite may now remove.
  bool may_purge(const Foam::fileName& path) const;
  void purge(const Foam::fileName& path);

  // Waits for the writer, and publishes this rank's times, except one that is only half written.
  void publish_now();
  std::vector<std::string> hidden_times(const Foam::fileName& directory) const;

 private:
  using Lock = std::unique_lock<std::recursive_mutex>;

  static void at_exit(int status, void* /*unused*/);
  void dying(bool from_solver, bool clean_exit);
  std::optional<std::string> locate(const TimePath& path);
  void first_update(const void* array);
  void last_update(const void* array);

  void start(const Foam::Time& time, const WriteTarget& target);
  void open(const Foam::Time& time);
  void close();
  bool write_file(const Foam::regIOobject& object, Foam::IOstreamOption option,
                  const std::string& name);
  bool write_collated(const Foam::regIOobject& object, Foam::IOstreamOption option,
                      const std::string& name, bool on_this_rank);
  void publish_open();
  std::optional<std::string> relative_to_root(const std::string& path) const;
  void stop_on_failure();

  // The solver's other threads may make file calls, and a crash is handled on yet another. This
  // guards all below, except that root_ is fixed once has_root_ is set.
  mutable std::recursive_mutex mutex_;
  std::atomic<bool> has_root_ = false;
  DirectoryId root_;

  Options options_;
  std::map<std::string, FieldStats> stats_;
  std::optional<Writer> writer_;
  std::optional<LentFields> lent_fields_;
  std::optional<Snapshots> snapshots_;
  std::optional<CrashWatch> crash_watch_;
  bool in_write_ = false;  // A file is half queued.
  std::atomic<bool> failure_reported_ = false;
  std::set<std::pair<DirectoryId, std::string>> just_made_;  // By the solver's mkdir, this step.

  const Foam::Time* time_ = nullptr;  // The solver's Time, from its first write on.
  bool time_is_current_ = false;      // time_ was the last Time to be set, so it still exists.
  std::string case_;
  WriteTarget target_;
  double open_value_ = 0;
  double last_value_ = 0;
  Foam::label first_step_ = 0;
  Clock::time_point started_;
  Clock::duration mean_step_{};
};

}  // namespace apio::foam
