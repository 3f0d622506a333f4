#include "windows/insertion_points.hpp"

#include "interpret/evaluator.hpp"

namespace apio::cc {

constexpr std::size_t most_contexts = 256;
constexpr int most_projections = 20000;

struct InsertionPoints::Spelling {
  const State& state;
  std::map<std::string, Value>& found;
  int steps = 0;
};

InsertionPoints::InsertionPoints(Execution& execution) : execution_(execution) {
  // A root was run with any arguments, so its unseen callers are in the trace.
  Ids escaped;
  append(escaped, execution.memory().escaped_functions());
  erase_if(escaped, [&](Id id) { return trace_.roots.count(id) != 0; });
  externally_called_ = program_.reachable(escaped);

  for (Id id = 1; id < trace_.nodes.size(); ++id) {
    if (trace_.nodes[id].kind != Node::Kind::point) continue;
    const Instance& instance = trace_.instance_of(id);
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

bool InsertionPoints::is_fully_traced(Id context) {
  const Id own = trace_.contexts[context].function;
  return externally_called_.count(own) == 0 && trace_.hot.count(own) == 0 && !is_recursive(own);
}

bool InsertionPoints::is_editable(Id context, std::set<Id>& inlined) {
  if (!is_fully_traced(context)) return false;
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

static Value project(Execution& execution, const State& state, Id object, const Projection& by) {
  Places& places = execution.places();
  switch (by.kind) {
    case Projection::member:
      return places.only(places.step(object, Place::member, by.key));
    case Projection::element:
      return places.only(places.offset(object, Range{by.key, by.key}, 0));
    case Projection::array:
      return places.only(places.first(object));
    case Projection::follow:
      return execution.memory().load(state, object);
    case Projection::pointer:
      return execution.memory().load_array(state, object);
    case Projection::buffer:
      return execution.memory().load(state, places.step(object, Place::member, buffer_member));
    default:
      return execution.result_of(state, by.key, places.only(object));
  }
}

// Adds the expressions that continue `text`, which names `object`, or if `starred` a pointer to it.
void InsertionPoints::spell(Spelling& spelling, const std::string& text, bool starred, Id object,
                            Id projections) {
  Places& places = execution_.places();
  for (const Projection& projection : program_.projections[projections]) {
    if (++spelling.steps > most_projections) return;
    if (projection.kind == Projection::element && projection.key > 0 &&
        !places[object].is_element())
      continue;
    const Value value = project(execution_, spelling.state, object, projection);
    const std::string next = !starred ? text + projection.suffix
                             : starts_with(projection.suffix, ".")
                                 ? text + "->" + projection.suffix.substr(1)
                                 : "(*" + text + ")" + projection.suffix;
    const Ids& members = places.members(value);
    if (projection.next == 0) {
      spelling.found.emplace(projection.prefix + next, value);
    } else if (members.size() == 1 && places.is_exact(members.front())) {
      spell(spelling, next, projection.prefix == "*", members.front(), projection.next);
    }
  }
}

const std::map<std::string, Value>& InsertionPoints::spellings(Id node) {
  const Id scope = program_.items[trace_.instance_of(node).item].scope;
  const auto [known, fresh] = spellings_.try_emplace({scope, trace_.nodes[node].saved_state});
  Spelling spelling{saved(node).state, known->second};
  Evaluator terms(execution_.memory(), saved(node).frame);
  std::set<std::string> hidden;
  for (Id id = fresh ? scope : 0; id != 0; id = program_.variables[id].outer) {
    const Variable& variable = program_.variables[id];
    if (!hidden.insert(variable.name).second || variable.projections == 0) continue;
    const Ids& objects =
        execution_.places().members(terms.evaluate(spelling.state, variable.address));
    if (objects.size() == 1 && execution_.places().is_exact(objects.front())) {
      spell(spelling, variable.name, false, objects.front(), variable.projections);
    }
  }
  return known->second;
}

void add_inlining(const Program& program, const std::set<Id>& functions, TextEdits& edits) {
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

void insert_code(const Program& program, Location location, const std::string& code,
                 TextEdits& edits) {
  edits[location.file].push_back(program.source_of(location).insertion(location.offset, code));
}

}  // namespace apio::cc
