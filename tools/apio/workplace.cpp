#include "workplace.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <random>

#include "catalog.hpp"
#include "console.hpp"
#include "stream/file_set.hpp"
#include "stream/fork.hpp"

namespace apio::tool {
namespace {

namespace fs = std::filesystem;
using base::Code;
using base::fail;

// Starts the tool's names for runs. A job's are hexadecimal.
constexpr std::string_view tool_run = "tool";

// With no link, and no slash at its end.
fs::path resolved(const std::string& path) {
  return (fs::weakly_canonical(fs::absolute(path)) / "").parent_path();
}

bool lies_in(const fs::path& path, const fs::path& directory) {
  return std::mismatch(directory.begin(), directory.end(), path.begin(), path.end()).first ==
         directory.end();
}

storage::Path make_and_pin(const storage::Path& given) {
  const storage::Path directory = given.pinned() ? given : without_last_slash(given.text());
  storage::make_directories(directory);
  return storage::pin(directory);
}

}  // namespace

bool in_use(const std::string& directory) {
  const std::string path = fmt::format("{}/{}", directory, stream::lock_name);
  std::optional<stream::LockHolder> holder;
  base::attempt([&] {
    storage::File file(path, O_RDONLY | O_NONBLOCK, storage::Direct::automatic);
    holder = stream::LockHolder::read(file);
  });
  if (holder) {
    using Life = stream::LockHolder::Life;
    const Life life = holder->life();
    const std::int64_t recent = 2 * stream::DirectoryLock::patience.count();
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

void check_destination(const std::string& source, const std::string& destination,
                       std::string_view hint) {
  std::error_code ignored;
  const fs::file_status status = fs::status(destination, ignored);
  if (destination.empty() ||
      (exists(status) ? !is_directory(status) : fs::path(destination).extension() == ".h5")) {
    fail(Code::argument, "the destination is a directory to put snapshots in, and '{}' is not",
         destination);
  }
  const fs::path to = resolved(destination);
  const bool is_file = fs::is_regular_file(source, ignored);
  const fs::path from = resolved(is_file ? directory_of(source) : source);
  if (to == from || (is_file && to == resolved(source).parent_path())) {
    fail(Code::argument, "'{}' is where the source is; {}", destination, hint);
  }
  if (lies_in(to, from / "branches") || lies_in(to, from / "meshes") ||
      lies_in(from, to / "meshes")) {
    fail(Code::argument, "'{}' and '{}' belong to one stream", source, destination);
  }
  if (in_use(destination)) fail(Code::busy, "'{}' is in use: a job is writing there", destination);
}

Workplace::Workplace(const storage::Path& directory)
    : paths_{make_and_pin(directory), fmt::format("{}{:08x}", tool_run, std::random_device()())},
      series_file_(paths_.directory, paths_.temporary("series")) {
  lock_.emplace(paths_.directory, [](const std::string& text) { complain(text); });
  remove_own_leftovers();
  stream::settle_fork(paths_);
}

void Workplace::remove_own_leftovers() const {
  for (const std::string& name : storage::list(paths_.directory)) {
    const auto hidden = stream::HiddenName::parse(name);
    if (hidden && hidden->run.rfind(tool_run, 0) == 0) remove_temporary(paths_, paths_.file(name));
  }
}

storage::Path Workplace::path_of(std::int64_t step) const {
  return paths_.file(format::snapshot_name(step));
}

void Workplace::put(const format::ChunkedSnapshot& snapshot,
                    const std::function<void(const storage::Path&)>& last_check) {
  const storage::Path temporary = paths_.temporary("snapshot");
  Progress progress("writing " + format::snapshot_name(snapshot.seal.step), 2 * snapshot.size());
  try {
    format::write_chunked(temporary, snapshot,
                          [&](std::uint64_t bytes) { progress.advance(bytes); });
    if (last_check) last_check(temporary);
    lock_->confirm();
    storage::rename(temporary, path_of(snapshot.seal.step));
  } catch (...) {
    base::attempt([&] { storage::remove(temporary); });
    throw;
  }
  storage::sync_directory(paths_.directory);
}

void Workplace::copy_record(const std::string& from, std::string_view name) {
  auto file = storage::File::open_if_present(fs::path(from) / name, O_RDONLY | O_NONBLOCK);
  if (!file || storage::exists(paths_.file(name))) return;
  std::string text(file->status().size, '\0');
  text.resize(file->read(text.data(), text.size(), 0));
  put_record(name, text);
}

void Workplace::put_record(std::string_view name, std::string_view text) {
  storage::replace_file(paths_.file(name), paths_.temporary("record"), text);
  storage::sync_directory(paths_.directory);
}

}  // namespace apio::tool
