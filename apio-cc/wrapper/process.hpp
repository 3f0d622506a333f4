// Child processes, signals, and the temporary directory that must not outlive us.
#pragma once

#include "base/files.hpp"
#include "base/interruption.hpp"

namespace apio::cc {

[[noreturn]] void die_of(int signal);

// Replaces this process.
[[noreturn]] void exec(const Words& command);

struct ProcessResult {
  int status = 0;
  std::string out;
  std::string err;
};

enum class Capture : char { nothing, out, both };

// `input`, if given, is the child's standard input.
ProcessResult run(const Words& command, Capture capture, const std::string* input = nullptr);

// While one exists, a signal that would end the process goes to the child instead, and the next
// run() or the destructor acts on it.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  // A new empty directory inside, with a final '/'.
  std::string subdirectory();

 private:
  std::string path_;
  int count_ = 0;
};

}  // namespace apio::cc
