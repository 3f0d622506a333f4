#include "wrapper/process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace apio::cc {
namespace {

constexpr std::array fatal_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};
volatile std::sig_atomic_t child = 0;

void forward(int signal) {
  caught_signal = signal;
  if (child > 0) kill(child, signal);
}

// A signal that our parent ignores stays ignored, as under nohup.
void handle_signals(void (*handler)(int)) {
  for (const int signal : fatal_signals) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action = {};  // Without SA_RESTART, so that it ends a wait for a lock.
    action.sa_handler = handler;
    sigaction(signal, &action, nullptr);
  }
}

std::vector<char*> argv_of(const Words& command) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  return argv;
}

[[noreturn]] void cannot_run(const Words& command, int error) {
  throw Failure("cannot run '" + command.front() + "': " + std::strerror(error));
}

// A file in memory for a child's input or output. Unlike a pipe, it never fills up.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("apio-cc", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw Failure(std::string("memfd_create: ") + std::strerror(errno));
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int get() const { return descriptor_; }
  int rewound() const {
    lseek(descriptor_, 0, SEEK_SET);
    return descriptor_;
  }

 private:
  int descriptor_;
};

}  // namespace

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  std::_Exit(128 + signal);
}

void exec(const Words& command) {
  execvp(command.front().c_str(), argv_of(command).data());
  cannot_run(command, errno);
}

ProcessResult run(const Words& command, Capture capture, const std::string* input) {
  const MemoryFile in;
  const MemoryFile out;
  const MemoryFile err;
  if (input != nullptr) write_all(in.get(), *input);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (input != nullptr) posix_spawn_file_actions_adddup2(&actions, in.rewound(), STDIN_FILENO);
  if (capture != Capture::nothing) {
    posix_spawn_file_actions_adddup2(&actions, out.get(), STDOUT_FILENO);
  }
  if (capture == Capture::both) {
    posix_spawn_file_actions_adddup2(&actions, err.get(), STDERR_FILENO);
  }
  pid_t id = 0;
  const int error = posix_spawnp(&id, command.front().c_str(), &actions, nullptr,
                                 argv_of(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_run(command, error);

  child = id;
  if (caught_signal != 0) kill(id, caught_signal);
  int status = 0;
  while (waitpid(id, &status, 0) < 0) {
    if (errno != EINTR) cannot_run(command, errno);
  }
  child = 0;
  throw_if_interrupted();
  if (WIFSIGNALED(status)) throw Interrupted{WTERMSIG(status)};
  return {WEXITSTATUS(status), read_all(out.rewound()), read_all(err.rewound())};
}

TemporaryDirectory::TemporaryDirectory() {
  // Its path goes into #include lines and flags, which have no way to escape some characters.
  const char* wanted = std::getenv("TMPDIR");
  std::error_code ignored;
  std::string parent = real_path(wanted != nullptr ? wanted : "");
  if (!std::filesystem::is_directory(parent, ignored) ||
      parent.find_first_of("\"\\=\n") != std::string::npos) {
    parent = "/tmp";
  }
  path_ = path_in(parent, "apio-cc-XXXXXX");
  handle_signals(forward);
  if (mkdtemp(path_.data()) == nullptr) {
    throw Failure("cannot make a directory in '" + parent + "': " + std::strerror(errno));
  }
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  handle_signals(SIG_DFL);
  if (caught_signal != 0) die_of(caught_signal);
}

std::string TemporaryDirectory::subdirectory() {
  std::string path = path_ + "/" + std::to_string(count_++) + "/";
  std::filesystem::create_directory(path);
  return path;
}

}  // namespace apio::cc
