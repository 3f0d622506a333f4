#include "mpi/team.hpp"

#include <cstdlib>
#include <cstring>
#include <numeric>
#include <thread>
#include <utility>

namespace apio::mpi {

using base::Code;
using base::Failure;

namespace {

// How long a rank that finds a misuse waits for the others to find the same.
constexpr std::chrono::seconds timeout{10};

}  // namespace

Team::Team(MPI_Comm comm, std::string stream_name)
    : comm_(comm), stream_name_(std::move(stream_name)) {
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
}

void Team::require_in_step() const {
  if (out_of_step_) throw Failure(*out_of_step_);
}

void Team::enter(const char* call) {
  require_in_step();
  std::strncpy(call_.data(), call, call_.size() - 1);
}

Team::CallState Team::poll(CallState state, const std::function<void()>& idle) {
  CallState all;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(&state, &all, 1, reduction_.type(), reduction_.op(), comm_, &request);
  while (idle && !done(request)) idle();
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return all;
}

void Team::agree(const std::optional<Failure>& mine, const std::function<void()>& idle) {
  const CallState all =
      poll({Range(call_), Range(false), Range(snapshots_), FirstFailure(mine, rank_)}, idle);
  // Some rank has found a misuse, and is about to print it and abort the job.
  while (all.misused.greatest()) std::this_thread::sleep_for(timeout);
  if (!all.call.agreed()) {
    if (all.snapshots.agreed() && before_mismatch_) before_mismatch_();
    out_of_step_.emplace(Code::mismatch,
                         fmt::format("the ranks disagree: some call {} while others call {}; all "
                                     "must make the same calls, with the same fields, in one order",
                                     all.call.least().data(), all.call.greatest().data()));
    throw Failure(*out_of_step_);
  }
  if (const auto failure = all.first.failure()) throw Failure(*failure);
}

void Team::require_same(std::string_view what, const std::string& mine) {
  const std::string first = broadcast(mine);
  together([&] {
    if (mine == first) return;
    base::fail(Code::mismatch, "the ranks disagree on {}: rank 0 has {}, and rank {} has {}", what,
               first, rank_, mine);
  });
}

void Team::misuse(const Failure& failure) {
  const auto abort_alone = [&] {
    abort(Failure(failure.code(),
                  fmt::format("on rank {}, and not on every rank: {}", rank_, failure.what())));
  };
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  const CallState all = poll({Range(call_), Range(true), {}, FirstFailure(failure, rank_)}, [&] {
    if (std::chrono::steady_clock::now() > deadline) abort_alone();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  });
  if (!all.misused.agreed() || !all.call.agreed()) abort_alone();
  throw Failure(all.first.failure().value_or(failure));
}

void Team::abort(const Failure& failure) const {
  abort_job(stream_name_, failure);
}

void abort_job(const std::string& stream_name, const Failure& failure) {
  base::say(stream_name, "fatal error", failure.what());
  std::this_thread::sleep_for(forwarding_time);
  // On any other communicator, MPICH may leave the rest of the job running.
  MPI_Abort(MPI_COMM_WORLD, static_cast<int>(failure.code()));
  std::abort();
}

int Team::count_on_node() const {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int count = 1;
  MPI_Comm_size(node, &count);
  MPI_Comm_free(&node);
  return count;
}

std::string Team::broadcast(std::string text) const {
  int length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, 0, comm_);
  text.resize(static_cast<std::size_t>(length));
  MPI_Bcast(text.data(), length, MPI_CHAR, 0, comm_);
  return text;
}

std::vector<std::int64_t> Team::gather(const std::vector<std::int64_t>& mine) const {
  const int length = static_cast<int>(mine.size());
  std::vector<int> lengths(root() ? size_ : 0);
  MPI_Gather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, 0, comm_);
  std::vector<int> starts(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  std::vector<std::int64_t> all(starts.back());
  MPI_Gatherv(mine.data(), length, MPI_INT64_T, all.data(), lengths.data(), starts.data(),
              MPI_INT64_T, 0, comm_);
  return all;
}

}  // namespace apio::mpi
