#include "driver/reading.hpp"

#include "driver/flags.hpp"
#include "wrapper/invocation.hpp"
#include "wrapper/toolchain.hpp"

namespace apio::cc {

ParsedSource read_source(const Command& command, const Argument& input,
                         const std::string& include_directory, Program& program) {
  const Toolchain toolchain(command, input);
  ParseRequest request;
  request.name = input_name(input);
  request.text = read_input(input);
  request.flags = clang_flags(command, input, toolchain);
  request.header = path_in(include_directory, "apio/directives.h");
  request.macros = toolchain.macros;
  request.cxx = toolchain.number("__cplusplus") >= 201103;
  request.preprocess_only = command.lists_dependencies();
  if (toolchain.number("_OPENACC") != 0)
    program.unsupported = "OpenACC's copies to the host are not followed";
  return {parse(request, program), request.cxx, toolchain.number("__clang__") != 0};
}

Words users_files(const Unit& unit) {
  std::set<std::string> paths;
  if (is_file(unit.files.front().path)) paths.insert(unit.files.front().path);
  for (const auto& [name, file] : unit.forced) {
    if (!unit.files[file].system) paths.insert(unit.files[file].path);
  }
  for (const File& file : unit.files) {
    for (const auto& [offset, inclusions] : file.inclusions) {
      for (const Inclusion& inclusion : inclusions) {
        if (!unit.files[inclusion.file].system) paths.insert(unit.files[inclusion.file].path);
      }
    }
  }
  return {paths.begin(), paths.end()};
}

}  // namespace apio::cc
