// Small operations on strings.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/ranges.hpp"

namespace apio::cc {

using Words = std::vector<std::string>;

inline bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

inline bool ends_with(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

inline bool includes(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Whether `word` is one of the space-separated words of `list`.
inline bool is_one_of(std::string_view word, std::string_view list) {
  for (;;) {
    const std::size_t space = list.find(' ');
    if (list.substr(0, space) == word) return true;
    if (space == std::string_view::npos) return false;
    list.remove_prefix(space + 1);
  }
}

inline Words split(std::string_view text, char separator) {
  Words words;
  while (!text.empty()) {
    const std::size_t end = text.find(separator);
    words.emplace_back(text.substr(0, end));
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  }
  return words;
}

inline void replace_all(std::string& text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

// `text` as a C string literal.
inline std::string c_string(std::string_view text) {
  std::string escaped(text);
  replace_all(escaped, "\\", "\\\\");
  replace_all(escaped, "\"", "\\\"");
  replace_all(escaped, "\n", "\\n");
  replace_all(escaped, "\r", "\\r");
  while (includes(escaped, "??")) replace_all(escaped, "??", "?\\?");  // No trigraphs.
  return '"' + escaped + '"';
}

}  // namespace apio::cc
