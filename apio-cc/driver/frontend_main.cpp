// apio-frontend: apio-cc for commands that may hold a directive. frontend/unit.hpp has the stages.
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <optional>

#include "driver/copies.hpp"
#include "driver/invocation.hpp"
#include "driver/liveness.hpp"
#include "driver/outputs.hpp"
#include "driver/toolchain.hpp"
#include "frontend/flags.hpp"

namespace apio::cc {
namespace {

// One source of the command.
struct Job {
  const Argument* input = nullptr;
  bool cxx = false;
  bool clang = false;  // The real compiler is.
  Unit unit;
  Edits edits;
  std::map<FileId, std::string> copies;
};

Job read_source(const Invocation& invocation, const Argument& input) {
  const Command& command = invocation.command;
  const Toolchain toolchain(command, input);
  ParseRequest request;
  request.name = input_name(input);
  request.text = read_input(input);
  request.flags = clang_flags(command, input, toolchain);
  request.header = path_in(invocation.include_directory, "apio/directives.h");
  request.macros = toolchain.macros;
  request.cxx = toolchain.number("__cplusplus") >= 201103;
  request.preprocess_only = command.lists_dependencies();
  return {&input, request.cxx, toolchain.number("__clang__") != 0, parse(request), {}, {}};
}

// Whether a source in a language that cannot be rewritten is free of directives.
bool accepts_unread(const Argument& input) {
  const Source source(input_name(input), read_input(input));
  for (const Directive& directive : source.directives) {
    std::cerr << source.error_at(directive.begin,
                                 "apio-cc rewrites only C and C++ source that is not yet "
                                 "preprocessed, and this is '" +
                                     input.language + "'");
  }
  return source.directives.empty();
}

void add_originals(const Job& job, Originals& originals) {
  for (const auto& [id, path] : job.copies) originals[path] = job.unit.files[id].source.name;
}

Words forced_include(const Argument& flag, const Job& job) {
  const auto forced = job.unit.forced.find(flag.value);
  if (forced == job.unit.forced.end() || job.copies.count(forced->second) == 0) return flag.words;
  return {flag.name, job.copies.at(forced->second)};
}

// Has the real compiler read the job's source as its edits stand, and write no file.
Finished try_compiler(const Command& command, Job& job, TemporaryDirectory& directory,
                      const Words& flags) {
  job.copies = write_copies(job.unit, job.edits, directory);
  Words words = command.preprocessor();
  for (const Argument& flag : command.arguments) {
    if (flag.role == Role::forced_include) append(words, forced_include(flag, job));
  }
  append(words, flags);
  append(words, {"-w", "-x", is_cxx(*job.input) ? "c++" : "c",
                 job.copies.empty() ? job.input->value : job.copies.at(0)});
  Finished finished = run(words, Capture::both, &job.unit.files.front().source.text);
  Originals originals;
  add_originals(job, originals);
  finished.out = with_original_names(std::move(finished.out), originals);
  finished.err = with_original_names(std::move(finished.err), originals);
  return finished;
}

void replace(Job& job, const Site& site, std::string text) {
  const Directive& directive = job.unit.directive(site);
  job.edits[site.file].push_back({directive.begin, directive.end, std::move(text)});
}

// Nothing if the real preprocessor fails, which has then been reported.
std::optional<Liveness> find_live_sites(const Command& command, Job& job,
                                        TemporaryDirectory& directory) {
  const Unit& unit = job.unit;
  Liveness liveness;
  if (command.has("-MG")) {
    // Headers may be missing, which stops a preprocessor; and no code comes of this command.
    for (std::size_t i = 0; i < unit.sites.size(); ++i) {
      if (unit.sites[i].met > 0) liveness.met[i] = unit.sites[i].met;
    }
    return liveness;
  }
  for (std::size_t i = 0; i < unit.sites.size(); ++i) replace(job, unit.sites[i], marker(i));
  const Finished finished = try_compiler(command, job, directory, {"-E"});
  job.edits.clear();
  if (finished.status == 0) return read_liveness(finished.out);
  std::cerr << finished.err;
  return std::nullopt;
}

// Clang's complaint about a directive may stem from its first error, which is either the user's
// or a matter of dialect.
void explain_clang_error(const Command& command, Job& job, TemporaryDirectory& directory) {
  for (auto& [file, edits] : job.edits) {
    for (Edit& edit : edits) edit.text.clear();
  }
  const Finished finished = try_compiler(command, job, directory, {"-fsyntax-only"});
  if (finished.status != 0) {
    std::cerr << finished.err;
  } else {
    std::string note = job.unit.first_clang_error;
    replace_all(note, ": error: ", ": note: Clang, which checks the directives, says: ");
    std::cerr << note;
  }
}

// Leaves in the job an edit for each live directive, or reports why not and returns false.
bool rewrite(const Command& command, Job& job, TemporaryDirectory& directory) {
  const auto liveness = find_live_sites(command, job, directory);
  if (!liveness) return false;
  std::string errors = liveness->errors;
  for (const auto& [number, met] : liveness->met) {
    const Site& site = job.unit.sites.at(number);
    errors += errors_of(job.unit, site, met, !command.lists_dependencies());
    replace(job, site, lower(job.unit.directive(site), job.cxx));
  }
  std::cerr << errors;
  if (!errors.empty() && !job.unit.first_clang_error.empty()) {
    explain_clang_error(command, job, directory);
  }
  return errors.empty();
}

Words rewritten_command(const Command& command, const std::vector<Job>& jobs) {
  Words words = command.compiler;
  for (const Argument& argument : command.arguments) {
    Words replacement = argument.words;
    for (const Job& job : jobs) {
      if (job.input == &argument && !job.copies.empty()) {
        replacement = {job.copies.at(0)};
        if (argument.value == "-" && !command.has("-x")) {
          replacement = {"-x", "c", job.copies.at(0)};
        }
      } else if (argument.role == Role::forced_include &&
                 forced_include(argument, job) != argument.words) {
        if (jobs.size() > 1) {
          throw Failure("'" + argument.name + " " + argument.value +
                        "' leads to a directive, so compile one source at a time");
        }
        replacement = forced_include(argument, job);
      }
    }
    append(words, replacement);
  }
  return words;
}

int build(const Invocation& invocation) {
  const Command& command = invocation.command;
  bool sound = true;
  std::vector<Job> jobs;
  for (const Argument& input : command.arguments) {
    if (is_rewritable(input)) {
      jobs.push_back(read_source(invocation, input));
    } else if (is_c_family(input)) {
      sound = accepts_unread(input) && sound;
    }
  }
  if (invocation.emit && jobs.empty()) throw Failure("--apio-emit needs a C or C++ source");

  TemporaryDirectory directory;
  for (Job& job : jobs) sound = rewrite(command, job, directory) && sound;
  if (!sound) return 1;
  if (invocation.emit) {
    for (const Job& job : jobs) write_all(STDOUT_FILENO, flatten(job.unit, job.edits));
    return 0;
  }

  Originals originals;
  for (Job& job : jobs) {
    job.copies = write_copies(job.unit, job.edits, directory);
    add_originals(job, originals);
  }
  if (originals.empty()) return run(invocation.words, Capture::nothing).status;
  Words words = rewritten_command(command, jobs);
  append(words, prefix_maps(command, originals, jobs.front().clang));
  return compile(command, words, originals);
}

}  // namespace
}  // namespace apio::cc

int main(int argc, char** argv) {
  const std::string bin = apio::cc::own_directory() + APIO_BIN_FROM_FRONTEND "/";
  return apio::cc::with_invocation(argc, argv, bin, apio::cc::build);
}
