#include "options/option_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <csignal>
#include <numeric>
#include <optional>
#include <set>

#include "base/error.hpp"

namespace apio {
namespace {

using base::Code;
using base::fail;

// Takes a number off the front of `text`, whatever the locale.
template <class Number>
std::optional<Number> take_number(std::string_view& text) {
  if (!text.empty() && text.front() == '+') text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

std::optional<double> bytes_in(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t prefix = std::string_view("kmgt").find(unit.front());
  unit.remove_prefix(1);
  if (prefix == std::string_view::npos) return std::nullopt;
  if (unit.empty() || unit == "i" || unit == "ib") return std::pow(1024, prefix + 1);
  if (unit == "b") return std::pow(1000, prefix + 1);
  return std::nullopt;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string with_plain_spaces(std::string text) {
  constexpr std::string_view no_break = "\xC2\xA0";
  for (std::size_t at = 0; (at = text.find(no_break, at)) != std::string::npos;) {
    text.replace(at, no_break.size(), " ");
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::int64_t read_count(std::string_view text) {
  const auto count = take_number<std::int64_t>(text);
  if (!count || *count < 0 || !text.empty()) {
    fail(Code::argument, "expected a whole number, 0 or more");
  }
  return *count;
}

double read_interval(std::string_view text) {
  const auto interval = take_number<double>(text);
  if (!interval || !std::isnormal(*interval) || *interval < 0 || !text.empty()) {
    fail(Code::argument, "expected a number above 0, such as 0.5 or 1e-3");
  }
  return *interval;
}

std::uint64_t read_size(std::string_view text) {
  const auto number = take_number<double>(text);
  const auto unit = bytes_in(trim(text));
  if (!number || !unit || !(*number >= 0 && *number * *unit <= 0x1p50)) {
    fail(Code::argument, "expected a size from 0 to 1024TiB, such as 64MiB");
  }
  return static_cast<std::uint64_t>(*number * *unit);
}

bool read_switch(std::string_view text) {
  return read_choice(text, {"on", "off", "true", "false", "yes", "no", "1", "0"}) % 2 == 0;
}

std::vector<int> read_signals(std::string_view text) {
  if (text == "none") return {};
  constexpr int numbers[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGALRM, SIGURG};
  constexpr const char* names[] = {"HUP", "INT", "TERM", "USR1", "USR2", "XCPU", "ALRM", "URG"};
  std::set<int> signals;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find('+', start), text.size());
    std::string_view name = trim(text.substr(start, end - start));
    if (name.substr(0, 3) == "sig") name.remove_prefix(3);
    const auto* found = std::find_if(std::begin(names), std::end(names),
                                     [&](const char* known) { return lower_case(known) == name; });
    if (found == std::end(names)) {
      fail(Code::argument, "expected none, or some of {}, joined by +", fmt::join(names, ", "));
    }
    signals.insert(numbers[found - names]);
    start = end + 1;
  }
  return {signals.begin(), signals.end()};
}

std::vector<int> read_cpus(std::string_view text) {
  if (text == "any") return {};
  constexpr int most_cpus = 65536;
  const auto take = [&](char sign) {
    text = trim(text);
    if (text.empty() || text.front() != sign) return false;
    text = trim(text.substr(1));
    return true;
  };
  std::set<int> cpus;
  do {
    const auto first = take_number<int>(text);
    const auto last = take('-') ? take_number<int>(text) : first;
    if (!first || !last || *first < 0 || *last < *first || *last >= most_cpus ||
        !(text.empty() || trim(text).front() == '+')) {
      fail(Code::argument, "expected any, or CPUs below {} joined by +, as in 3+8-11", most_cpus);
    }
    for (int cpu = *first; cpu <= *last; ++cpu) cpus.insert(cpu);
  } while (take('+'));
  return {cpus.begin(), cpus.end()};
}

std::size_t read_choice(std::string_view text, const std::vector<std::string_view>& choices) {
  const auto found = std::find(choices.begin(), choices.end(), text);
  if (found == choices.end()) fail(Code::argument, "expected one of {}", fmt::join(choices, ", "));
  return static_cast<std::size_t>(found - choices.begin());
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string_view nearest(std::string_view word, const std::vector<std::string_view>& candidates) {
  return *std::min_element(candidates.begin(), candidates.end(), [&](auto a, auto b) {
    return edit_distance(word, a) < edit_distance(word, b);
  });
}

}  // namespace apio
