#include "interpret/apio_model.hpp"

namespace apio::cc {

// A pointer that is less far into an array is taken to skip ghost cells, not to start another.
constexpr std::int64_t shortest_array = 8;

Id ApioModel::new_layout(const Call& call, Path& path) {
  const Value layout = recorder_.allocate(call.statement, path);
  recorder_.access(path, Access::write, call.arguments.back(), call);
  memory_.store(path.state, call.arguments.back(), layout);
  return places_.sole(layout);
}

void ApioModel::add_list_layout(const Call& call, Path& path) {
  const auto count = recorder_.terms().range_of(path.state, call.op.arguments[1].term);
  boxes_.add_list_layout(new_layout(call, path), count ? count->low : 0);
}

void ApioModel::add_box_layout(const Call& call, Path& path) {
  boxes_.add_box_layout(new_layout(call, path), next_box_);
}

void ApioModel::check_ghost_write(Value written, Location location, Path& path) {
  if (!boxes_.is_inside(written)) return;
  const SavedMode saved(mode_);
  mode_.ghosts = 0;
  recorder_.access(path, Access::write, written, {location}, Certainty::possible);
}

void ApioModel::add_field(const Call& call, Field field, Path& path) {
  recorder_.forbid_summary();
  const Ids& given = places_.members(call.arguments[1]);
  Ids names = given;
  // A std::string holds the literal that it was made from.
  for (const Id place : given) append(names, places_.members(memory_.held(path.state, place)));
  for (const Id name : names) {
    if (places_[name].kind != Place::text) continue;
    field.name += (field.name.empty() ? "" : "|") + program_.names[places_[name].key];
    field.literals.push_back(program_.names[places_[name].key]);
  }
  sort_unique(field.literals);
  if (field.name.empty()) field.name = program_.file_and_line(call.location);
  const auto number = [&](std::size_t from_end, std::int64_t otherwise) {
    for (const Id place : places_.members(call.arguments[call.arguments.size() - from_end])) {
      if (places_[place].kind == Place::number) return places_[place].key;
    }
    return otherwise;
  };
  const auto is_known = [&](std::size_t from_end) {
    return places_.number(call.arguments[call.arguments.size() - from_end]).has_value();
  };
  constexpr double bytes_of_type[] = {8, 4, 8, 4, 8, 1};
  field.bytes_per_cell = bytes_of_type[std::clamp<std::int64_t>(number(3, 0), 0, 5)] *
                         static_cast<double>(std::max<std::int64_t>(number(2, 1), 1));

  Id& id = field_ids_[{field.data, field.locate, field.name}];
  if (id == 0) {
    id = trace_.fields.add(field);
    memory_.bump_version();
  }
  Ids streams = places_.members(trace_.fields[id].streams);
  append(streams, places_.members(call.arguments[0]));
  trace_.fields[id].streams = places_.value(std::move(streams));
  const Value address = address_of(path.state, field);
  memory_.watch(address);
  const bool exact = is_known(2) && is_known(3);
  boxes_.add_field(path.state, address, call.arguments.back(),
                   exact ? static_cast<std::int64_t>(field.bytes_per_cell) : 1, exact);
}

void ApioModel::mark(const op::Mark& mark, Value array, Location location, Path& path) {
  // An OpenFOAM solver registers no fields, so the first directive on each stands for that.
  const std::string& name = program_.names[mark.spelling];
  if (mark.foam_components != 0 && field_ids_.count({array, 0, name}) == 0) {
    field_ids_[{array, 0, name}] =
        trace_.fields.add({name, 0, array, false, 0, 8.0 * mark.foam_components, true});
    memory_.bump_version();
  }
  add_event(path, mark.is_lu ? Node::Kind::lu : Node::Kind::fu, array, location, mark.spelling);
}

bool ApioModel::call(const Call& call, Path& path) {
  const std::string& name = program_.functions[call.callee].name;
  const Values& arguments = call.arguments;
  const Location location = call.location;
  if (!starts_with(name, "apio_") || arguments.empty()) return false;
  if (name == "apio_iwait" || name == "apio_iwrite") {
    add_event(path, name == "apio_iwait" ? Node::Kind::fu : Node::Kind::lu, arguments[0], location);
    return true;
  }
  if (name == "apio_free") {
    add_event(path, Node::Kind::fu, arguments[0], location);
    recorder_.release(path, arguments[0], location);
    return true;
  }
  if (name == "apio_open" && arguments.size() == 4) {
    memory_.store(path.state, arguments[3], recorder_.allocate(call.statement, path));
    recorder_.access(path, Access::write, arguments[3], {location});
  } else if (name == "apio_add_field" && arguments.size() == 6) {
    add_field(call, {"", 0, arguments[2]}, path);
  } else if (name == "apio_add_moving_field" && arguments.size() == 7) {
    const bool by_pointer = arguments[2] == places_.only(Places::null);
    add_field(call, {"", 0, arguments[3], true, by_pointer ? 0 : arguments[2]}, path);
  } else if (name == "apio_set_layout" && arguments.size() == 4) {
    // A fixed field may get another array here, which makes it a field of its own.
    if (places_.sole(arguments[2]) != Places::unknown) {
      Call as_added = call;
      as_added.arguments.insert(as_added.arguments.end(), 3, 0);
      add_field(as_added, {"", 0, arguments[2]}, path);
    }
    const Place& text = places_[places_.sole(arguments[1])];
    for (Id id = 1; id < trace_.fields.size(); ++id) {
      if (text.kind != Place::text || trace_.fields[id].name != program_.names[text.key]) continue;
      const Value address = address_of(path.state, trace_.fields[id]);
      add_event(path, Node::Kind::fu, address, location);
      boxes_.add_field(path.state, address, arguments[3], 1, false);
    }
  } else if (name == "apio_begin_step" || name == "apio_end_step") {
    add_event(path, name == "apio_end_step" ? Node::Kind::end_step : Node::Kind::begin_step,
              arguments[0], location);
    for (const Value control : name == "apio_begin_step" ? controls_ : Values())
      recorder_.access(path, Access::write, control, {location});
  } else if (name == "apio_add_control" && arguments.size() == 3) {
    if (!contains(controls_, arguments[2])) controls_.push_back(arguments[2]);
  } else if (is_one_of(name,
                       "apio_close apio_flush apio_release apio_abandon apio_restore "
                       "apio_restore_from")) {
    add_event(path, Node::Kind::close, arguments[0], location);
    // A restore first closes its arrays' windows in every stream, so its writes only fix the order.
    for (std::size_t i = name == "apio_restore" ? 2 : 3; i < arguments.size(); ++i) {
      recorder_.access(path, Access::write, arguments[i], {location});
    }
  } else if (name != "apio_add_value") {
    return false;
  }
  recorder_.note(path, Access::barrier, call);
  return true;
}

Event ApioModel::event_at(const State& state, Node::Kind kind, Value operand) {
  Event made{kind, operand, 0, mode_.context, {}, {}, mode_.parallel};
  if (!made.is_directive() && kind != Node::Kind::end_step) return made;
  for (Id field = 1; field < trace_.fields.size(); ++field) {
    const Value address = address_of(state, trace_.fields[field]);
    // An address that OpenFOAM returns may alias any field. The adapter handles real aliases at run
    // time, so only an exact match counts.
    const bool named =
        trace_.fields[field].guarded ? address == operand : memory_.may_alias(address, operand);
    if (!made.is_directive() || named) made.fields.emplace_back(field, address);
  }
  return made;
}

void ApioModel::add_event(Path& path, Node::Kind kind, Value operand, Location location,
                          Id spelling) {
  if (mode_.silent) return;
  ++recorder_.counts().sync_points;
  recorder_.forbid_summary();
  if (kind == Node::Kind::begin_step || kind == Node::Kind::end_step) ++recorder_.counts().steps;
  Event made = event_at(path.state, kind, operand);
  made.location = location;
  made.spelling = spelling;
  if (kind == Node::Kind::begin_step) {
    for (const Slot& slot : path.state.slots()) {
      const Place& target = places_[places_.sole(slot.value)];
      if (target.kind == Place::element && target.key >= shortest_array)
        trace_.subdivided.insert(target.parent);
    }
  }
  if (kind == Node::Kind::end_step) {
    for (const auto& [field, address] : made.fields) memory_.watch(address);
  }
  trace_.events.push_back(std::move(made));
  recorder_.add_node(path, kind).event = static_cast<Id>(trace_.events.size() - 1);
  if (kind != Node::Kind::lu) return;
  memory_.watch(operand);
  const SavedMode saved(mode_);
  mode_.effects_declared = false;
  for (const Access& write : requests_.pending(path.state)) {
    if (memory_.may_alias(places_.only(write.place), operand)) recorder_.record(path, write);
  }
}

Value ApioModel::address_of(const State& state, const Field& field) {
  if (!field.moving) return field.data;
  Value address = 0;
  if (field.locate == 0) {
    for (const Id slot : places_.members(field.data)) {
      address = places_.unite(address, memory_.load_array(state, slot));
    }
  }
  for (const Id locate : places_.members(field.locate)) {
    const bool known = places_[locate].kind == Place::function;
    address = places_.unite(address, known ? locate_(state, places_[locate].key, field.data)
                                           : places_.only(Places::anywhere));
  }
  return address;
}

}  // namespace apio::cc
