// Flow over a backward-facing step: large-eddy simulation by PISO. The eddies below a cell's size
// have an energy k, which gives their viscosity (Yoshizawa, 1986). The names and constants are
// those of OpenFOAM's pisoFoam and its kEqn model.

#include "core/fvc.hpp"
#include "core/fvm.hpp"
#include "core/pressure.hpp"
#include "core/transport.hpp"
#include "pitzDaily/setup.hpp"
#include "run/main.hpp"
#include "run/time_loop.hpp"

namespace {

using namespace fv;

constexpr int correctors = 2;
constexpr double Ck = 0.094;
constexpr double Ce = 1.048;

void simulate(const PitzDaily& flow, Run& run) {
  const Mesh mesh(MPI_COMM_WORLD, flow.cells, PitzDaily::channel);
  Field<Vector> U(mesh);                     // Velocity
  Field<double> p(mesh, outlet_pressure());  // Pressure over density
  FaceField phi(mesh);                       // Volume flux
  Field<double> k(mesh);                     // Kinetic energy of the unresolved eddies
  PackedField<double> nut(mesh);             // Their viscosity
  PackedField<Vector> UMean(mesh);
  PackedField<double> pMean(mesh);
  PackedField<SymmTensor> UPrime2Mean(mesh);  // Covariance of U over time

  run.add_field("U", U, pictured);
  run.add_field("p", p, pictured);
  run.add_field("k", k, pictured);
  run.add_field("nut", nut, pictured);
  run.add_field("phi", phi);
  run.add_field("UMean", UMean);
  run.add_field("pMean", pMean);
  run.add_field("UPrime2Mean", UPrime2Mean);

  // A fresh run starts with the inlet's stream all along the channel, over still fluid.
  const double delta = std::cbrt(1 / mesh.inverse_volume);
  if (!run.start()) {
    U = flow.inlet_velocity(mesh);
    phi = mesh.face_area * U;
    k = flow.inlet_k(mesh);
    nut = Ck * delta * sqrt(k);
  }
  U.set_boundary(through_flow(mesh, flow.inlet_velocity(mesh)));
  k.set_boundary(through_flow(mesh, flow.inlet_k(mesh)));
  phi.set_boundary(inlet_flux(mesh, flow.inlet_velocity(mesh)));
  p.update_ghosts();
  const double dt = flow.dt;
  const double nu = flow.nu;

  // Work space. None of it carries over from one step to the next.
  TransportEquation<Vector> UEqn("momentum", U, flow.tolerance);
  TransportEquation<double> kEqn("k", k, flow.tolerance);
  PressureEquation pEqn(p, flow.tolerance);
  Field<double> nuEff(mesh, all_sides(zero_gradient<double>()));
  Field<double> rAU(mesh, nuEff.boundary());
  Field<Vector> HbyA(mesh, U.boundary());
  FaceField rAUf(mesh);
  FaceField phiHbyA(mesh, phi.boundary());
  PackedField<Vector> ddtCorr(mesh);

  TimeLoop loop(run);
  // clang-format off
  while (loop.begin_step()) {
    // Predict the velocity, with the old pressure.
    nuEff = nu + nut;
    UEqn = fvm::ddt(U, dt) + fvm::div(phi, U) - fvm::laplacian(nuEff, U)
         - fvc::div_transposed_stress(nuEff, U) - flow.stirring(mesh, loop.time());
    ddtCorr = fvc::ddt_correction(U, phi, dt);
    #FU U
    UEqn.solve(U, -fvc::grad(p));

    // Correct it, with the pressure that makes the flux free of divergence.
    rAU = 1.0 / UEqn.A();
    rAUf = fvc::interpolate(rAU);
    pEqn = fvm::laplacian(rAUf, p);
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

    // The unresolved eddies feed on the strain, and decay.
    kEqn = fvm::ddt(k, dt) + fvm::upwind_div(phi, k)
         - fvm::laplacian(nuEff, k) + fvm::sink(Ce / delta * sqrt(k), k);
    #FU k
    kEqn.solve(k, nut * fvc::strain_rate_squared(U));
    #LU k
    #FU nut
    nut = Ck * delta * sqrt(k);
    #LU nut

    const double weight = dt / loop.time();
    #FU UPrime2Mean, UMean, pMean
    UPrime2Mean = (1 - weight) * (UPrime2Mean + weight * sqr(U - UMean));
    UMean = UMean + weight * (U - UMean);
    pMean = pMean + weight * (p - pMean);
    #LU UPrime2Mean, UMean, pMean

    loop.end_step(pEqn.iterations());
  }
  // clang-format on
  loop.finish();
}

}  // namespace

int main(int argc, char** argv) {
  return run_case<PitzDaily, simulate>(argc, argv);
}
