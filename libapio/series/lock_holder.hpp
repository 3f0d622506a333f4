// What a directory's lock file says of the job that holds it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "storage/file.hpp"

namespace apio::series {

struct LockHolder {
  enum class Life : std::uint8_t { alive, dead, unknown };

  std::uint64_t token = 0;  // Random.
  std::string host;
  std::string system;  // Equal for processes that can look each other up by id.
  std::int64_t pid = 0;
  std::string started;  // Tells the process from a later one with its id.
  std::int64_t user = 0;
  std::string job;         // The batch system's name for it, if there is one.
  std::uint64_t beat = 0;  // The heartbeat: it goes up for as long as the holder lives.
  std::int64_t time = 0;   // Of that beat, in seconds since the epoch.

  static LockHolder this_process();
  // Nothing if the file is empty, or is not a whole record.
  static std::optional<LockHolder> read(storage::File& file);
  // Counts a heartbeat, and writes the record.
  void write(storage::File& file);

  bool same_beat(const LockHolder& other) const {
    return token == other.token && beat == other.beat;
  }
  // Unknown for a process of another system.
  Life life() const;
  // By this system's clock, which may differ from the holder's.
  std::int64_t seconds_since_beat() const;
  // "process 4711 of user 1000 on node17, job 123456"
  std::string describe() const;
};

}  // namespace apio::series
