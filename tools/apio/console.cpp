#include "console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "base/error.hpp"

namespace apio::tool {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds redraw_interval{200};

const bool on_terminal = isatty(STDERR_FILENO) != 0;
Clock::time_point next_draw = Clock::now() + redraw_interval;
bool drawn = false;

void erase_progress() {
  if (std::exchange(drawn, false)) std::fputs("\r\033[K", stderr);
}

// fmt's escapes, without its quotation marks.
std::string escaped(std::string_view text) {
  std::string shown;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find('"', start), text.size());
    const std::string quoted = fmt::format("{:?}", text.substr(start, end - start));
    shown.append(quoted, 1, quoted.size() - (end < text.size() ? 1 : 2));
    start = end + 1;
  }
  return shown;
}

}  // namespace

void print_raw(std::string_view text) {
  erase_progress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    base::fail(base::Code::system, "cannot print: {}", std::generic_category().message(errno));
  }
}

void print_line(std::string_view line) {
  print_raw(escaped(line.substr(0, line.find_last_not_of(' ') + 1)) + "\n");
}

void complain(std::string_view cause) {
  erase_progress();
  std::fprintf(stderr, "apio: %s\n", escaped(cause).c_str());
}

std::string show_size(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
  const char* prefix = "KMGTPE";
  bytes /= 1024;
  for (; bytes >= 1024 && prefix[1] != '\0'; ++prefix) bytes /= 1024;
  return fmt::format("{:.1f} {}iB", bytes, *prefix);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Progress::~Progress() {
  erase_progress();
}

void Progress::advance(std::uint64_t amount) {
  done_ += amount;
  if (!on_terminal || Clock::now() < next_draw) return;
  next_draw = Clock::now() + redraw_interval;
  drawn = true;
  const double share =
      static_cast<double>(done_) / static_cast<double>(std::max({total_, done_, std::uint64_t{1}}));
  // Short, since a line that wraps cannot be erased.
  const std::string line = fmt::format("\r{:3.0f}% {:.70}\033[K", 100 * share, escaped(task_));
  std::fputs(line.c_str(), stderr);
}

static volatile std::sig_atomic_t signalled = 0;

void end_on_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) { signalled = 1; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

bool interrupted() {
  return signalled != 0;
}

}  // namespace apio::tool
