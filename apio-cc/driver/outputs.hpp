// Keeps the private copies' paths out of everything that the compiler writes.
#pragma once

#include <map>

#include "wrapper/command.hpp"

namespace apio::cc {

// From a copy's path to its original's name.
using Originals = std::map<std::string, std::string>;

// Flags that give the originals' paths to debug information and __BASE_FILE__. They go after the
// user's own prefix maps, and apply those too.
Words prefix_maps(const Command& command, const Originals& originals, bool clang);

// Replaces the copies' paths in messages or preprocessed text.
std::string with_original_names(std::string text, const Originals& originals);

// What a command's depfile needs beyond the compiler's own list.
struct Dependencies {
  Words files;
  Words optional_files;  // Make must go on if one of these is removed.
};

// Runs `words`, the rewritten form of `command`, then corrects its depfiles and preprocessed text.
// Returns its exit status.
int compile(const Command& command, const Words& words, const Originals& originals,
            const Dependencies& more);

}  // namespace apio::cc
