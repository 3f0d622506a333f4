#include "support/watched_disk.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "support/world.hpp"

namespace apio::test {
namespace {

constexpr std::chrono::seconds patience(30);

// It renews the directory's lock by the clock, whatever the stream does.
bool on_lock_thread() {
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  return std::string_view(name.data()) == "apio-lock";
}

}  // namespace

void Gate::pass() {
  std::unique_lock lock(mutex_);
  arrived_ = true;
  changed_.notify_all();
  EXPECT_TRUE(changed_.wait_for(lock, patience, [&] { return open_; }))
      << "the test is stuck behind the writer that it holds";
  open_ = true;
}

void Gate::await_arrival() {
  std::unique_lock lock(mutex_);
  EXPECT_TRUE(changed_.wait_for(lock, patience, [&] { return arrived_; }))
      << "nothing reached the gate";
}

void Gate::open() {
  const std::lock_guard lock(mutex_);
  open_ = true;
  changed_.notify_all();
}

bool Gate::is_open() {
  const std::lock_guard lock(mutex_);
  return open_;
}

WatchedDisk::WatchedDisk() {
  storage::use_file_system(this);
}

WatchedDisk::~WatchedDisk() {
  storage::use_file_system(nullptr);
}

void WatchedDisk::set_rule(Rule rule) {
  const std::lock_guard lock(mutex_);
  rule_ = std::move(rule);
}

void WatchedDisk::fail(Filter which, int error) {
  set_rule([which = std::move(which), error](const Call& call) { return which(call) ? error : 0; });
}

std::vector<Call> WatchedDisk::calls(const Filter& which) {
  const std::lock_guard lock(mutex_);
  std::vector<Call> found;
  for (const Call& call : calls_) {
    if (!which || which(call)) found.push_back(call);
  }
  return found;
}

void WatchedDisk::await(const Filter& which) {
  std::unique_lock lock(mutex_);
  const auto seen = [&] { return std::any_of(calls_.begin(), calls_.end(), which); };
  EXPECT_TRUE(called_.wait_for(lock, patience, seen)) << "the awaited call was never made";
}

void WatchedDisk::forget_calls() {
  const std::lock_guard lock(mutex_);
  calls_.clear();
}

std::size_t WatchedDisk::open_files() {
  const std::lock_guard lock(mutex_);
  return paths_.size();
}

Call WatchedDisk::on_file(Op op, int fd, const void* data, std::uint64_t size,
                          std::uint64_t offset) {
  const std::lock_guard lock(mutex_);
  EXPECT_EQ(paths_.count(fd), 1) << "descriptor " << fd << " is not open";
  return {op, paths_[fd], (fcntl(fd, F_GETFL) & O_DIRECT) != 0, data, size, offset};
}

// No read or write of the tests is too long for an int.
int WatchedDisk::run(Call call, const std::function<std::int64_t(const Call&)>& real) {
  if (on_lock_thread()) return static_cast<int>(real(call));
  call.on_writer = !on_main_thread();
  std::unique_lock lock(mutex_);
  const Rule rule = rule_;
  lock.unlock();
  const int error = rule ? rule(call) : 0;
  call.result = error != 0 ? -error : real(call);
  lock.lock();
  calls_.push_back(call);
  called_.notify_all();
  return static_cast<int>(call.result);
}

int WatchedDisk::open(const storage::Path& path, int flags) {
  const int fd = run({Op::open, path.text(), (flags & O_DIRECT) != 0},
                     [&](const Call&) { return FileSystem::open(path, flags); });
  const std::lock_guard lock(mutex_);
  if (fd >= 0) paths_[fd] = path.text();
  return fd;
}

// As on Linux, a close that fails still frees the descriptor.
int WatchedDisk::close(int fd) {
  const Call call = on_file(Op::close, fd);
  {
    const std::lock_guard lock(mutex_);
    paths_.erase(fd);
  }
  const int result = FileSystem::close(fd);
  return run(call, [&](const Call&) { return result; });
}

int WatchedDisk::status(int fd, storage::FileStatus& status) {
  return run(on_file(Op::status, fd), [&](const Call&) { return FileSystem::status(fd, status); });
}

int WatchedDisk::allocate(int fd, std::uint64_t offset, std::uint64_t size) {
  return run(on_file(Op::allocate, fd, nullptr, size, offset),
             [&](const Call&) { return FileSystem::allocate(fd, offset, size); });
}

std::int64_t WatchedDisk::write(int fd, const iovec* parts, int count, std::uint64_t offset) {
  std::int64_t done = 0;
  for (int i = 0; i < count; ++i) {
    Call part = on_file(Op::write, fd, parts[i].iov_base, parts[i].iov_len, offset + done);
    part.joined = i > 0;
    const int result = run(part, [&](const Call& call) {
      const iovec allowed{parts[i].iov_base, call.size};
      return FileSystem::write(fd, &allowed, 1, call.offset);
    });
    if (result < 0) return done > 0 ? done : result;
    done += result;
    if (static_cast<std::size_t>(result) < parts[i].iov_len) break;
  }
  return done;
}

std::int64_t WatchedDisk::read(int fd, void* data, std::size_t size, std::uint64_t offset) {
  return run(on_file(Op::read, fd, data, size, offset),
             [&](const Call& call) { return FileSystem::read(fd, data, call.size, offset); });
}

int WatchedDisk::sync(int fd) {
  return run(on_file(Op::sync, fd), [&](const Call&) { return FileSystem::sync(fd); });
}

int WatchedDisk::stop_direct(int fd) {
  return run(on_file(Op::stop_direct, fd),
             [&](const Call&) { return FileSystem::stop_direct(fd); });
}

int WatchedDisk::lock(int fd) {
  return run(on_file(Op::lock, fd), [&](const Call&) { return FileSystem::lock(fd); });
}

int WatchedDisk::rename(const storage::Path& from, const storage::Path& to) {
  return run({Op::rename, from.text()}, [&](const Call&) { return FileSystem::rename(from, to); });
}

int WatchedDisk::unlink(const storage::Path& path) {
  return run({Op::unlink, path.text()}, [&](const Call&) { return FileSystem::unlink(path); });
}

int WatchedDisk::make_directory(const storage::Path& path) {
  return run({Op::make_directory, path.text()},
             [&](const Call&) { return FileSystem::make_directory(path); });
}

int WatchedDisk::remove_directory(const storage::Path& path) {
  return run({Op::remove_directory, path.text()},
             [&](const Call&) { return FileSystem::remove_directory(path); });
}

int WatchedDisk::list(const storage::Path& directory, std::vector<std::string>& names) {
  return run({Op::list, directory.text()},
             [&](const Call&) { return FileSystem::list(directory, names); });
}

}  // namespace apio::test
