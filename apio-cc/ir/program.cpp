#include "ir/program.hpp"

#include "base/files.hpp"

namespace apio::cc {

Ids Statement::parts() const {
  if (const auto* sequence = as<op::Sequence>()) return sequence->parts;
  if (const auto* item = as<op::Item>()) return {item->body};
  if (const auto* scope = as<op::Scope>()) return {scope->body, scope->cleanup};
  if (const auto* choice = as<op::If>()) return {choice->then, choice->otherwise};
  if (const auto* loop = as<op::Loop>()) return {loop->body};
  if (const auto* iteration = as<op::Iteration>()) return {iteration->body};
  if (const auto* unrolled = as<op::Unrolled>()) return {unrolled->rolled};
  if (const auto* ghosts = as<op::Ghosts>()) return {ghosts->body};
  if (const auto* effects = as<op::Effects>()) return {effects->body};
  const auto* attempt = as<op::Try>();
  if (attempt == nullptr) return {};
  Ids all{attempt->body};
  append(all, attempt->handlers);
  return all;
}

Program::Program() {
  for (const char* member : {" buffer", " receiving", " sending", " persistent", " resending",
                             " ghost", " threaded", " object", " target", " plain"}) {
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

bool Program::reaches(Id function, bool Function::* flag) const {
  return any_of(reachable({function}), [&](Id id) { return functions[id].*flag; });
}

std::vector<const Statement*> Program::flatten(Ids roots) const {
  std::vector<const Statement*> all;
  while (!roots.empty()) {
    const Ids parts = all.emplace_back(&statements[roots.back()])->parts();
    roots.pop_back();
    roots.insert(roots.end(), parts.rbegin(), parts.rend());
  }
  return all;
}

bool Program::holds_step(Id statement) const {
  Ids callees;
  for (const Statement* part : flatten({statement})) {
    const auto* call = part->as<op::Call>();
    if (call != nullptr && terms[call->callee].kind == Term::function) {
      callees.push_back(static_cast<Id>(terms[call->callee].value));
    }
  }
  const std::set<Id> reached = reachable(callees);
  const auto calls = [&](const char* name) {
    return function_symbols.count(name) != 0 && reached.count(function_symbols.at(name)) != 0;
  };
  return calls("apio_begin_step") && calls("apio_end_step");
}

const Source& Program::source_of(Location location) const {
  const SourceFile& file = files[location.file];
  if (!file.source) file.source = std::make_shared<Source>(file.path, read_file(file.path));
  return *file.source;
}

int Program::loop_depth(Id statement) const {
  constexpr std::int64_t longest_short_loop = 16;
  const Statement& outer = statements[statement];
  const auto* call = outer.as<op::Call>();
  if (call != nullptr && terms[call->callee].kind == Term::function) {
    const Id body = functions[static_cast<Id>(terms[call->callee].value)].body;
    const auto [known, fresh] = loop_depths_.try_emplace(body);
    if (fresh) known->second = loop_depth(body);
    return known->second;
  }
  int depth = 0;
  for (const Id part : outer.parts()) depth = std::max(depth, loop_depth(part));
  const auto* loop = outer.as<op::Loop>();
  return depth +
         (loop != nullptr && (loop->trips == 0 || loop->trips > longest_short_loop) ? 1 : 0);
}

bool Program::is_tiled(const op::Loop& loop) const {
  int passes = 0;
  bool calls_nest = false;
  for (Ids work{loop.body}; !work.empty();) {
    const Statement& statement = statements[work.back()];
    const int depth = statement.as<op::Item>() ? loop_depth(work.back()) : 0;
    work.pop_back();
    if (!statement.as<op::Item>()) append(work, statement.parts());
    const auto is_long_call = [&](const Statement* part) {
      const auto* call = part->as<op::Call>();
      const Term& callee = terms[call != nullptr ? call->callee : 0];
      return callee.kind == Term::function &&
             loop_depth(functions[static_cast<Id>(callee.value)].body) > 1;
    };
    if (depth == 0) continue;
    ++passes;
    calls_nest = calls_nest || any_of(flatten(statement.parts()), is_long_call);
  }
  return passes > 1 && (loop.strided || calls_nest);
}

std::string Program::file_and_line(Location location) const {
  if (location.file == 0) return "?";
  const Source& source = source_of(location);
  return base_name(source.name) + ":" + std::to_string(source.line_of(location.offset));
}

std::string Program::diagnostic(Location location, const std::string& severity,
                                const std::string& message) const {
  if (location.file == 0) return "apio-cc: " + severity + ": " + message + "\n";
  return source_of(location).diagnostic_at(location.offset, severity, message);
}

}  // namespace apio::cc
