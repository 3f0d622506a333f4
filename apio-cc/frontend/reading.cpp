#include "frontend/reading.hpp"

#include <functional>

#include "frontend/clang_versions.hpp"
#include "frontend/parse.hpp"
#include "wrapper/invocation.hpp"

namespace apio::cc {

static std::string standard_flag(bool cxx, const Toolchain& toolchain) {
  // The version macro of a draft lies between those of two standards, and means the later one.
  // Every Clang knows C++23 and C23 by the names of their drafts.
  using Row = std::pair<long, const char*>;
  static const std::vector<Row> cxx_standards{{199711, "++98"}, {201103, "++11"}, {201402, "++14"},
                                              {201703, "++17"}, {202002, "++20"}, {202302, "++2b"}};
  static const std::vector<Row> c_standards{
      {199409, "89"}, {199901, "99"}, {201112, "11"}, {201710, "17"}};
  const long version = toolchain.number(cxx ? "__cplusplus" : "__STDC_VERSION__");
  const std::string flag = toolchain.number("__STRICT_ANSI__") != 0 ? "-std=c" : "-std=gnu";
  for (const auto& [latest, name] : cxx ? cxx_standards : c_standards) {
    if (version <= latest) return flag + name;
  }
  return flag + (cxx ? lowering::newest_cxx_standard : "2x");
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
  // The default version of OpenMP differs from one Clang to the next.
  if (toolchain.number("_OPENMP") != 0) append(flags, {"-fopenmp", "-fopenmp-version=51"});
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

// Fills in what the linker and learn/ want to know without loading the program.
static void summarise(Module& module, Program& program) {
  module.has_main = program.main() != 0;
  for (const auto& [symbol, id] : program.function_symbols) {
    const Function& function = program.functions[id];
    if (function.body != 0) module.defines.insert(symbol);
    if (function.kind != Function::Kind::unseen) continue;
    // As defined_names gives it: the last word of "~Grid", "operator=" or "operator bool".
    const std::set<std::string> words = words_in(function.name);
    const bool is_operator = words.count("operator") != 0 || words.empty();
    module.wants[symbol] = {is_operator ? "operator" : *words.begin(), function.owner, true};
  }
  for (const auto& [symbol, id] : program.global_symbols) {
    const Global& global = program.globals[id];
    if (global.defined) module.defines.insert(symbol);
    if (!global.defined && !global.system && global.holds_pointers)
      module.wants[symbol] = {global.name, "", false};
  }
  module.has_steps = program.function_symbols.count("apio_begin_step") != 0;
  module.has_directive = any_of(program.functions, std::mem_fn(&Function::has_directive));
  for (Id file = 1; file < program.files.size(); ++file) {
    const Source* source = &module.unit.files[file - 1].source;
    program.files[file].source = {std::shared_ptr<const Source>(), source};
  }
  module.sites = find_sites(program);
}

Module read_source(const SourceCommand& source, const std::string& include_directory,
                   Toolchains& toolchains, Program& program) {
  const Command command(source.words);
  const Argument& input = command.arguments.back();
  Words key = command.preprocessor();
  append(key, {source.directory, input.language});
  const Toolchain& toolchain = toolchains.try_emplace(key, command, input).first->second;

  Module module;
  module.stamps.add_program(command.compiler.back());
  module.stamps.add_program(toolchain.driver);
  module.cxx = toolchain.number("__cplusplus") >= 201103;
  module.clang = toolchain.number("__clang__") != 0;
  ParseRequest request;
  request.name = input_name(input);
  request.text = source.text ? *source.text : read_input(input);
  request.flags = clang_flags(command, input, toolchain);
  request.header = path_in(include_directory, "apio/directives.h");
  request.macros = toolchain.macros;
  request.cxx = module.cxx;
  request.preprocess_only = command.lists_dependencies();
  if (toolchain.number("_OPENACC") != 0)
    program.unsupported = "OpenACC's copies to the host are not followed";
  parse(request, module.unit, program);

  for (const File& file : module.unit.files) module.stamps.add(file.path, file.digest);
  for (const std::string& path : module.unit.absent)
    module.stamps.add_absent(path_in(source.directory, path));
  summarise(module, program);
  // A probe is a call on the host.
  if (toolchain.number("_OPENACC") != 0) module.sites.clear();
  return module;
}

}  // namespace apio::cc
