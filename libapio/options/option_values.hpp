// The values of options, as people type them. Each reader takes trimmed lower-case text, and
// throws a Failure that says what it expected.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace apio {

std::string_view trim(std::string_view text);
// Text that is pasted from a page has no-break spaces.
std::string with_plain_spaces(std::string text);
std::string lower_case(std::string_view text);

std::int64_t read_count(std::string_view text);
double read_interval(std::string_view text);
std::uint64_t read_size(std::string_view text);
bool read_switch(std::string_view text);
// "none", or names with "+" between. Returns each number once, in order.
std::vector<int> read_signals(std::string_view text);
// Numbers and ranges with "+" between, as in 3+8-11, or "any". Each number once, in order.
std::vector<int> read_cpus(std::string_view text);
// Returns the index of `text` among `choices`.
std::size_t read_choice(std::string_view text, const std::vector<std::string_view>& choices);

// How many letters must be added, dropped or replaced.
std::size_t edit_distance(std::string_view a, std::string_view b);
// The candidate that the fewest edits turn `word` into.
std::string_view nearest(std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace apio
