// A way to write the stencil's fields. To add one, derive from Contender and name it in
// make_contender.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "stencil.hpp"

namespace bench {

// Lives for one block. Calls are collective, and throw on failure. The base class writes nothing.
class Contender {
 public:
  Contender() = default;
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;
  virtual ~Contender() = default;

  virtual void begin_step(std::int64_t /*step*/) {}
  virtual void before_update(int /*field*/) {}
  virtual void after_update(int /*field*/) {}
  virtual void end_step(std::int64_t /*step*/) {}
  // Returns when every step so far is on stable storage.
  virtual void drain() {}
  virtual void close() {}
  // After close: throws unless steps 1 to `last_step` are stored, and the last equals memory.
  virtual void verify(std::int64_t /*last_step*/) const {}
};

// Where a contender finds the fields, and the empty directory that it writes to.
struct Job {
  const Stencil& stencil;
  std::filesystem::path directory;
};

// `name` is a kind, then optionally a colon and that kind's settings:
//   off[:label]       no output
//   apio[:options]    AP-IO, with the options of apio_open
//   raw               blocking direct writes of the bare bytes, for aligned arrays
//   hdf5[:a,b,...]    blocking parallel HDF5, with any of: collective, aligned, chunked, packed
std::unique_ptr<Contender> make_contender(const std::string& name, const Job& job);

std::unique_ptr<Contender> make_apio_writer(const std::string& options, const Job& job);
std::unique_ptr<Contender> make_raw_writer(const Job& job);
std::unique_ptr<Contender> make_hdf5_writer(const std::string& settings, const Job& job);

// Collective.
void add_fields(apio::Stream& stream, const Stencil& stencil);

// Collective. One step of the stencil, with its output.
void run_step(Stencil& stencil, Contender& contender, std::int64_t step);

}  // namespace bench
