#include "api/handles.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "stream/configure.hpp"
#include "transport/io_ranks/split.hpp"

namespace apio::runtime {

using base::Code;
using base::Failure;

namespace {

// The open streams, in the order of opening, which is the same on all ranks. The list is never
// destroyed, since a stream may be a static object.
std::vector<apio_stream*>& handles() {
  static auto* const all = new std::vector<apio_stream*>;
  return *all;
}

bool known(const apio_stream* handle) {
  return std::find(handles().begin(), handles().end(), handle) != handles().end();
}

std::unique_ptr<apio_stream> forget(apio_stream* handle) {
  handles().erase(std::find(handles().begin(), handles().end(), handle));
  return std::unique_ptr<apio_stream>(handle);
}

std::string& last_cause() {
  thread_local std::string cause;
  return cause;
}

void finish(apio_stream& handle, bool arrays_alive) {
  const CallScope scope;
  const int code =
      with_stream(&handle, CallKind::close, [&](Stream& stream) { stream.close(arrays_alive); });
  if (code != APIO_OK) handle.closed_with.emplace(static_cast<Code>(code), last_cause());
  if (!handle.stream->team().in_step()) handle.stream->abandon();
  handle.stream.reset();
}

Options options_for_split(Team& team, const char* text, const void* result) {
  team.together([&] {
    if (result == nullptr) base::fail(Code::argument, "the pointer for the result is NULL");
    if (io_ranks::count() > 0) base::fail(Code::order, "apio_split has set ranks aside already");
  });
  Options options = configure(team, text);
  team.together([&] {
    if (options.io_ranks > team.size() / 2) {
      base::fail(Code::argument, "io_ranks is {}, and may be at most half of the {} ranks",
                 options.io_ranks, team.size());
    }
  });
  team.require_same("the options (does APIO_OPTIONS reach every node?)",
                    fmt::format("io_ranks={},io_buffer={}", options.io_ranks, options.io_buffer));
  return options;
}

// MPI_Finalize deletes the attributes of MPI_COMM_SELF first, while MPI still works.
void close_all_at_finalize() {
  static bool hooked = false;
  if (std::exchange(hooked, true)) return;
  const auto callback = [](MPI_Comm, int, void*, void*) {
    for (apio_stream* handle : handles()) {
      if (handle->stream) finish(*handle, false);
    }
    io_ranks::leave();
    warn_of_unused_sections();
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, callback, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  MPI_Comm_free_keyval(&key);
}

// The streams stay usable, since a later handler or destructor may yet close them.
void finish_all_at_exit() {
  static const pid_t opener = getpid();
  [[maybe_unused]] static const int once = std::atexit([] {
    if (getpid() != opener) return;  // A forked child has no writer.
    // exit() may come from a signal handler, inside a call that holds a lock which the writer
    // needs.
    const bool interrupted = CallScope::active();
    const CallScope scope;
    for (apio_stream* handle : handles()) {
      if (!handle->stream) continue;
      if (!interrupted) {
        base::attempt([&] { handle->stream->finish_at_exit(); });
      } else if (handle->stream->team().root()) {
        base::say(
            handle->stream->team().stream_name(), "warning",
            "the program exits inside a call of AP-IO's; of the snapshots in flight, the next run "
            "finishes those that are whole on disk, and the others are lost");
      }
    }
  });
}

}  // namespace

int give_error(const Failure& failure, bool print, std::string_view stream_name) {
  last_cause() = failure.what();
  if (print) base::say(stream_name, "error", failure.what());
  return static_cast<int>(failure.code());
}

// A solver may abort on its first error, so the root's message needs a head start. A barrier could
// hang, since the ranks may be out of step.
int give_team_error(const Team& team, const Failure& failure, bool announced) {
  const int code = give_error(failure, team.root() && !announced, team.stream_name());
  static bool waited = false;
  if (!std::exchange(waited, true)) {
    std::this_thread::sleep_for(team.root() ? mpi::forwarding_time : 5 * mpi::forwarding_time);
  }
  return code;
}

void check_communicator(MPI_Comm comm, const char* call) {
  int started = 0;
  int finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  if (started == 0 || finished != 0) {
    base::fail(Code::order, "{} must come between MPI_Init and MPI_Finalize", call);
  }
  int inter = 0;
  if (comm != MPI_COMM_NULL) MPI_Comm_test_inter(comm, &inter);
  if (comm == MPI_COMM_NULL || inter != 0) {
    base::fail(Code::argument, "the communicator is MPI_COMM_NULL or an intercommunicator");
  }
}

const char* last_error() {
  return last_cause().c_str();
}

int give_current_error(Stream& stream) {
  const Team& team = stream.team();
  const auto give = [&](const Failure& failure, bool announced) {
    if (stream.options().on_error == OnError::abort) {
      if (!team.root()) std::this_thread::sleep_for(std::chrono::seconds(10));  // The root prints.
      team.abort(failure);
    }
    return give_team_error(team, failure, announced);
  };
  try {
    throw;
  } catch (const Announced& failure) {
    return give(failure, true);
  } catch (const Failure& failure) {
    return give(failure, false);
  } catch (const std::exception& error) {
    // The other ranks know nothing of this exception, and would wait for this one for ever.
    team.abort(Failure(Code::system, fmt::format("on rank {}: {}", team.rank(), error.what())));
  }
}

apio_stream* adopt(std::unique_ptr<Stream> stream) {
  close_all_at_finalize();
  finish_all_at_exit();
  return handles().emplace_back(new apio_stream{std::move(stream), std::nullopt});
}

int split(MPI_Comm comm, const char* options, MPI_Comm* solver) {
  io_ranks::Split parts;
  {
    Team team(comm, "");
    const auto failure = base::attempt([&] {
      team.enter("apio_split");
      parts = io_ranks::split(team, comm, options_for_split(team, options, solver));
      *solver = parts.solver;
      close_all_at_finalize();
    });
    if (failure) return give_team_error(team, *failure, false);
  }
  if (parts.serve) parts.serve();
  return APIO_OK;
}

int check_usable(const apio_stream* handle) {
  if (!known(handle)) {
    return give_error(Failure(Code::argument, "the stream is NULL, or is closed"), true);
  }
  if (!handle->stream) {
    return give_error(Failure(Code::order, "the stream is used after MPI_Finalize"), true);
  }
  return APIO_OK;
}

bool closed(const apio_stream* handle) {
  return handle == nullptr || (known(handle) && !handle->stream);
}

void drive_all() {
  for (apio_stream* handle : handles()) {
    if (handle->stream) handle->stream->drive();
  }
}

int close(apio_stream* handle) {
  if (handle == nullptr) return APIO_OK;
  if (!known(handle)) return check_usable(handle);
  if (handle->stream) finish(*handle, true);
  const auto closed = forget(handle);
  return closed->closed_with ? give_error(*closed->closed_with, false) : APIO_OK;
}

int abandon(apio_stream* handle) {
  if (handle == nullptr) return APIO_OK;
  if (!known(handle)) return check_usable(handle);
  const CallScope scope;
  const auto abandoned = forget(handle);
  if (abandoned->stream) abandoned->stream->abandon();
  return APIO_OK;
}

}  // namespace apio::runtime
