// Poisson's equation in a closed domain, by conjugate gradients with a multigrid preconditioner.
#pragma once

#include "core/convergence.hpp"
#include "core/field.hpp"
#include "core/multigrid.hpp"

namespace fv {

class PressureEquation {
 public:
  // A solve ends when the residual's root mean square is below `tolerance`.
  PressureEquation(const Mesh& mesh, double tolerance);

  // Collective. Takes an fvm::laplacian. The gradient at the boundary is zero.
  template <class AtCell>
  PressureEquation& operator=(const Formula<AtCell>& laplacian) {
    multigrid_.finest().coupling =
        Formula{[&laplacian](Cell cell) { return laplacian[cell].above; }};
    multigrid_.update_matrices();
    return *this;
  }

  // Collective. Solves laplacian = source, starting from p. The solution has a mean of zero.
  template <class AtCell>
  void solve(Field<double>& p, const Formula<AtCell>& source) {
    multigrid_.finest().b = -source;
    iterate(p);
  }

  // Those of the last solve.
  int iterations() const { return iterations_; }

 private:
  void iterate(Field<double>& p);

  Convergence convergence_;
  Multigrid multigrid_;
  Field<double> direction_;
  PackedField<double> product_;
  int iterations_ = 0;
};

}  // namespace fv
