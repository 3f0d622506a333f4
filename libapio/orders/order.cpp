#include "orders/order.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "format/schema.hpp"
#include "options/option_values.hpp"

namespace apio::orders {
namespace {

using base::Code;
using base::fail;
using Json = nlohmann::ordered_json;
using Kind = Order::Kind;

const std::vector<std::string_view> kind_names{"set",  "snapshot", "every", "rewind",
                                               "stop", "status",   "window"};

// JSON has no infinity or NaN, and the library writes null for them.
double number_or(const Json& given, double otherwise) {
  return given.is_null() ? otherwise : given.get<double>();
}

std::int64_t whole_number(const Json& given) {
  if (!given.is_number_unsigned() || given.get<std::uint64_t>() > INT64_MAX)
    fail(Code::argument, "a count is not a whole number from 0 on");
  return given.get<std::int64_t>();
}

template <class Number>
Json write_intervals(const std::vector<sample::Interval<Number>>& intervals) {
  Json all = Json::array();
  for (const auto& [first, last] : intervals) all.push_back(Json::array({first, last}));
  return all;
}

sample::Selection read_selection(const Json& given) {
  sample::Selection selection;
  given.at("fields").get_to(selection.fields);
  selection.points = static_cast<std::uint64_t>(whole_number(given.at("points")));
  for (const Json& each : given.at("steps"))
    selection.steps.push_back({whole_number(each.at(0)), whole_number(each.at(1))});
  for (const Json& each : given.at("region"))
    selection.region.push_back({whole_number(each.at(0)), whole_number(each.at(1))});
  for (const Json& each : given.at("bounds"))
    selection.bounds.push_back({number_or(each.at(0), -HUGE_VAL), number_or(each.at(1), HUGE_VAL)});
  return selection;
}

void add_order(Json& json, const Order& order) {
  json["order"] = kind_names[static_cast<std::size_t>(order.kind)];
  if (order.kind == Kind::set) json["values"] = order.values;
  if (order.kind == Kind::every) json["every"] = order.number;
  if (order.kind == Kind::rewind) json["to"] = order.number;
  if (order.kind != Kind::window) return;
  const sample::Selection& selection = order.selection;
  json.update({{"fields", selection.fields},
               {"points", selection.points},
               {"steps", write_intervals(selection.steps)},
               {"region", write_intervals(selection.region)},
               {"bounds", write_intervals(selection.bounds)}});
}

std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <class Read>
void parse(const std::string& text, std::string_view what, const Read& read) {
  constexpr int deepest = 4;
  const auto shallow = [&](int depth, Json::parse_event_t /*event*/, const Json& /*part*/) {
    if (depth > deepest) fail(Code::argument, "the {} is nested too deeply", what);
    return true;
  };
  try {
    read(Json::parse(text, shallow));
  } catch (const Json::exception& error) {
    fail(Code::argument, "the {} is incomplete or damaged: {:.200}", what, error.what());
  }
}

}  // namespace

Kind kind_named(std::string_view name) {
  const auto found = std::find(kind_names.begin(), kind_names.end(), lower_case(trim(name)));
  if (found != kind_names.end()) return static_cast<Kind>(found - kind_names.begin());
  fail(Code::argument, "'{:.40}' is no order; give set, snapshot, every, rewind, stop or status",
       name);
}

void check(const Order& order) {
  if (order.kind == Kind::set && order.values.empty())
    fail(Code::argument, "set takes NAME=VALUE, once or more");
  for (const auto& [name, value] : order.values) {
    if (!std::isfinite(value)) fail(Code::argument, "the value of '{}' is not finite", name);
  }
  const auto& [steps, fields, region, bounds, points] = order.selection;
  if (points < 1 || points > most_window_points)
    fail(Code::argument, "a window has from 1 to {} points", most_window_points);
  if (region.size() > format::most_dimensions || bounds.size() > format::most_mesh_axes ||
      std::any_of(region.begin(), region.end(), [](auto& its) { return its.first >= its.last; }) ||
      std::any_of(bounds.begin(), bounds.end(), [](auto& its) { return its.first > its.last; })) {
    fail(Code::argument, "the window's region or bounds make no sense");
  }
}

Order read_order(const std::string& json) {
  Order order;
  parse(json, "order", [&](const Json& given) {
    order.kind = kind_named(given.at("order").get<std::string>());
    given.at("run").get_to(order.run);
    if (order.kind == Kind::set) given.at("values").get_to(order.values);
    if (order.kind == Kind::every) order.number = whole_number(given.at("every"));
    if (order.kind == Kind::rewind) order.number = whole_number(given.at("to"));
    if (order.kind == Kind::window) order.selection = read_selection(given);
  });
  check(order);
  return order;
}

Answer read_answer(const std::string& json) {
  Answer answer;
  parse(json, "answer", [&](const Json& given) {
    if (given.contains("refusal")) {
      answer.refusal.emplace(given.at("code").get<Code>(), given.at("refusal").get<std::string>());
      return;
    }
    given.at("step").get_to(answer.step);
    given.at("time").get_to(answer.time);
    given.at("every").get_to(answer.every);
    given.at("every_time").get_to(answer.every_time);
    for (const auto& [name, value] : given.at("controls").items())
      answer.controls[name] = number_or(value, NAN);
    if (given.contains("rewinds_to")) answer.rewinds_to = given["rewinds_to"].get<std::int64_t>();
    answer.warning = given.value("warning", "");
    answer.meshes = given.value("meshes", answer.meshes);
  });
  return answer;
}

std::string to_json(const Order& order) {
  Json json = {{"run", order.run}};
  add_order(json, order);
  return text_of(json);
}

std::string to_json(const Answer& answer) {
  if (answer.refusal)
    return text_of({{"refusal", answer.refusal->what()}, {"code", answer.refusal->code()}});
  Json json = {{"step", answer.step},
               {"time", answer.time},
               {"every", answer.every},
               {"every_time", answer.every_time},
               {"controls", answer.controls}};
  if (answer.rewinds_to) json["rewinds_to"] = *answer.rewinds_to;
  if (!answer.warning.empty()) json["warning"] = answer.warning;
  if (!answer.meshes.empty()) json["meshes"] = answer.meshes;
  return text_of(json);
}

std::string record_of(const Order& order, std::int64_t step, double time) {
  Json json = {{"step", step}, {"time", time}};
  add_order(json, order);
  json["run"] = order.run;
  return text_of(json) + "\n";
}

}  // namespace apio::orders
