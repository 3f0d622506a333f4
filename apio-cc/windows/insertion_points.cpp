#include "windows/insertion_points.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace apio::cc {
namespace {

constexpr std::size_t most_contexts = 256;
constexpr int most_projections = 20000;

}  // namespace

struct InsertionPoints::Spelling {
  const State& state;
  std::map<std::string, Value>& found;
  int steps = 0;
};

InsertionPoints::InsertionPoints(Interpreter& interpreter)
    : interpreter_(interpreter), program_(interpreter.program()), trace_(interpreter.trace()) {
  // A root was run with any arguments, so its unseen callers are in the trace.
  Ids escaped = interpreter.memory().escaped_functions();
  escaped.erase(std::remove_if(escaped.begin(), escaped.end(),
                               [&](Id id) { return trace_.roots.count(id) != 0; }),
                escaped.end());
  externally_called_ = program_.reachable(escaped);

  for (Id id = 1; id < trace_.nodes.size(); ++id) {
    if (trace_.nodes[id].kind != Node::Kind::point) continue;
    const Instance& instance = trace_.instances[trace_.nodes[id].instance];
    const Location location = program_.items[instance.item].point;
    if (location.file == 0) continue;
    InsertionPoint& point = points_[location];
    point.location = location;
    point.unit = program_.files[location.file].unit;
    point.nodes.push_back(id);
    point.items.insert(instance.item);
    point.usable = point.usable && program_.files[location.file].entries <= 1 &&
                   point.nodes.size() <= most_contexts &&
                   is_editable(instance.context, point.inlined);
  }
  for (Id id = 1; id < program_.items.size(); ++id) {
    const auto point = points_.find(program_.items[id].point);
    if (point != points_.end() && point->second.items.count(id) == 0) point->second.usable = false;
  }
  usable_.resize(program_.items.size());
  for (const auto& [location, point] : points_) {
    for (const Id item : point.items) usable_[item] = point.usable ? &point : nullptr;
  }
}

bool InsertionPoints::is_recursive(Id function) {
  const auto [known, fresh] = recursive_.try_emplace(function);
  if (fresh) {
    const std::set<Id>& callees = program_.functions[function].functions;
    known->second = program_.reachable({callees.begin(), callees.end()}).count(function) != 0;
  }
  return known->second;
}

bool InsertionPoints::is_editable(Id context, std::set<Id>& inlined) {
  const Id own = trace_.contexts[context].function;
  if (externally_called_.count(own) != 0 || trace_.hot.count(own) != 0 || is_recursive(own))
    return false;
  for (; context != 0; context = trace_.contexts[context].parent) {
    const Context& call = trace_.contexts[context];
    const Function& function = program_.functions[call.function];
    if (function.exported) break;
    if (!function.in_header) continue;
    if (function.attribute.file == 0 || call.indirect || is_recursive(call.function)) return false;
    inlined.insert(call.function);
  }
  return true;
}

const InsertionPoint* InsertionPoints::at(Id node) const {
  const Node& found = trace_.nodes[node];
  return found.kind == Node::Kind::point ? before(trace_.instances[found.instance].item) : nullptr;
}

// `text` names the object at `object`; or a pointer to it, if `starred`.
void InsertionPoints::spell(Spelling& spelling, const std::string& text, bool starred, Id object,
                            Id projections) {
  Places& places = interpreter_.places();
  Memory& memory = interpreter_.memory();
  for (const Projection& projection : program_.projections[projections]) {
    if (++spelling.steps > most_projections) return;
    Value value = 0;
    switch (projection.kind) {
      case Projection::Kind::member:
        value = places.only(places.step(object, Place::Kind::member, projection.detail));
        break;
      case Projection::Kind::element:
        if (projection.detail > 0 && !places[object].is_element()) continue;
        value = places.only(places.offset(object, Range{projection.detail, projection.detail}, 0));
        break;
      case Projection::Kind::array:
        value = places.only(places.first(object));
        break;
      case Projection::Kind::follow:
        value = memory.load(spelling.state, object);
        break;
      case Projection::Kind::pointer:
        value = memory.load_array(spelling.state, object);
        break;
      case Projection::Kind::buffer:
        value =
            memory.load(spelling.state, places.step(object, Place::Kind::member, buffer_member));
        break;
      case Projection::Kind::accessor:
        value = interpreter_.result_of(spelling.state, projection.detail, places.only(object));
    }
    const std::string next = !starred ? text + projection.suffix
                             : starts_with(projection.suffix, ".")
                                 ? text + "->" + projection.suffix.substr(1)
                                 : "(*" + text + ")" + projection.suffix;
    const Ids& members = places.members(value);
    if (projection.projections == 0) {
      spelling.found.emplace(projection.prefix + next, value);
    } else if (members.size() == 1 && places.is_exact(members.front())) {
      spell(spelling, next, projection.prefix == "*", members.front(), projection.projections);
    }
  }
}

const std::map<std::string, Value>& InsertionPoints::spellings(Id node) {
  const Id scope = program_.items[trace_.instances[trace_.nodes[node].instance].item].scope;
  const auto [known, fresh] = spellings_.try_emplace({scope, trace_.nodes[node].detail});
  Spelling spelling{saved(node).state, known->second};
  std::set<std::string> hidden;
  for (Id id = fresh ? scope : 0; id != 0; id = program_.variables[id].outer) {
    const Variable& variable = program_.variables[id];
    if (!hidden.insert(variable.name).second || variable.projections == 0) continue;
    const Ids& objects =
        interpreter_.places().members(interpreter_.evaluate(saved(node), variable.address));
    if (objects.size() == 1 && interpreter_.places().is_exact(objects.front())) {
      spell(spelling, variable.name, false, objects.front(), variable.projections);
    }
  }
  return known->second;
}

void InsertionPoints::add_inlining(const Program& program, const std::set<Id>& functions,
                                   TextEdits& edits) {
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

void InsertionPoints::insert(const Program& program, Location location, const std::string& code,
                             TextEdits& edits) {
  const Source& source = *program.files[location.file].source;
  // At the start of a line, a '#' may follow.
  const std::string rest =
      source.column_of(location.offset) == 1 ? source.resume_at(location.offset) : "";
  edits[location.file].push_back({location.offset, location.offset, " " + code + rest});
}

}  // namespace apio::cc
