// An annotated solver that fills fields with seeded numbers, and breaks the rules on request:
//
//     restless [-trick NAME -from STEP] [-seed N] [-signal N]
//
// With a seed it also writes a field of every other class that the adapter formats itself.
#include <cmath>
#include <csignal>
#include <cstring>
#include <limits>
#include <random>

#include "IOField.H"
#include "Time.H"
#include "argList.H"
#include "fvMesh.H"
#include "own_files.H"
#include "pointFields.H"
#include "release.hpp"
#include "surfaceFields.H"
#include "volFields.H"

using namespace Foam;

namespace {

std::mt19937_64 random_bits;  // NOLINT(cert-msc32-c,cert-msc51-cpp): runs are compared

double any_number() {
  using Limits = std::numeric_limits<double>;
  const double edges[] = {0.0,
                          -0.0,
                          Limits::infinity(),
                          Limits::quiet_NaN(),
                          1e-4,
                          1e-5,
                          1e5,
                          1e6,
                          Limits::max(),
                          Limits::denorm_min(),
                          0.5,
                          2.5,
                          999999.5,
                          9.999995e-5,
                          1e22,
                          1e23};
  const std::uint64_t bits = random_bits();
  const double sign = (bits & 64) != 0 ? 1 : -1;
  const double decade = std::pow(10.0, static_cast<int>(random_bits() % 48) - 32);
  double number = 0;
  switch (random_bits() % 6) {
    case 0: {
      // OpenFOAM's own writer traps on a signalling NaN.
      const std::uint64_t quiet = (~bits << 1) >> 53 == 0 ? bits | std::uint64_t{1} << 51 : bits;
      std::memcpy(&number, &quiet, sizeof number);
      return number;
    }
    case 1:
      return sign * edges[bits % std::size(edges)];
    case 2:  // Exact ties.
      return sign * std::ldexp(static_cast<double>(bits >> 44), -static_cast<int>(bits % 16));
    case 3:  // Near ties.
      return sign * (static_cast<double>(bits >> 44) + 0.5) * decade;
    default:
      return sign * static_cast<double>(bits >> 40) * decade;
  }
}

template <class Type>
void fill(UList<Type>& list) {
  auto* numbers = reinterpret_cast<scalar*>(list.data());
  std::generate_n(numbers, list.size() * pTraits<Type>::nComponents, any_number);
}

IOobject written(const word& name, const fvMesh& mesh) {
  return {name, mesh.time().timeName(), mesh, IOobject::NO_READ, IOobject::AUTO_WRITE};
}

template <class Field, class Mesh>
Field& add(const word& name, const fvMesh& mesh, const Mesh& on) {
  const dimensioned<typename Field::value_type> zero(dimless, Zero);
  Field& field = regIOobject::store(new Field(written(name, mesh), on, zero));
  fill(field);
  return field;
}

void add_other_classes(const fvMesh& mesh) {
  add<volTensorField>("tensor", mesh, mesh);
  add<volSymmTensorField>("symmetric", mesh, mesh);
  add<volSphericalTensorField>("spherical", mesh, mesh);
  add<volVectorField::Internal>("internal", mesh, mesh);
  add<surfaceScalarField>("oriented", mesh, mesh).setOriented();
  add<surfaceVectorField>("surface", mesh, mesh);
  add<pointScalarField>("point", mesh, pointMesh::New(mesh));
  add<volScalarField>("even", mesh, mesh).primitiveFieldRef() = 3;
  for (const label size : {0, 1, 10, 11, 63, 64, 200000}) {
    fill(regIOobject::store(new IOField<vector>(written("list" + name(size), mesh), size)));
  }
}

// Through the registry, as a model would, so the compiler cannot tell.
void change_in_place(const fvMesh& mesh) {
  fill(mesh.lookupObjectRef<volScalarField>("b"));
}

void replace_array(const fvMesh& mesh) {
  scalarField other(mesh.nCells());
  fill(other);
  mesh.lookupObjectRef<volScalarField>("b").primitiveFieldRef().transfer(other);
}

void die(const std::string& how) {
  volatile double zero = 0;
  if (how == "fpe") Info << 1 / zero;
  if (how == "exit") FatalErrorInFunction << "diverged" << exit(FatalError);
  if (how == "abort") FatalErrorInFunction << "diverged" << abort(FatalError);
  if (how == "io") FatalIOErrorInFunction(dictionary::null) << "bad" << exit(FatalIOError);
  if (how == "mpi") UPstream::abort();
  if (how == "throw") throw std::runtime_error("uncaught");
  if (how == "kill") std::raise(SIGKILL);
  if (how == "int") kill(getpid(), SIGINT);
  std::raise(how == "term" ? SIGTERM : SIGSEGV);
}

// Dies in the middle of runTime.write(), between two files.
struct Fatal : IOField<scalar> {
  Fatal(const fvMesh& mesh, std::string way)
      : IOField(written("x", mesh), 1), how(std::move(way)) {}
  bool writeObject(APIO_FOAM_FORMAT_PARAMETERS, bool /*here*/) const override {
    die(how);
    return false;
  }
  std::string how;
};

}  // namespace

int main(int argc, char* argv[]) {
  for (const char* option : {"trick", "from", "seed", "signal"})
    argList::addOption(option, "value");
  const argList arguments(argc, argv);
  Time time(Time::controlDictName, arguments);
  const fvMesh mesh(IOobject(polyMesh::defaultRegion, time.timeName(), time, IOobject::MUST_READ));
  random_bits.seed(arguments.getOrDefault<label>("seed", 0));
  if (arguments.found("seed")) add_other_classes(mesh);
  volVectorField a(written("a", mesh), mesh, dimensionedVector(dimless, Zero));
  volScalarField b(written("b", mesh), mesh, dimensionedScalar(dimless, Zero));
  const word chosen = arguments.getOrDefault<word>("trick", "");
  if (chosen == "own_files") regIOobject::store(new own_files::Molecules(mesh));
  if (chosen == "handled_signal") std::signal(SIGTERM, [](int /*number*/) {});
  if (chosen == "die_next_stuck") std::signal(SIGSEGV, [](int /*number*/) { pause(); });
  bool first = true;

  while (time.loop()) {
    const bool due = time.timeIndex() >= arguments.getOrDefault<label>("from", 0);
    const word trick = due ? chosen : word();
    if (trick == "next_step") change_in_place(mesh);
    if (trick.starts_with("die_next_") && UPstream::master()) die(trick.substr(9));
    if (trick.starts_with("die_in_write_")) regIOobject::store(new Fatal(mesh, trick.substr(13)));
#include "step.H"
    if (trick == "early") change_in_place(mesh);
    if (trick == "moved_early") replace_array(mesh);
    if (trick == "boundary") fill(mesh.lookupObjectRef<volScalarField>("b").boundaryFieldRef()[0]);
    if (trick == "no_write") b.writeOpt() = IOobject::NO_WRITE;
    if (trick == "precision") IOstream::defaultPrecision(6 + (time.timeIndex() % 3));
    if (trick == "write_now") time.writeNow();
    if (trick == "own_files_first" && time.writeTime()) own_files::before_write(time);
    if (trick == "empty_cloud" && time.writeTime()) {
      IOField<scalar>(IOobject("d", time.timeName(), "lagrangian/cloud", mesh), 0).write(false);
    }
    time.write();
    if (trick.starts_with("own_files") && time.writeTime()) own_files::after_write(time);
    if (trick == "use_files" && time.writeTime()) own_files::use_written_files(time);
    if (trick == "programs") own_files::run_programs(time);
    if (trick == "mkdir_and_kill") {
      mkDir(time.timePath());
      returnReduce(true, andOp<bool>());  // A barrier.
      die("kill");
    }
    if (trick == "handled_signal") kill(getpid(), SIGTERM);
    if (trick == "signal" && UPstream::master() && std::exchange(first, false)) {
      kill(getpid(), arguments.get<label>("signal"));
    }
    if (trick == "finalize") UPstream::exit(0);
    if (trick == "late") change_in_place(mesh);
    if (trick == "moved_late") replace_array(mesh);
    if (trick == "read_back" && time.writeTime()) {
      const IOobject file("a", time.timeName(), mesh, IOobject::MUST_READ, IOobject::NO_WRITE,
                          false);
      Info << "read back " << volVectorField(file, mesh).size() << endl;
    }
    if (trick == "exit") std::exit(0);
    if (trick.starts_with("die_now_")) die(trick.substr(8));
  }
}
