// Text for a person. Whatever is printed through here is escaped, so that a name in a file cannot
// act on the terminal or forge a line.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace apio::tool {

void print_line(std::string_view line);
// To stderr.
void complain(std::string_view cause);
// Not escaped, and flushed. Throws if stdout fails.
void print_raw(std::string_view text);

// After this, a first SIGINT or SIGTERM only shows in interrupted(). A second kills.
void end_on_signals();
bool interrupted();

// "1.5 MiB"
std::string show_size(double bytes);
// "1 snapshot", "2 snapshots"
std::string counted(std::uint64_t count, std::string_view noun);

// A line on stderr, where that is a terminal, once the tool has run for a moment. Printing, and the
// end of this object, erase it.
class Progress {
 public:
  Progress(std::string task, std::uint64_t total) : task_(std::move(task)), total_(total) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(std::uint64_t amount);
  // For work that turns out to be needed.
  void extend(std::uint64_t amount) { total_ += amount; }

 private:
  std::string task_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
};

}  // namespace apio::tool
