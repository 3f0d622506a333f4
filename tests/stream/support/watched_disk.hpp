// A file system that records the library's calls, and lets a test hold or fail them.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "storage/file_system.hpp"

namespace apio::test {

enum class Op : std::uint8_t {
  open,
  close,
  status,
  allocate,
  write,
  read,
  sync,
  stop_direct,
  lock,
  hold,
  rename,
  unlink,
  make_directory,
  remove_directory,
  list
};

struct Call {
  Op op;
  std::string path;     // For a descriptor, the path that it was opened by.
  bool direct = false;  // O_DIRECT is asked for, or is set on the descriptor.
  const void* data = nullptr;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
  std::thread::id thread = std::this_thread::get_id();
  bool on_writer = false;
  bool joined = false;  // A write is shown part by part, and this is not its first.
  std::int64_t result = 0;

  bool is_temporary() const { return path.find("/.apio-") != std::string::npos; }
  bool writer_does(Op wanted) const { return on_writer && op == wanted && is_temporary(); }
};

// Stops the threads that reach it until it is opened. A wait that never ends fails the test.
class Gate {
 public:
  void pass();
  void await_arrival();
  void open();
  bool is_open();

 private:
  std::mutex mutex_;  // Guards the flags.
  std::condition_variable changed_;
  bool arrived_ = false;
  bool open_ = false;
};

// Is the library's file system for as long as it lives, which must be longer than any stream.
class WatchedDisk : public storage::FileSystem {
 public:
  using Filter = std::function<bool(const Call&)>;
  // Runs before a call, on the caller's thread. It may block, or shorten a write. It returns an
  // errno for the call to fail with, or 0.
  using Rule = std::function<int(Call&)>;

  WatchedDisk();
  ~WatchedDisk() override;

  void set_rule(Rule rule);
  void fail(Filter which, int error);
  // What it says that direct I/O needs. Call it before a stream is opened.
  void state_alignment(std::int64_t alignment) { alignment_ = alignment; }
  void mend() { set_rule(nullptr); }

  // Of the calls that have returned, in order.
  std::vector<Call> calls(const Filter& which = nullptr);
  std::size_t count(const Filter& which) { return calls(which).size(); }
  void await(const Filter& which);
  void forget_calls();
  std::size_t open_files();

  int open(const storage::Path& path, int flags) override;
  int close(int fd) override;
  int status(int fd, storage::FileStatus& status) override;
  int allocate(int fd, std::uint64_t offset, std::uint64_t size) override;
  std::int64_t write(int fd, const iovec* parts, int count, std::uint64_t offset) override;
  std::int64_t read(int fd, void* data, std::size_t size, std::uint64_t offset) override;
  int sync(int fd) override;
  int stop_direct(int fd) override;
  std::int64_t direct_alignment(int /*fd*/) override { return alignment_; }
  int lock(int fd) override;
  int rename(const storage::Path& from, const storage::Path& to) override;
  int unlink(const storage::Path& path) override;
  int make_directory(const storage::Path& path) override;
  int remove_directory(const storage::Path& path) override;
  int list(const storage::Path& directory, std::vector<std::string>& names) override;

 private:
  Call on_file(Op op, int fd, const void* data = nullptr, std::uint64_t size = 0,
               std::uint64_t offset = 0);
  int run(Call call, const std::function<std::int64_t(const Call&)>& real);

  std::int64_t alignment_ = 0;
  std::mutex mutex_;  // Guards all that follows.
  std::condition_variable called_;
  Rule rule_;
  std::vector<Call> calls_;
  std::map<int, std::string> paths_;
};

}  // namespace apio::test
