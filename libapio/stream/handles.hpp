// The streams that the program holds, and the border that no exception crosses.
#pragma once

#include <apio/apio.h>

#include <memory>
#include <optional>

#include "base/error.hpp"
#include "stream/call_scope.hpp"
#include "stream/stream.hpp"

struct apio_stream {
  std::unique_ptr<apio::stream::Stream> stream;  // None once MPI_Finalize has closed it.
  std::optional<apio::base::Failure> closed_with;
};

namespace apio::stream {

// Keeps the cause for apio_last_error, prints it if `print`, and returns the code.
int give_error(const base::Failure& failure, bool print, std::string_view stream_name = "");
const char* last_error();

// Deals with the exception being handled, which `stream` threw, and returns its code.
int give_current_error(Stream& stream);

// Makes `stream` one that MPI_Finalize will close and exit will wait for, and that every step call
// drives.
apio_stream* adopt(std::unique_ptr<Stream> stream);
// apio_split, on a communicator that has been checked.
int split(MPI_Comm comm, const char* options, MPI_Comm* solver);
// Prints why not, unless `handle` is a stream that can be used.
int check_usable(const apio_stream* handle);
// Whether `handle` is NULL, or MPI_Finalize has closed it.
bool closed(const apio_stream* handle);
void drive_all();
int close(apio_stream* handle);
int abandon(apio_stream* handle);

// Calls `work` with the stream, and returns the code of what it throws.
template <class Work>
int with_stream(apio_stream* handle, const Work& work) noexcept {
  const CallScope scope;
  if (const int code = check_usable(handle); code != APIO_OK) return code;
  try {
    work(*handle->stream);
    return APIO_OK;
  } catch (...) {
    return give_current_error(*handle->stream);
  }
}

}  // namespace apio::stream
