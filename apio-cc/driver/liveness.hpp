// The real compiler, not Clang, decides which #if arms are live.
#pragma once

#include "text/unit.hpp"

namespace apio::cc {

struct Liveness {
  std::map<std::size_t, int> met;  // How often the real preprocessor met each live site.
  std::string errors;  // For directives that Clang never met, which cannot be rewritten.
};

// Reads the real preprocessor's output for a source whose directives were replaced by markers.
Liveness read_liveness(const std::string& preprocessed);

// The errors in a site that the real preprocessor met `met` times. `checked` is false if Clang only
// preprocessed the source.
std::string errors_of(const Unit& unit, const Site& site, int met, bool checked);

}  // namespace apio::cc
