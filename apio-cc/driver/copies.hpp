// Compiles edits to the user's files without touching those files.
#pragma once

#include "text/unit.hpp"
#include "wrapper/process.hpp"

namespace apio::cc {

// Writes a private copy of each edited file and of every file that leads to one. A copy starts
// with a #line that names its original, and each of its includes still means the same file.
// Returns the copies' paths; with any edit at all, the source's is among them.
std::map<FileId, std::string> write_copies(const Unit& unit, Edits edits,
                                           TemporaryDirectory& directory);

// The edited source as one text, with the edited files in place of their #include lines.
std::string flatten(const Unit& unit, const Edits& edits);

}  // namespace apio::cc
