// What the functions of C, POSIX, OpenMP and MPI do with their arguments.
#pragma once

#include <cstdint>

#include "base/strings.hpp"

namespace apio::cc {

// What a call does with the memory at one argument.
enum class Use : std::uint8_t {
  none,
  read,
  write,
  zero,
  free,
  allocate,    // Stores a pointer to new memory there.
  copy_next,   // Copies the bytes at the next argument there.
  async_read,  // Goes on until the request in the last argument is complete.
  async_write,
  persistent_read,  // Happens whenever the request in the last argument is started.
  persistent_write,
  take_address,  // The address may go into an MPI datatype.
  start,         // From here on, the argument is an MPI request. After a count, an array of them.
  wait,
  test,
  free_request
};

// A function with none of does_io, communicates and orders_all must have no state but errno. It may
// depend only on settings that unseen code, or a function with orders_all, changes.
enum Trait : std::uint8_t {
  no_trait,
  does_io,       // It keeps its order with other input and output.
  communicates,  // It does so too, unless a segment directive says otherwise.
  orders_all,    // It keeps its order with everything.
  closes_streams,
  uses_datatypes,
  uses_errno,
  // Without one of these, a pointer that it returns is to the library's own memory.
  returns_new,
  returns_first,  // Its first argument,
  or_further,     // or a pointer further into the same array,
  or_null
};

// Either a trait of the whole call, or one use of some arguments.
struct Effect {
  constexpr Effect(Trait of_call) : trait(of_call) {}
  constexpr Effect(Use how, std::uint32_t bits) : use(how), arguments(bits) {}
  Trait trait = no_trait;
  Use use = Use::none;
  std::uint32_t arguments = 0;  // A bit for each.
};
using KnownCall = std::vector<Effect>;

Use use_of(const KnownCall& call, std::size_t argument);
// Null if the function is not in the table, and so counts as unseen code.
const KnownCall* known_call(const std::string& function);

// Whether the C library exports a function of this name.
bool is_in_libc(const std::string& function);

// How many bytes a call uses at one pointer. Arguments are numbered from 0.
struct Length {
  std::size_t buffer = 0;
  std::vector<std::size_t> factors{};  // The product of these arguments. With none, it is unknown.
  bool counts_datatypes = false;  // The last factor is an MPI datatype, and stands for its size.
};
using Lengths = std::vector<Length>;

// Null if the function may use any length at any pointer. Otherwise, a pointer that has no Length
// and is not a void* leads to a single object.
const Lengths* lengths_of(const std::string& function);

// An upper bound on the size of the predefined MPI datatype with this name, or 0.
int datatype_size(std::string_view name);

// The standard's name for a builtin, a _FORTIFY_SOURCE variant or a PMPI_ function.
std::string plain_name(std::string name);

}  // namespace apio::cc
