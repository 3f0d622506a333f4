// The dam break's flags, tank and fluids, in SI units. Gravity points down y.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/formula.hpp"
#include "run/setup.hpp"

namespace fv {

struct DamBreak final : Setup {
  // The column's width is that of Martin and Moyce (1952): 2 1/4 inches.
  static constexpr double width = 0.05715;
  static constexpr double height = 2 * width;
  static constexpr Vector tank{6 * width, 3 * width, 2 * width};

  static constexpr double rho_water = 1000;
  static constexpr double rho_air = 1;
  static constexpr double mu_air = 1.48e-5;

  double gravity = 0;
  double mu_water = 0;
  double span = 0;  // Only shapes the initial state, so it is not stored.

  Usage usage() const override {
    return {"damBreak",
            "A column of water collapses in a closed tank of air.",
            {48, 24, 16},
            400,
            {{"--gravity", "In m/s^2", 9.81, 1e-3, 1e3},
             {"--viscosity", "Of the water, in Pa s", 1e-3, 0, 1},
             {"--span", "Share of the tank's depth that the column starts in", 1, 0.01, 1}}};
  }

  std::vector<Value> values() override { return {{"gravity", &gravity}, {"mu_water", &mu_water}}; }

  void take(const FlagValues& flags) override {
    if (flags.count("--gravity") > 0) gravity = flags.at("--gravity");
    if (flags.count("--viscosity") > 0) mu_water = flags.at("--viscosity");
    if (flags.count("--span") > 0) span = flags.at("--span");
  }

  // The Courant number is low, since splashes are a few times as fast as a free fall.
  double stable_dt() const override { return 0.2 * least_spacing(tank) / fall_speed(); }

  std::string summary() const override {
    return fmt::format("gravity {:g}, viscosity {:g}", gravity, mu_water);
  }

  // After a fall from the column's top.
  double fall_speed() const { return std::sqrt(2 * gravity * height); }

  // The share of each cell that the column fills, in the tank's low corner.
  auto column(const Mesh& mesh) const {
    return Formula{[&mesh, corner = Vector{width, height, span * tank[2]}](Cell cell) {
      const Vector inside = (corner - mesh.centre(cell)) * mesh.inverse_spacing;
      double share = 1;
      for (int axis = 0; axis < 3; ++axis) share *= std::clamp(inside[axis] + 0.5, 0.0, 1.0);
      return share;
    }};
  }

  // Gravity's vector times the position.
  auto gh(const Mesh& mesh) const {
    return Formula{[&mesh, g = -gravity](Cell cell) { return g * mesh.centre(cell)[1]; }};
  }
};

}  // namespace fv
