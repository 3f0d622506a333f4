#include "stream/stop_signal.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <tuple>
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
    : signals_(std::move(signals)), poll_(std::make_unique<Poll>(comm)), seen_(count_signals()) {
  struct sigaction counting{};
  counting.sa_handler = [](int signal) { ++handled[signal].received; };
  counting.sa_flags = SA_RESTART;
  for (const int signal : signals_) {
    if (handled[signal].streams++ == 0) sigaction(signal, &counting, &handled[signal].before);
  }
}

StopSignal::~StopSignal() {
  if (poll_) collect();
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
  MPI_Wait(&poll_->request, MPI_STATUS_IGNORE);
  signalled_ |= std::exchange(poll_->any, 0) != 0;
}

void StopSignal::begin_step() {
  collect();  // From a step that was abandoned.
  const unsigned count = count_signals();
  poll_->mine = std::exchange(seen_, count) != count ? 1 : 0;
  MPI_Iallreduce(&poll_->mine, &poll_->any, 1, MPI_INT, MPI_MAX, poll_->comm, &poll_->request);
}

bool StopSignal::end_step() {
  collect();
  return std::exchange(signalled_, false);
}

void StopSignal::abandon() {
  std::ignore = poll_.release();  // MPI may still hold pointers into it.
}

}  // namespace apio::runtime
