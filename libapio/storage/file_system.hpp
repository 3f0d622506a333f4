// Every call by which libapio changes a file goes through this class. Tests put a failing one here.
#pragma once

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "storage/path.hpp"

namespace apio::storage {

struct FileStatus {
  std::uint64_t size = 0;
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::int64_t modified = 0;  // Seconds since the epoch.
  bool regular = false;
  bool removed = false;  // It has no name any more.
};

struct Volume {
  std::uint32_t magic = 0;  // statfs's f_type.
  std::uint64_t block_size = 0;
};

// Each method is one POSIX call, with no retry: it returns what that call returns, or -errno.
// Any thread may call any of them. This class is the real thing; override it to change a call.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  virtual int open(const Path& path, int flags);
  virtual int close(int fd);
  virtual int status(int fd, FileStatus& status);
  virtual int allocate(int fd, std::uint64_t offset, std::uint64_t size);
  virtual std::int64_t write(int fd, const iovec* parts, int count, std::uint64_t offset);
  virtual std::int64_t read(int fd, void* data, std::size_t size, std::uint64_t offset);
  virtual int sync(int fd);           // Of a file or a directory.
  virtual int stop_direct(int fd);    // Clears O_DIRECT.
  virtual int lock(int fd);           // Exclusive, without waiting.
  virtual int hold(int fd, bool on);  // Takes a lock of this descriptor's, waiting, or gives it up.
  virtual int share(int fd);          // Lets every user open it.
  virtual int cached(int fd, std::uint64_t offset);  // 1 if the page cache has that byte.
  // What direct I/O's addresses, offsets and sizes must be multiples of. 0 if it does not say.
  virtual std::int64_t direct_alignment(int fd);

  virtual int look_up(const Path& path, FileStatus& status);  // Of a link itself.
  virtual int rename(const Path& from, const Path& to);
  virtual int unlink(const Path& path);
  virtual int make_directory(const Path& path);
  virtual int remove_directory(const Path& path);
  virtual int list(const Path& directory, std::vector<std::string>& names);
  virtual int refresh(const Path& path);  // Asks a network file system's server for its attributes.

  // These three open the file for the call, so that a pinned directory may have been moved.
  virtual int volume(const Path& path, Volume& volume);
  virtual int get_attribute(const Path& path, const char* name, std::string& value);
  virtual int set_attribute(const Path& path, const char* name, const std::string& value);
};

FileSystem& file_system();

// Replaces the file system, or with nullptr puts the real one back. No stream may be open.
void use_file_system(FileSystem* replacement);

}  // namespace apio::storage
