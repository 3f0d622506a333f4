#include "programs/stencil.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <string>

#include "base/machine.hpp"

namespace bench {

Stencil::Stencil(int field_count, int field_kib, Arrays arrays)
    : field_count_(field_count),
      side_(field_kib >= 1024 ? widest_side : 16),
      planes_(std::max<std::int64_t>(1, std::int64_t{field_kib} * 1024 / (side_ * side_ * 8))),
      ghosts_(arrays == Arrays::ghosts ? 1 : 0),
      planes_to_sweep_(planes_),
      next_plane_(field_count),
      outgoing_(side_ * side_),
      halo_below_(side_ * side_),
      halo_above_(side_ * side_) {
  const Shape shape{planes_ + 2 * ghosts_, side_ + 2 * ghosts_, side_ + 2 * ghosts_};
  const std::size_t cells = shape[0] * shape[1] * shape[2];
  const bool aligned = arrays == Arrays::aligned;
  for (int field = 0; field < field_count; ++field) {
    auto* array =
        static_cast<double*>((aligned ? apio_alloc : std::malloc)(cells * sizeof(double)));
    storage_.emplace_back(array, aligned ? apio_free : std::free);
    require(array != nullptr, "allocating a field");
    // Cells are never negative, so a ghost that reaches a snapshot shows.
    std::fill_n(array, cells, -1.0);
    fields_.push_back({"f" + std::to_string(field),
                       array,
                       1,
                       {planes_ * rank_count(), side_, side_},
                       {planes_ * this_rank(), 0, 0},
                       {planes_, side_, side_},
                       shape,
                       {ghosts_, ghosts_, ghosts_}});
    std::int64_t cell = planes_ * this_rank() * side_ * side_;
    for (std::int64_t k = 0; k < planes_; ++k) {
      for (std::int64_t j = 0; j < side_; ++j) {
        std::generate_n(row(field, k, j), side_, [&] { return field + std::sqrt(cell++); });
      }
    }
  }
}

double* Stencil::row(int field, std::int64_t plane, std::int64_t line) const {
  const std::int64_t pitch = side_ + 2 * ghosts_;
  return data(field) + ((plane + ghosts_) * pitch + line + ghosts_) * pitch + ghosts_;
}

void Stencil::calibrate(double step_seconds) {
  // Noise only ever adds time, so the fastest trial is the truest. The second pass corrects for the
  // cache, which a field's later sweeps find warm.
  for (int pass = 0; pass < 2; ++pass) {
    std::array<double, 3> trials{};
    for (double& seconds : trials) {
      seconds = seconds_of([&] {
        for (int field = 0; field < field_count_; ++field) update(field);
      });
    }
    const double fastest = *std::min_element(trials.begin(), trials.end());
    planes_to_sweep_ = std::max(1L, std::lround(planes_to_sweep_ * step_seconds / fastest));
  }
}

void Stencil::update(int field) {
  for (std::int64_t left = planes_to_sweep_; left > 0; left -= planes_) {
    exchange_halos(field);
    sweep(field, std::min(left, planes_));
  }
}

void Stencil::run_step(Contender& contender, std::int64_t step) {
  contender.begin_step(step);
  for (int field = 0; field < field_count_; ++field) {
    contender.before_update(fields_[field]);
    update(field);
    contender.after_update(fields_[field]);
  }
  contender.end_step(step);
}

void Stencil::exchange_halos(int field) {
  const int below = (this_rank() + rank_count() - 1) % rank_count();
  const int above = (this_rank() + 1) % rank_count();
  const int plane_cells = static_cast<int>(outgoing_.size());
  const auto shift = [&](std::int64_t plane, int to, int from, std::vector<double>& halo) {
    for (std::int64_t j = 0; j < side_; ++j) {
      std::copy_n(row(field, plane, j), side_, &outgoing_[j * side_]);
    }
    MPI_Sendrecv(outgoing_.data(), plane_cells, MPI_DOUBLE, to, 0, halo.data(), plane_cells,
                 MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  shift(0, below, above, halo_above_);
  shift(planes_ - 1, above, below, halo_below_);
}

void Stencil::sweep(int field, std::int64_t planes) {
  const int driver = (field + field_count_ - 1) % field_count_;
  std::array<double, widest_side + 2> old{};
  for (; planes > 0; --planes) {
    const std::int64_t k = next_plane_[field]++ % planes_;
    for (std::int64_t j = 0; j < side_; ++j) {
      double* __restrict cells = row(field, k, j);
      const double* south = row(field, k, (j > 0 ? j : side_) - 1);
      const double* north = row(field, k, j + 1 < side_ ? j + 1 : 0);
      const double* below = k > 0 ? row(field, k - 1, j) : &halo_below_[j * side_];
      const double* above = k + 1 < planes_ ? row(field, k + 1, j) : &halo_above_[j * side_];
      const double* source = row(driver, k, j);
      std::copy_n(cells, side_, old.begin() + 1);
      old.front() = cells[side_ - 1];
      old[side_ + 1] = cells[0];
      // The constant source keeps the fields from settling, so a stale snapshot shows.
      for (std::int64_t i = 0; i < side_; ++i) {
        const double around = old[i] + old[i + 2] + south[i] + north[i] + below[i] + above[i];
        cells[i] = 0.39 * old[i + 1] + 0.1 * around + 0.01 * source[i] + 1e-3;
      }
    }
  }
}

}  // namespace bench
