// A breaking dam: water and air under gravity, by the volume-of-fluid method and PISO. The names
// are those of OpenFOAM's interFoam.

#include "core/fraction.hpp"
#include "core/fvc.hpp"
#include "core/fvm.hpp"
#include "core/pressure.hpp"
#include "core/transport.hpp"
#include "damBreak/setup.hpp"
#include "run/main.hpp"
#include "run/time_loop.hpp"

namespace {

using namespace fv;

constexpr int correctors = 3;

void simulate(const DamBreak& dam, Run& run) {
  const Mesh mesh(MPI_COMM_WORLD, dam.cells, DamBreak::tank);
  const Boundary<double> closed = all_sides(zero_gradient<double>());
  Field<double> alpha(mesh, closed);           // Water's share of the volume
  Field<Vector> U(mesh, walls<Vector>(mesh));  // Velocity
  Field<double> p(mesh, closed);               // Pressure, above its mean under the lid
  Field<double> p_rgh(mesh, closed);           // Pressure less rho * gh
  FaceField phi(mesh);                         // Volume flux

  run.add_field("alpha", alpha, pictured);
  run.add_field("U", U, pictured);
  run.add_field("p", p, pictured);
  run.add_field("p_rgh", p_rgh);
  run.add_field("phi", phi);

  if (!run.start()) alpha = dam.column(mesh);
  alpha.update_ghosts();
  U.update_ghosts();
  p_rgh.update_ghosts();
  phi.update_ghosts();
  const double dt = dam.dt;
  const double rho1 = DamBreak::rho_water;
  const double rho2 = DamBreak::rho_air;
  const double mu1 = dam.mu_water;
  const double mu2 = DamBreak::mu_air;
  Field<double> gh(mesh, closed);
  gh = dam.gh(mesh);

  // Work space. None of it carries over from one step to the next.
  FractionEquation alphaEqn(mesh, dt);
  TransportEquation<Vector> UEqn("momentum", U, dam.tolerance * dam.fall_speed());
  PressureEquation pEqn(p_rgh, dam.tolerance * dam.fall_speed() / DamBreak::height);
  Field<Vector> gradAlpha(mesh);
  FaceField alphaPhi(mesh);
  FaceField rhoPhi(mesh);
  PackedField<double> rho0(mesh);
  Field<double> rho(mesh, closed);
  Field<double> mu(mesh, closed);
  Field<double> rAU(mesh, closed);
  Field<Vector> HbyA(mesh, U.boundary());
  FaceField rAUf(mesh);
  FaceField phiHbyA(mesh);
  FaceField force(mesh);
  PackedField<Vector> buoyancy(mesh);

  TimeLoop loop(run);
  // clang-format off
  while (loop.begin_step()) {
    // Move the water, with the last step's flow.
    rho0 = rho2 + (rho1 - rho2) * alpha;
    gradAlpha = fvc::grad(alpha);
    alphaPhi = phi * fvc::interpolate(alpha) + fvc::compression_flux(phi, alpha, gradAlpha);
    #FU alpha
    alphaEqn.solve(alpha, phi, alphaPhi);
    #LU alpha

    // Mix the fluids. Momentum moves with the same flux as mass.
    rho = rho2 + (rho1 - rho2) * alpha;
    mu = mu2 + (mu1 - mu2) * alpha;
    rhoPhi = rho2 * phi + (rho1 - rho2) * alphaPhi;

    // Discretise.
    UEqn = fvm::ddt(rho, rho0, U, dt) + fvm::upwind_div(rhoPhi, U)
         - fvm::laplacian(mu, U) - fvc::div_transposed_stress(mu, U);
    buoyancy = -fvc::interpolate(gh) * fvc::grad_flux(rho);
    rAU = 1.0 / UEqn.A();
    rAUf = fvc::interpolate(rAU);
    pEqn = fvm::laplacian(rAUf, p_rgh);

    // Find the pressure that makes the flux free of divergence. Weight and pressure meet on the
    // faces, so that they cancel in still water.
    for (int corrector = 0; corrector < correctors; ++corrector) {
      HbyA = rAU * UEqn.H(U);
      phiHbyA = fvc::flux(HbyA) + rAUf * buoyancy;
      #FU p_rgh
      pEqn.solve(p_rgh, fvc::div(phiHbyA));
      force = buoyancy - fvc::grad_flux(p_rgh);
      #FU phi, U
      phi = phiHbyA - rAUf * fvc::grad_flux(p_rgh);
      U = HbyA + rAU * fvc::reconstruct(force);
    }
    #LU U, p_rgh, phi

    #FU p
    p = p_rgh + rho * gh;
    p = p - fvc::side_average(p, top);
    #LU p

    loop.end_step(pEqn.iterations());
  }
  // clang-format on
  loop.finish();
}

}  // namespace

int main(int argc, char** argv) {
  return run_case<DamBreak, simulate>(argc, argv);
}
