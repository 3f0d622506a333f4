#include "options/bounds.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "options/option_values.hpp"

namespace apio {
namespace {

using base::Code;
using base::fail;

// A name may have spaces and colons. It ends at the last colon of the first word that has one.
template <class Value>
std::map<std::string, Value> read_list(std::string_view text, Value (&read)(std::string_view)) {
  constexpr std::string_view blanks = " \t";
  std::map<std::string, Value> values;
  text = trim(text);
  const std::string_view first = text.substr(0, text.find_first_of(blanks));
  if (text.find(':') == std::string_view::npos) return {{"", read(lower_case(text))}};
  const bool numeric =
      first.find(':') == std::string_view::npos && first.find_first_of("0123456789.+-") == 0;
  if (numeric || lower_case(first) == "all") {
    values.emplace("", read(lower_case(first)));
    text = trim(text.substr(first.size()));
  }
  while (!text.empty()) {
    const std::size_t colon = text.rfind(':', text.find_first_of(blanks, text.find(':')));
    const std::string name(trim(text.substr(0, colon)));
    if (colon == std::string_view::npos || name.empty()) {
      fail(Code::argument, "expected a value for all fields first, and then each as NAME:VALUE");
    }
    if (values.empty() && name.find('+') != std::string::npos &&
        name.find_first_of("0123456789") == 0) {
      fail(Code::argument, "expected spaces between the values, and not '+'");
    }
    text = trim(text.substr(colon + 1));
    const std::string_view value = text.substr(0, text.find_first_of(blanks));
    if (!values.emplace(name, read(lower_case(value))).second) {
      fail(Code::argument, "'{}' is named twice", name);
    }
    text = trim(text.substr(value.size()));
  }
  return values;
}

int one_count_of_bits(std::string_view text) {
  std::int64_t bits = text == "all" ? base::Bound::all_bits : 0;
  base::attempt([&] { bits = read_count(text); });
  if (bits < 1 || bits > base::Bound::all_bits) {
    fail(Code::argument, "expected a whole number, 1 to {}, or all", base::Bound::all_bits);
  }
  return static_cast<int>(bits);
}

double one_tolerance(std::string_view text) {
  const bool zero =
      !text.empty() && text != "." && text.find_first_not_of("0.") == std::string_view::npos;
  return zero ? 0 : read_interval(text);
}

template <class Value>
std::string describe(const std::map<std::string, Value>& values) {
  std::string text;
  for (const auto& [name, value] : values) {
    text += fmt::format("{}{}{}{}", text.empty() ? "" : " ", name, name.empty() ? "" : ":", value);
  }
  return text;
}

}  // namespace

void Bounds::read_bits(std::string_view text) {
  bits = read_list(text, one_count_of_bits);
}

void Bounds::read_tolerances(std::string_view text) {
  tolerances = read_list(text, one_tolerance);
}

bool Bounds::lossy() const {
  const auto rounds = [&](const auto& entry) { return !of(entry.first).exact(); };
  return std::any_of(bits.begin(), bits.end(), rounds) ||
         std::any_of(tolerances.begin(), tolerances.end(), rounds);
}

base::Bound Bounds::of(const std::string& name) const {
  base::Bound bound;
  if (bits.count(name) != 0) bound.bits = bits.at(name);
  if (tolerances.count(name) != 0) bound.tolerance = tolerances.at(name);
  return bound;
}

std::string describe_bits(const Bounds& bounds) {
  return describe(bounds.bits);
}

std::string describe_tolerances(const Bounds& bounds) {
  return describe(bounds.tolerances);
}

}  // namespace apio
