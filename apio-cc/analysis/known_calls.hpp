// What the functions of C, POSIX, OpenMP and MPI do to their arguments.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace apio::cc {

// One letter for each argument, of which the last holds for any more; then, after a space, letters
// for the whole call.
//
//   -  nothing           r  read              w  written           f  freed
//   a  gets new memory   c  gets a copy of the next argument's bytes
//   R  read, or W written, until the request that is the last argument is complete
//   P  written whenever that request is started
//   s  such a request, which starts         q  one that is completed         Q  all of an array
//   t  one that may or may not be completed
//
//   o  keeps its order with other input and output      m  the same, and communicates
//   n  returns new memory      0  returns a pointer into its first argument
//   x  returns a pointer to the library's own memory    e  closes every stream
std::optional<std::string_view> effects_of(const std::string& function);

}  // namespace apio::cc
