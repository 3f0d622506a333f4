// The calls by which a binding's own errors reach every rank.
#include <apio/binding.h>

#include <chrono>
#include <optional>
#include <thread>

#include "api/handles.hpp"

namespace {

using apio::base::Code;
using apio::base::Failure;
using apio::runtime::CallKind;
using apio::runtime::Stream;
using apio::runtime::with_stream;

constexpr std::chrono::seconds patience{10};
constexpr std::chrono::microseconds poll_interval{200};

std::optional<Failure> failure_of(Code code, const char* cause) {
  return cause != nullptr ? std::optional(Failure(code, cause)) : std::nullopt;
}

}  // namespace

int apio_agree(apio_stream* stream, const char* call, const char* cause, uint64_t* bits) {
  return with_stream(stream, CallKind::layouts, [&](Stream& s) {
    auto& team = s.team();
    team.enter(call != nullptr ? call : "apio_agree");
    team.agree(failure_of(Code::argument, bits != nullptr ? cause : "the bits are NULL"));
    MPI_Allreduce(MPI_IN_PLACE, bits, 1, MPI_UINT64_T, MPI_BAND, team.comm());
  });
}

int apio_leave(apio_stream* stream, const char* cause) {
  if (apio::runtime::closed(stream)) return APIO_OK;
  return with_stream(stream, CallKind::close, [&](Stream& s) {
    auto& team = s.team();
    const auto deadline = std::chrono::steady_clock::now() + patience;
    team.enter("apio_close");
    team.agree(failure_of(Code::mismatch, cause), [&] {
      // Another rank may need this one's vote before it can get here.
      apio::runtime::drive_all();
      if (cause != nullptr && std::chrono::steady_clock::now() > deadline) {
        const Failure alone(Code::mismatch, fmt::format("on rank {}, and not on every rank: {}",
                                                        team.rank(), cause));
        s.abandon();
        team.abort(alone);
      }
      std::this_thread::sleep_for(poll_interval);
    });
  });
}
