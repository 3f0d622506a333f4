#include "modules/stamps.hpp"

#include <sys/stat.h>

#include <chrono>
#include <cstdlib>

#include "base/files.hpp"

namespace apio::cc {
namespace {

constexpr std::int64_t second = 1'000'000'000;

std::optional<FileStates::Status> status_of(const std::string& path) {
  struct stat found{};
  if (stat(path.c_str(), &found) != 0) return std::nullopt;
  const auto nanoseconds = [](const timespec& time) {
    return (time.tv_sec * second) + time.tv_nsec;
  };
  return FileStates::Status{found.st_ino, found.st_size, nanoseconds(found.st_mtim),
                            nanoseconds(found.st_ctim)};
}

}  // namespace

const std::optional<FileStates::Status>& FileStates::status(const std::string& path) {
  const auto [known, fresh] = statuses_.try_emplace(path);
  if (fresh) known->second = status_of(path);
  return known->second;
}

const std::string& FileStates::contents(const std::string& path) {
  const auto [known, fresh] = digests_.try_emplace(path);
  if (fresh && is_file(path)) known->second = digest(read_file(path));
  return known->second;
}

Stamps::Stamps()
    : begun_(
          std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()) {}

// A file that changed about when it was read may change again within one tick of the file system's
// clock, and keep its status.
void Stamps::add(const std::string& path, const std::string& contents) {
  auto status = status_of(path);
  const std::int64_t changed = status ? std::get<3>(*status) : 0;
  const std::int64_t tick = changed % second == 0 ? 2 * second : second / 20;
  if (changed > begun_ - tick) status.reset();
  files_[path] = {status, contents};
}

void Stamps::add_program(const std::string& name) {
  const char* search = std::getenv("PATH");
  const Words directories =
      includes(name, "/") || search == nullptr ? Words{"."} : split(search, ':');
  for (const std::string& directory : directories) {
    const std::string path = path_in(real_path(directory), name);
    if (!is_file(path)) continue;
    files_[path] = {status_of(path), ""};
    return;
  }
}

void Stamps::add(const Stamps& other) {
  for (const auto& [path, stamp] : other.files_) {
    torn_ = files_.try_emplace(path, stamp).first->second.second != stamp.second || torn_;
  }
  absent_.insert(other.absent_.begin(), other.absent_.end());
}

bool Stamps::hold(FileStates& states) const {
  const auto is_same = [&](const auto& file) {
    const auto& [status, contents] = file.second;
    return (status && status == states.status(file.first)) ||
           (!contents.empty() && contents == states.contents(file.first));
  };
  return !torn_ && all_of(files_, is_same) &&
         all_of(absent_, [&](const std::string& path) { return !states.status(path); });
}

}  // namespace apio::cc
