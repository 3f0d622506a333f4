#include "streams.hpp"

#include <climits>

#include "fields.hpp"
#include "outcome.hpp"

namespace apio::fortran {
namespace {

// Never destroyed, since that would call Fortran at exit.
std::map<const apio_stream*, Stream>& streams() {
  static auto* const all = new std::map<const apio_stream*, Stream>;
  return *all;
}

// The refusal of the lowest rank that has one.
std::string share(std::string cause, const Stream& stream) {
  struct {
    int rank;
    int length;
  } first = {cause.empty() ? INT_MAX : stream.rank, static_cast<int>(cause.size())};
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_2INT, MPI_MINLOC, stream.comm);
  if (first.rank == INT_MAX) return "";
  cause.resize(static_cast<std::size_t>(first.length));
  MPI_Bcast(cause.data(), first.length, MPI_CHAR, first.rank, stream.comm);
  return cause;
}

int plain(apio_stream* const* handle, const std::function<int(apio_stream*)>& call) {
  return passed_on(call(*handle), stream_of(handle).rank != 0);
}

void forget(Stream& stream) {
  for (const auto& [name, field] : stream.fields) unlist(field);
  streams().erase(stream.handle);
}

}  // namespace

MPI_Comm to_c(int comm) {
  return mpi_runs() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL;
}

int rank_in(MPI_Comm comm) {
  int rank = 0;
  if (comm != MPI_COMM_NULL) MPI_Comm_rank(comm, &rank);
  return rank;
}

void Stream::copy_counts() {
  for (Count& count : counts) {
    if (count.narrow != nullptr) count.copy = *count.narrow;
  }
}

Stream& stream_of(apio_stream* const* handle) {
  static Stream none;
  const auto found = streams().find(*handle);
  return found != streams().end() ? found->second : none;
}

const Layout* Stream::find(const apio_layout* layout) const {
  const auto found = layouts.find(layout);
  return found != layouts.end() ? &found->second : nullptr;
}

int Stream::collective(const std::function<void()>& check, const std::function<int(bool)>& call) {
  std::string cause = refusal_of(check);
  if (!cause.empty()) {
    if (rank != 0) cause = fmt::format("on rank {}: {}", rank, cause);
    // Now, since with on_error=abort the call does not return.
    say("error", fmt::format("{}. So libapio is given none, and will say so", cause));
  }
  const int code = passed_on(call(cause.empty()), rank != 0);
  if (code != APIO_ERR_ARGUMENT || handle == nullptr) return code;
  cause = share(cause, *this);
  return cause.empty() ? code : failed(code, cause, rank != 0);
}

extern "C" {

int shim_split(int comm, const char* options, int* solver) noexcept {
  MPI_Comm made = MPI_COMM_NULL;
  const int code = apio_split(to_c(comm), options, &made);
  // Outside MPI's lifetime, not even MPI_COMM_NULL can be converted.
  *solver = mpi_runs() ? static_cast<int>(MPI_Comm_c2f(made)) : -1;
  return passed_on(code, rank_in(to_c(comm)) != 0);
}

int shim_open(int comm, const char* directory, const char* options, apio_stream** handle) noexcept {
  const int rank = rank_in(to_c(comm));
  const int code = apio_open(to_c(comm), directory, options, handle);
  if (code == APIO_OK) {
    apio_set_language(*handle, APIO_LANGUAGE_FORTRAN);
    Stream& stream = streams()[*handle];
    stream.handle = *handle;
    stream.rank = rank;
    MPI_Comm_dup(to_c(comm), &stream.comm);
  }
  return passed_on(code, rank != 0);
}

int shim_close(apio_stream* const* handle) noexcept {
  const int code = plain(handle, apio_close);
  Stream& stream = stream_of(handle);
  if (stream.handle != nullptr && mpi_runs()) MPI_Comm_free(&stream.comm);
  forget(stream);
  return code;
}

// Freeing the communicator would be collective.
int shim_abandon(apio_stream* const* handle) noexcept {
  const int code = passed_on(apio_abandon(*handle), false);
  forget(stream_of(handle));
  return code;
}

// `path` is null for the stream's own directory.
int shim_restore(apio_stream* const* handle, const char* path, std::int64_t wanted_step,
                 std::int64_t largest, std::int64_t* step, double* time) noexcept {
  const Reading reading;
  stream_of(handle).copy_counts();
  const int code = plain(handle, [&](auto* s) {
    return path != nullptr ? apio_restore_from(s, path, wanted_step, step, time)
                           : apio_restore(s, wanted_step, step, time);
  });
  const bool follower = stream_of(handle).rank != 0;
  if (code == APIO_NO_SNAPSHOT) return failed(code, "there is no snapshot to restore", follower);
  if (code != APIO_OK || *step <= largest) return code;
  const std::string cause =
      fmt::format("step {} was restored, and needs a 64-bit integer to be returned in", *step);
  if (!follower) say("error", cause);
  return failed(APIO_ERR_ARGUMENT, cause, follower);
}

int shim_begin_step(apio_stream* const* handle, std::int64_t step, double time) noexcept {
  for (const auto& [name, field] : stream_of(handle).fields) field->in_use = true;
  return plain(handle, [&](auto* s) { return apio_begin_step(s, step, time); });
}

int shim_request_snapshot(apio_stream* const* handle) noexcept {
  return plain(handle, apio_request_snapshot);
}

int shim_end_step(apio_stream* const* handle) noexcept {
  const Reading reading;
  stream_of(handle).copy_counts();
  return plain(handle, apio_end_step);
}

int shim_stop_requested(apio_stream* const* handle, int* stop) noexcept {
  return passed_on(apio_stop_requested(*handle, stop), false);
}

int shim_rewind_requested(apio_stream* const* handle, std::int64_t* step) noexcept {
  return passed_on(apio_rewind_requested(*handle, step), false);
}

int shim_add_control(apio_stream* const* handle, const char* name, double* value) noexcept {
  return plain(handle, [&](apio_stream* stream) { return apio_add_control(stream, name, value); });
}

int shim_snapshot_due(apio_stream* const* handle, int* due) noexcept {
  return passed_on(apio_snapshot_due(*handle, due), false);
}

int shim_flush(apio_stream* const* handle) noexcept {
  return plain(handle, apio_flush);
}

int shim_release(apio_stream* const* handle) noexcept {
  for (const auto& [name, field] : stream_of(handle).fields) field->in_use = false;
  return passed_on(apio_release(*handle), false);
}
}

}  // namespace apio::fortran
