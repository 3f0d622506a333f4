#include "disk/trees.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "disk/file_writer.hpp"
#include "storage/file.hpp"

namespace apio::foam {
namespace {

namespace fs = std::filesystem;

void sync_file(const std::string& path) {
  if (fs::is_regular_file(fs::symlink_status(path)) && access(path.c_str(), R_OK) == 0) {
    storage::File(path, O_RDONLY).sync();
  }
}

// Returns false, and does nothing, if the two paths are on different file systems.
bool rename_within_file_system(const std::string& from, const std::string& to) {
  const int result = storage::file_system().rename(from, to);
  if (result == -EXDEV) return false;
  if (result == -EINTR) return rename_within_file_system(from, to);
  if (result != 0) {
    throw std::system_error(-result, std::generic_category(),
                            "cannot rename a file to '" + to + "'");
  }
  return true;
}

void move_file(const std::string& from, const std::string& to) {
  if (!rename_within_file_system(from, to)) {
    // OpenFOAM ignores a name that ends in a tilde.
    const std::string copy = to + "~tmp~";
    storage::remove(copy);
    fs::copy(from, copy, fs::copy_options::copy_symlinks);
    sync_file(copy);
    storage::rename(copy, to);
    storage::remove(from);
  }
  if (!fs::is_directory(other_variant(to))) storage::remove(other_variant(to));
}

}  // namespace

// NOLINTBEGIN(misc-no-recursion): directories form a tree
void remove_tree(const std::string& path) {
  if (!fs::is_directory(fs::symlink_status(path))) return storage::remove(path);
  for (const std::string& name : storage::list(path)) remove_tree(fs::path(path) / name);
  storage::remove_if_empty(path);
}

void sync_tree(const std::string& directory, bool files_too) {
  for (const auto& entry : fs::directory_iterator(directory)) {
    if (!entry.is_symlink() && entry.is_directory()) {
      sync_tree(entry.path(), files_too);
    } else if (files_too) {
      sync_file(entry.path());
    }
  }
  storage::sync_directory(directory);
}

void merge_tree(const std::string& from, const std::string& to) {
  if (!fs::is_directory(fs::symlink_status(from))) return move_file(from, to);
  if (!fs::is_directory(to)) {
    if (rename_within_file_system(from, to)) return;
    storage::make_one_directory(to);
  }
  for (const std::string& name : storage::list(from)) {
    merge_tree(fs::path(from) / name, fs::path(to) / name);
  }
  storage::sync_directory(to);
  storage::remove_if_empty(from);
}
// NOLINTEND(misc-no-recursion)

}  // namespace apio::foam
