// The workload: coupled fields on a periodic 3-D grid, cut into one slab per rank. A step updates
// them in turn, so each of four has a window of three quarters of a step.
#pragma once

#include <apio/apio.hpp>

#include <cstdint>
#include <memory>
#include <vector>

#include "base/fields.hpp"
#include "writers/contender.hpp"

namespace bench {

// How a field lies in memory. The arithmetic is the same for all.
enum class Arrays {
  aligned,  // From apio_alloc.
  plain,    // From malloc.
  ghosts,   // From malloc, inside one layer of ghost cells on every face.
};

class Stencil {
 public:
  // Each field takes `field_kib` on each rank, in whole planes.
  Stencil(int field_count, int field_kib, Arrays arrays);

  // Collective. Sets the sweeps per update so that a step takes about this long.
  void calibrate(double step_seconds);

  // Collective. Seven-point sweeps in place, each after a halo exchange. The last may stop part
  // of the way, and the next update goes on from there.
  void update(int field);
  // Collective. Updates every field, with its output.
  void run_step(Contender& contender, std::int64_t step);

  const std::vector<Field>& fields() const { return fields_; }
  // The start of the local array, ghosts included.
  double* data(int field) const { return const_cast<double*>(fields_[field].data); }

 private:
  static constexpr std::int64_t widest_side = 128;

  double* row(int field, std::int64_t plane, std::int64_t line) const;
  void exchange_halos(int field);
  void sweep(int field, std::int64_t planes);

  int field_count_;
  std::int64_t side_;
  std::int64_t planes_;
  std::int64_t ghosts_;
  std::int64_t planes_to_sweep_;  // In each update.
  std::vector<std::int64_t> next_plane_;
  std::vector<std::unique_ptr<double, void (*)(void*)>> storage_;
  std::vector<Field> fields_;
  std::vector<double> outgoing_, halo_below_, halo_above_;
};

}  // namespace bench
