// Poisson's equation, by conjugate gradients with a multigrid preconditioner.
#pragma once

#include "core/convergence.hpp"
#include "core/field.hpp"
#include "core/multigrid.hpp"

namespace fv {

class PressureEquation {
 public:
  // For fields on the mesh and with the boundary of `p`: a zero gradient, or on a high side a value
  // of zero. A solve ends when the residual's root mean square is below `tolerance`.
  PressureEquation(const Field<double>& p, double tolerance);

  // Collective. Takes an fvm::laplacian.
  template <class AtCell>
  PressureEquation& operator=(const Formula<AtCell>& laplacian) {
    multigrid_.finest().coupling =
        Formula{[&laplacian](Cell cell) { return laplacian[cell].above; }};
    eliminate_boundary_ghosts();
    multigrid_.update_matrices();
    return *this;
  }

  // Collective. Solves laplacian = source, starting from p. In a closed domain its mean is zero.
  template <class AtCell>
  void solve(Field<double>& p, const Formula<AtCell>& source) {
    multigrid_.finest().b = -source;
    iterate(p);
  }

  // Those of the last solve.
  int iterations() const { return iterations_; }

 private:
  void eliminate_boundary_ghosts();
  void iterate(Field<double>& p);

  Boundary<double> boundary_;
  bool closed_;
  Convergence convergence_;
  Multigrid multigrid_;
  Field<double> direction_;
  PackedField<double> product_;
  int iterations_ = 0;
};

}  // namespace fv
