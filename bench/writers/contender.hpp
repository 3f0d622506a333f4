// A way to write a workload's fields. To add one, derive from Contender and name it in
// make_contender.
#pragma once

#include <apio/apio.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/fields.hpp"

namespace bench {

// The fields, and the empty directory that a contender writes them to.
struct Job {
  std::vector<Field> fields;
  std::filesystem::path directory;
  int every = 1;  // The steps that this divides are written.
  // If not empty, the fields are the blocks of one field, and this is the level of each. A level is
  // twice as fine as the one before, and the first block is of level 0.
  std::vector<int> levels = {};

  int level_of(std::size_t field) const { return levels.empty() ? 0 : levels[field]; }
};

// Lives for one block. Calls are collective, and throw on failure.
class Contender {
 public:
  Contender() = default;
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;
  virtual ~Contender() = default;

  virtual void begin_step(std::int64_t /*step*/) {}
  // Between steps: the blocks are listed in another order, as a regrid would leave them.
  virtual void regrid() {}
  virtual void before_update(const Field& /*field*/) {}
  virtual void after_update(const Field& /*field*/) {}
  virtual void end_step(std::int64_t /*step*/) {}
  // Returns when it has done all that it ever does for the steps so far.
  virtual void drain() {}
  // Drains too.
  virtual void close() {}
  // After either of those, for a contender that does not sync by itself.
  virtual void sync() {}

  // After close. Whether that step is stored, and this rank's box of one of its fields.
  virtual bool has(std::int64_t step) = 0;
  virtual bool compresses() const { return false; }
  virtual bool stores_values() const { return true; }
  virtual void read(std::int64_t step, std::size_t field, double* to) = 0;
};

// A kind, then optionally a colon and that kind's settings, with commas between them:
//   off[:label]        no output
//   apio[:options]     AP-IO, with the options of apio_open
//   floor              a bare background thread that writes and syncs as many bytes
//   hdf5[:settings]    blocking parallel HDF5, with any of: collective, aligned, chunked, packed
//   adios2[:settings]  ADIOS2's BP5, with its parameters, `malloc` to keep freed memory, and
//                      `zfp` for that operator, at the greatest error of bits=10
struct ContenderName {
  explicit ContenderName(const std::string& name);
  std::string kind;
  std::string settings;
};

// Null for `off`.
std::unique_ptr<Contender> make_contender(const ContenderName& name, const Job& job);

std::unique_ptr<Contender> make_apio_writer(const std::string& options, const Job& job);
std::unique_ptr<Contender> make_floor_writer(const Job& job);
std::unique_ptr<Contender> make_hdf5_writer(const std::string& settings, const Job& job);
std::unique_ptr<Contender> make_adios2_writer(const std::string& settings, const Job& job);

// Collective.
void add_fields(apio::Stream& stream, const std::vector<Field>& fields);

}  // namespace bench
