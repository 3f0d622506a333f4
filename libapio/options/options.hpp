// A stream's options. docs/options.md gives their meanings.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "options/bounds.hpp"
#include "options/setting.hpp"
#include "storage/file.hpp"

namespace apio {

enum class Mode : std::uint8_t { pipeline, copy, classic, sync, off };
enum class Check : std::uint8_t { guard, on, off };
enum class OnError : std::uint8_t { return_code, abort };
enum class Existing : std::uint8_t { branch, replace, refuse };
enum class Absent : std::uint8_t { error, keep };
enum class Precision : std::uint8_t { native, f32 };

struct Options {
  std::int64_t every = 1;
  double every_time = 0;                // Where it is not 0, it replaces `every`.
  std::optional<std::uint64_t> buffer;  // Nothing is auto.
  Mode mode = Mode::pipeline;
  Check check = Check::guard;
  OnError on_error = OnError::return_code;
  storage::Direct direct = storage::Direct::automatic;
  bool report = false;
  bool trace = false;
  bool steer = false;
  std::int64_t learn = 32;
  std::int64_t keep = 0;  // 0 keeps all.
  Existing existing = Existing::branch;
  Absent absent = Absent::error;
  Precision precision = Precision::native;
  bool compress = false;
  Bounds bounds;
  std::vector<int> stop_signals;

  static constexpr std::int64_t automatic_files = 0;
  static constexpr std::int64_t file_per_node = -1;
  static constexpr std::int64_t most_files = 16384;
  std::int64_t files = automatic_files;
  std::uint64_t stripe_size = 0;  // 0 leaves these two to the file system.
  int stripe_count = 0;
  std::uint64_t piece = 0;  // 0 leaves these two to the Tuner.
  std::int64_t writes = 0;
  std::string stage;
  std::int64_t in_flight = 0;  // 0 is auto: see snapshots_in_flight().
  std::vector<int> writer_cpus;
  std::int64_t io_ranks = 0;
  std::uint64_t io_buffer = std::uint64_t{1} << 30;

  bool compresses() const { return compress || bounds.lossy(); }

  // How many snapshots may be uncommitted when a step ends. When every step is written, a commit
  // takes about four steps' calls to complete, so with four the solver waits only for a slow disk.
  std::size_t snapshots_in_flight() const {
    if (mode == Mode::sync) return 0;
    return in_flight > 0 ? static_cast<std::size_t>(in_flight) : stage.empty() ? 4 : 32;
  }
};

// The options of the stream called `name`: the program's, then apio.toml's, then APIO_OPTIONS.
// But the program's mode=off stands, since it may be reading a directory that must not change.
Options parse_options(std::string_view name, std::string_view code, std::string_view environment,
                      const std::vector<Setting>& file = {});
// The settings of APIO_OPTIONS that name a stream.
std::vector<Section> environment_sections(std::string_view name, std::string_view environment);

// The options that are not at their defaults, spelt one way, for ranks to compare. What may differ
// from node to node is left out.
std::string describe(const Options& options);
std::string_view name_of(Mode mode);

}  // namespace apio
