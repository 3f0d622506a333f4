#include "wrapper/toolchain.hpp"

#include <cstdlib>

#include "wrapper/process.hpp"

namespace apio::cc {

Toolchain::Toolchain(const Command& command, const Argument& input) {
  Words words = command.preprocessor();
  append(words, {"-w", "-E", "-dM", "-v", "-x", is_cxx(input) ? "c++" : "c", "/dev/null"});
  const ProcessResult probe = run(words, Capture::both);
  if (probe.status != 0) {
    // Again without -v, which buries the cause.
    words.erase(words.end() - 4);
    throw Failure("'" + command.compiler.back() + "' fails on an empty file:\n" +
                  run(words, Capture::both).err);
  }
  // GCC translates these headings, but keeps their punctuation.
  Words* list = nullptr;
  for (const std::string& line : split(probe.err, '\n')) {
    if (starts_with(line, "COLLECT_GCC=")) driver = line.substr(line.find('=') + 1);
    if (includes(line, "#include") && !starts_with(line, " ")) {
      list = line.find('<') == std::string::npos ? &quote_directories : &directories;
    } else if (list != nullptr && starts_with(line, " ")) {
      list->push_back(line.substr(1));
    } else {
      list = nullptr;
    }
  }
  const std::string define = "#define ";
  for (const std::string& line : split(probe.out, '\n')) {
    const std::size_t end = line.find_first_of("( ", define.size());
    if (!starts_with(line, define) || end == std::string::npos || line[end] == '(') continue;
    macros[line.substr(define.size(), end - define.size())] = line.substr(end + 1);
  }
}

long Toolchain::number(const std::string& macro) const {
  const auto found = macros.find(macro);
  return found == macros.end() ? 0 : std::strtol(found->second.c_str(), nullptr, 10);
}

}  // namespace apio::cc
