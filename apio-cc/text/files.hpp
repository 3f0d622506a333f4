// Files, paths and strings, and the error that every stage throws.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace apio::cc {

using Words = std::vector<std::string>;

// A failure with no place in the user's source. It is printed after "apio-cc: error: ".
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string read_all(int descriptor);
void write_all(int descriptor, std::string_view text);
std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view text);

// Whether `path` leads to a regular file.
bool is_file(const std::string& path);
// The path with links resolved, or `path` itself if it leads nowhere.
std::string real_path(const std::string& path);

// These keep a path's spelling, as compilers do: "src/a.c" has the directory "src/", and "a.c" "".
std::string directory_of(const std::string& path);
std::string base_name(const std::string& path);
std::string extension_of(const std::string& path);
std::string without_extension(const std::string& path);
std::string path_in(const std::string& directory, const std::string& name);

bool starts_with(std::string_view text, std::string_view prefix);
bool ends_with(std::string_view text, std::string_view suffix);
// Whether `word` is one of the space-separated words of `list`.
bool is_one_of(std::string_view word, std::string_view list);
Words split(std::string_view text, char separator);
void append(Words& words, const Words& more);
void replace_all(std::string& text, const std::string& from, const std::string& to);
// `text` as a C string literal.
std::string c_string(std::string_view text);

}  // namespace apio::cc
