#include "driver/liveness.hpp"

#include <cctype>

#include "wrapper/command.hpp"

namespace apio::cc {

Liveness read_liveness(const std::string& preprocessed) {
  Liveness liveness;
  std::string file;
  std::size_t line_number = 0;  // Of the line after the last line marker.
  std::size_t marker_end = 0;
  for (const HashLine& line : lex(preprocessed).lines) {
    const auto& tokens = line.tokens;
    if (tokens.size() >= 2 && std::isdigit(static_cast<unsigned char>(tokens[0].text[0])) != 0) {
      line_number = std::stoul(tokens[0].text);
      file = split_words(tokens[1].text).front();
      marker_end = line.end;
    } else if (tokens.size() == 4 && spell(tokens, 0, 3) == "pragma apio site") {
      ++liveness.met[std::stoul(tokens[3].text)];
    } else if (parse_directive(line)) {
      const auto lines =
          std::count(preprocessed.data() + marker_end, preprocessed.data() + line.begin, '\n');
      liveness.errors +=
          file + ":" + std::to_string(line_number + static_cast<std::size_t>(lines) - 1) +
          ":1: error: '#" + spell(tokens, 0, tokens.size()) +
          "' cannot be rewritten: it comes from _Pragma, or from a file that is included only in "
          "an #if arm that Clang does not take; write it on a line of its own, outside that arm\n";
    }
  }
  return liveness;
}

std::string errors_of(const Unit& unit, const Site& site, int met, bool checked) {
  const Source& source = unit.files[site.file].source;
  const Directive& directive = unit.directive(site);
  if (!directive.problem.empty()) {
    return source.error_at(directive.problem_offset, directive.problem);
  }
  if (met > site.met) {
    return source.error_at(directive.begin,
                           "this directive cannot be checked, because Clang does not take this #if "
                           "arm; move it out, or test a macro of your own");
  }
  if (!checked) return "";
  const bool lost = site.checked < site.met;
  if (site.follows_openmp_pragma) {
    return source.error_at(directive.begin,
                           "a directive cannot stand between an OpenMP pragma and its statement");
  }
  if (lost && (!site.errors.empty() || unit.first_clang_error.empty())) {
    return source.error_at(directive.begin,
                           directive.calls_runtime()
                               ? "a directive must stand where a statement can, inside a function"
                               : "this directive must stand before a statement, or before a "
                                 "function's definition; for a prototype, put it on the call");
  }
  if (lost) {
    return source.error_at(directive.begin,
                           "this directive cannot be checked, because Clang cannot parse the code "
                           "around it");
  }
  std::string errors;
  for (const std::string& error : site.errors) errors += error;
  return errors;
}

}  // namespace apio::cc
