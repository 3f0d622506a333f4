// --apio-compdb: reads those sources of a compile_commands.json that a program turns out to need.
#pragma once

#include "driver/reading.hpp"

namespace apio::cc {

class Database {
 public:
  // `command` is the one that is running. Throws Failure if the file cannot be read.
  Database(const std::string& directory, const Command& command, std::string include_directory);

  // The programs that the own units of `program` are part of, each with the sources that it calls
  // into. With no main in sight, that is `program` and what it calls.
  std::vector<Program> complete(Program program);

  // The database, and the user's files that were read through it.
  const std::set<std::string>& files_read() const { return files_read_; }

 private:
  struct Entry {
    std::string directory;
    std::string path;
    Words words;
    bool same_target = false;  // It is in the same CMake target as the running command.
    std::optional<std::set<std::string>> defined;
    std::set<std::string> mentioned;
  };
  // A function or a global that the program uses and does not yet define.
  struct Wanted {
    std::string name;
    std::string owner;
    bool is_function = false;
    bool operator<(const Wanted& other) const {
      return std::tie(name, owner) < std::tie(other.name, other.owner);
    }
  };

  static bool defines(Entry& entry, const std::string& name);
  static std::set<Wanted> wanted(const Program& program);
  std::vector<Entry*> sources_of(const Wanted& wanted, const Program& program);
  void read(const Entry& entry, Program& program);
  void read_callees(Program& program);

  std::string path_;
  std::string include_directory_;
  std::set<std::string> files_read_{real_path(path_)};
  std::vector<Entry> entries_;
  std::vector<std::unique_ptr<Unit>> units_;
};

}  // namespace apio::cc
