// apio-frontend: lowers the sources that apio-cc lists on its standard input, and stores a module
// for each. It is a program of its own, since Clang takes longer to load than a small source takes
// to compile.
#include <unistd.h>

#include <filesystem>
#include <iostream>

#include "frontend/reading.hpp"
#include "modules/archive.hpp"
#include "modules/store.hpp"
#include "wrapper/process.hpp"

namespace apio::cc {
namespace {

// The jobs of a parallel build all want the same modules. Each lowers those that no other is at,
// and then waits for the rest.
void lower_all(const LoweringOrder& order) {
  Toolchains toolchains;
  std::vector<bool> done(order.sources.size());
  for (const bool waits : {false, true}) {
    for (std::size_t i = 0; i < done.size(); ++i) {
      if (done[i]) continue;
      const auto& [source, path] = order.sources[i];
      const FileLock lock(path + ".lock", waits);
      done[i] = lock.held();
      if (!done[i]) continue;
      FileStates states;
      if (const auto stored = load_module(path); stored && stored->stamps.hold(states)) continue;
      std::filesystem::current_path(source.directory);
      Program program;
      const Module module = read_source(source, order.include_directory, toolchains, program);
      save_module(path, module, program);
    }
  }
}

}  // namespace
}  // namespace apio::cc

int main() {
  try {
    apio::cc::lower_all(apio::cc::unpack_order(apio::cc::read_all(STDIN_FILENO)));
    return 0;
  } catch (const apio::cc::Interrupted& interrupted) {
    apio::cc::die_of(interrupted.signal);
  } catch (const std::exception& error) {
    std::cerr << "apio-cc: error: " << error.what() << "\n";
    return 1;
  }
}
