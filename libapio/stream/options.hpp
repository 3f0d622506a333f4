// A stream's options. docs/options.md gives their meanings.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/file.hpp"

namespace apio::stream {

enum class Mode : std::uint8_t { pipeline, copy, classic, sync, off };
enum class OnError : std::uint8_t { return_code, abort };
enum class Existing : std::uint8_t { branch, replace, refuse };
enum class Precision : std::uint8_t { native, f32 };

struct Options {
  std::int64_t every = 1;
  double every_time = 0;  // Where it is not 0, it replaces `every`.
  std::uint64_t buffer = std::uint64_t{256} << 20;
  Mode mode = Mode::pipeline;
  bool check = false;
  OnError on_error = OnError::return_code;
  storage::Direct direct = storage::Direct::automatic;
  bool report = false;
  std::int64_t keep = 0;  // 0 keeps all.
  Existing existing = Existing::branch;
  Precision precision = Precision::native;
  std::vector<int> stop_signals;
};

// The options of the stream called `name`: the program's, then APIO_OPTIONS over those.
Options parse_options(std::string_view name, std::string_view code, std::string_view environment);

// The options that are not at their defaults, spelt one way, for ranks to compare.
std::string describe(const Options& options);
std::string_view name_of(Mode mode);

}  // namespace apio::stream
