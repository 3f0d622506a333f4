#include "stream/stop_signal.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <utility>

namespace apio::runtime {
namespace {

struct Handled {
  std::atomic<unsigned> received;
  int streams;
  struct sigaction before;
};

std::array<Handled, NSIG> handled{};

}  // namespace

StopSignal::StopSignal(MPI_Comm comm, std::vector<int> signals)
    : signals_(std::move(signals)), polls_(comm), seen_(count_signals()) {
  struct sigaction counting{};
  counting.sa_handler = [](int signal) { ++handled[signal].received; };
  counting.sa_flags = SA_RESTART;
  for (const int signal : signals_) {
    if (handled[signal].streams++ == 0) sigaction(signal, &counting, &handled[signal].before);
  }
}

StopSignal::~StopSignal() {
  for (const int signal : signals_) {
    if (--handled[signal].streams == 0) sigaction(signal, &handled[signal].before, nullptr);
  }
}

unsigned StopSignal::count_signals() const {
  unsigned count = 0;
  for (const int signal : signals_) count += handled[signal].received;
  return count;
}

void StopSignal::collect() {
  signalled_ |= polls_.take_result() != 0;
}

void StopSignal::begin_step() {
  collect();  // From a step that was abandoned.
  const unsigned count = count_signals();
  polls_.start_reduction(std::exchange(seen_, count) != count ? 1 : 0, MPI_MAX);
}

bool StopSignal::end_step() {
  collect();
  return std::exchange(signalled_, false);
}

}  // namespace apio::runtime
