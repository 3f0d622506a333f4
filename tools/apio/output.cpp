#include "output.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "console.hpp"

namespace apio::tool {
namespace {

// A path need not be UTF-8. Only ASCII is printed, so that no control code reaches a terminal.
std::string dump(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace

Json to_json(const Number& number) {
  if (!is_float(number.type)) return static_cast<std::int64_t>(number.value);
  if (std::isnan(number.value)) return "nan";
  const auto value = static_cast<double>(number.value);
  return std::isinf(value) ? Json(value < 0 ? "-inf" : "inf") : Json(value);
}

Output::Output(bool json, std::string_view list) : json_(json) {
  if (json_) print_raw(fmt::format("{{\"{}\":[", list));
}

void Output::line(std::string_view text) const {
  if (!json_) print_line(text);
}

void Output::item(const Json& record) {
  if (json_) print_raw((std::exchange(empty_, false) ? "\n" : ",\n") + dump(record));
}

void Output::problem(const std::string& text, std::string_view indent) {
  line(fmt::format("{}{}", indent, text));
  problems_.push_back(text);
}

void Output::attempt(const std::function<void()>& work) {
  if (const auto failure = base::attempt(work)) problem(failure->what());
}

void Output::finish(const Json& members) const {
  if (json_) print_raw("\n]," + dump(members).substr(1) + "\n");
}

}  // namespace apio::tool
