#include "series/lock_holder.hpp"

#include <sys/utsname.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "base/node.hpp"
#include "base/pages.hpp"

namespace apio::series {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LockHolder, token, host, system, pid, started, user, job, beat,
                                   time)

namespace {

// The record is a whole page, so that direct I/O can take it past every node's cache.
struct alignas(base::page_size) Page {
  char text[base::page_size];
};

std::string this_system() {
  std::error_code ignored;
  return fmt::format("{:016x} {}", base::node_id(),
                     std::filesystem::read_symlink("/proc/self/ns/pid", ignored).string());
}

struct Process {
  std::string state;
  std::string started;
};

// Fields 3 and 22 of proc_pid_stat(5). The command's name before them may have any characters.
Process look_up(std::int64_t pid) {
  std::ostringstream text;
  text << std::ifstream(fmt::format("/proc/{}/stat", pid)).rdbuf();
  std::istringstream fields(text.str().substr(text.str().rfind(')') + 1));
  Process process;
  fields >> process.state;
  for (int field = 4; field <= 22; ++field) fields >> process.started;
  return process;
}

// Makes text from the lock file safe to print, since anyone may have written it.
std::string printable(std::string text) {
  text.resize(std::min<std::size_t>(text.size(), 100));
  std::replace_if(text.begin(), text.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
  return text;
}

}  // namespace

LockHolder LockHolder::this_process() {
  utsname names{};
  uname(&names);
  std::random_device random;
  LockHolder me;
  me.token = std::uint64_t{random()} << 32 | random();
  me.host = printable(names.nodename);
  me.system = this_system();
  me.pid = getpid();
  me.started = look_up(me.pid).started;
  me.user = getuid();
  for (const char* variable : {"LSB_JOBID", "PBS_JOBID", "SLURM_JOB_ID"}) {
    if (const char* id = std::getenv(variable)) me.job = printable(id);
  }
  return me;
}

std::optional<LockHolder> LockHolder::read(storage::File& file) {
  Page page{};
  const std::size_t size = file.read(page.text, sizeof page.text, 0);
  if (size == 0) return std::nullopt;
  try {
    return nlohmann::json::parse(page.text, page.text + size).get<LockHolder>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

void LockHolder::write(storage::File& file) {
  ++beat;
  time = std::time(nullptr);
  Page page{};
  std::memset(page.text, ' ', sizeof page.text);
  nlohmann::json(*this).dump().copy(page.text, sizeof page.text);
  page.text[sizeof page.text - 1] = '\n';
  file.write(page.text, sizeof page.text, 0);
}

LockHolder::Life LockHolder::life() const {
  if (system != this_system() || pid <= 0 || pid > INT32_MAX) return Life::unknown;
  if (kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH) return Life::dead;
  const Process process = look_up(pid);
  if (process.started.empty()) return Life::unknown;  // /proc may hide other users' processes.
  return process.started == started && process.state != "Z" ? Life::alive : Life::dead;
}

std::int64_t LockHolder::seconds_since_beat() const {
  return std::time(nullptr) - std::max<std::int64_t>(time, 0);
}

std::string LockHolder::describe() const {
  return fmt::format("process {} of user {} on {}{}", pid, user, printable(host),
                     job.empty() ? "" : ", job " + printable(job));
}

}  // namespace apio::series
