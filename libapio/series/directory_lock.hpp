// Keeps a second live stream out of a directory.
//
// A file system's own locks cannot do that: they may hold on one node only, be refused, or outlive
// their job by a day. So the lock file names its holder, who rewrites it every two seconds. A
// newcomer asks the kernel about a holder on its own system, and watches the file for any other.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "series/lock_holder.hpp"
#include "storage/file.hpp"

namespace apio::series {

constexpr const char* lock_name = ".apio.lock";

// Whether a job, or a call of the tool, has that directory open. It neither waits nor writes.
bool in_use(const std::string& directory);
// Throws Code::busy if so. `consequence` ends the message.
void require_idle(const std::string& directory, std::string_view consequence = "");

class DirectoryLock {
 public:
  static constexpr std::chrono::seconds beat_interval{2};
  // A holder that is silent for this long is taken for dead.
  static constexpr std::chrono::seconds timeout{15};

  // Throws Code::busy if another stream has the directory. `note` is told of a long wait.
  DirectoryLock(const storage::Path& directory, std::function<void(const std::string&)> note);
  ~DirectoryLock();

  // Throws Code::busy, from then on, if another job has taken this one for dead. Makes the file
  // again if it was removed, unless this job has been silent for so long that another may have
  // come and gone. For any thread.
  void confirm();

 private:
  void take();
  bool try_to_take();
  void require_dead(const LockHolder& holder);
  bool has_name() const;
  std::optional<LockHolder> read_holder();
  bool is_a_rival(const LockHolder& holder) const;
  bool was_silent() const;
  void require_own_record();
  void check();
  void beat();

  const storage::Path directory_;
  const storage::Path path_;
  const std::function<void(const std::string&)> note_;
  std::pair<std::uint64_t, std::uint64_t> identity_;

  std::mutex mutex_;  // Guards what follows.
  LockHolder me_ = LockHolder::this_process();
  std::optional<storage::File> file_;  // Closing any descriptor of it would drop its fcntl lock.
  std::uint64_t inode_ = 0;            // Of that file.
  std::chrono::seconds confirmed_{};   // When the lock was last seen to be this job's.
  std::optional<LockHolder> dead_;     // The holder that this job took over from.
  std::optional<base::Failure> taken_over_;
  bool leaving_ = false;
  std::condition_variable woken_;

  std::thread heartbeat_;
};

}  // namespace apio::series
