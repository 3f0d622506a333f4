// The other peer: ADIOS2's BP5 engine, with all steps in one file as it prefers. It never syncs.
#include <adios2_c.h>
#include <fmt/format.h>

#include <exception>
#include <map>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "base/machine.hpp"
#include "writers/contender.hpp"

namespace bench {
namespace {

// ADIOS2 has printed the cause by the time that these throw.
void check(adios2_error error) {
  if (error != adios2_error_none) throw std::runtime_error("an ADIOS2 call failed");
}

template <class Handle>
Handle* checked(Handle* handle) {
  check(handle != nullptr ? adios2_error_none : adios2_error_exception);
  return handle;
}

std::array<std::size_t, 4> sizes(const Shape& shape, int components) {
  return with_components<std::size_t>(shape, components);
}

class Adios2Writer : public Contender {
 public:
  Adios2Writer(const std::string& settings, Job job) : job_(std::move(job)) {
    adios2_io* io = checked(adios2_declare_io(adios_, "write"));
    check(adios2_set_engine(io, "BP5"));
    std::istringstream words(settings);
    for (std::string word; std::getline(words, word, ',');) {
      const std::size_t equals = word.find('=');
      if (word == "malloc") {
        keep_freed_memory(true);
      } else if (word == "zfp") {
        zfp_ = true;
      } else {
        check(adios2_set_parameter(io, word.substr(0, equals).c_str(),
                                   word.substr(equals + 1).c_str()));
      }
    }
    adios2_operator* codec = zfp_ ? checked(adios2_define_operator(adios_, "zfp", "zfp")) : nullptr;
    std::map<std::string, adios2_variable*> defined;  // The blocks of a level share one.
    for (const Field& field : job_.fields) {
      const std::string name = name_of(variables_.size());
      adios2_variable*& variable = defined[name];
      if (variable == nullptr) {
        variable = checked(adios2_define_variable(
            io, name.c_str(), adios2_type_double, axes(field),
            sizes(field.global_shape, field.components).data(), sizes(field.start, 0).data(),
            sizes(field.count, field.components).data(),
            job_.levels.empty() ? adios2_constant_dims_true : adios2_constant_dims_false));
      }
      if (std::size_t index = 0; codec != nullptr) {
        const std::string error = fmt::format("{}", error_of_ten_bits(field));
        check(adios2_add_operation(&index, variable, codec, "accuracy", error.c_str()));
      }
      variables_.push_back(variable);
      if (!has_ghosts(field)) continue;
      check(adios2_set_memory_selection(variable, axes(field), sizes(field.memory_start, 0).data(),
                                        sizes(field.memory_shape, field.components).data()));
    }
    writer_ = checked(adios2_open(io, path().c_str(), adios2_mode_write));
  }

  // Closing is collective, and an exception may be this rank's alone. It ends the job anyway.
  ~Adios2Writer() override {
    if (std::uncaught_exceptions() > 0) return;
    if (reader_ != nullptr) adios2_close(reader_);
    adios2_finalize(adios_);
    keep_freed_memory(false);
  }

  // Beginning a step waits for the last one's write, so it comes as late as it can.
  void end_step(std::int64_t step) override {
    if (step % job_.every != 0) return;
    drain();
    for (std::size_t field = 0; field < variables_.size(); ++field) {
      const Field& box = job_.fields[field];
      if (!job_.levels.empty()) {
        check(adios2_set_selection(variables_[field], axes(box), sizes(box.start, 0).data(),
                                   sizes(box.count, box.components).data()));
      }
      check(adios2_put(writer_, variables_[field], box.data, adios2_mode_deferred));
    }
    check(adios2_end_step(writer_));
    in_step_ = false;
  }

  void drain() override {
    if (std::exchange(in_step_, true)) return;
    adios2_step_status status{};
    check(adios2_begin_step(writer_, adios2_step_mode_append, -1, &status));
  }

  void close() override { check(adios2_close(writer_)); }
  void sync() override { sync_file_system(job_.directory); }

  bool compresses() const override { return zfp_; }
  bool stores_values() const override { return !zfp_; }

  bool has(std::int64_t step) override {
    std::size_t steps = 0;
    check(adios2_steps(&steps, reader()));
    return index_of(step) < steps;
  }

  void read(std::int64_t step, std::size_t field, double* to) override {
    const Field& box = job_.fields[field];
    adios2_engine* engine = reader();
    adios2_variable* variable = checked(adios2_inquire_variable(reading_, name_of(field).c_str()));
    check(adios2_set_step_selection(variable, index_of(step), 1));
    check(adios2_set_selection(variable, axes(box), sizes(box.start, 0).data(),
                               sizes(box.count, box.components).data()));
    check(adios2_get(engine, variable, to, adios2_mode_sync));
  }

 private:
  std::filesystem::path path() const { return job_.directory / "steps.bp"; }
  std::string name_of(std::size_t field) const {
    return job_.fields[field].name + "@" + std::to_string(job_.level_of(field));
  }
  std::size_t index_of(std::int64_t step) const { return step / job_.every - 1; }

  adios2_engine* reader() {
    if (reader_ != nullptr) return reader_;
    reading_ = checked(adios2_declare_io(adios_, "read"));
    return reader_ = checked(adios2_open(reading_, path().c_str(), adios2_mode_readRandomAccess));
  }

  Job job_;
  bool zfp_ = false;
  adios2_adios* adios_ = checked(adios2_init_mpi(MPI_COMM_WORLD));
  std::vector<adios2_variable*> variables_;
  adios2_engine* writer_ = nullptr;
  bool in_step_ = false;
  adios2_io* reading_ = nullptr;
  adios2_engine* reader_ = nullptr;
};

}  // namespace

std::unique_ptr<Contender> make_adios2_writer(const std::string& settings, const Job& job) {
  return std::make_unique<Adios2Writer>(settings, job);
}

}  // namespace bench
