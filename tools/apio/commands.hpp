// The tool's commands. Each returns whether all was sound, or equal. A wrong call is a Failure with
// Code::argument, or with Code::busy or Code::exists for a place that is not to be written.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "numbers.hpp"
#include "options/bounds.hpp"
#include "sample/selection.hpp"

namespace apio::tool {

struct Request {
  std::vector<std::string> paths;
  bool json = false;
};

struct DiffOptions {
  std::optional<Tolerance> tolerance;  // None compares bits.
  std::vector<std::string> only;
  std::uint64_t memory = std::uint64_t{256} << 20;
};

// Each item is a number, or a range of them.
struct Removal {
  std::vector<std::string> steps;
  std::vector<std::string> branches;
};

struct Watching {
  bool once = false;
  double interval = 1;       // In seconds.
  std::uint64_t keep = 100;  // 0 keeps all.
};

bool ls(const Request& request);
bool verify(const Request& request);
bool diff(const Request& request, const DiffOptions& options);
bool report(const Request& request);
bool extract(const Request& request, const sample::Selection& selection, bool follow);
bool repack(const Request& request, bool in_place, const Bounds& bounds);
bool rm(const Request& request, const Removal& removal);
bool steer(const Request& request);
bool watch(const Request& request, const sample::Selection& selection, const Watching& how);

}  // namespace apio::tool
