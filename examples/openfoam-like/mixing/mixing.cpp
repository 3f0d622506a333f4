// Four dyes of different diffusivities, stirred in a closed box by a steady flow:
//
//   dc/dt = D laplacian(c) - div(U c)
//
// Time advances by the three-stage Runge-Kutta scheme of Williamson (1980). It updates each field
// in place, and needs only one more array for it.
//
// This case has no directives. apio-cc places them, and for mixing-reordered it first reorders the
// statements of the step.

#include "core/fvc.hpp"
#include "mixing/setup.hpp"
#include "run/main.hpp"
#include "run/time_loop.hpp"

namespace {

using namespace fv;

void simulate(const Mixing& mixing, Run& run) {
  const Mesh mesh(MPI_COMM_WORLD, mixing.cells, Mixing::cube);
  const auto sealed = all_sides(zero_gradient<double>());
  Field<double> c1(mesh, sealed);  // Concentrations
  Field<double> c2(mesh, sealed);
  Field<double> c3(mesh, sealed);
  Field<double> c4(mesh, sealed);
  c1 = Mixing::unmixed(mesh);
  c2 = Mixing::unmixed(mesh);
  c3 = Mixing::unmixed(mesh);
  c4 = Mixing::unmixed(mesh);

  run.add_field("c1", c1, pictured);
  run.add_field("c2", c2, pictured);
  run.add_field("c3", c3, pictured);
  run.add_field("c4", c4, pictured);

  // A snapshot has no ghosts, so they are rebuilt.
  run.start();
  c1.update_ghosts();
  c2.update_ghosts();
  c3.update_ghosts();
  c4.update_ghosts();
  FaceField phi(mesh);  // Volume flux
  phi = mixing.rolls(mesh);
  const double dt = mixing.dt;
  const double D1 = mixing.diffusivity;
  const double D2 = 2 * D1;
  const double D3 = 3 * D1;
  const double D4 = Mixing::most_diffusive * D1;

  // The scheme's increments. None carries over from one step to the next.
  PackedField<double> dc1(mesh);
  PackedField<double> dc2(mesh);
  PackedField<double> dc3(mesh);
  PackedField<double> dc4(mesh);

  TimeLoop loop(run);
  while (loop.begin_step()) {
    // Stage 1
    dc1 = dt * (fvc::laplacian(D1, c1) - fvc::div(phi, c1));
    dc2 = dt * (fvc::laplacian(D2, c2) - fvc::div(phi, c2));
    dc3 = dt * (fvc::laplacian(D3, c3) - fvc::div(phi, c3));
    dc4 = dt * (fvc::laplacian(D4, c4) - fvc::div(phi, c4));
    c1 = c1 + 1.0 / 3 * dc1;
    c2 = c2 + 1.0 / 3 * dc2;
    c3 = c3 + 1.0 / 3 * dc3;
    c4 = c4 + 1.0 / 3 * dc4;

    // Stage 2
    dc1 = dt * (fvc::laplacian(D1, c1) - fvc::div(phi, c1)) - 5.0 / 9 * dc1;
    dc2 = dt * (fvc::laplacian(D2, c2) - fvc::div(phi, c2)) - 5.0 / 9 * dc2;
    dc3 = dt * (fvc::laplacian(D3, c3) - fvc::div(phi, c3)) - 5.0 / 9 * dc3;
    dc4 = dt * (fvc::laplacian(D4, c4) - fvc::div(phi, c4)) - 5.0 / 9 * dc4;
    c1 = c1 + 15.0 / 16 * dc1;
    c2 = c2 + 15.0 / 16 * dc2;
    c3 = c3 + 15.0 / 16 * dc3;
    c4 = c4 + 15.0 / 16 * dc4;

    // Stage 3
    dc1 = dt * (fvc::laplacian(D1, c1) - fvc::div(phi, c1)) - 153.0 / 128 * dc1;
    dc2 = dt * (fvc::laplacian(D2, c2) - fvc::div(phi, c2)) - 153.0 / 128 * dc2;
    dc3 = dt * (fvc::laplacian(D3, c3) - fvc::div(phi, c3)) - 153.0 / 128 * dc3;
    dc4 = dt * (fvc::laplacian(D4, c4) - fvc::div(phi, c4)) - 153.0 / 128 * dc4;
    c1 = c1 + 8.0 / 15 * dc1;
    c2 = c2 + 8.0 / 15 * dc2;
    c3 = c3 + 8.0 / 15 * dc3;
    c4 = c4 + 8.0 / 15 * dc4;

    loop.end_step();
  }
  loop.finish();
}

}  // namespace

int main(int argc, char** argv) {
  return run_case<Mixing, simulate>(argc, argv);
}
