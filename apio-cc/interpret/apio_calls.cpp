// Calls of libapio: streams, fields and steps.
#include <algorithm>

#include "base/strings.hpp"
#include "interpret/interpreter.hpp"

namespace apio::cc {
namespace {

void keep_least(std::map<Id, std::int64_t>& counts, Id key, std::int64_t count) {
  std::int64_t& least = counts.try_emplace(key, count).first->second;
  least = std::min(least, count);
}

}  // namespace

void Interpreter::add_list_layout(const Call& call, Path& path) {
  call_known(call, "-rr- o", path);
  const Value layout = allocate(call.statement, path);
  access(path, Access::Kind::write, call.arguments[3], call.statement.location, call.function);
  memory_.store(path.state, call.arguments[3], layout);
  const auto count = range_of(path.state, call.statement.arguments[1].term);
  keep_least(entries_, places_.sole(layout), count ? count->low : 0);
}

// C++ passes an object that holds the layout.
void Interpreter::add_box(const State& state, Value address, Value layout) {
  const Place& start = places_[places_.sole(address)];
  if (start.kind != Place::Kind::element) return;
  const Id given = places_.sole(layout);
  std::int64_t entries = 0;
  for (const Id place : places_.members(places_.unite(layout, memory_.held(state, given)))) {
    if (entries_.count(place) != 0 && given != Places::unknown) entries = entries_.at(place);
  }
  keep_least(entries_, start.parent, start.key == 0 ? entries : 0);
}

// A ghosts directive does not cover a store that is known to be inside the box.
void Interpreter::belie_ghosts(Value written, Location location, Path& path) {
  const Place& element = places_[places_.sole(written)];
  const auto entries = entries_.find(element.parent);
  if (element.kind != Place::Kind::element || entries == entries_.end() || element.key < 0 ||
      element.key >= entries->second) {
    return;
  }
  const Within within(*this);
  now_.ghosts = 0;
  access(path, Access::Kind::write, written, location, 0, Access::Certainty::possible);
}

void Interpreter::add_field(const Call& call, Field field, Path& path) {
  ++one_offs_;
  const Ids& given = places_.members(call.arguments[1]);
  Ids names = given;
  // A std::string holds the literal that it was made from.
  for (const Id place : given) {
    const Ids& held = places_.members(memory_.held(path.state, place));
    append(names, held);
  }
  for (const Id name : names) {
    if (places_[name].kind != Place::Kind::text) continue;
    field.name += (field.name.empty() ? "" : "|") + program_.names[places_[name].key];
  }
  if (field.name.empty()) field.name = program_.spell(call.statement.location);
  const auto number = [&](std::size_t from_end, std::int64_t otherwise) {
    const Place& place = places_[places_.sole(call.arguments[call.arguments.size() - from_end])];
    return place.kind == Place::Kind::number ? place.key : otherwise;
  };
  constexpr double bytes_of_type[] = {8, 4, 8, 4, 8, 1};
  field.bytes_per_cell = bytes_of_type[std::clamp<std::int64_t>(number(3, 0), 0, 5)] *
                         static_cast<double>(std::max<std::int64_t>(number(2, 1), 1));
  field.location = call.statement.location;

  Id& id = field_ids_[{field.data, field.locate, field.name}];
  if (id == 0) {
    id = trace_.fields.add(field);
    memory_.bump_version();
  }
  Ids streams = places_.members(trace_.fields[id].streams);
  append(streams, places_.members(call.arguments[0]));
  trace_.fields[id].streams = places_.value(std::move(streams));
  const Value address = address_of(path.state, field);
  for (const Id place : places_.members(address)) memory_.watch(places_.array_of(place));
  add_box(path.state, address, call.arguments.back());
}

void Interpreter::add_guarded_field(const Statement& directive, Value field) {
  const std::string& name = program_.names[directive.detail];
  Id& id = field_ids_[{field, 0, name}];
  if (id != 0) return;
  id = trace_.fields.add({name, directive.location, 0, field, false, 0, 8.0 * directive.b, true});
  memory_.bump_version();
}

bool Interpreter::call_apio(const Call& call, Path& path) {
  const std::string& name = program_.functions[call.function].name;
  const Values& arguments = call.arguments;
  const Location location = call.statement.location;
  if (!starts_with(name, "apio_") || arguments.empty()) return false;
  if (name == "apio_iwait" || name == "apio_iwrite") {
    event(path, name == "apio_iwait" ? Node::Kind::fu : Node::Kind::lu, arguments[0], location);
    return true;
  }
  if (name == "apio_free") {
    event(path, Node::Kind::fu, arguments[0], location);
    release(path, arguments[0], location);
    return true;
  }
  if (name == "apio_list_layout" && arguments.size() == 4) {
    add_list_layout(call, path);
    return true;
  }
  if (name == "apio_open" && arguments.size() == 4) {
    ++one_offs_;
    const Id stream = memory_.allocate(path.state, site_of(call.statement));
    memory_.store(path.state, arguments[3], places_.only(places_.first(stream)));
    access(path, Access::Kind::write, arguments[3], location);
  } else if (name == "apio_add_field" && arguments.size() == 6) {
    add_field(call, {"", {}, 0, arguments[2], false, 0, 0}, path);
  } else if (name == "apio_add_moving_field" && arguments.size() == 7) {
    const bool by_pointer = arguments[2] == places_.only(Places::null);
    add_field(call, {"", {}, 0, arguments[3], true, by_pointer ? 0 : arguments[2], 0}, path);
  } else if (name == "apio_set_layout" && arguments.size() == 4) {
    // A fixed field may get another array here, which makes it a field of its own.
    if (places_.sole(arguments[2]) != Places::unknown) {
      Call as_added{call.statement, call.function, arguments, 0};
      as_added.arguments.insert(as_added.arguments.end(), 3, 0);
      add_field(as_added, {"", {}, 0, arguments[2], false, 0, 0}, path);
    }
    const Place& text = places_[places_.sole(arguments[1])];
    for (Id id = 1; id < trace_.fields.size(); ++id) {
      if (text.kind != Place::Kind::text || trace_.fields[id].name != program_.names[text.key]) {
        continue;
      }
      const Value address = address_of(path.state, trace_.fields[id]);
      event(path, Node::Kind::fu, address, location);
      add_box(path.state, address, arguments[3]);
    }
  } else if (name == "apio_begin_step" || name == "apio_end_step") {
    event(path, name == "apio_end_step" ? Node::Kind::end_step : Node::Kind::begin_step,
          arguments[0], location);
  } else if (is_one_of(name, "apio_close apio_flush apio_release apio_abandon apio_restore")) {
    event(path, Node::Kind::close, arguments[0], location);
    if (name == "apio_restore") {
      // It releases the arrays in every stream before it fills them, so only the order matters.
      for (std::size_t i = 2; i < arguments.size(); ++i) {
        access(path, Access::Kind::write, arguments[i], location);
      }
    }
  } else if (name != "apio_add_value") {
    return false;
  }
  note(path, Access::Kind::barrier, location, call.function);
  return true;
}

}  // namespace apio::cc
