#include "wrapper/invocation.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <filesystem>
#include <iostream>

#include "wrapper/process.hpp"

namespace apio::cc {

// Our flags come before the compiler; those that start with --apio- may also come after it.
static void separate_flags(const Words& words, Words& own, Words& compiler) {
  for (const std::string& word : words) {
    if (starts_with(word, compiler.empty() ? "-" : "--apio-")) {
      own.push_back(word);
    } else if (!compiler.empty() || base_name(word) != "apio-cc") {
      // A second apio-cc, as when it is both CC and CMake's launcher, is dropped.
      compiler.push_back(word);
    }
  }
}

static void add_apio_flags(Words& words, const std::string& include, const std::string& lib) {
  const Command command(words);
  if (any_of(command.arguments, is_c_family)) words.push_back("-I" + include);
  // An OpenFOAM solver's directives go to the adapter, and its MPI need not be libapio's.
  if (contains(words, "-lapioFoamDirectives")) return;
  // -Xlinker, since -Wl would split a path at its commas.
  if (command.links()) append(words, {"-L" + lib, "-Xlinker", "-rpath", "-Xlinker", lib, "-lapio"});
}

// CLI11's own help would show "--apio-compdb DIR", where DIR would be taken for the compiler.
static std::string help(const CLI::App* app, const std::string& /*name*/,
                        CLI::AppFormatMode /*mode*/) {
  constexpr std::size_t column = 33;
  std::string text = app->get_description() + "\n\nUsage: apio-cc [OPTIONS] COMPILER ARGS...\n\n";
  for (const CLI::Option* option : app->get_options()) {
    std::string spelling = "  --" + option->get_lnames().front() + option->get_option_text();
    spelling.resize(std::max(column, spelling.size() + 1), ' ');
    text += spelling + option->get_description() + "\n";
  }
  return text +
         "\nOptions also come from APIO_CC_FLAGS. For example:\n"
         "  apio-cc mpicc -O2 solver.c -o solver\n";
}

int with_invocation(int argc, char** argv, int (*run)(const Invocation&)) {
  constexpr int wrong_call = 2;
  try {
    const char* environment = std::getenv("APIO_CC_FLAGS");
    Words own = split_words(environment != nullptr ? environment : "");
    Words words;
    separate_flags({argv + 1, argv + argc}, own, words);

    bool emit = false;
    CLI::App app(
        "Runs a C or C++ compiler, turning #FU and #LU into calls to AP-IO, and adding AP-IO's\n"
        "include and link flags.",
        "apio-cc");
    app.formatter_fn(help);
    app.set_version_flag("--version", "apio-cc " APIO_VERSION);
    app.add_flag("--apio-emit", emit, "Print the rewritten source; compile nothing");
    AnalysisOptions analysis;
    std::string database;
    app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    app.add_flag("--apio-auto", analysis.auto_place,
                 "Place FU and LU for the fields that have none");
    app.add_flag("--apio-schedule{best}", analysis.schedule, "Reorder the step's segments")
        ->option_text("[=best|paper]")
        ->transform(CLI::IsMember({"best", "paper"}, CLI::ignore_case));
    app.add_flag("--apio-report{text}", analysis.report, "Print each field's window and verdict")
        ->option_text("[=text|json]")
        ->transform(CLI::IsMember({"text", "json"}, CLI::ignore_case));
    app.add_option("--apio-compdb", database,
                   "See into other sources, through DIR/compile_commands.json")
        ->option_text("=DIR");
    app.add_flag("--apio-strict", analysis.strict, "Refuse a window that cannot be proved safe");
    app.add_flag("--apio-measure", analysis.measure,
                 "Have the program find out where its fields change");
    app.add_option("--apio-costs", analysis.costs, "Use what such a run wrote to report.json")
        ->option_text("=FILE");
    try {
      std::reverse(own.begin(), own.end());
      app.parse(own);
      if (words.empty()) throw CLI::RequiredError("COMPILER");
    } catch (const CLI::Success& success) {
      return app.exit(success);
    } catch (const CLI::ParseError& error) {
      std::cerr << "apio-cc: error: " << error.what() << "\n" << app.help();
      return wrong_call;
    }

    const auto normal = [](const std::filesystem::path& path) { return path.lexically_normal(); };
    const std::string bin = directory_of(real_path("/proc/self/exe"));
    const std::string include = normal(bin + APIO_INCLUDE_FROM_BIN);
    add_apio_flags(words, include, normal(bin + APIO_LIB_FROM_BIN));
    return run({emit, analysis, database, words, Command(words), include,
                normal(bin + APIO_LIBEXEC_FROM_BIN "/apio/apio-frontend")});
  } catch (const Interrupted& interrupted) {
    die_of(interrupted.signal);
  } catch (const std::exception& error) {
    std::cerr << "apio-cc: error: " << error.what() << "\n";
    return 1;
  }
}

std::string read_input(const Argument& input) {
  if (input.value != "-" && input.value != "/dev/stdin") {
    if (is_file(input.value)) return read_file(input.value);
    std::error_code ignored;
    if (std::filesystem::is_fifo(input.value, ignored)) {
      throw Failure("'" + input.value + "' is a pipe; give the source as a file or as '-'");
    }
    return "";  // The compiler says what is wrong with it.
  }
  std::string text = read_all(STDIN_FILENO);
  const int copy = memfd_create("stdin", 0);
  if (copy < 0) throw Failure("cannot keep a copy of standard input");
  write_all(copy, text);
  lseek(copy, 0, SEEK_SET);
  dup2(copy, STDIN_FILENO);
  close(copy);
  return text;
}

std::string input_name(const Argument& input) {
  return input.value == "-" ? "<stdin>" : input.value;
}

}  // namespace apio::cc
