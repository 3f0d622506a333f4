// How many bytes the functions of C, POSIX and MPI use at each pointer that they are given.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace apio::cc {

// The numbers are those of arguments, from 0.
struct Length {
  std::size_t buffer = 0;
  std::vector<std::size_t> factors;  // Their product is the length. With none, it is unknown.
  bool counts_datatypes = false;     // The last factor is an MPI datatype, and stands for its size.
};
using Lengths = std::vector<Length>;

// Null for a function that may use any length at any pointer. Otherwise each pointer that has no
// Length, and is not a void*, leads to one object.
const Lengths* lengths_of(const std::string& function);

// The size of the predefined MPI datatype with this name, at most; or 0.
int datatype_size(std::string_view name);

}  // namespace apio::cc
