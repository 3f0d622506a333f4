// The cavity's flags and walls.
#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "core/boundary.hpp"
#include "run/setup.hpp"

namespace fv {

struct Cavity final : Setup {
  static constexpr Vector cube{1, 1, 1};

  double lid_speed = 0;
  double nu = 0;

  Usage usage() const override {
    return {"cavity",
            "Flow in a unit cube whose lid, at y = 1, slides along x.",
            {32, 32, 32},
            500,
            {{"--re", "Reynolds number", 100, 1e-6, 1e9},
             {"--lid-speed", "Speed of the lid", 1, 1e-9, 1e9}}};
  }

  std::vector<Value> values() override { return {{"lid_speed", &lid_speed, true}, {"nu", &nu}}; }

  void take(const FlagValues& flags) override {
    if (flags.count("--lid-speed") > 0) lid_speed = flags.at("--lid-speed");
    if (flags.count("--re") > 0) nu = lid_speed / flags.at("--re");
  }

  // A Courant number of 1/2 at the lid, and a diffusion number of at most 1.
  double stable_dt() const override {
    const double spacing = least_spacing(cube);
    return std::min(0.5 * spacing / lid_speed, spacing * spacing / nu);
  }

  std::string summary() const override {
    return fmt::format("lid speed {:g}, Re {:g}", lid_speed, lid_speed / nu);
  }

  Boundary<Vector> walls_and_lid(const Mesh& mesh) const {
    Boundary<Vector> boundary = walls<Vector>(mesh);
    boundary[top] = fixed_value(Vector{lid_speed, 0, 0});
    return boundary;
  }
};

}  // namespace fv
