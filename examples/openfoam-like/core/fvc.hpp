// Explicit operators, by central differences unless they say otherwise. Most give a formula.
#pragma once

#include <array>
#include <cmath>

#include "core/field.hpp"

namespace fv::fvc {

template <class T>
T derivative(const Field<T>& field, Cell cell, int axis) {
  return 0.5 * field.mesh().inverse_spacing[axis] *
         (field.above(cell, axis) - field.below(cell, axis));
}

// Element [i][j] is the derivative of component j along axis i.
inline std::array<Vector, 3> gradient(const Field<Vector>& field, Cell cell) {
  return {derivative(field, cell, 0), derivative(field, cell, 1), derivative(field, cell, 2)};
}

inline auto grad(const Field<double>& field) {
  return Formula{[&field](Cell cell) {
    return Vector{derivative(field, cell, 0), derivative(field, cell, 1),
                  derivative(field, cell, 2)};
  }};
}

inline auto curl(const Field<Vector>& field) {
  return Formula{[&field](Cell cell) {
    const auto g = gradient(field, cell);
    return Vector{g[1][2] - g[2][1], g[2][0] - g[0][2], g[0][1] - g[1][0]};
  }};
}

// Half of |rotation|^2 - |strain|^2, which is positive inside a vortex.
inline auto q_criterion(const Field<Vector>& velocity) {
  return Formula{[&velocity](Cell cell) {
    const auto g = gradient(velocity, cell);
    return -0.5 * (g[0][0] * g[0][0] + g[1][1] * g[1][1] + g[2][2] * g[2][2]) -
           (g[0][1] * g[1][0] + g[0][2] * g[2][0] + g[1][2] * g[2][1]);
  }};
}

// 2 S:S, where S is the rate of strain. Times a viscosity, it is the energy that the flow loses.
inline auto strain_rate_squared(const Field<Vector>& velocity) {
  return Formula{[&velocity](Cell cell) {
    const auto g = gradient(velocity, cell);
    const Vector stretch{g[0][0], g[1][1], g[2][2]};
    const Vector shear{g[0][1] + g[1][0], g[0][2] + g[2][0], g[1][2] + g[2][1]};
    return 2 * dot(stretch, stretch) + dot(shear, shear);
  }};
}

// div(viscosity * transpose(grad(velocity))) in a flow with no divergence: the part of the viscous
// force that a laplacian leaves out where the viscosity varies.
inline auto div_transposed_stress(const Field<double>& viscosity, const Field<Vector>& velocity) {
  return Formula{[slope = grad(viscosity), &velocity](Cell cell) {
    const auto g = gradient(velocity, cell);
    const Vector s = slope[cell];
    return Vector{dot(g[0], s), dot(g[1], s), dot(g[2], s)};
  }};
}

// The vector in each cell that best fits the fluxes through its faces.
inline auto reconstruct(const FaceField& flux) {
  return Formula{[&flux](Cell cell) {
    const Mesh& mesh = flux.mesh();
    return 0.5 * mesh.inverse_volume * mesh.spacing * (flux[cell] + low_faces(flux, cell));
  }};
}

// Collective. The mean over the layer of cells at one side of the domain.
inline double side_average(const Field<double>& field, SideName name) {
  const Mesh& mesh = field.mesh();
  double total = 0;
  if (mesh.sides[name].on_boundary()) {
    for (const Cell cell : mesh.sides[name].cells) total += field[cell];
  }
  return mesh.average(total) * static_cast<double>(mesh.cells[name / 2]);
}

// What flows out of a cell, over its volume.
inline auto div(const FaceField& flux) {
  return Formula{[&flux](Cell cell) {
    double outflow = 0;
    for (int axis = 0; axis < 3; ++axis) outflow += flux[cell][axis] - flux.below(cell, axis)[axis];
    return outflow * flux.mesh().inverse_volume;
  }};
}

// What `flux` carries of a field out of a cell, over its volume.
inline auto div(const FaceField& flux, const Field<double>& field) {
  return Formula{[&flux, &field](Cell cell) {
    double outflow = 0;
    for (int axis = 0; axis < 3; ++axis) {
      outflow += flux[cell][axis] * (field[cell] + field.above(cell, axis)) -
                 flux.below(cell, axis)[axis] * (field[cell] + field.below(cell, axis));
    }
    return 0.5 * outflow * flux.mesh().inverse_volume;
  }};
}

inline auto laplacian(double diffusivity, const Field<double>& field) {
  const Vector& inverse = field.mesh().inverse_spacing;
  return Formula{[weight = diffusivity * inverse * inverse, &field](Cell cell) {
    double total = 0;
    for (int axis = 0; axis < 3; ++axis) {
      total += weight[axis] * (field.above(cell, axis) - 2 * field[cell] + field.below(cell, axis));
    }
    return total;
  }};
}

// The rest give values on faces, laid out as in a FaceField.

inline auto interpolate(const Field<double>& field) {
  return Formula{[&field](Cell cell) {
    Vector faces{};
    for (int axis = 0; axis < 3; ++axis) {
      faces[axis] = 0.5 * (field[cell] + field.above(cell, axis));
    }
    return faces;
  }};
}

// On each face, the value of the cell that `flux` comes from.
inline auto upwind(const FaceField& flux, const Field<double>& field) {
  return Formula{[&flux, &field](Cell cell) {
    Vector faces{};
    for (int axis = 0; axis < 3; ++axis) {
      faces[axis] = flux[cell][axis] > 0 ? field[cell] : field.above(cell, axis);
    }
    return faces;
  }};
}

// The volume that a velocity carries through each face in unit time.
inline auto flux(const Field<Vector>& velocity) {
  return Formula{[&velocity](Cell cell) {
    Vector faces{};
    for (int axis = 0; axis < 3; ++axis) {
      faces[axis] = 0.5 * (velocity[cell][axis] + velocity.above(cell, axis)[axis]);
    }
    return faces * velocity.mesh().face_area;
  }};
}

// The flux of a gradient, from the two cells that share the face. Unlike flux(grad(p)) it sees a
// chequerboard, which keeps pressure and velocity coupled (Rhie and Chow, 1983).
inline auto grad_flux(const Field<double>& field) {
  return Formula{[&field](Cell cell) {
    Vector faces{};
    for (int axis = 0; axis < 3; ++axis) faces[axis] = field.above(cell, axis) - field[cell];
    return faces * field.mesh().inverse_spacing * field.mesh().face_area;
  }};
}

// Makes a face's time derivative start from its own old flux, and not from its cells' velocities.
// As in OpenFOAM it fades where the two differ by as much as the flux, lest they drift apart.
inline auto ddt_correction(const Field<Vector>& velocity, const FaceField& old_flux, double dt) {
  return Formula{[from_cells = flux(velocity), &old_flux, rate = 1 / dt](Cell cell) {
    Vector faces = old_flux[cell] - from_cells[cell];
    for (int axis = 0; axis < 3; ++axis) {
      const double gap = std::abs(faces[axis]);
      const double whole = std::abs(old_flux[cell][axis]);
      faces[axis] *= gap < whole ? rate * (1 - gap / whole) : 0;
    }
    return faces;
  }};
}

}  // namespace fv::fvc
