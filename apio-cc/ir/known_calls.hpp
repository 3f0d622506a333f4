// What the functions of C, POSIX, OpenMP and MPI do to their arguments.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace apio::cc {

// One letter for each argument, of which the last holds for any more; then, after a space, letters
// for the whole call.
//
//   -  nothing           r  read              w  written           z  filled with zeros
//   f  freed             a  gets new memory   c  gets a copy of the next argument's bytes
//   R  read, or W written, until the request that is the last argument is complete
//   S  read, or P written, whenever that request is started          s  such requests, which start
//   q  a request that is completed           Q  as many as the first argument says
//   t  one that may or may not be            T  as many of those
//   @  its address may go into an MPI datatype                    x  a request that is given up
//
//   o  keeps its order with other input and output      m  the same, and communicates
//   b  keeps its order with everything                  e  closes every stream
//   d  uses MPI datatypes without communicating         E  uses errno
//   n  returns new memory                               0  returns its first argument
//   +  or a pointer further on                          ?  or else null
//
// Any other pointer that is returned is to the library's own memory. A function that has no row is
// unseen code. One that has neither o, m nor b must have no state but errno, and may depend only on
// settings that unseen code or a function with b changes.
std::optional<std::string_view> effects_of(const std::string& function);

// The standard's name for a builtin, a _FORTIFY_SOURCE variant or a PMPI_ function.
std::string plain_name(std::string function);

}  // namespace apio::cc
