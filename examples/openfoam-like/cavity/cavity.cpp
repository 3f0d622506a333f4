// The lid-driven cavity: incompressible laminar flow by PISO (Issa, 1986). The names are those of
// OpenFOAM's icoFoam.
//
// #FU comes before a field's first update in a step, and #LU after its last. From an LU to the next
// FU, AP-IO writes the field in the background while the solver goes on.

#include <apio/apio.hpp>

#include "cavity/settings.hpp"
#include "core/fvc.hpp"
#include "core/fvm.hpp"
#include "core/job.hpp"
#include "core/output.hpp"
#include "core/pressure.hpp"
#include "core/transport.hpp"

namespace {

using namespace fv;

constexpr int correctors = 2;

Boundary<Vector> walls_and_lid(const Settings& settings) {
  Boundary<Vector> boundary = all_sides(fixed_value(Vector{0, 0, 0}));
  boundary[top] = fixed_value(Vector{settings.lid_speed, 0, 0});
  // One cell deep, the flow is 2-D and these are not walls.
  if (settings.cells[2] == 1) boundary[back] = boundary[front] = zero_gradient<Vector>();
  return boundary;
}

void simulate(const Settings& settings, const Mesh& mesh, apio::Stream& out, Job& job) {
  double dt = settings.dt;
  double nu = settings.viscosity();
  double lid_speed = settings.lid_speed;

  Field<Vector> U(mesh, walls_and_lid(settings));             // Velocity
  Field<double> p(mesh, all_sides(zero_gradient<double>()));  // Pressure over density
  FaceField phi(mesh);                                        // Volume flux
  PackedField<Vector> vorticity(mesh);
  PackedField<double> Q(mesh);
  PackedField<Vector> UMean(mesh);
  PackedField<double> pMean(mesh);
  PackedField<SymmTensor> UPrime2Mean(mesh);  // Covariance of U over time

  const apio::Layout padded = padded_layout(out, mesh);
  const apio::Layout packed = packed_layout(out, mesh);
  out.add_field("U", U, padded);
  out.add_field("p", p, padded);
  out.add_field("phi", phi, padded);
  out.add_field("vorticity", vorticity, packed);
  out.add_field("Q", Q, packed);
  out.add_field("UMean", UMean, packed);
  out.add_field("pMean", pMean, packed);
  out.add_field("UPrime2Mean", UPrime2Mean, packed);
  out.add_value("dt", dt);
  out.add_value("nu", nu);
  out.add_value("lid_speed", lid_speed);

  // Work space. None of it carries over from one step to the next.
  TransportEquation<Vector> UEqn("momentum", U, settings.tolerance * lid_speed);
  PressureEquation pEqn(mesh, settings.tolerance * lid_speed);
  Field<double> rAU(mesh, p.boundary());
  Field<Vector> HbyA(mesh, U.boundary());
  FaceField rAUf(mesh);
  FaceField phiHbyA(mesh);
  PackedField<Vector> ddtCorr(mesh);

  apio::Loop loop(out);
  // clang-format off
  for (std::int64_t step = 1; step <= settings.steps; ++step) {
    const double time = static_cast<double>(step) * dt;
    loop.begin_step(step, time);
    if (step == settings.steps) loop.request_snapshot();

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

    const double weight = dt / time;
    #FU UPrime2Mean, UMean, pMean
    UPrime2Mean = (1 - weight) * (UPrime2Mean + weight * sqr(U - UMean));
    UMean = UMean + weight * (U - UMean);
    pMean = pMean + weight * (p - pMean);
    #LU UPrime2Mean, UMean, pMean

    loop.end_step();
    job.show_progress(step, settings.steps, time, pEqn.iterations());
  }
  // clang-format on
  out.flush();
}

void run(const Settings& settings, Job& job) {
  const Mesh mesh(MPI_COMM_WORLD, settings.cells, Vector{1, 1, 1});
  apio::Stream out(MPI_COMM_WORLD, settings.output, settings.apio_options);
  try {
    simulate(settings, mesh, out, job);
  } catch (const Error&) {
    out.close();  // The snapshots that led up to a divergence are worth keeping.
    throw;
  }
  out.close();
  job.show_total(settings.output);
}

}  // namespace

int main(int argc, char** argv) {
  fv::Job job(argc, argv);
  try {
    if (const auto settings = parse_flags(argc, argv, job.prints())) run(*settings, job);
    return 0;
  } catch (const std::exception& error) {
    return job.fail(error);
  }
}
