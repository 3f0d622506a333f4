#include "driver/flags.hpp"

#include <algorithm>

namespace apio::cc {
namespace {

std::string standard_flag(bool cxx, const Toolchain& toolchain) {
  // A draft's value lies between those of two standards.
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

void add_search_path(const Command& command, const Toolchain& toolchain, Words& flags) {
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

}  // namespace

Words clang_flags(const Command& command, const Argument& input, const Toolchain& toolchain) {
  const bool cxx = is_cxx(input);
  // GCC's omp.h gives the attribute __malloc__ an argument.
  Words flags{"-x",
              cxx ? "c++" : "c",
              standard_flag(cxx, toolchain),
              "-Wno-everything",
              "-ferror-limit=0",
              "-fno-caret-diagnostics",
              "-D__malloc__(...)=__malloc__"};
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
      // Past Clang's driver, which would pick up GCC's precompiled header.
      append(flags, {"-Xclang", argument.name, "-Xclang", argument.value});
    }
  }
  return flags;
}

}  // namespace apio::cc
