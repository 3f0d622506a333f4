// Keeps the private copies' paths out of everything that the compiler writes.
#pragma once

#include <map>
#include <string>

#include "wrapper/command.hpp"

namespace apio::cc {

// From a copy's path to its original's name.
using Originals = std::map<std::string, std::string>;

// For debug information and __BASE_FILE__. They go after the user's own maps, and include them.
Words prefix_maps(const Command& command, const Originals& originals, bool clang);

// For messages and preprocessed text.
std::string with_original_names(std::string text, const Originals& originals);

// Runs `words`, the rewritten form of `command`, then mends its depfiles and preprocessed text.
// The depfiles also get the files in `read`. Returns its exit status.
int compile(const Command& command, const Words& words, const Originals& originals,
            const Words& read);

}  // namespace apio::cc
