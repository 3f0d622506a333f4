// apio-frontend: apio-cc for commands that may hold a directive. pipeline.hpp lists the stages.
#include <unistd.h>

#include <iostream>

#include "driver/copies.hpp"
#include "driver/database.hpp"
#include "driver/liveness.hpp"
#include "driver/outputs.hpp"
#include "driver/pipeline.hpp"

namespace apio::cc {
namespace {

// One source of the command.
struct Job {
  const Argument* input;
  ParsedSource parsed;
  Unit& unit = *parsed.unit;
  Id in_program = 0;  // Its index in Program::units.
  Edits edits{};
  std::map<FileId, std::string> copies{};
};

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

// Writes the job's copies as its edits stand, and adds them to `originals`.
void write_job(Job& job, TemporaryDirectory& directory, Originals& originals) {
  job.copies = write_copies(job.unit, job.edits, directory);
  for (const auto& [id, path] : job.copies) originals[path] = job.unit.files[id].source.name;
}

Words forced_include(const Argument& flag, const Job& job) {
  const auto forced = job.unit.forced.find(flag.value);
  if (forced == job.unit.forced.end() || job.copies.count(forced->second) == 0) return flag.words;
  return {flag.name, job.copies.at(forced->second)};
}

// Has the real compiler read the job's source as its edits stand, and write no file.
ProcessResult try_compiler(const Command& command, Job& job, TemporaryDirectory& directory,
                           const Words& flags) {
  Originals originals;
  write_job(job, directory, originals);
  Words words = command.preprocessor();
  for (const Argument& flag : command.arguments) {
    if (flag.role == Role::forced_include) append(words, forced_include(flag, job));
  }
  append(words, flags);
  append(words, {"-w", "-x", is_cxx(*job.input) ? "c++" : "c",
                 job.copies.empty() ? job.input->value : job.copies.at(0)});
  ProcessResult result = run(words, Capture::both, &job.unit.files.front().source.text);
  result.out = with_original_names(std::move(result.out), originals);
  result.err = with_original_names(std::move(result.err), originals);
  return result;
}

void replace(Job& job, const Site& site, std::string text) {
  const Directive& directive = job.unit.directive(site);
  job.edits[site.file].push_back({directive.begin, directive.end, std::move(text)});
}

// Returns nothing, after printing its errors, if the real preprocessor fails.
std::optional<Liveness> find_live_sites(const Command& command, Job& job,
                                        TemporaryDirectory& directory) {
  const Unit& unit = job.unit;
  Liveness liveness;
  if (command.has("-MG")) {
    // Headers may be missing, which would stop the preprocessor. The command makes no code, so
    // Clang's view will do.
    for (std::size_t i = 0; i < unit.sites.size(); ++i) {
      if (unit.sites[i].met > 0) liveness.met[i] = unit.sites[i].met;
    }
    return liveness;
  }
  for (std::size_t i = 0; i < unit.sites.size(); ++i) replace(job, unit.sites[i], marker(i));
  const ProcessResult result = try_compiler(command, job, directory, {"-E"});
  job.edits.clear();
  if (result.status == 0) return read_liveness(result.out);
  std::cerr << result.err;
  return std::nullopt;
}

// Clang's complaint about a directive may stem from an earlier error. Prints the real compiler's
// errors if it has any, or else Clang's first, which is then a matter of dialect.
void explain_clang_error(const Command& command, Job& job, TemporaryDirectory& directory) {
  for (auto& [file, edits] : job.edits) {
    for (Edit& edit : edits) edit.text.clear();
  }
  const ProcessResult result = try_compiler(command, job, directory, {"-fsyntax-only"});
  std::string note = job.unit.first_clang_error;
  replace_all(note, ": error: ", ": note: Clang, which checks the directives, says: ");
  std::cerr << (result.status != 0 ? result.err : note);
}

// Leaves in the job an edit for each live directive, or reports why not and returns false.
bool rewrite(const Command& command, Job& job, TemporaryDirectory& directory) {
  const auto liveness = find_live_sites(command, job, directory);
  if (!liveness) return false;
  std::string errors = liveness->errors;
  for (const auto& [number, met] : liveness->met) {
    const Site& site = job.unit.sites.at(number);
    errors += errors_of(job.unit, site, met, !command.lists_dependencies());
    replace(job, site, lower(job.unit.directive(site), job.parsed.cxx));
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
        replacement = argument.value == "-" && !command.has("-x") ? Words{"-x", "c"} : Words{};
        replacement.push_back(job.copies.at(0));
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

// Adds the analysis's edits to the jobs, and what else it read to `read`. False after an error.
bool analyse_jobs(const Invocation& invocation, Program program, const std::vector<Job*>& jobs,
                  Words& read) {
  AnalysisOptions options = invocation.analysis;
  const bool has_directive = any_of(program.functions, std::mem_fn(&Function::has_directive));
  if (!has_directive && !options.concerns_every_source()) return true;

  std::optional<Database> database;
  std::vector<Program> programs;
  if (invocation.database.empty()) {
    programs.push_back(std::move(program));
  } else {
    database.emplace(invocation.database, invocation.command, invocation.include_directory);
    programs = database->complete(std::move(program));
    append(read, database->files_read());
  }
  if (!options.costs.empty()) read.push_back(real_path(options.costs));
  for (const Job* job : jobs) {
    if (jobs.size() > 1) append(read, users_files(job->unit));
  }
  // What suits one program that links this source may not be safe in another.
  if (programs.size() > 1) options = {options.strict, false, false, "", "", ""};

  bool sound = true;
  std::set<std::string> said;
  for (Program& whole : programs) {
    const Outcome outcome = analyse(whole, options);
    if (said.insert(outcome.diagnostics).second) std::cerr << outcome.diagnostics;
    // Standard output may be taken by the source text.
    (invocation.emit || invocation.command.has("-E") ? std::cerr : std::cout)
        << outcome.report << std::flush;
    sound = sound && !outcome.failed;
    for (const auto& [id, edits] : outcome.edits) {
      for (Job* job : jobs) {
        const SourceFile& file = whole.files[id];
        if (job->in_program == file.unit) append(job->edits[file.index], edits);
      }
    }
  }
  return sound;
}

Job read_job(const Invocation& invocation, const Argument& input, Program& program) {
  const Id next = program.units.size();
  Job job{&input, read_source(invocation.command, input, invocation.include_directory, program)};
  if (program.units.size() > next) program.units[job.in_program = next].own = true;
  return job;
}

// Sources with a main each are separate programs, which the command only compiles.
bool analyse_all(const Invocation& invocation, Program program, std::vector<Job>& jobs,
                 Words& read) {
  std::vector<Job*> all;
  all.reserve(jobs.size());
  for (Job& job : jobs) all.push_back(&job);
  if (program.functions[program.main()].other_definition == 0)
    return analyse_jobs(invocation, std::move(program), all, read);
  bool sound = true;
  for (Job* job : all) {
    Program alone;
    const Job again = read_job(invocation, *job->input, alone);
    job->in_program = again.in_program;
    sound = analyse_jobs(invocation, std::move(alone), {job}, read) && sound;
  }
  return sound;
}

int build(const Invocation& invocation) {
  const Command& command = invocation.command;
  bool sound = true;
  Program program;
  std::vector<Job> jobs;
  for (const Argument& input : command.arguments) {
    if (is_rewritable(input)) {
      jobs.push_back(read_job(invocation, input, program));
    } else if (is_c_family(input)) {
      sound = accepts_unread(input) && sound;
    }
  }
  if (invocation.emit && jobs.empty()) throw Failure("--apio-emit needs a C or C++ source");

  TemporaryDirectory directory;
  for (Job& job : jobs) sound = rewrite(command, job, directory) && sound;
  Words read;
  if (!sound ||
      (!command.lists_dependencies() && !analyse_all(invocation, std::move(program), jobs, read)))
    return 1;
  if (invocation.emit) {
    for (const Job& job : jobs) write_all(STDOUT_FILENO, flatten(job.unit, job.edits));
    return 0;
  }

  Originals originals;
  for (Job& job : jobs) write_job(job, directory, originals);
  if (originals.empty()) return compile(command, invocation.words, originals, read);
  Words words = rewritten_command(command, jobs);
  append(words, prefix_maps(command, originals, jobs.front().parsed.clang));
  return compile(command, words, originals, read);
}

}  // namespace
}  // namespace apio::cc

int main(int argc, char** argv) {
  const std::string bin = apio::cc::own_directory() + APIO_BIN_FROM_FRONTEND "/";
  return apio::cc::with_invocation(argc, argv, bin, apio::cc::build);
}
