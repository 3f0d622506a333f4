#include "core/pressure.hpp"

namespace fv {
namespace {

// Collective.
template <class Operand>
double average(const Mesh& mesh, const Operand& operand) {
  double sum = 0;
  for (const Row& row : mesh.rows) {
    for (const Cell cell : row) sum += operand[cell];
  }
  return mesh.average(sum);
}

auto matrix_times(const Level& level, const Field<double>& x) {
  return Formula{[&level, &x](Cell cell) {
    return level.diagonal[cell] * x[cell] - level.neighbour_sum(x, cell);
  }};
}

}  // namespace

PressureEquation::PressureEquation(const Mesh& mesh, double tolerance)
    : convergence_{"pressure", tolerance, 200},
      multigrid_(mesh),
      direction_(mesh),
      product_(mesh) {}

void PressureEquation::iterate(Field<double>& p) {
  Level& level = multigrid_.finest();
  const Mesh& mesh = level.mesh;
  PackedField<double>& residual = level.b;
  const Field<double>& preconditioned = level.x;

  // The matrix is singular: no p can remove the mean that rounding leaves in the residual.
  residual = residual - matrix_times(level, p);
  residual = residual - average(mesh, residual);
  double mean_square = average(mesh, residual * residual);

  double previous_rho = 0;
  for (iterations_ = 0; !convergence_.reached(mean_square, iterations_); ++iterations_) {
    multigrid_.cycle();
    const double rho = average(mesh, residual * preconditioned);
    if (iterations_ == 0) {
      direction_ = formula(preconditioned);
    } else {
      direction_ = preconditioned + rho / previous_rho * direction_;
    }
    previous_rho = rho;

    product_ = matrix_times(level, direction_);
    const double alpha = rho / average(mesh, direction_ * product_);
    double sum = 0;
    for (const Row& row : mesh.rows) {
      for (const Cell cell : row) {
        p[cell] += alpha * direction_[cell];
        residual[cell] -= alpha * product_[cell];
        sum += residual[cell] * residual[cell];
      }
    }
    mean_square = mesh.average(sum);
  }
  p = p - average(mesh, p);
}

}  // namespace fv
