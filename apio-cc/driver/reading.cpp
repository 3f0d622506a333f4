#include "driver/reading.hpp"

#include "wrapper/invocation.hpp"
#include "wrapper/toolchain.hpp"

namespace apio::cc {

static std::string standard_flag(bool cxx, const Toolchain& toolchain) {
  // The version macro of a draft lies between those of two standards, and means the later one.
  using Row = std::pair<long, const char*>;
  static const std::vector<Row> cxx_standards{{199711, "++98"}, {201103, "++11"}, {201402, "++14"},
                                              {201703, "++17"}, {202002, "++20"}, {202302, "++23"}};
  static const std::vector<Row> c_standards{
      {199409, "89"}, {199901, "99"}, {201112, "11"}, {201710, "17"}};
  const long version = toolchain.number(cxx ? "__cplusplus" : "__STDC_VERSION__");
  const std::string flag = toolchain.number("__STRICT_ANSI__") != 0 ? "-std=c" : "-std=gnu";
  for (const auto& [latest, name] : cxx ? cxx_standards : c_standards) {
    if (version <= latest) return flag + name;
  }
  return flag + (cxx ? "++26" : "23");
}

static void add_search_path(const Command& command, const Toolchain& toolchain, Words& flags) {
  flags.emplace_back("-nostdinc");
  for (const std::string& directory : toolchain.quote_directories) {
    append(flags, {"-iquote", directory});
  }
  // Whatever precedes the user's last -I is no system directory either.
  const Words& directories = toolchain.directories;
  const auto last_user = std::find_if(directories.rbegin(), directories.rend(), [&](auto& path) {
    return any_of(command.arguments, [&](auto& argument) {
      return argument.name == "-I" && argument.value == path && path != "/usr/include" &&
             path != "/usr/local/include";
    });
  });
  for (auto directory = directories.begin(); directory != directories.end(); ++directory) {
    if (directory < last_user.base()) {
      append(flags, {"-I", *directory});
    } else if (is_file(path_in(*directory, "stdarg.h")) &&
               is_file(path_in(*directory, "iso646.h"))) {
      // The compiler's own headers, which only it can read. Clang's take their place.
      append(flags, {"-isystem", APIO_CLANG_RESOURCES "/include", "-idirafter", *directory});
    } else {
      append(flags, {"-isystem", *directory});
    }
  }
}

// The flags under which Clang reads a source as the real compiler does. They are built from what
// that compiler reports and from a list of known flags, since Clang refuses many of GCC's.
static Words clang_flags(const Command& command, const Argument& input,
                         const Toolchain& toolchain) {
  const bool cxx = is_cxx(input);
  Words flags{"-x", cxx ? "c++" : "c", standard_flag(cxx, toolchain), "-Wno-everything"};
  append(flags, {"-ferror-limit=0", "-fno-caret-diagnostics"});
  // GCC's omp.h gives the attribute __malloc__ an argument.
  flags.emplace_back("-D__malloc__(...)=__malloc__");
  if (toolchain.number("_OPENMP") != 0) flags.emplace_back("-fopenmp");
  add_search_path(command, toolchain, flags);
  for (const auto& [name, replacement] : toolchain.macros) {
    if (!starts_with(name, "__") && name != "_OPENMP") {
      flags.push_back(std::string("-D").append(name).append("=").append(replacement));
    }
  }
  for (const Argument& argument : command.arguments) {
    if (argument.role == Role::dialect || argument.role == Role::macro) {
      append(flags, argument.words);
    } else if (argument.role == Role::forced_include) {
      // -Xclang bypasses Clang's driver, which would pick up GCC's precompiled header.
      append(flags, {"-Xclang", argument.name, "-Xclang", argument.value});
    }
  }
  return flags;
}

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

std::set<std::string> users_files(const Unit& unit) {
  std::set<std::string> paths;
  if (is_file(unit.files.front().path)) paths.insert(unit.files.front().path);
  for (const auto& [name, file] : unit.forced) {
    if (!unit.files[file].system) paths.insert(unit.files[file].path);
  }
  for (const File& file : unit.files) {
    for (const Inclusion& inclusion : file.inclusions) {
      if (!unit.files[inclusion.file].system) paths.insert(unit.files[inclusion.file].path);
    }
  }
  return paths;
}

}  // namespace apio::cc
