#include "windows/insertion_points.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace apio::cc {
namespace {

constexpr std::size_t most_contexts = 256;
constexpr int most_hops = 20000;

}  // namespace

struct Gaps::Spelling {
  const State& state;
  std::map<std::string, Value>& found;
  int hops = 0;
};

Gaps::Gaps(Interpreter& interpreter)
    : interpreter_(interpreter), program_(interpreter.program()), trace_(interpreter.trace()) {
  // A root was run with any arguments, so its unseen callers are in the trace.
  Ids lent = interpreter.memory().lent_functions();
  lent.erase(
      std::remove_if(lent.begin(), lent.end(), [&](Id id) { return trace_.roots.count(id) != 0; }),
      lent.end());
  lent_ = program_.reachable(lent);

  for (Id id = 1; id < trace_.nodes.size(); ++id) {
    if (trace_.nodes[id].kind != Node::Kind::gap) continue;
    const Visit& visit = trace_.visits[trace_.nodes[id].visit];
    const Spot spot = program_.passages[visit.passage].gap;
    if (spot.file == 0) continue;
    Gap& gap = gaps_[spot];
    gap.spot = spot;
    gap.unit = program_.files[spot.file].unit;
    gap.nodes.push_back(id);
    gap.passages.insert(visit.passage);
    gap.usable = gap.usable && program_.files[spot.file].entries <= 1 &&
                 gap.nodes.size() <= most_contexts && is_editable(visit.context, gap.inlined);
  }
  for (Id id = 1; id < program_.passages.size(); ++id) {
    const auto gap = gaps_.find(program_.passages[id].gap);
    if (gap != gaps_.end() && gap->second.passages.count(id) == 0) gap->second.usable = false;
  }
  usable_.resize(program_.passages.size());
  for (const auto& [spot, gap] : gaps_) {
    for (const Id passage : gap.passages) usable_[passage] = gap.usable ? &gap : nullptr;
  }
}

bool Gaps::is_recursive(Id function) {
  const auto [known, fresh] = recursive_.try_emplace(function);
  if (fresh) {
    const std::set<Id>& callees = program_.functions[function].functions;
    known->second = program_.reachable({callees.begin(), callees.end()}).count(function) != 0;
  }
  return known->second;
}

bool Gaps::is_editable(Id context, std::set<Id>& inlined) {
  const Id own = trace_.contexts[context].function;
  if (lent_.count(own) != 0 || trace_.hot.count(own) != 0 || is_recursive(own)) return false;
  for (; context != 0; context = trace_.contexts[context].parent) {
    const Context& call = trace_.contexts[context];
    const Function& function = program_.functions[call.function];
    if (function.exported) break;
    if (!function.shared) continue;
    if (function.attribute.file == 0 || call.indirect || is_recursive(call.function)) return false;
    inlined.insert(call.function);
  }
  return true;
}

const Gap* Gaps::at(Id node) const {
  const Node& found = trace_.nodes[node];
  return found.kind == Node::Kind::gap ? before(trace_.visits[found.visit].passage) : nullptr;
}

// `text` names the object at `object`; or a pointer to it, if `starred`.
void Gaps::spell(Spelling& spelling, const std::string& text, bool starred, Id object, Id shape) {
  Places& places = interpreter_.places();
  Memory& memory = interpreter_.memory();
  for (const Route& route : program_.shapes[shape]) {
    if (++spelling.hops > most_hops) return;
    Value value = 0;
    switch (route.hop) {
      case Route::Hop::member:
        value = places.only(places.step(object, Place::Kind::member, route.detail));
        break;
      case Route::Hop::element:
        if (route.detail > 0 && !places[object].is_element()) continue;
        value = places.only(places.offset(object, Range{route.detail, route.detail}, 0));
        break;
      case Route::Hop::array:
        value = places.only(places.first(object));
        break;
      case Route::Hop::follow:
        value = memory.load(spelling.state, object);
        break;
      case Route::Hop::pointer:
        value = memory.load_array(spelling.state, object);
        break;
      case Route::Hop::buffer:
        value =
            memory.load(spelling.state, places.step(object, Place::Kind::member, buffer_member));
        break;
      case Route::Hop::accessor:
        value = interpreter_.result_of(spelling.state, route.detail, places.only(object));
    }
    const std::string next = !starred                         ? text + route.suffix
                             : starts_with(route.suffix, ".") ? text + "->" + route.suffix.substr(1)
                                                              : "(*" + text + ")" + route.suffix;
    const Ids& members = places.members(value);
    if (route.shape == 0) {
      spelling.found.emplace(route.prefix + next, value);
    } else if (members.size() == 1 && places.is_exact(members.front())) {
      spell(spelling, next, route.prefix == "*", members.front(), route.shape);
    }
  }
}

const std::map<std::string, Value>& Gaps::spellings(Id node) {
  const Id scope = program_.passages[trace_.visits[trace_.nodes[node].visit].passage].scope;
  const auto [known, fresh] = spellings_.try_emplace({scope, trace_.nodes[node].detail});
  Spelling spelling{moment(node).state, known->second};
  std::set<std::string> hidden;
  for (Id id = fresh ? scope : 0; id != 0; id = program_.variables[id].outer) {
    const Variable& variable = program_.variables[id];
    if (!hidden.insert(variable.name).second || variable.shape == 0) continue;
    const Ids& objects =
        interpreter_.places().members(interpreter_.evaluate(moment(node), variable.address));
    if (objects.size() == 1 && interpreter_.places().is_exact(objects.front())) {
      spell(spelling, variable.name, false, objects.front(), variable.shape);
    }
  }
  return known->second;
}

void Gaps::add_inlining(const Program& program, const std::set<Id>& functions, TextEdits& edits) {
  for (const Id id : functions) {
    const Function& function = program.functions[id];
    const std::size_t at = function.attribute.offset;
    std::vector<Edit>& list = edits[function.attribute.file];
    if (!any_of(list, [&](const Edit& edit) { return edit.begin == at; })) {
      list.push_back({at, at,
                      function.is_inline ? "__attribute__((always_inline)) "
                                         : "__attribute__((always_inline)) inline "});
    }
  }
}

void Gaps::insert(const Program& program, Spot spot, const std::string& code, TextEdits& edits) {
  const Source& source = *program.files[spot.file].source;
  // At the start of a line, a '#' may follow.
  const std::string rest = source.column_of(spot.offset) == 1 ? source.resume_at(spot.offset) : "";
  edits[spot.file].push_back({spot.offset, spot.offset, " " + code + rest});
}

}  // namespace apio::cc
