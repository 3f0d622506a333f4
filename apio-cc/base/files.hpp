// Files and paths, and the error that every stage throws.
#pragma once

#include <stdexcept>

#include "base/strings.hpp"

namespace apio::cc {

// A failure with no place in the user's source. It is printed after "apio-cc: error: ".
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string read_all(int descriptor);
void write_all(int descriptor, std::string_view text);
std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view text);

// So that no reader sees a part of it.
void replace_file(const std::string& path, std::string_view text);
// A hash of the bytes, as 32 hexadecimal digits.
std::string digest(std::string_view bytes);

// Whether `path` leads to a regular file.
bool is_file(const std::string& path);
// The path with links resolved, or `path` itself if it leads nowhere.
std::string real_path(const std::string& path);

// std::filesystem's operations, for paths that are kept as words of a command line. They keep the
// spelling, as compilers do: the directory of "src/a.c" is "src/", and that of "a.c" is empty.
std::string directory_of(const std::string& path);
std::string base_name(const std::string& path);
std::string path_in(const std::string& directory, const std::string& name);

}  // namespace apio::cc
