#include "storage/file_system.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <memory>
#include <mutex>
#include <string_view>

#include "base/pages.hpp"

namespace apio::storage {
namespace {

template <class Number>
Number or_errno(Number result) {
  return result < 0 ? -errno : result;
}

int base_of(const Path& path) {
  return path.pinned() ? path.descriptor() : AT_FDCWD;
}

FileStatus status_from(const struct stat& raw) {
  return {static_cast<std::uint64_t>(raw.st_size),
          raw.st_dev,
          raw.st_ino,
          raw.st_mtime,
          S_ISREG(raw.st_mode),
          raw.st_nlink == 0};
}

template <class Call>
int with_descriptor(const Path& path, int flags, const Call& call) {
  const int fd = or_errno(::openat(base_of(path), path.relative(), flags | O_CLOEXEC));
  if (fd < 0) return fd;
  const int result = or_errno(static_cast<int>(call(fd)));
  ::close(fd);
  return result;
}

// open(2) forbids fork during direct I/O from private memory, and solvers do fork. So a fork
// waits for the transfers in flight, and later ones wait for it.
class NoFork {
 public:
  NoFork() {
    static std::once_flag registered;
    std::call_once(registered, [] {
      // The child's thread is not the one that took the lock, so it cannot give it back.
      pthread_atfork([] { pthread_rwlock_wrlock(&lock); }, [] { pthread_rwlock_unlock(&lock); },
                     [] { lock = unlocked; });
    });
    pthread_rwlock_rdlock(&lock);
  }
  NoFork(const NoFork&) = delete;
  NoFork& operator=(const NoFork&) = delete;
  ~NoFork() { pthread_rwlock_unlock(&lock); }

 private:
  static constexpr pthread_rwlock_t unlocked = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  static inline pthread_rwlock_t lock = unlocked;
};

std::atomic<FileSystem*> replaced{nullptr};

// The kernel's struct statx, which the headers of many clusters lack, or have only in part.
struct ExtendedStatus {
  static constexpr unsigned times = 0xC0;         // STATX_MTIME and STATX_CTIME
  static constexpr unsigned alignments = 0x2000;  // STATX_DIOALIGN, from Linux 6.1
  static constexpr int from_server = 0x2000;      // AT_STATX_FORCE_SYNC

  int read(int base, const char* name, int flags, unsigned wanted) {
    return or_errno(static_cast<int>(::syscall(SYS_statx, base, name, flags, wanted, this)));
  }

  std::uint32_t known;
  std::array<std::uint32_t, 37> before;
  std::uint32_t memory_alignment, offset_alignment;
  std::array<std::uint64_t, 12> after;
};
static_assert(sizeof(ExtendedStatus) == 256 && offsetof(ExtendedStatus, memory_alignment) == 0x98);

}  // namespace

int FileSystem::open(const Path& path, int flags) {
  return or_errno(::openat(base_of(path), path.relative(), flags | O_CLOEXEC, 0666));
}

int FileSystem::close(int fd) {
  return or_errno(::close(fd));
}

int FileSystem::status(int fd, FileStatus& status) {
  struct stat raw{};
  if (::fstat(fd, &raw) < 0) return -errno;
  status = status_from(raw);
  return 0;
}

int FileSystem::allocate(int fd, std::uint64_t offset, std::uint64_t size) {
  return or_errno(::fallocate(fd, 0, static_cast<off_t>(offset), static_cast<off_t>(size)));
}

std::int64_t FileSystem::write(int fd, const iovec* parts, int count, std::uint64_t offset) {
  const NoFork no_fork;
  return or_errno(::pwritev(fd, parts, count, static_cast<off_t>(offset)));
}

std::int64_t FileSystem::read(int fd, void* data, std::size_t size, std::uint64_t offset) {
  const NoFork no_fork;
  return or_errno(::pread(fd, data, size, static_cast<off_t>(offset)));
}

int FileSystem::sync(int fd) {
  return or_errno(::fsync(fd));
}

int FileSystem::stop_direct(int fd) {
  const int flags = ::fcntl(fd, F_GETFL);
  return or_errno(flags < 0 ? flags : ::fcntl(fd, F_SETFL, flags & ~O_DIRECT));
}

// A process-owned lock, which unlike flock is not inherited by a child that outlives the job.
int FileSystem::lock(int fd) {
  struct flock whole{};
  whole.l_type = F_WRLCK;
  whole.l_whence = SEEK_SET;
  return or_errno(::fcntl(fd, F_SETLK, &whole));
}

// Of a byte that no file has, since SMB lets nobody write what another has locked.
int FileSystem::hold(int fd, bool on) {
  struct flock byte{};
  byte.l_type = on ? F_WRLCK : F_UNLCK;
  byte.l_whence = SEEK_SET;
  byte.l_start = off_t{1} << 62;
  byte.l_len = 1;
  return or_errno(::fcntl(fd, F_OFD_SETLKW, &byte));
}

int FileSystem::share(int fd) {
  return or_errno(::fchmod(fd, 0666));
}

int FileSystem::cached(int fd, std::uint64_t offset) {
  const std::uint64_t page = base::memory_page_size();
  void* map =
      ::mmap(nullptr, 1, PROT_READ, MAP_SHARED, fd, static_cast<off_t>(offset / page * page));
  if (map == MAP_FAILED) return -errno;
  unsigned char resident = 0;
  const int result = or_errno(::mincore(map, 1, &resident));
  ::munmap(map, 1);
  return result < 0 ? result : resident & 1;
}

std::int64_t FileSystem::direct_alignment(int fd) {
  ExtendedStatus status{};
  const int result = status.read(fd, "", AT_EMPTY_PATH, ExtendedStatus::alignments);
  if (result < 0 || (status.known & ExtendedStatus::alignments) == 0) return result;
  return std::max(status.memory_alignment, status.offset_alignment);
}

int FileSystem::look_up(const Path& path, FileStatus& status) {
  struct stat raw{};
  if (::fstatat(base_of(path), path.relative(), &raw, AT_SYMLINK_NOFOLLOW) < 0) return -errno;
  status = status_from(raw);
  return 0;
}

int FileSystem::rename(const Path& from, const Path& to) {
  return or_errno(::renameat(base_of(from), from.relative(), base_of(to), to.relative()));
}

int FileSystem::unlink(const Path& path) {
  return or_errno(::unlinkat(base_of(path), path.relative(), 0));
}

int FileSystem::make_directory(const Path& path) {
  return or_errno(::mkdirat(base_of(path), path.relative(), 0777));
}

int FileSystem::remove_directory(const Path& path) {
  return or_errno(::unlinkat(base_of(path), path.relative(), AT_REMOVEDIR));
}

int FileSystem::list(const Path& directory, std::vector<std::string>& names) {
  const int fd = FileSystem::open(directory, O_RDONLY | O_DIRECTORY);
  if (fd < 0) return fd;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::fdopendir(fd), ::closedir);
  if (!stream) {
    ::close(fd);
    return -ENOMEM;
  }
  names.clear();
  for (;;) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());
    if (entry == nullptr) return -errno;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
}

int FileSystem::refresh(const Path& path) {
  return ExtendedStatus{}.read(base_of(path), path.relative(), ExtendedStatus::from_server,
                               ExtendedStatus::times);
}

int FileSystem::volume(const Path& path, Volume& volume) {
  struct statfs raw{};
  const int result = with_descriptor(path, O_PATH, [&](int fd) { return ::fstatfs(fd, &raw); });
  if (result < 0) return result;
  volume = {static_cast<std::uint32_t>(raw.f_type), static_cast<std::uint64_t>(raw.f_bsize)};
  return 0;
}

int FileSystem::get_attribute(const Path& path, const char* name, std::string& value) {
  constexpr std::size_t largest_attribute = 65536;
  value.resize(largest_attribute);
  const int size = with_descriptor(
      path, O_RDONLY, [&](int fd) { return ::fgetxattr(fd, name, value.data(), value.size()); });
  if (size < 0) return size;
  value.resize(static_cast<std::size_t>(size));
  return 0;
}

int FileSystem::set_attribute(const Path& path, const char* name, const std::string& value) {
  return with_descriptor(
      path, O_RDONLY, [&](int fd) { return ::fsetxattr(fd, name, value.data(), value.size(), 0); });
}

FileSystem& file_system() {
  // Never destroyed: the writer may still be running when the process exits.
  static auto* const real = new FileSystem;
  FileSystem* replacement = replaced.load();
  return replacement != nullptr ? *replacement : *real;
}

void use_file_system(FileSystem* replacement) {
  replaced.store(replacement);
}

}  // namespace apio::storage
