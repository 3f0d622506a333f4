// The mixing case's flags, its flow, and where the dyes start.
#pragma once

#include <fmt/format.h>

#include <cmath>

#include "core/formula.hpp"
#include "run/setup.hpp"

namespace fv {

struct Mixing final : Setup {
  static constexpr Vector cube{1, 1, 1};
  static constexpr double most_diffusive = 4;  // The last dye's diffusivity over the first's.

  double speed = 0;
  double diffusivity = 0;  // Of the first dye.

  Usage usage() const override {
    return {"mixing",
            "Four dyes, stirred in a unit cube by two steady rolls.",
            {48, 48, 48},
            1000,
            {{"--speed", "Greatest speed of each roll", 1, 0, 1e9},
             {"--diffusivity", "Of the first dye; the others have 2, 3 and 4 times as much", 0.005,
              1e-9, 1e9}}};
  }

  std::vector<Value> values() override {
    return {{"speed", &speed}, {"diffusivity", &diffusivity}};
  }

  void take(const FlagValues& flags) override {
    if (flags.count("--speed") > 0) speed = flags.at("--speed");
    if (flags.count("--diffusivity") > 0) diffusivity = flags.at("--diffusivity");
  }

  // The Courant and diffusion numbers, summed over the axes, come to at most 1. The speeds along
  // the axes add up to less than three times a roll's.
  double stable_dt() const override {
    const double spacing = least_spacing(cube);
    return 1 / (3 * speed / spacing + 6 * most_diffusive * diffusivity / (spacing * spacing));
  }

  std::string summary() const override {
    return fmt::format("speed {:g}, diffusivity {:g}", speed, diffusivity);
  }

  // From 1 at the left wall to 0 at the right.
  static auto unmixed(const Mesh& mesh) {
    return Formula{
        [&mesh](Cell cell) { return 0.5 + 0.5 * std::cos(M_PI * mesh.centre(cell)[0]); }};
  }

  // The flux of one roll about z and one about x. Each comes from a stream function, so that it has
  // no divergence on any mesh.
  auto rolls(const Mesh& mesh) const {
    return Formula{[&mesh, scale = speed / M_PI](Cell cell) {
      const Vector& h = mesh.spacing;
      const Vector centre = mesh.centre(cell);
      Vector high{};  // sin(pi x) at the cell's high faces, and its rise from the low ones.
      Vector rise{};
      for (int axis = 0; axis < 3; ++axis) {
        high[axis] = std::sin(M_PI * (centre[axis] + h[axis] / 2));
        rise[axis] = high[axis] - std::sin(M_PI * (centre[axis] - h[axis] / 2));
      }
      const Vector about_z{high[0] * rise[1], -rise[0] * high[1], 0};
      const Vector about_x{0, high[1] * rise[2], -rise[1] * high[2]};
      return scale * (h[2] * about_z + h[0] * about_x);
    }};
  }
};

}  // namespace fv
