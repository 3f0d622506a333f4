// AP-IO, through the calls that apio-cc makes of #FU and #LU.
#include <apio/apio.hpp>
#include <utility>

#include "contender.hpp"
#include "read_back.hpp"

namespace bench {
namespace {

void check(int code) {
  if (code != APIO_OK) throw apio::Error(code, apio_last_error());
}

class ApioWriter : public Contender {
 public:
  ApioWriter(const std::string& options, Job job)
      : job_(std::move(job)), stream_(MPI_COMM_WORLD, job_.directory, options) {
    add_fields(stream_, job_.stencil);
  }

  void begin_step(std::int64_t step) override {
    check(apio_begin_step(stream_.get(), step, static_cast<double>(step)));
  }
  void before_update(int field) override { check(apio_iwait(job_.stencil.data(field))); }
  void after_update(int field) override { check(apio_iwrite(job_.stencil.data(field))); }
  void end_step(std::int64_t /*step*/) override { check(apio_end_step(stream_.get())); }
  void drain() override { stream_.flush(); }
  void close() override { stream_.close(); }
  void verify(std::int64_t last_step) const override { verify_snapshots(job_, last_step); }

 private:
  Job job_;
  apio::Stream stream_;
};

}  // namespace

void add_fields(apio::Stream& stream, const Stencil& stencil) {
  const apio::Layout cells =
      stream.box_layout(stencil.global_shape(), stencil.start(), stencil.count(),
                        stencil.memory_shape(), stencil.memory_start());
  for (int field = 0; field < Stencil::field_count; ++field) {
    check(apio_add_field(stream.get(), Stencil::name(field).c_str(), stencil.data(field), APIO_F64,
                         1, cells.get()));
  }
}

std::unique_ptr<Contender> make_apio_writer(const std::string& options, const Job& job) {
  return std::make_unique<ApioWriter>(options, job);
}

}  // namespace bench
