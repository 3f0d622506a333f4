// Carries a volume fraction with the flow, and keeps its interface sharp and its values in [0, 1].
#pragma once

#include <cmath>

#include "core/field.hpp"
#include "core/fvc.hpp"

namespace fv {

namespace fvc {

// A flux of the fraction up its own gradient, as fast as the flow and only in the interface. It
// undoes smearing (Weller's interface compression, as in OpenFOAM's interFoam).
inline auto compression_flux(const FaceField& flux, const Field<double>& fraction,
                             const Field<Vector>& gradient) {
  // A slope far below this has no direction.
  const double flat = 1e-8 * std::cbrt(flux.mesh().inverse_volume);
  return Formula{[&flux, &gradient, on_faces = interpolate(fraction), flat](Cell cell) {
    Vector faces = on_faces[cell];
    for (int axis = 0; axis < 3; ++axis) {
      const Vector slope = 0.5 * (gradient[cell] + gradient.above(cell, axis));
      const double normal = slope[axis] / (std::sqrt(dot(slope, slope)) + flat);
      faces[axis] *= (1 - faces[axis]) * normal * std::abs(flux[cell][axis]);
    }
    return faces;
  }};
}

}  // namespace fvc

// Explicit flux-corrected transport (Zalesak, 1979), in a closed domain.
class FractionEquation {
 public:
  FractionEquation(const Mesh& mesh, double dt);

  // Collective. Advances `fraction` by a step in the flow `flux`. `fraction_flux` comes as the flux
  // that is wanted, and leaves as the one that was used: as near to that as makes no new extreme.
  // Throws Error if the Courant number is over 1.
  void solve(Field<double>& fraction, const FaceField& flux, FaceField& fraction_flux);

 private:
  void check_courant_number(const FaceField& flux) const;
  void limit_correction(const Field<double>& fraction);

  double dt_;
  FaceField upwind_flux_;
  FaceField correction_;         // From the upwind flux towards the wanted one.
  PackedField<double> smeared_;  // The fraction after the upwind flux alone.
  Field<Vec<2>> allowed_;        // The share of the corrections into, and out of, a cell that fits.
};

}  // namespace fv
