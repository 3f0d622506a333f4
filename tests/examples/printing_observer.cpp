// An observer that prints each call, and at the end a sum of each field that depends on where
// every number lies in the whole domain.

#include <fmt/format.h>
#include <mpi.h>

#include "run/observer.hpp"

namespace fv::observer {
namespace {

std::vector<FieldView> views;

void say(const std::string& line) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) fmt::print("observer {}\n", line);
}

std::int64_t flat(const FieldView::Triple& shape, const FieldView::Triple& corner, std::int64_t z,
                  std::int64_t y, std::int64_t x) {
  return ((corner[0] + z) * shape[1] + corner[1] + y) * shape[2] + corner[2] + x;
}

// Of each number's square times its index in the global array.
double weighted_sum(const FieldView& view) {
  double sum = 0;
  for (std::int64_t z = 0; z < view.count[0]; ++z) {
    for (std::int64_t y = 0; y < view.count[1]; ++y) {
      const auto local = flat(view.memory_shape, view.memory_start, z, y, 0) * view.components;
      const auto global = flat(view.global_shape, view.start, z, y, 0) * view.components;
      for (std::int64_t i = 0; i < view.count[2] * view.components; ++i) {
        sum += static_cast<double>(global + i) * view.data[local + i] * view.data[local + i];
      }
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

}  // namespace

void on_fields(const std::vector<FieldView>& fields) {
  views = fields;
}

void on_begin_step(std::int64_t step) {
  say(fmt::format("begin {}", step));
}

void on_end_step(std::int64_t step, double time) {
  say(fmt::format("end {} {}", step, time));
}

void on_finish() {
  for (const FieldView& view : views) say(fmt::format("{} {}", view.name, weighted_sum(view)));
}

}  // namespace fv::observer
