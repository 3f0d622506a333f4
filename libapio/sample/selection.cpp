#include "sample/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "base/error.hpp"
#include "format/schema.hpp"
#include "options/option_values.hpp"

namespace apio::sample {
namespace {

using base::Code;
using base::fail;

std::string trimmed(const std::string& text, const char* what = " \t\r\n") {
  const std::size_t first = text.find_first_not_of(what);
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(what) + 1 - first);
}

std::optional<std::int64_t> read_index(const std::string& text) {
  std::int64_t index = -1;
  const char* end = text.data() + text.size();
  const bool good = std::from_chars(text.data(), end, index).ptr == end && index >= 0;
  return good && index < INT64_MAX ? std::optional(index) : std::nullopt;
}

std::optional<double> read_coordinate(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  return text.empty() || *end != '\0' || std::isnan(number) ? std::nullopt : std::optional(number);
}

// "a:b, :b, a:, :, a". The last is `width` wide, and none may be narrower.
template <class Number, class Read>
std::optional<std::vector<Interval<Number>>> read_intervals(const std::string& given,
                                                            Interval<Number> all, Number width,
                                                            const Read& read) {
  const std::string text = trimmed(given, " \t\r\n[]");
  std::vector<Interval<Number>> intervals;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const std::string piece = trimmed(text.substr(start, end - start));
    const std::size_t colon = piece.find(':');
    const std::string left = trimmed(piece.substr(0, colon));
    const std::optional<Number> first = colon == 0 ? all.first : read(left);
    if (!first) return std::nullopt;
    const std::optional<Number> last = colon == std::string::npos ? *first + width
                                       : colon + 1 == piece.size()
                                           ? all.last
                                           : read(trimmed(piece.substr(colon + 1)));
    if (!last || *last < *first + width) return std::nullopt;
    intervals.push_back({*first, *last});
    start = end + 1;
  }
  return intervals;
}

std::int64_t read_number(std::string_view text, const std::string& whole) {
  std::int64_t number = 0;
  if (!base::attempt([&] { number = read_count(trim(text)); })) return number;
  fail(Code::argument, "'{}' is no number, and no range such as 10:50, 10: or :50", whole);
}

}  // namespace

Interval<std::int64_t> read_range(const std::string& item) {
  const std::size_t colon = item.find(':');
  const std::int64_t first = colon == 0 ? 0 : read_number(item.substr(0, colon), item);
  if (colon == std::string::npos) return {first, first};
  return {first, item.back() == ':' ? INT64_MAX : read_number(item.substr(colon + 1), item)};
}

bool Selection::has_step(std::int64_t step) const {
  return steps.empty() || std::any_of(steps.begin(), steps.end(), [&](const auto& range) {
           return range.first <= step && step <= range.last;
         });
}

bool Selection::is_probe() const {
  return !bounds.empty() && std::all_of(bounds.begin(), bounds.end(),
                                        [](const auto& axis) { return axis.first == axis.last; });
}

void Selection::set_region(const std::string& text) {
  const auto read = read_intervals<std::int64_t>(text, {0, INT64_MAX}, 1, read_index);
  if (!read || read->size() > format::most_dimensions) {
    fail(Code::argument,
         "--region is '{}', and must have FIRST:END for each of up to {} axes, as in 0:64,:,128: "
         "(from 0, with FIRST below END)",
         text, format::most_dimensions);
  }
  region = *read;
}

void Selection::set_bounds(const std::string& text) {
  const auto read = read_intervals<double>(text, {-HUGE_VAL, HUGE_VAL}, 0, read_coordinate);
  if (!read || read->size() > format::most_mesh_axes) {
    fail(Code::argument,
         "--bounds is '{}', and must have LOW:HIGH for x and perhaps y and z, as in 0:0.5,-1:",
         text);
  }
  bounds = *read;
}

void Selection::set_points(const std::string& text) {
  std::string digits = trimmed(text);
  const std::size_t unit = std::string_view("kKmMgG").find(digits.empty() ? ' ' : digits.back());
  double factor = 1;
  if (unit != std::string_view::npos) {
    digits.pop_back();
    for (std::size_t i = 0; i <= unit / 2; ++i) factor *= 1000;
  }
  const double number = read_coordinate(trimmed(digits)).value_or(0) * factor;
  if (number < 1 || number > 1e18) {
    fail(Code::argument, "--points is '{}', and must be from 1 to 1e18, as in 500k, 2M or 1e6",
         text);
  }
  points = static_cast<std::uint64_t>(number + 1e-3);  // 4.1 * 1000 is just under 4100.
}

std::string Selection::describe() const {
  std::string text = fmt::format("--points {}", points);
  for (const std::string& field : fields) text += fmt::format(" --field {:?}", field);
  for (const auto& axis : region) {
    text += fmt::format("{}{}:{}", &axis == region.data() ? " --region " : ",", axis.first,
                        axis.last == INT64_MAX ? "" : std::to_string(axis.last));
  }
  for (const auto& axis : bounds) {
    text +=
        fmt::format("{}{}:{}", &axis == bounds.data() ? " --bounds " : ",", axis.first, axis.last);
  }
  return text;
}

}  // namespace apio::sample
