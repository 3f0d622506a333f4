#include "stencil.hpp"

#include <algorithm>
#include <cmath>

#include "machine.hpp"

namespace bench {

Stencil::Stencil(int field_mib, Arrays arrays)
    : rank_(this_rank()),
      ranks_(rank_count()),
      planes_((std::int64_t{field_mib} << 20) / (plane_cells * std::int64_t{sizeof(double)})),
      ghosts_(arrays == Arrays::ghosts ? 1 : 0),
      outgoing_(plane_cells),
      halo_below_(plane_cells),
      halo_above_(plane_cells) {
  const Shape shape = memory_shape();
  const std::int64_t offset = arrays == Arrays::unaligned ? 2 : 0;
  for (int field = 0; field < field_count; ++field) {
    // Cells are never negative, so a ghost that reaches a snapshot shows.
    storage_[field].assign(offset + shape[0] * shape[1] * shape[2], -1.0);
    fields_[field] = storage_[field].data() + offset;
    std::int64_t cell = start()[0] * plane_cells;
    for (std::int64_t k = 0; k < planes_; ++k) {
      for (std::int64_t j = 0; j < side; ++j) {
        std::generate_n(row(field, k, j), side, [&] { return field + std::sqrt(cell++); });
      }
    }
  }
}

double* Stencil::row(int field, std::int64_t plane, std::int64_t line) const {
  const std::int64_t pitch = side + 2 * ghosts_;
  return fields_[field] + ((plane + ghosts_) * pitch + line + ghosts_) * pitch + ghosts_;
}

void Stencil::copy_plane(int field, std::int64_t plane, double* to) const {
  for (std::int64_t j = 0; j < side; ++j) std::copy_n(row(field, plane, j), side, to + j * side);
}

void Stencil::calibrate(double step_seconds) {
  // Noise only ever adds time, so the fastest trial is the truest.
  sweeps_ = 8;
  std::array<double, 3> trials{};
  for (double& seconds : trials) {
    seconds = seconds_of([&] {
      for (int field = 0; field < field_count; ++field) update(field);
    });
  }
  const double fastest = *std::min_element(trials.begin(), trials.end());
  sweeps_ = std::max(1, static_cast<int>(std::lround(sweeps_ * step_seconds / fastest)));
}

void Stencil::update(int field) {
  for (int i = 0; i < sweeps_; ++i) {
    exchange_halos(field);
    sweep(field);
  }
}

void Stencil::exchange_halos(int field) {
  const int below = (rank_ + ranks_ - 1) % ranks_;
  const int above = (rank_ + 1) % ranks_;
  const auto shift = [&](std::int64_t plane, int to, int from, std::vector<double>& halo) {
    copy_plane(field, plane, outgoing_.data());
    MPI_Sendrecv(outgoing_.data(), plane_cells, MPI_DOUBLE, to, 0, halo.data(), plane_cells,
                 MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  };
  shift(0, below, above, halo_above_);
  shift(planes_ - 1, above, below, halo_below_);
}

void Stencil::sweep(int field) {
  const int driver = (field + field_count - 1) % field_count;
  std::array<double, side + 2> old{};
  for (std::int64_t k = 0; k < planes_; ++k) {
    for (std::int64_t j = 0; j < side; ++j) {
      double* __restrict cells = row(field, k, j);
      const double* south = row(field, k, (j + side - 1) % side);
      const double* north = row(field, k, (j + 1) % side);
      const double* below = k > 0 ? row(field, k - 1, j) : &halo_below_[j * side];
      const double* above = k + 1 < planes_ ? row(field, k + 1, j) : &halo_above_[j * side];
      const double* source = row(driver, k, j);
      std::copy_n(cells, side, old.begin() + 1);
      old.front() = cells[side - 1];
      old.back() = cells[0];
      // The constant source keeps the fields from settling, so a stale snapshot shows.
      for (std::int64_t i = 0; i < side; ++i) {
        const double around = old[i] + old[i + 2] + south[i] + north[i] + below[i] + above[i];
        cells[i] = 0.39 * old[i + 1] + 0.1 * around + 0.01 * source[i] + 1e-3;
      }
    }
  }
}

}  // namespace bench
