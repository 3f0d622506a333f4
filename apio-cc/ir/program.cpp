#include "ir/program.hpp"

#include <algorithm>

#include "base/files.hpp"

namespace apio::cc {

Program::Program() {
  for (const char* member :
       {" buffer", " receiving", " sending", " persistent", " resending", " ghost", " threaded"}) {
    name(member);
  }
}

Id Program::name(const std::string& text) {
  Id& id = name_ids[text];
  return id != 0 ? id : id = names.add(text);
}

Id Program::main() const {
  const auto found = function_symbols.find("main");
  const bool seen = found != function_symbols.end() && functions[found->second].body != 0;
  return seen ? found->second : 0;
}

std::set<Id> Program::reachable(Ids from) const {
  std::set<Id> seen;
  while (!from.empty()) {
    const Id id = from.back();
    from.pop_back();
    if (id == 0 || !seen.insert(id).second) continue;
    append(from, functions[id].functions);
    from.push_back(functions[id].other_definition);
  }
  return seen;
}

bool Program::moves_pointers(Id function) const {
  const std::set<Id> all = reachable({function});
  return any_of(all, [&](Id id) { return functions[id].stores_pointers; });
}

bool Program::has_directive(Id function) const {
  const std::set<Id> all = reachable({function});
  return any_of(all, [&](Id id) { return functions[id].has_directive; });
}

bool Program::holds_step(Id statement) const {
  Ids callees;
  for (Ids work{statement}; !work.empty();) {
    const Statement& next = statements[work.back()];
    work.pop_back();
    work.insert(work.end(), next.parts.begin() + (next.kind == Statement::Kind::unrolled ? 1 : 0),
                next.parts.end());
    if (next.kind == Statement::Kind::call && terms[next.a].kind == Term::Kind::function) {
      callees.push_back(static_cast<Id>(terms[next.a].value));
    }
  }
  const std::set<Id> reached = reachable(callees);
  const auto calls = [&](const char* name) {
    return function_symbols.count(name) != 0 && reached.count(function_symbols.at(name)) != 0;
  };
  return calls("apio_begin_step") && calls("apio_end_step");
}

std::string Program::spell(Location location) const {
  if (location.file == 0) return "?";
  const Source& source = *files[location.file].source;
  return base_name(source.name) + ":" + std::to_string(source.line_of(location.offset));
}

std::string Program::diagnostic(Location location, const std::string& severity,
                                const std::string& message) const {
  if (location.file == 0) return "apio-cc: " + severity + ": " + message + "\n";
  return files[location.file].source->diagnostic_at(location.offset, severity, message);
}

}  // namespace apio::cc
