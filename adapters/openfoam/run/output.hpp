// A run's output, from its first write in the time loop to its end. The file handlers pass it what
// OpenFOAM asks of them:
//
//   format/      turns an object into bytes, but for a field's numbers
//   disk/        queues those on libapio's pipeline, whose writer formats and stores them
//   intercept/   shows the solver's own file calls the times that are still hidden
//   snapshots    lets a time directory be seen once it is whole on every rank
//   half_times   passes over a time that a kill has left on only some ranks
//   crash_watch  lets the writer finish when the run dies
//   write_end    tells whether a dying run has finished its last runTime.write()
//   loans        starts an annotated field at its LU, with no copy
//
// For the solver's thread. Every failure ends the run with a FatalError.
#pragma once

#include <map>
#include <mutex>

#include "Time.H"
#include "options/options.hpp"
#include "run/crash_watch.hpp"
#include "run/loans.hpp"
#include "run/snapshots.hpp"

namespace apio::foam {

// How the ranks share the files.
struct Sharing {
  std::string root;               // The directory that holds the times.
  Foam::label communicator = -1;  // Of the ranks that collate into it, if any do.

  bool operator==(const Sharing& other) const {
    return root == other.root && communicator == other.communicator;
  }
};

class Output {
 public:
  // All handlers share one, which ends with the last of them.
  static std::shared_ptr<Output> shared();
  Output();
  // Collective. Finishes the writing, and prints the report.
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  // Whether a solver is writing it into its current time. All else is for the stock handler.
  bool takes(const Foam::regIOobject& object, const Sharing& sharing) const;
  bool write(const Foam::regIOobject& object, Foam::IOstreamOption option, bool on_this_rank,
             const Sharing& sharing);
  // Collective, if the time goes forward.
  void set_time(const Foam::Time& time);

  // Whether it is a time that purgeWrite may now remove.
  bool may_purge(const Foam::fileName& path) const;
  void purge(const Foam::fileName& path);

  // Shows all that was written, but for a time that is only half written.
  void publish_now();
  std::vector<std::string> hidden_times(const Foam::fileName& directory) const;

 private:
  using Lock = std::unique_lock<std::recursive_mutex>;

  static void at_exit(int status, void* /*unused*/);
  void dying(bool by_itself, bool orderly);
  std::optional<std::string> locate(const TimePath& path);
  void first_update(const void* array);
  void last_update(const void* array);

  void start(const Foam::Time& time, const Sharing& sharing);
  void open(const Foam::Time& time);
  void close();
  bool write_file(const Foam::regIOobject& object, Foam::IOstreamOption option,
                  const std::string& name);
  bool write_shared(const Foam::regIOobject& object, Foam::IOstreamOption option,
                    const std::string& name, bool on_this_rank);
  void publish_open();
  std::optional<std::string> inside(const std::string& path) const;
  void check();

  // The solver's other threads may make file calls, and a crash is handled on yet another. This
  // guards all below, except that root_ is fixed once has_root_ is set.
  mutable std::recursive_mutex mutex_;
  std::atomic<bool> has_root_ = false;
  DirectoryId root_;

  Options options_;
  std::map<std::string, Tally> tallies_;
  std::optional<Writer> writer_;
  std::optional<Loans> loans_;
  std::optional<Snapshots> snapshots_;
  std::optional<CrashWatch> crash_watch_;
  bool in_write_ = false;              // A file is half queued.
  std::atomic<bool> stopped_ = false;  // The writer's failure has been reported.
  std::set<std::pair<DirectoryId, std::string>> just_made_;  // Times, by the solver, in this step.

  const Foam::Time* time_ = nullptr;  // The solver's, from its first write on.
  bool time_is_current_ = false;      // It was the last to be set, so it still exists.
  std::string case_;
  Sharing sharing_;
  double open_value_ = 0;
  double last_value_ = 0;
  Foam::label first_step_ = 0;
  Clock::time_point started_;
  Clock::duration mean_step_{};
};

}  // namespace apio::foam
