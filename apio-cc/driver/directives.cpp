#include "driver/directives.hpp"

#include <iostream>

#include "driver/copies.hpp"
#include "driver/liveness.hpp"

namespace apio::cc {
namespace {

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

}  // namespace

void write_job(Job& job, TemporaryDirectory& directory, Originals& originals) {
  job.copies = write_copies(job.unit, job.edits, directory);
  for (const auto& [id, path] : job.copies) originals[path] = job.unit.files[id].source.name;
}

Words forced_include(const Argument& flag, const Job& job) {
  const auto forced = job.unit.forced.find(flag.value);
  if (forced == job.unit.forced.end() || job.copies.count(forced->second) == 0) return flag.words;
  return {flag.name, job.copies.at(forced->second)};
}

bool rewrite_directives(const Command& command, Job& job, TemporaryDirectory& directory) {
  const auto liveness = find_live_sites(command, job, directory);
  if (!liveness) return false;
  std::string errors = liveness->errors;
  for (const auto& [number, met] : liveness->met) {
    const Site& site = job.unit.sites.at(number);
    errors += errors_of(job.unit, site, met, !command.lists_dependencies());
    replace(job, site, lower(job.unit.directive(site), job.module.cxx));
  }
  std::cerr << errors;
  if (!errors.empty() && !job.unit.first_clang_error.empty()) {
    explain_clang_error(command, job, directory);
  }
  return errors.empty();
}

}  // namespace apio::cc
