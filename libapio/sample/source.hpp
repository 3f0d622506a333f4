// What an extract is taken from: a stored snapshot, or the current step of a job.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "format/reader.hpp"

namespace apio::sample {

// All that is read comes packed in C order.
class Source {
 public:
  virtual ~Source() = default;

  // Its meshes are stored beside it.
  virtual const std::string& path() const = 0;
  virtual const format::Header& header() const = 0;
  virtual const format::Schema& schema() const = 0;

  virtual std::vector<std::byte> read_value(std::size_t index) = 0;
  // Where a level has no block, `out` keeps its bytes, or gets those of fill_with_no_data().
  virtual void read(std::size_t array, const format::Samples& samples, std::byte* out) = 0;
  // Some rising entries of an array with one axis.
  virtual void gather(std::size_t array, const std::int64_t* entries, std::size_t count,
                      std::byte* out) = 0;
  // Samples of the finest level of a field, from the finest blocks that are there. `array` is of
  // level 0.
  virtual void read_finest(std::size_t array, const format::Samples& samples, std::byte* out) = 0;
};

// It reads no granule that has none of the entries asked for.
class StoredSource final : public Source {
 public:
  explicit StoredSource(format::Reader& reader) : reader_(reader) {}

  const std::string& path() const override { return reader_.path(); }
  const format::Header& header() const override { return reader_.header(); }
  const format::Schema& schema() const override { return reader_.schema(); }

  std::vector<std::byte> read_value(std::size_t index) override {
    return reader_.read_value(index);
  }
  void read(std::size_t array, const format::Samples& samples, std::byte* out) override {
    reader_.read_samples(array, samples, {out, samples.count, base::Shape(samples.count.size())});
  }
  void gather(std::size_t array, const std::int64_t* entries, std::size_t count,
              std::byte* out) override;
  void read_finest(std::size_t array, const format::Samples& samples, std::byte* out) override;

 private:
  format::Reader& reader_;
};

}  // namespace apio::sample
