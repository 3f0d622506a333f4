// Modules as files. Only the build of apio-cc that wrote one can read it.
#pragma once

#include "ir/program.hpp"
#include "modules/module.hpp"

namespace apio::cc {

void save_module(const std::string& path, const Module& module, const Program& program);
// Gives nothing if the file is missing or damaged.
std::optional<Module> load_module(const std::string& path);
// Throws Failure then, and removes the file.
Program load_program(const std::string& path);

// What apio-cc asks of apio-frontend.
struct LoweringOrder {
  std::string include_directory;
  std::vector<std::pair<SourceCommand, std::string>> sources;  // Each with its module's path.
};
std::string pack_order(const LoweringOrder& order);
LoweringOrder unpack_order(const std::string& packed);

}  // namespace apio::cc
