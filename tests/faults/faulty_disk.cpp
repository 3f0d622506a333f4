#include "faulty_disk.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <mutex>

#include "image.hpp"
#include "support/world.hpp"

namespace apio::test {
namespace {

std::size_t shortened(std::size_t size, Effect effect) {
  return effect == Effect::half ? (size + 1) / 2 : size;
}

}  // namespace

FaultyDisk::FaultyDisk(SharedTrace& trace, const Fault& fault)
    : trace_(trace),
      fault_(fault.rank == every_rank || fault.rank == rank() ? fault : Fault()),
      root_(disk_root()) {
  storage::use_file_system(this);
}

FaultyDisk::~FaultyDisk() {
  storage::use_file_system(nullptr);
}

Effect FaultyDisk::next_effect(Op op) {
  if (fault_.effect == Effect::none || fault_.op.value_or(op) != op) return Effect::none;
  ++calls_;
  if (calls_ < fault_.nth || (calls_ > fault_.nth && !fault_.lasts)) return Effect::none;
  hit_ = true;
  return fault_.effect;
}

template <class Real>
auto FaultyDisk::call(Op op, const Real& real) {
  const std::lock_guard lock(trace_);
  const Effect effect = next_effect(op);
  if (effect == Effect::skip) return decltype(real(effect)){0};
  return effect == Effect::error ? -fault_.error : real(effect);
}

int FaultyDisk::record(int result, const Event& event) {
  if (result >= 0) trace_.append(event);
  return result;
}

std::string FaultyDisk::relative(const storage::Path& path) const {
  if (path.text().rfind(root_, 0) != 0) return "..";
  return path.text().substr(std::min(path.text().size(), root_.size() + 1));
}

// As on Linux, a later sync then succeeds without bringing the data back.
void FaultyDisk::lose_unsynced(int fd) {
  const OpenFile& file = files_.at(fd);
  auto lost = std::exchange(unsynced_[file.status.inode], {});
  std::reverse(lost.begin(), lost.end());
  for (const auto& [offset, before] : lost) {
    const int again = FileSystem::open("/proc/self/fd/" + std::to_string(fd), O_WRONLY);
    const iovec whole{const_cast<char*>(before.data()), before.size()};
    FileSystem::write(again, &whole, 1, offset);
    FileSystem::close(again);
    trace_.append({Action::write, file.path, before, fd, offset});
  }
}

int FaultyDisk::open(const storage::Path& path, int flags) {
  return call(Op::open, [&](Effect) {
    // Whether a tmpfs takes O_DIRECT depends on the kernel, and the count of calls should not.
    const int fd = FileSystem::open(path, flags & ~O_DIRECT);
    if (fd >= 0) {
      files_[fd].path = relative(path);
      FileSystem::status(fd, files_[fd].status);
    }
    return record(fd, {Action::open, relative(path), {}, fd, flags});
  });
}

// As on Linux, a close that fails still frees the descriptor.
int FaultyDisk::close(int fd) {
  const std::lock_guard lock(trace_);
  const int error = next_effect(Op::close) == Effect::error ? fault_.error : 0;
  if (error != 0 && error != EINTR) lose_unsynced(fd);
  files_.erase(fd);
  const int result = FileSystem::close(fd);
  return error != 0 ? -error : result;
}

int FaultyDisk::sync(int fd) {
  const std::lock_guard lock(trace_);
  const Effect effect = next_effect(Op::sync);
  const OpenFile& file = files_.at(fd);
  if (effect == (file.status.regular ? Effect::skip_for_files : Effect::skip_for_directories)) {
    return 0;
  }
  if (effect == Effect::error || effect == Effect::hidden_error) {
    if (fault_.error != EINTR) lose_unsynced(fd);
    return effect == Effect::error ? -fault_.error : 0;
  }
  unsynced_.erase(file.status.inode);
  return record(0, {Action::sync, file.path, {}, fd});
}

int FaultyDisk::status(int fd, storage::FileStatus& status) {
  return call(Op::status, [&](Effect) { return FileSystem::status(fd, status); });
}

int FaultyDisk::allocate(int fd, std::uint64_t offset, std::uint64_t size) {
  return call(Op::allocate, [&](Effect) {
    const auto end = static_cast<std::int64_t>(offset + size);
    return record(FileSystem::allocate(fd, offset, size),
                  {Action::allocate, files_.at(fd).path, {}, fd, end});
  });
}

std::int64_t FaultyDisk::write(int fd, const iovec* parts, int count, std::uint64_t offset) {
  return call(Op::write, [&](Effect effect) {
    std::string data;
    for (int i = 0; i < count; ++i) {
      data.append(static_cast<const char*>(parts[i].iov_base), parts[i].iov_len);
    }
    const iovec joined{data.data(), shortened(data.size(), effect)};
    std::string before(joined.iov_len, '\0');
    const int again = FileSystem::open("/proc/self/fd/" + std::to_string(fd), O_RDONLY);
    FileSystem::read(again, before.data(), before.size(), offset);
    FileSystem::close(again);
    const std::int64_t done = FileSystem::write(fd, &joined, 1, offset);
    if (done <= 0) return done;
    const OpenFile& file = files_.at(fd);
    unsynced_[file.status.inode].emplace_back(offset, before.substr(0, done));
    trace_.append(
        {Action::write, file.path, data.substr(0, done), fd, static_cast<std::int64_t>(offset)});
    return done;
  });
}

std::int64_t FaultyDisk::read(int fd, void* data, std::size_t size, std::uint64_t offset) {
  return call(Op::read, [&](Effect effect) {
    return FileSystem::read(fd, data, shortened(size, effect), offset);
  });
}

int FaultyDisk::lock(int fd) {
  return call(Op::lock, [&](Effect) { return FileSystem::lock(fd); });
}

// It waits for another rank, so it must not have the trace's lock meanwhile.
int FaultyDisk::hold(int fd, bool on) {
  const int error = call(Op::hold, [](Effect) { return 0; });
  return error != 0 ? error : FileSystem::hold(fd, on);
}

int FaultyDisk::rename(const storage::Path& from, const storage::Path& to) {
  return call(Op::rename, [&](Effect) {
    return record(FileSystem::rename(from, to), {Action::rename, relative(from), relative(to)});
  });
}

int FaultyDisk::unlink(const storage::Path& path) {
  return call(Op::unlink, [&](Effect) {
    return record(FileSystem::unlink(path), {Action::remove, relative(path)});
  });
}

int FaultyDisk::make_directory(const storage::Path& path) {
  return call(Op::make_directory, [&](Effect) {
    return record(FileSystem::make_directory(path), {Action::make_directory, relative(path)});
  });
}

int FaultyDisk::remove_directory(const storage::Path& path) {
  return call(Op::remove_directory, [&](Effect) {
    return record(FileSystem::remove_directory(path), {Action::remove, relative(path)});
  });
}

int FaultyDisk::list(const storage::Path& directory, std::vector<std::string>& names) {
  return call(Op::list, [&](Effect) { return FileSystem::list(directory, names); });
}

}  // namespace apio::test
