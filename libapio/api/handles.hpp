// The streams that the program holds, and the step from C++ exceptions to the C API's error codes.
#pragma once

#include <apio/apio.h>

#include <memory>
#include <optional>

#include "base/error.hpp"
#include "fields/call_scope.hpp"
#include "stream/stream.hpp"

struct apio_stream {
  std::unique_ptr<apio::runtime::Stream> stream;  // None once MPI_Finalize has closed it.
  std::optional<apio::base::Failure> closed_with;
};

namespace apio::runtime {

// Keeps the cause for apio_last_error, prints it if `print`, and returns the code.
int give_error(const base::Failure& failure, bool print, std::string_view stream_name = "");
const char* last_error();

// For a collective call: only the root prints.
int give_team_error(const Team& team, const base::Failure& failure, bool announced = false);
// Throws unless MPI runs, and `comm` can have a team.
void check_communicator(MPI_Comm comm, const char* call);

// Deals with the exception being handled, which `stream` threw, and returns its code.
int give_current_error(Stream& stream);

// Registers `stream`, so that MPI_Finalize closes it, exit waits for it, and every step call
// advances its commits.
apio_stream* adopt(std::unique_ptr<Stream> stream);
// apio_split, on a communicator that has been checked.
int split(MPI_Comm comm, const char* options, MPI_Comm* solver);
// Returns APIO_OK if `handle` is a usable stream. Otherwise it prints why not, and returns a code.
int check_usable(const apio_stream* handle);
// Whether `handle` is NULL, or MPI_Finalize has closed it.
bool closed(const apio_stream* handle);
void drive_all();
int close(apio_stream* handle);
int abandon(apio_stream* handle);

// Calls `work` with the stream, counts its time under `kind`, and returns the code of what it
// throws.
template <class Work>
int with_stream(apio_stream* handle, CallKind kind, const Work& work) noexcept {
  const CallScope scope;
  if (const int code = check_usable(handle); code != APIO_OK) return code;
  const format::AxisOrder order(handle->stream->language() == Language::fortran);
  const CallTimer timer(handle->stream->call_times(), kind);
  try {
    work(*handle->stream);
    return APIO_OK;
  } catch (...) {
    return give_current_error(*handle->stream);
  }
}

}  // namespace apio::runtime
