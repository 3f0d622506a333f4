// The library's file system during a run: the real one with a planned fault, traced, and with
// syncs that are only recorded.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "storage/file_system.hpp"
#include "support/watched_disk.hpp"
#include "trace.hpp"

namespace apio::test {

enum class Effect : std::uint8_t {
  none,
  error,  // A file whose sync or close fails loses what this rank has not synced.
  half,   // A short read or write.
  // No library survives these lies. They show that the checks can fail.
  skip,
  skip_for_files,
  skip_for_directories,
  hidden_error
};

constexpr int every_rank = -1;

struct Fault {
  Effect effect = Effect::none;
  std::optional<Op> op = std::nullopt;  // Which calls count and are hit; all, if none.
  int error = 0;
  int nth = 1;
  bool lasts = true;  // It hits every later call too.
  int rank = every_rank;
};

class FaultyDisk : public storage::FileSystem {
 public:
  FaultyDisk(SharedTrace& trace, const Fault& fault);
  ~FaultyDisk() override;

  // For when no stream is open.
  bool fault_hit() const { return hit_; }
  std::size_t open_files() const { return files_.size(); }

  int open(const storage::Path& path, int flags) override;
  int close(int fd) override;
  int status(int fd, storage::FileStatus& status) override;
  int allocate(int fd, std::uint64_t offset, std::uint64_t size) override;
  std::int64_t write(int fd, const iovec* parts, int count, std::uint64_t offset) override;
  std::int64_t read(int fd, void* data, std::size_t size, std::uint64_t offset) override;
  int sync(int fd) override;
  int lock(int fd) override;
  int hold(int fd, bool on) override;
  int rename(const storage::Path& from, const storage::Path& to) override;
  int unlink(const storage::Path& path) override;
  int make_directory(const storage::Path& path) override;
  int remove_directory(const storage::Path& path) override;
  int list(const storage::Path& directory, std::vector<std::string>& names) override;

 private:
  struct OpenFile {
    std::string path;
    storage::FileStatus status;
  };

  template <class Real>
  auto call(Op op, const Real& real);
  Effect next_effect(Op op);
  int record(int result, const Event& event);
  void lose_unsynced(int fd);
  std::string relative(const storage::Path& path) const;

  SharedTrace& trace_;  // Its lock guards all that follows.
  Fault fault_;
  std::string root_;
  int calls_ = 0;
  bool hit_ = false;
  std::map<int, OpenFile> files_;
  // By inode: each write's offset, and the bytes that it replaced.
  std::map<std::uint64_t, std::vector<std::pair<std::int64_t, std::string>>> unsynced_;
};

}  // namespace apio::test
