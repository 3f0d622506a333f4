// Tells whether the files that something was made from are still as they were.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>

namespace apio::cc {

// Looks at each file once.
class FileStates {
 public:
  // The inode, the size, and the times of the last change to the contents and to the inode.
  using Status = std::tuple<std::uint64_t, std::int64_t, std::int64_t, std::int64_t>;

  const std::optional<Status>& status(const std::string& path);
  // Empty if it cannot be read.
  const std::string& contents(const std::string& path);

 private:
  std::unordered_map<std::string, std::optional<Status>> statuses_;
  std::unordered_map<std::string, std::string> digests_;
};

// Make it before any of its files is read.
class Stamps {
 public:
  Stamps();

  // `contents` is the digest of what was read.
  void add(const std::string& path, const std::string& contents);
  void add_absent(const std::string& path) { absent_.insert(path); }
  // A program by its name in a command.
  void add_program(const std::string& name);
  void add(const Stamps& other);

  bool hold(FileStates& states) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(files_, absent_, torn_);
  }

 private:
  // With no status, only the digest can tell. With no digest, only the status.
  using Stamp = std::pair<std::optional<FileStates::Status>, std::string>;

  std::int64_t begun_;
  std::map<std::string, Stamp> files_;
  std::set<std::string> absent_;
  bool torn_ = false;  // A file was read twice, and had changed.
};

}  // namespace apio::cc
