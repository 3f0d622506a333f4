#include "outcome.hpp"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace apio::fortran {
namespace {

thread_local std::string last_cause;
thread_local bool following = false;

}  // namespace

void say(std::string_view kind, std::string_view text) {
  std::fputs(fmt::format("apio: {}: {}\n", kind, text).c_str(), stderr);
}

int failed(int code, std::string cause, bool follower) {
  last_cause = std::move(cause);
  following = follower;
  return code;
}

int passed_on(int code, bool follower) {
  return code == APIO_OK ? code : failed(code, apio_last_error(), follower);
}

bool mpi_runs() {
  int started = 0;
  int finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  return started != 0 && finished == 0;
}

extern "C" std::size_t shim_last_error(char* text, std::size_t room) noexcept {
  last_cause.copy(text, room);
  return last_cause.size();
}

extern "C" int shim_wrong_type(const char* name, const char* wanted) noexcept {
  return failed(APIO_ERR_ARGUMENT,
                fmt::format("the argument '{}' must be {} of 4 or 8 bytes", name, wanted), false);
}

extern "C" void shim_stop(int code) noexcept {
  if (following && mpi_runs()) std::this_thread::sleep_for(std::chrono::seconds(10));
  say("fatal error", last_cause);
  // MPICH's launcher drops what it has not read when a rank aborts.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  if (mpi_runs()) MPI_Abort(MPI_COMM_WORLD, code);
  std::exit(code);
}

}  // namespace apio::fortran
