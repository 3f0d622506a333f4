// What the shim knows of a stream, and how it makes a collective call on one.
#pragma once

#include <apio/apio.h>

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "array.hpp"

namespace apio::fortran {

struct Field;

// The solver's count of particles.
struct Count {
  const std::int32_t* narrow;
  const std::int64_t* wide;  // What libapio reads: the solver's, or else `copy`.
  std::int64_t copy;         // Of `narrow`, as of the last call on the stream.
};

struct Layout {
  Axes global_shape;  // Empty for a list.
  Axes memory_shape;
  bool owns_nothing = false;
  // With one of these two, `memory_shape` has only the right number of axes.
  const Count* particles = nullptr;
  std::shared_ptr<const std::vector<Axes>> blocks =
      nullptr;  // The shape of each, with ghost cells.
};

struct Stream {
  apio_stream* handle = nullptr;  // Null in the stand-in for a stream that is not open.
  MPI_Comm comm = MPI_COMM_NULL;  // Carries refusals, and nothing else.
  int rank = 0;
  std::map<const apio_layout*, Layout> layouts;
  std::map<std::string, std::shared_ptr<Field>> fields;
  std::list<Count> counts;

  void copy_counts();

  // Null for a layout that libapio will refuse.
  const Layout* find(const apio_layout* layout) const;

  // Runs `check`, which may refuse, and then `call`. All ranks must enter libapio's call, or they
  // could not agree that it failed. So a rank that refuses makes it too, with `sound` false, and
  // must then give it an argument that is bad. All ranks get the lowest rank's refusal as the
  // cause.
  int collective(const std::function<void()>& check, const std::function<int(bool sound)>& call);
};

Stream& stream_of(apio_stream* const* handle);

// Open MPI aborts if a handle is converted before MPI_Init; libapio says what is wrong.
MPI_Comm to_c(int comm);
int rank_in(MPI_Comm comm);

}  // namespace apio::fortran
