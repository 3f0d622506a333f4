// AP-IO, through the calls that apio-cc makes of #FU and #LU.
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "writers/hdf5_reader.hpp"

namespace bench {
namespace {

void check(int code) {
  if (code != APIO_OK) throw apio::Error(code, apio_last_error());
}

class ApioWriter : public Hdf5Reader {
 public:
  ApioWriter(const std::string& options, const Job& job)
      : Hdf5Reader(job),
        stream_(MPI_COMM_WORLD, job.directory, fmt::format("every={},{}", job.every, options)),
        options_(options) {
    if (job.levels.empty()) {
      add_fields(stream_, job.fields);
      return;
    }
    first_ = job.fields.front();
    for (std::size_t i = 0; i < job.fields.size(); ++i) {
      const auto& [start, count] = std::tie(job.fields[i].start, job.fields[i].count);
      blocks_.push_back(
          {job.levels[i], {start[0], start[1], start[2]}, {count[0], count[1], count[2]}});
      arrays_.push_back(job.fields[i].data);
    }
    stream_.add_block_field(
        first_.name, [this](std::int64_t block) { return arrays_[block]; }, block_layout());
  }

  void regrid() override {
    std::rotate(blocks_.begin(), blocks_.begin() + 1, blocks_.end());
    std::rotate(arrays_.begin(), arrays_.begin() + 1, arrays_.end());
    const apio::Layout layout = block_layout();
    stream_.set_layout(first_.name, layout);
    stream_.free_layout(layout);
  }

  void begin_step(std::int64_t step) override {
    check(apio_begin_step(stream_.get(), step, static_cast<double>(step)));
  }
  void before_update(const Field& field) override { check(apio_iwait(field.data)); }
  void after_update(const Field& field) override { check(apio_iwrite(field.data)); }
  void end_step(std::int64_t /*step*/) override { check(apio_end_step(stream_.get())); }
  void drain() override { stream_.flush(); }
  void close() override { stream_.close(); }
  bool compresses() const override {
    return !stores_values() || options_.find("compress=on") != std::string::npos;
  }
  bool stores_values() const override { return options_.find("bits=") == std::string::npos; }

 private:
  apio::Layout block_layout() {
    return stream_.block_layout(first_.global_shape, 2, first_.memory_start, blocks_);
  }

  Field first_{};
  std::vector<apio_block> blocks_;
  std::vector<const double*> arrays_;
  apio::Stream stream_;
  std::string options_;
};

}  // namespace

// The fields share their box.
void add_fields(apio::Stream& stream, const std::vector<Field>& fields) {
  const Field& box = fields.front();
  const apio::Layout cells =
      stream.box_layout(box.global_shape, box.start, box.count, box.memory_shape, box.memory_start);
  for (const Field& field : fields) {
    check(apio_add_field(stream.get(), field.name.c_str(), const_cast<double*>(field.data),
                         APIO_F64, field.components, cells.get()));
  }
}

std::unique_ptr<Contender> make_apio_writer(const std::string& options, const Job& job) {
  return std::make_unique<ApioWriter>(options, job);
}

}  // namespace bench
