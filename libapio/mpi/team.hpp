// The ranks of a stream, and the blocking collectives by which they fail together or not at all.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "mpi/handles.hpp"
#include "mpi/records.hpp"

namespace apio::mpi {

// Time for the launcher to pass a message on. MPICH's drops what it has not read when a rank
// aborts.
constexpr std::chrono::milliseconds forwarding_time{100};

class Team {
 public:
  Team(MPI_Comm comm, std::string stream_name);

  MPI_Comm comm() const { return comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool root() const { return rank_ == 0; }
  const std::string& stream_name() const { return stream_name_; }

  // False once the ranks have been found in different API calls. No collective is safe after that.
  bool in_step() const { return !out_of_step_; }
  void require_in_step() const;
  // Names the API call that the agreements from here on belong to, and requires in_step().
  void enter(const char* call);

  // If the ranks are found in different calls but have ended equally many snapshots, they all run
  // `finish` before they fail, so that those snapshots are not lost.
  void count_snapshot() { ++snapshots_; }
  void before_mismatch(std::function<void()> finish) { before_mismatch_ = std::move(finish); }

  // Throws, on every rank, the failure of the lowest rank that has one. `idle` runs while waiting.
  void agree(const std::optional<base::Failure>& mine, const std::function<void()>& idle = {});

  // Runs `work`, which must not communicate, and fails on every rank if it fails on one.
  template <class Work>
  void together(const Work& work) {
    agree(base::attempt(work));
  }

  // Fails on every rank unless each has the same text for `what`.
  void require_same(std::string_view what, const std::string& mine);

  // For misuse in a call that does not otherwise communicate. Throws if every rank has come here
  // too. If not, the others cannot be told, so it aborts the job.
  [[noreturn]] void misuse(const base::Failure& failure);
  [[noreturn]] void abort(const base::Failure& failure) const;

  // How many of the ranks share this one's memory.
  int count_on_node() const;
  std::string broadcast(std::string text) const;

  // Concatenates each rank's `mine` on the root. They must total under 2^31 numbers.
  std::vector<std::int64_t> gather(const std::vector<std::int64_t>& mine) const;

 private:
  using CallName = std::array<char, 32>;
  struct CallState {
    Range<CallName> call;
    Range<bool> misused;
    Range<std::uint64_t> snapshots;
    FirstFailure first;

    void merge(const CallState& other) {
      call.merge(other.call);
      misused.merge(other.misused);
      snapshots.merge(other.snapshots);
      first.merge(other.first);
    }
  };

  CallState poll(CallState state, const std::function<void()>& idle);

  Comm comm_;
  Reduction<CallState> reduction_;
  std::string stream_name_;
  int rank_ = 0;
  int size_ = 0;
  CallName call_{};
  std::uint64_t snapshots_ = 0;
  std::function<void()> before_mismatch_;
  std::optional<base::Failure> out_of_step_;
};

// What Team::abort does, for a rank that has no team.
[[noreturn]] void abort_job(const std::string& stream_name, const base::Failure& failure);

}  // namespace apio::mpi
