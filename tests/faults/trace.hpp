// What all ranks did to the disk, in the order in which it happened.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace apio::test {

enum class Action : std::uint8_t {
  open,
  allocate,
  write,
  sync,
  rename,
  remove,
  make_directory,
  acknowledge  // The solver is told that the snapshot of step `number` is committed.
};

struct Event {
  Action action;
  std::string path = {};  // From disk_root(), or ".." for all that is outside it.
  std::string data = {};  // What is written, or the new path.
  int fd = -1;
  std::int64_t number = 0;  // The flags of an open, the offset of a write, an allocation's end.
  int rank = 0;
};

using Trace = std::vector<Event>;

std::string describe(const Event& event);
// Whether it gives a new snapshot its final name. Earlier steps are an earlier run's.
bool is_commit(const Event& event, int first_step);
// Whether it is a step in writing a series.xmf, which no recovery depends on.
bool is_for_viewers(const Event& event);

// A trace in memory that the ranks share. A call is made and appended under its lock, so the
// order is the true one. Making it is collective.
class SharedTrace {
 public:
  SharedTrace();
  SharedTrace(const SharedTrace&) = delete;
  SharedTrace& operator=(const SharedTrace&) = delete;
  ~SharedTrace();

  void lock();
  void unlock();

  // With the lock held.
  void append(const Event& event);
  // Empties the trace. No rank may be appending.
  Trace take();

 private:
  struct Memory;
  Memory* memory_;
  int rank_;
};

}  // namespace apio::test
