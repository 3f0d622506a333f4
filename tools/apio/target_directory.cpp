#include "target_directory.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "catalog.hpp"
#include "console.hpp"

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
  series::require_idle(destination);
}

TargetDirectory::TargetDirectory(const storage::Path& directory)
    : directory_(
          {make_and_pin(directory), fmt::format("{}{:08x}", tool_run, std::random_device()())},
          [](const std::string& text) { complain(text); }),
      series_file_(paths().directory, paths().temporary("series")) {
  remove_hidden_files(
      paths(), [](const series::HiddenName& name) { return name.run.rfind(tool_run, 0) == 0; });
}

storage::Path TargetDirectory::path_of(std::int64_t step) const {
  return paths().file(format::snapshot_name(step));
}

void TargetDirectory::put(const sample::NewSnapshot& snapshot,
                          const std::function<void(const storage::Path&)>& last_check) {
  const storage::Path temporary = paths().temporary("snapshot");
  Progress progress("writing " + format::snapshot_name(snapshot.header.step), 2 * snapshot.size());
  try {
    sample::CompressedFile(snapshot).write(temporary,
                                           [&](std::uint64_t bytes) { progress.advance(bytes); });
    if (last_check) last_check(temporary);
    directory_.require_lock();
    storage::rename(temporary, path_of(snapshot.header.step));
  } catch (...) {
    base::attempt([&] { storage::remove(temporary); });
    throw;
  }
  storage::sync_directory(paths().directory);
}

void TargetDirectory::copy_record(const std::string& from, std::string_view name) {
  auto file = storage::File::open_if_present(fs::path(from) / name, O_RDONLY | O_NONBLOCK);
  if (!file || storage::exists(paths().file(name))) return;
  put_record(name, file->read_all());
}

void TargetDirectory::put_record(std::string_view name, std::string_view text) {
  storage::replace_file(paths().file(name), paths().temporary("record"), text);
  storage::sync_directory(paths().directory);
}

}  // namespace apio::tool
