// Small operations on strings.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/ranges.hpp"

namespace apio::cc {

using Words = std::vector<std::string>;

bool starts_with(std::string_view text, std::string_view prefix);
bool ends_with(std::string_view text, std::string_view suffix);
// Whether `word` is one of the space-separated words of `list`.
bool is_one_of(std::string_view word, std::string_view list);
Words split(std::string_view text, char separator);
void replace_all(std::string& text, const std::string& from, const std::string& to);
// `text` as a C string literal.
std::string c_string(std::string_view text);

}  // namespace apio::cc
