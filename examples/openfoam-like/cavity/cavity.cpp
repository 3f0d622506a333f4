// The lid-driven cavity: incompressible laminar flow by PISO (Issa, 1986). The names are those of
// OpenFOAM's icoFoam.
//
// #FU comes before a field's first update in a step, and #LU after its last. From an LU to the next
// FU, AP-IO writes the field in the background while the solver goes on.

#include "cavity/setup.hpp"
#include "core/fvc.hpp"
#include "core/fvm.hpp"
#include "core/pressure.hpp"
#include "core/transport.hpp"
#include "run/main.hpp"
#include "run/time_loop.hpp"

namespace {

using namespace fv;

constexpr int correctors = 2;

void simulate(const Cavity& cavity, Run& run) {
  const Mesh mesh(MPI_COMM_WORLD, cavity.cells, Cavity::cube);
  Field<Vector> U(mesh);                                      // Velocity
  Field<double> p(mesh, all_sides(zero_gradient<double>()));  // Pressure over density
  FaceField phi(mesh);                                        // Volume flux
  PackedField<Vector> vorticity(mesh);
  PackedField<double> Q(mesh);
  PackedField<Vector> UMean(mesh);
  PackedField<double> pMean(mesh);
  PackedField<SymmTensor> UPrime2Mean(mesh);  // Covariance of U over time

  run.add_field("U", U, pictured);
  run.add_field("p", p, pictured);
  run.add_field("vorticity", vorticity, pictured);
  run.add_field("Q", Q, pictured);
  run.add_field("phi", phi);
  run.add_field("UMean", UMean);
  run.add_field("pMean", pMean);
  run.add_field("UPrime2Mean", UPrime2Mean);

  run.start();
  const double tolerance = cavity.tolerance * cavity.lid_speed;

  // Work space. None of it carries over from one step to the next.
  TransportEquation<Vector> UEqn("momentum", U, tolerance);
  PressureEquation pEqn(p, tolerance);
  Field<double> rAU(mesh, p.boundary());
  Field<Vector> HbyA(mesh);
  FaceField rAUf(mesh);
  FaceField phiHbyA(mesh);
  PackedField<Vector> ddtCorr(mesh);

  TimeLoop loop(run);
  double lid_speed = 0;  // That the ghosts were made with, or 0 if they are yet to be made.
  // clang-format off
  while (loop.begin_step()) {
    // A snapshot has no ghosts, and `apio steer` may have set the lid's speed.
    #pragma apio ghosts(U, p, phi)
    if (lid_speed == 0 || lid_speed != cavity.lid_speed) {
      lid_speed = cavity.lid_speed;
      U.set_boundary(cavity.walls_and_lid(mesh));
      HbyA.set_boundary(U.boundary());
      UEqn.set_boundary(U.boundary());
      p.update_ghosts();
      phi.update_ghosts();
    }
    const double dt = cavity.dt;
    const double nu = cavity.nu;

    // Discretise, from the last step's flow.
    UEqn = fvm::ddt(U, dt) + fvm::div(phi, U) - fvm::laplacian(nu, U);
    ddtCorr = (phi - fvc::flux(U)) / dt;
    rAU = 1.0 / UEqn.A();
    rAUf = fvc::interpolate(rAU);
    pEqn = fvm::laplacian(rAUf, p);

    // Predict the velocity, with the old pressure.
    #FU U
    UEqn.solve(U, -fvc::grad(p));

    // Correct it, with the pressure that makes the flux free of divergence.
    for (int corrector = 0; corrector < correctors; ++corrector) {
      HbyA = rAU * UEqn.H(U);
      phiHbyA = fvc::flux(HbyA) + rAUf * ddtCorr;
      #FU p
      pEqn.solve(p, fvc::div(phiHbyA));
      #FU phi
      phi = phiHbyA - rAUf * fvc::grad_flux(p);
      U = HbyA - rAU * fvc::grad(p);
    }
    #LU U, p, phi

    #FU vorticity, Q
    vorticity = fvc::curl(U);
    Q = fvc::q_criterion(U);
    #LU vorticity, Q

    const double weight = dt / loop.time();
    #FU UPrime2Mean, UMean, pMean
    UPrime2Mean = (1 - weight) * (UPrime2Mean + weight * sqr(U - UMean));
    UMean = UMean + weight * (U - UMean);
    pMean = pMean + weight * (p - pMean);
    #LU UPrime2Mean, UMean, pMean

    loop.end_step(pEqn.iterations());
    if (loop.rewind_if_asked()) lid_speed = 0;
  }
  // clang-format on
  loop.finish();
}

}  // namespace

int main(int argc, char** argv) {
  return run_case<Cavity, simulate>(argc, argv);
}
