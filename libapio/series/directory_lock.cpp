#include "series/directory_lock.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <set>

#include "base/threads.hpp"
#include "storage/client_cache.hpp"

namespace apio::series {
namespace {

using Clock = std::chrono::steady_clock;
using Life = LockHolder::Life;

constexpr std::chrono::milliseconds look_interval{200};
// In seconds: far more than the clocks of two nodes differ by.
constexpr std::int64_t long_ago = 600;

// Unlike Clock, this goes on while the node is suspended.
std::chrono::seconds time_since_boot() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return std::chrono::seconds(time.tv_sec);
}

// The directories that this process has locked, by device and inode. Never destroyed.
std::set<std::pair<std::uint64_t, std::uint64_t>>& locked_here() {
  static auto* const directories = new std::set<std::pair<std::uint64_t, std::uint64_t>>;
  return *directories;
}

[[noreturn]] void refuse(const storage::Path& directory, const std::string& holder) {
  base::fail(base::Code::busy, "'{}' is in use: {} is writing there", directory, holder);
}

[[noreturn]] void refuse(const storage::Path& directory, const LockHolder& holder) {
  refuse(directory, fmt::format("another live job ({})", holder.describe()));
}

}  // namespace

bool in_use(const std::string& directory) {
  const std::string path = fmt::format("{}/{}", directory, lock_name);
  storage::forget_names(path);
  std::optional<LockHolder> holder;
  base::attempt([&] {
    storage::File file(path, O_RDONLY | O_NONBLOCK, storage::Direct::automatic);
    holder = LockHolder::read(file);
  });
  if (holder) {
    const Life life = holder->life();
    const std::int64_t recent = 2 * DirectoryLock::timeout.count();
    return life == Life::unknown ? holder->seconds_since_beat() < recent : life == Life::alive;
  }
  // A job that has yet to write its name, or has no room to, has only its fcntl lock.
  const int fd = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return errno != ENOENT && errno != ENOTDIR && storage::exists(path);
  struct flock whole{};
  whole.l_type = F_WRLCK;
  whole.l_whence = SEEK_SET;
  const bool locked = ::fcntl(fd, F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
  ::close(fd);
  return locked;
}

void require_idle(const std::string& directory, std::string_view consequence) {
  if (!in_use(directory)) return;
  base::fail(base::Code::busy, "'{}' is in use: a job is writing there{}", directory, consequence);
}

DirectoryLock::DirectoryLock(const storage::Path& directory,
                             std::function<void(const std::string&)> note)
    : directory_(directory), path_(directory / lock_name), note_(std::move(note)) {
  const storage::FileStatus status = storage::File(directory, O_RDONLY | O_DIRECTORY).status();
  identity_ = {status.device, status.inode};
  if (locked_here().count(identity_) != 0) refuse(directory, "another stream of this program");
  take();
  confirmed_ = time_since_boot();
  const base::SignalsBlocked blocked;
  heartbeat_ = std::thread([this] { beat(); });
  pthread_setname_np(heartbeat_.native_handle(), "apio-lock");
  locked_here().insert(identity_);
}

DirectoryLock::~DirectoryLock() {
  {
    const std::lock_guard lock(mutex_);
    leaving_ = true;
  }
  woken_.notify_one();
  heartbeat_.join();
  const auto failure = base::attempt([&] {
    check();
    storage::remove(path_);
  });
  // If the file cannot be removed, its record is spoiled, since this process may live on.
  if (failure && !taken_over_ && file_) {
    base::attempt([&] {
      file_->stop_direct();
      file_->write("\n\n", 2, 0);
    });
  }
  locked_here().erase(identity_);
}

void DirectoryLock::take() {
  try {
    for (int tries = 1; !try_to_take(); ++tries) {
      if (tries == 10) refuse(directory_, "another live job");
    }
  } catch (...) {
    file_.reset();
    throw;
  }
}

// The fcntl lock, where it works, keeps two newcomers from doing this at once.
bool DirectoryLock::try_to_take() {
  storage::File& file =
      file_.emplace(path_, O_RDWR | O_CREAT | O_NOFOLLOW, storage::Direct::automatic);
  inode_ = file.status().inode;
  const storage::Lock lock = file.lock();
  file.share();  // So that a dead job's file does not keep another user out.
  const std::optional<LockHolder> holder = read_holder();
  if (holder) {
    require_dead(*holder);
    if (holder->token != me_.token) dead_ = holder;
  } else if (lock == storage::Lock::busy) {
    // Its holder has yet to write its name, or has no room to.
    std::this_thread::sleep_for(look_interval);
    if (read_holder() || !has_name()) return false;
    refuse(directory_, fmt::format("a job that has locked '{}'", path_));
  }
  // A holder removes the file as it leaves.
  if (!has_name()) return false;
  // On a full disk the fcntl lock alone must do, until a heartbeat finds room.
  const auto unwritten = base::attempt([&] { me_.write(file); });
  if (unwritten && (lock != storage::Lock::taken || holder)) throw base::Failure(*unwritten);
  // Of newcomers that have found the same dead holder, the last to write stays.
  if (holder && (lock != storage::Lock::taken || holder->system != me_.system)) {
    std::this_thread::sleep_for(2 * look_interval);
  }
  const std::optional<LockHolder> now = read_holder();
  if (now && now->token != me_.token) refuse(directory_, *now);
  return true;
}

void DirectoryLock::require_dead(const LockHolder& holder) {
  const bool is_me = holder.system == me_.system && holder.pid == me_.pid;
  const Life life = is_me ? Life::dead : holder.life();
  if (life == Life::alive) refuse(directory_, holder);
  if (life == Life::dead) return;
  const Clock::time_point start = Clock::now();
  const auto wait = holder.seconds_since_beat() > long_ago ? 2 * beat_interval : timeout;
  for (bool told = false; Clock::now() - start < wait && has_name();) {
    std::this_thread::sleep_for(look_interval);
    const std::optional<LockHolder> now = read_holder();
    if (now && !now->same_beat(holder)) refuse(directory_, *now);
    if (Clock::now() - start > 2 * beat_interval && wait == timeout && !std::exchange(told, true)) {
      note_(fmt::format("waiting up to {} s to see whether the job that locked '{}' ({}) is dead",
                        timeout.count(), directory_, holder.describe()));
    }
  }
}

// Closing a descriptor with O_PATH drops no lock.
bool DirectoryLock::has_name() const {
  const auto named = storage::File::open_if_present(path_, O_PATH | O_NOFOLLOW);
  return named && named->status().inode == inode_;
}

// A network file system cannot read a file that another node has removed.
std::optional<LockHolder> DirectoryLock::read_holder() {
  std::optional<LockHolder> holder;
  if (const auto unread = base::attempt([&] { holder = LockHolder::read(*file_); })) {
    storage::forget_names(path_);
    if (has_name()) throw base::Failure(*unread);
  }
  return holder;
}

// The dead holder's record comes back if the disk loses this job's write, or if that holder was
// only cut off, in the middle of its next heartbeat.
bool DirectoryLock::is_a_rival(const LockHolder& holder) const {
  return holder.token != me_.token &&
         !(dead_ && holder.token == dead_->token && holder.beat <= dead_->beat + 1);
}

bool DirectoryLock::was_silent() const {
  return time_since_boot() - confirmed_ >= timeout - 2 * beat_interval;
}

// Another job may have taken over, and may even have ended since. If a late heartbeat of this job
// has replaced its record, it writes that again within the pause.
void DirectoryLock::require_own_record() {
  for (const bool again : {false, true}) {
    if (again) std::this_thread::sleep_for(2 * beat_interval);
    storage::forget_names(path_);
    file_.reset();
    if (!storage::exists(path_)) {
      base::fail(base::Code::busy, "another job may have used '{}' while this one was stalled",
                 directory_);
    }
    storage::File file(path_, O_RDONLY | O_NOFOLLOW, storage::Direct::automatic);
    const std::optional<LockHolder> holder = LockHolder::read(file);
    if (holder && is_a_rival(*holder)) refuse(directory_, *holder);
  }
}

void DirectoryLock::check() {
  if (taken_over_) throw base::Failure(*taken_over_);
  const auto failure = base::attempt([&] {
    std::optional<LockHolder> holder;
    // NFS 4 fails a descriptor for good once its lock's lease has run out.
    const bool readable = file_ && !base::attempt([&] { holder = LockHolder::read(*file_); });
    if (holder && is_a_rival(*holder)) refuse(directory_, *holder);
    const bool sound = readable && has_name();
    const bool silent = was_silent();
    if (silent) require_own_record();
    if (silent || !sound) {
      storage::forget_names(path_);
      take();
    }
    confirmed_ = time_since_boot();
  });
  if (!failure) return;
  if (failure->code() != base::Code::busy) throw base::Failure(*failure);
  taken_over_.emplace(failure->code(),
                      fmt::format("this job has lost its lock; {}", failure->what()));
  throw base::Failure(*taken_over_);
}

void DirectoryLock::confirm() {
  const std::lock_guard lock(mutex_);
  check();
}

void DirectoryLock::beat() {
  std::unique_lock lock(mutex_);
  while (!taken_over_ && !woken_.wait_for(lock, beat_interval, [&] { return leaving_; })) {
    base::attempt([&] {
      check();
      me_.write(*file_);
      if (!file_->direct()) file_->sync();  // So that other nodes see the heartbeat.
    });
  }
}

}  // namespace apio::series
