#include "core/pressure.hpp"

#include <algorithm>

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

PressureEquation::PressureEquation(const Field<double>& p, double tolerance)
    : boundary_(p.boundary()),
      closed_(std::all_of(boundary_.begin(), boundary_.end(),
                          [](const Condition<double>& side) { return side.factor == 1; })),
      convergence_{"pressure", tolerance, 200},
      multigrid_(p.mesh()),
      direction_(p.mesh()),
      product_(p.mesh()) {}

// Scales each boundary face so that the ghost can be zero. The low sides' couplings are zero as is.
void PressureEquation::eliminate_boundary_ghosts() {
  Level& level = multigrid_.finest();
  for (const int name : {right, top, front}) {
    const Side& side = level.mesh.sides[name];
    if (!side.on_boundary()) continue;
    for (const Cell cell : side.cells) level.coupling[cell][name / 2] *= 1 - boundary_[name].factor;
  }
}

void PressureEquation::iterate(Field<double>& p) {
  Level& level = multigrid_.finest();
  const Mesh& mesh = level.mesh;
  PackedField<double>& residual = level.b;
  const Field<double>& preconditioned = level.x;

  direction_ = formula(p);  // The matrix needs ghosts of zero, which p does not have.
  residual = residual - matrix_times(level, direction_);
  // A closed domain's matrix is singular: no p can remove the mean that rounding leaves here.
  if (closed_) residual = residual - average(mesh, residual);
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
  p = p - (closed_ ? average(mesh, p) : 0.0);  // This also updates the ghosts.
}

}  // namespace fv
