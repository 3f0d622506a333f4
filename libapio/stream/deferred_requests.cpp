#include "stream/deferred_requests.hpp"

namespace apio::runtime {

void DeferredRequests::end_step(std::int64_t step, bool requested) {
  polls_.start_reduction(requested ? 1 : 0, MPI_MIN);
  if (!requested || polls_.take_result() != 0) return;
  team_.abort({base::Code::mismatch,
               fmt::format("the ranks disagree: only some write step {}; apio_request_snapshot "
                           "must be the same on every rank",
                           step)});
}

}  // namespace apio::runtime
