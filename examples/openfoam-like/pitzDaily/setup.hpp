// The backward-facing step's flags, channel and inlet. The step's height and the inlet's mean speed
// are 1. The channel starts at the step: its left side is the step's face, with the inlet above.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/boundary.hpp"
#include "run/setup.hpp"

namespace fv {

struct PitzDaily final : Setup {
  // The channel widens 1.94 times, like that of Armaly et al. (1983).
  static constexpr double inlet_height = 1 / 0.94;
  static constexpr Vector channel{16, 1 + inlet_height, 4};

  double nu = 0;
  double intensity = 0;

  Usage usage() const override {
    return {"pitzDaily",
            "Large-eddy simulation of the flow over a backward-facing step.",
            {96, 24, 24},
            1000,
            {{"--re", "Reynolds number, on twice the inlet's height", 50000, 1e-3, 1e9},
             {"--intensity", "Of the inlet's turbulence; 0 gives laminar flow", 0.05, 0, 0.2}}};
  }

  std::vector<Value> values() override { return {{"nu", &nu}, {"intensity", &intensity}}; }

  void take(const FlagValues& flags) override {
    if (flags.count("--re") > 0) nu = 2 * inlet_height / flags.at("--re");
    if (flags.count("--intensity") > 0) intensity = flags.at("--intensity");
  }

  // A Courant number of 1/2 at the laminar inlet's peak, and a diffusion number of at most 1.
  double stable_dt() const override {
    const double spacing = least_spacing(channel);
    return std::min(0.5 * spacing / 1.5, spacing * spacing / nu);
  }

  std::string summary() const override {
    return fmt::format("Re {:g}, intensity {:g}", 2 * inlet_height / nu, intensity);
  }

  // The inlet's velocity at each cell's y. It is averaged over the cell's height, so that every
  // mesh gets the same flow rate.
  auto inlet_velocity(const Mesh& mesh) const {
    return Formula{[this, &mesh](Cell cell) {
      const double y = mesh.centre(cell)[1];
      const double dy = mesh.spacing[1];
      return Vector{(flow_up_to(y + dy / 2) - flow_up_to(y - dy / 2)) / dy, 0, 0};
    }};
  }

  // The energy of fluctuations that are `intensity` times that velocity, along each axis.
  auto inlet_k(const Mesh& mesh) const {
    return Formula{[velocity = inlet_velocity(mesh), share = intensity](Cell cell) {
      const Vector fluctuation = share * velocity[cell];
      return 1.5 * dot(fluctuation, fluctuation);
    }};
  }

  // A force that shakes the stream up and down over its first unit of length, in the place of the
  // large eddies that a real inlet brings. Without it a coarse mesh settles into a steady flow. Its
  // three waves cross the channel and share no period.
  auto stirring(const Mesh& mesh, double time) const {
    return Formula{[this, &mesh, time](Cell cell) {
      const auto [x, y, z] = mesh.centre(cell).components;
      if (x > 1 || y < 1) return Vector{};
      const double across = M_PI * z / channel[2];
      const double waves = std::sin(time + across) + std::sin(std::sqrt(2) * time - 2 * across) +
                           std::sin(std::sqrt(5) * time + 4 * across);
      return Vector{0, intensity * std::sin(M_PI * x) * waves, 0};
    }};
  }

 private:
  // From the inlet's middle. Across the inlet s runs from -1 to 1, and the speed goes as 1 - s^n:
  // a parabola in laminar flow, and blunt in turbulent flow.
  double flow_up_to(double y) const {
    const double n = intensity > 0 ? 8 : 2;
    const double s = std::clamp(2 * (y - 1) / inlet_height - 1, -1.0, 1.0);
    return inlet_height * ((n + 1) * s - std::pow(s, n + 1)) / (2 * n);
  }
};

// Walls, but for the inlet on the left and an outlet on the right.
template <class AtCell>
auto through_flow(const Mesh& mesh, const Formula<AtCell>& inlet) {
  using T = decltype(inlet[Cell{}]);
  Boundary<T> boundary = walls<T>(mesh);
  boundary[left] = fixed_profile(mesh.sides[left], inlet);
  boundary[right] = zero_gradient<T>();
  return boundary;
}

template <class AtCell>
Boundary<Vector> inlet_flux(const Mesh& mesh, const Formula<AtCell>& velocity) {
  Boundary<Vector> boundary;
  boundary[left] = fixed_faces(mesh.sides[left], mesh.face_area * velocity);
  return boundary;
}

inline Boundary<double> outlet_pressure() {
  Boundary<double> boundary = all_sides(zero_gradient<double>());
  boundary[right] = fixed_value(0.0);
  return boundary;
}

}  // namespace fv
