// The lid-driven cavity: incompressible laminar flow by PISO (Issa, 1986). The names are those of
// OpenFOAM's icoFoam.
//
// #FU comes before a field's first update in a step, and #LU after its last. From an LU to the next
// FU, AP-IO writes the field in the background while the solver goes on.

#include <apio/apio.hpp>

#include "cavity/run.hpp"
#include "core/fvc.hpp"
#include "core/fvm.hpp"
#include "core/job.hpp"
#include "core/output.hpp"
#include "core/pressure.hpp"
#include "core/transport.hpp"

namespace {

using namespace fv;

constexpr int correctors = 2;

Boundary<Vector> walls_and_lid(const Parameters& parameters) {
  Boundary<Vector> boundary = all_sides(fixed_value(Vector{0, 0, 0}));
  boundary[top] = fixed_value(Vector{parameters.lid_speed, 0, 0});
  // One cell deep, the flow is 2-D and these are not walls.
  if (parameters.cells[2] == 1) boundary[back] = boundary[front] = zero_gradient<Vector>();
  return boundary;
}

void simulate(Run& run) {
  const Mesh mesh(MPI_COMM_WORLD, run.parameters.cells, Vector{1, 1, 1});
  Field<Vector> U(mesh);                                      // Velocity
  Field<double> p(mesh, all_sides(zero_gradient<double>()));  // Pressure over density
  FaceField phi(mesh);                                        // Volume flux
  PackedField<Vector> vorticity(mesh);
  PackedField<double> Q(mesh);
  PackedField<Vector> UMean(mesh);
  PackedField<double> pMean(mesh);
  PackedField<SymmTensor> UPrime2Mean(mesh);  // Covariance of U over time

  for (apio::Stream* out : {&run.full, &run.pictures}) {
    const apio::Layout padded = padded_layout(*out, mesh);
    const apio::Layout packed = packed_layout(*out, mesh);
    out->add_field("U", U, padded);
    out->add_field("p", p, padded);
    out->add_field("vorticity", vorticity, packed);
    out->add_field("Q", Q, packed);
    if (out == &run.pictures) continue;
    out->add_field("phi", phi, padded);
    out->add_field("UMean", UMean, packed);
    out->add_field("pMean", pMean, packed);
    out->add_field("UPrime2Mean", UPrime2Mean, packed);
  }

  // A snapshot has no ghosts, so they are rebuilt, and with the lid's speed from now on.
  run.start();
  U.set_boundary(walls_and_lid(run.parameters));
  p.update_ghosts();
  phi.update_ghosts();
  const double dt = run.parameters.dt;
  const double nu = run.parameters.nu;
  const double tolerance = run.parameters.tolerance * run.parameters.lid_speed;

  // Work space. None of it carries over from one step to the next.
  TransportEquation<Vector> UEqn("momentum", U, tolerance);
  PressureEquation pEqn(mesh, tolerance);
  Field<double> rAU(mesh, p.boundary());
  Field<Vector> HbyA(mesh, U.boundary());
  FaceField rAUf(mesh);
  FaceField phiHbyA(mesh);
  PackedField<Vector> ddtCorr(mesh);

  TimeLoop loop(run);
  // clang-format off
  while (loop.begin_step()) {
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
  }
  // clang-format on
  run.full.flush();
  run.pictures.flush();
}

void run_case(const Settings& settings, Job& job) {
  Run run(settings, job);
  try {
    simulate(run);
  } catch (const Error&) {
    run.close();  // The snapshots that led up to a divergence are worth keeping.
    throw;
  } catch (const apio::Error&) {
    run.close();  // So are those of one stream when the other fails.
    throw;
  }
  run.close();
  job.show_total(settings.output);
}

}  // namespace

int main(int argc, char** argv) {
  fv::Job job(argc, argv);
  try {
    if (const auto settings = parse_flags(argc, argv, job.prints())) run_case(*settings, job);
    return 0;
  } catch (const std::exception& error) {
    return job.fail(error);
  }
}
