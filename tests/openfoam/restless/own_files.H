// The ways in which a solver gets at a time directory past the file handler.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <thread>

#include "IFstream.H"
#include "IOField.H"
#include "OFstream.H"
#include "Time.H"
#include "release.hpp"

namespace own_files {

using namespace Foam;

// Writes a file of its own in the middle of runTime.write(), as a cloud of molecules does.
struct Molecules : IOField<scalar> {
  explicit Molecules(const objectRegistry& registry)
      : IOField(IOobject("molecules", registry.time().timeName(), "lagrangian/cloud", registry,
                         NO_READ, AUTO_WRITE),
                scalarField(1, 0.0)) {}
  bool writeObject(APIO_FOAM_FORMAT_PARAMETERS, bool here) const override {
    const bool written = IOField::writeObject(APIO_FOAM_FORMAT_ARGUMENTS, here);
    OFstream(time().timePath() / "lagrangian/cloud.xmol")() << time().value() << nl;
    return written;
  }
};

inline void before_write(const Time& time) {
  mkDir(time.timePath() / "early");
  OFstream(time.timePath() / "early/file")() << time.value() << nl;
}

inline void after_write(const Time& time) {
  const fileName here = time.timePath();
  OFstream(here / "mass.dat")() << time.value() << nl;
#if OPENFOAM >= 2212
  OFstream(here / "mass.dat", IOstreamOption(), IOstreamOption::APPEND)() << "more" << nl;
  OFstream(here / "uniform/state", IOstreamOption::ASCII, IOstreamOption::COMPRESSED)() << 1 << nl;
  OFstream(IOstreamOption::ATOMIC, here / "atomic")() << 2 << nl;
#else
  const auto version = IOstream::currentVersion;
  OFstream(here / "mass.dat", IOstream::ASCII, version, IOstream::UNCOMPRESSED, true)()
      << "more" << nl;
  OFstream(here / "uniform/state", IOstream::ASCII, version, IOstream::COMPRESSED)() << 1 << nl;
  OFstream(here / "atomic~tmp~")() << 2 << nl;
  mv(here / "atomic~tmp~", here / "atomic");
#endif
  std::ofstream(here.relative(time.globalPath()) + "/./relative") << 3;
  std::ofstream(here + "/../" + time.timeName() + "/roundabout") << 4;
  std::thread([&] { std::ofstream(here / "threaded") << 5; }).join();
  if (std::FILE* file = std::fopen((here / "stdio").c_str(), "w")) std::fclose(file);
  const int parent = open(time.path().c_str(), O_DIRECTORY);
  close(openat(parent, (time.timeName() + "/at").c_str(), O_CREAT | O_WRONLY, 0666));
  close(parent);
  std::error_code ignored;
  std::filesystem::create_directories(std::string(here / "deep/er"), ignored);
  std::filesystem::create_directory_symlink("../constant", std::string(here / "link"), ignored);
  static std::ofstream kept_open(here / "kept_open");
  kept_open << time.value() << std::endl;
}

// What it finds goes into a file, to be compared.
inline void use_written_files(const Time& time) {
  const fileName here = time.timePath();
  cp(here / "a", here / "copy");
  mv(here / "b", here / "renamed");
  fileNameList names = readDir(here);
  sort(names);
  static fileName earlier = here;
  OFstream(here / "found")() << names << isDir(here) << label(fileSize(here / "a")) << ' '
                             << IFstream(earlier / "a").good() << time.times().size() << nl;
  OFstream(earlier / "afterthought")() << time.value() << nl;
  earlier = here;
}

// NOLINTBEGIN(bugprone-command-processor): they are what is tested
inline void run_programs(const Time& time) {
  const std::string copy = "cd '" + time.timePath() + "' && cp a copy";
  if (time.timeIndex() == 2) Foam::system(copy);
  if (time.timeIndex() == 4 && std::system(copy.c_str()) != 0) std::abort();
  if (time.timeIndex() == 6) pclose(popen(copy.c_str(), "r"));
}
// NOLINTEND(bugprone-command-processor)

}  // namespace own_files
