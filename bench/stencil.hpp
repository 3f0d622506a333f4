// The workload: four coupled fields on a periodic 3-D grid, cut into one slab per rank. A step
// updates them in turn, so each has a window of three quarters of a step.
#pragma once

#include <apio/apio.hpp>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace bench {

// How a field lies in memory. The arithmetic is the same for all.
enum class Arrays {
  aligned,    // From apio_alloc.
  unaligned,  // 16 bytes past a page boundary, as from malloc.
  ghosts,     // Inside one layer of ghost cells on every face.
};

using Shape = std::array<std::int64_t, 3>;

class Stencil {
 public:
  static constexpr int field_count = 4;
  static constexpr std::int64_t side = 128;
  static constexpr std::int64_t plane_cells = side * side;

  // Each field takes `field_mib` on each rank.
  Stencil(int field_mib, Arrays arrays);

  // Collective. Sets the sweeps per update so that a step takes about this long.
  void calibrate(double step_seconds);
  int sweeps() const { return sweeps_; }

  // Collective. Seven-point sweeps in place, each after a halo exchange. Changes every cell.
  void update(int field);

  static std::string name(int field) { return "f" + std::to_string(field); }
  // The start of the local array, ghosts included.
  double* data(int field) const { return fields_[field]; }
  double* row(int field, std::int64_t plane, std::int64_t line) const;
  // Copies `plane_cells` cells, without ghosts.
  void copy_plane(int field, std::int64_t plane, double* to) const;

  Shape global_shape() const { return {planes_ * ranks_, side, side}; }
  Shape start() const { return {planes_ * rank_, 0, 0}; }
  Shape count() const { return {planes_, side, side}; }
  Shape memory_shape() const {
    return {planes_ + 2 * ghosts_, side + 2 * ghosts_, side + 2 * ghosts_};
  }
  Shape memory_start() const { return {ghosts_, ghosts_, ghosts_}; }
  bool has_ghosts() const { return ghosts_ > 0; }

 private:
  void exchange_halos(int field);
  void sweep(int field);

  int rank_;
  int ranks_;
  std::int64_t planes_;
  std::int64_t ghosts_;
  int sweeps_ = 1;
  std::array<apio::Vector<double>, field_count> storage_;
  std::array<double*, field_count> fields_{};
  std::vector<double> outgoing_, halo_below_, halo_above_;
};

}  // namespace bench
