#include "core/fraction.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace fv {
namespace {

enum Direction : std::uint8_t { in, out };

// What enters a cell, and what leaves it, over its volume.
Vec<2> traffic(const FaceField& flux, Cell cell) {
  const Vector low = low_faces(flux, cell);
  const Vector high = flux[cell];
  return flux.mesh().inverse_volume * Vec<2>{sum(positive_part(low) + positive_part(-1 * high)),
                                             sum(positive_part(high) + positive_part(-1 * low))};
}

double share_that_fits(double wanted, double room) {
  if (room <= 0) return 0;
  return wanted > room ? room / wanted : 1;
}

}  // namespace

FractionEquation::FractionEquation(const Mesh& mesh, double dt)
    : dt_(dt), upwind_flux_(mesh), correction_(mesh), smeared_(mesh), allowed_(mesh) {}

void FractionEquation::solve(Field<double>& fraction, const FaceField& flux,
                             FaceField& fraction_flux) {
  check_courant_number(flux);
  upwind_flux_ = flux * fvc::upwind(flux, fraction);
  // The last term stops the divergence that the pressure solver leaves from overfilling a cell.
  smeared_ = fraction - dt_ * (fvc::div(upwind_flux_) - fraction * fvc::div(flux));
  correction_ = fraction_flux - upwind_flux_;
  limit_correction(fraction);
  fraction = smeared_ - dt_ * fvc::div(correction_);
  fraction_flux = upwind_flux_ + correction_;
}

// Beyond 1, even the upwind flux leaves the bounds.
void FractionEquation::check_courant_number(const FaceField& flux) const {
  double too_fast = 0;
  for (const Row& row : flux.mesh().rows) {
    for (const Cell cell : row) too_fast += dt_ * traffic(flux, cell)[in] > 1 ? 1 : 0;
  }
  if (flux.mesh().average(too_fast) > 0) {
    throw Error("the flow crosses more than a cell in a step; try a smaller --dt");
  }
}

// Each cell stays within the old values of itself and its neighbours.
void FractionEquation::limit_correction(const Field<double>& fraction) {
  allowed_ = Formula{[this, &fraction](Cell cell) {
    double least = fraction[cell];
    double most = fraction[cell];
    for (int axis = 0; axis < 3; ++axis) {
      least = std::min({least, fraction.below(cell, axis), fraction.above(cell, axis)});
      most = std::max({most, fraction.below(cell, axis), fraction.above(cell, axis)});
    }
    const Vec<2> wanted = dt_ * traffic(correction_, cell);
    return Vec<2>{share_that_fits(wanted[in], std::min(most, 1.0) - smeared_[cell]),
                  share_that_fits(wanted[out], smeared_[cell] - std::max(least, 0.0))};
  }};
  correction_ = Formula{[this](Cell cell) {
    Vector faces = correction_[cell];
    for (int axis = 0; axis < 3; ++axis) {
      const Vec<2>& here = allowed_[cell];
      const Vec<2>& next = allowed_.above(cell, axis);
      faces[axis] *=
          faces[axis] > 0 ? std::min(here[out], next[in]) : std::min(here[in], next[out]);
    }
    return faces;
  }};
}

}  // namespace fv
