// The entry to this folder, which is the only one that uses Clang.
#pragma once

#include "modules/module.hpp"
#include "wrapper/toolchain.hpp"

namespace apio::cc {

// By directory and command, since most sources of a build have the same flags.
using Toolchains = std::map<Words, Toolchain>;

// Has Clang read a source as its command would compile it, in the current directory. `program` must
// be empty.
Module read_source(const SourceCommand& source, const std::string& include_directory,
                   Toolchains& toolchains, Program& program);

}  // namespace apio::cc
