#include "run/crash_watch.hpp"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <thread>

#include "intercept/file_calls.hpp"
#include "intercept/imports.hpp"

namespace apio::foam {
namespace {

// These signals end the run whoever handles them, so our handler goes first.
constexpr int faults[] = {SIGFPE, SIGSEGV, SIGBUS, SIGILL, SIGABRT};
// The solver may handle these and go on, as with stopAtWriteNowSignal. They count as fatal only
// once the default action is due: when nobody handles them, or when a handler gives up and raises
// them again.
constexpr int termination_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU};

constexpr std::chrono::seconds longest_wait{60};
constexpr unsigned seconds_for_a_stack_trace = 20;

// Never destroyed, since a run may die while it exits.
struct Watch {
  std::function<void(bool)> dying;
  std::atomic<bool> armed = false;
  std::atomic<bool> busy = false;
  std::atomic<bool> from_solver = false;
  sem_t alarm{};
  pid_t process = 0;
  pthread_t solver{};
  std::array<struct sigaction, NSIG> before{};

  // Safe in a signal handler.
  void fire(bool own_doing) {
    if (getpid() != process || !armed.exchange(false)) return;
    from_solver = own_doing && pthread_equal(pthread_self(), solver) != 0;
    busy = true;
    sem_post(&alarm);
    const auto deadline = std::chrono::steady_clock::now() + longest_wait;
    while (busy && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }

  [[noreturn]] void serve() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    stop_watching_this_thread();
    for (;;) {
      if (sem_wait(&alarm) != 0) continue;
      dying(from_solver);
      busy = false;
    }
  }
};

Watch& watch() {
  static auto* const only = new Watch;
  return *only;
}

struct sigaction action_of(int number) {
  struct sigaction action{};
  sigaction(number, nullptr, &action);
  return action;
}

void on_signal(int number, siginfo_t* info, void* /*context*/) {
  sigaction(number, &watch().before[number], nullptr);  // A second Ctrl-C does not wait.
  const bool fault = info->si_code > 0 && info->si_code != SI_KERNEL;
  watch().fire(fault);
  // OpenFOAM's handler allocates. After a fault inside malloc it would wait for ever for a lock,
  // which the C library takes only because we have started threads.
  if (fault || number == SIGSEGV || number == SIGABRT) {
    std::signal(SIGALRM, SIG_DFL);
    alarm(seconds_for_a_stack_trace);
  }
  if (!fault) raise(number);  // A fault recurs when this handler returns.
}

void* real_raise = nullptr;
void* real_abort = nullptr;
void* real_mpi_abort = nullptr;

int on_raise(int number) {
  const bool request =
      std::count(std::begin(termination_signals), std::end(termination_signals), number) != 0;
  if (request && action_of(number).sa_handler == SIG_DFL) watch().fire(false);
  return reinterpret_cast<int (*)(int)>(real_raise)(number);
}

void on_abort() {
  watch().fire(true);
  reinterpret_cast<void (*)()>(real_abort)();
}

// A communicator is an int or a pointer, and either travels in a register.
int on_mpi_abort(void* communicator, int status) {
  watch().fire(true);
  return reinterpret_cast<int (*)(void*, int)>(real_mpi_abort)(communicator, status);
}

}  // namespace

CrashWatch::CrashWatch(std::function<void(bool)> dying) {
  watch().dying = std::move(dying);
  watch().solver = pthread_self();
  if (watch().process == 0) {
    watch().process = getpid();
    sem_init(&watch().alarm, 0, 0);
    std::thread([] { watch().serve(); }).detach();
    intercept("raise", reinterpret_cast<void*>(on_raise), &real_raise);
    intercept("abort", reinterpret_cast<void*>(on_abort), &real_abort);
    intercept("MPI_Abort", reinterpret_cast<void*>(on_mpi_abort), &real_mpi_abort);
    apply_interceptions();
  }
  renew();
}

CrashWatch::~CrashWatch() {
  watch().armed = false;
}

void CrashWatch::renew() {
  struct sigaction ours{};
  ours.sa_sigaction = on_signal;
  ours.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART;
  for (const int number : faults) {
    const struct sigaction now = action_of(number);
    if (now.sa_handler != SIG_IGN && now.sa_sigaction != on_signal) {
      sigaction(number, &ours, &watch().before[number]);
    }
  }
  for (const int number : termination_signals) {
    if (action_of(number).sa_handler == SIG_DFL) sigaction(number, &ours, &watch().before[number]);
  }
  watch().armed = true;
}

}  // namespace apio::foam
