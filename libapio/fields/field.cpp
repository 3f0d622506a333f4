#include "fields/field.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "windows/guard.hpp"

namespace apio::runtime {
namespace {

// Rounds a source of doubles to floats, for precision=f32.
class NarrowSource final : public pipeline::Source {
 public:
  explicit NarrowSource(std::unique_ptr<Source> doubles) : doubles_(std::move(doubles)) {}

  std::uint64_t size() const override { return doubles_->size() / 2; }

  void pack(std::uint64_t offset, std::size_t size, std::byte* out) const override {
    std::array<double, windows::Guard::slice_size / sizeof(double)> wide;
    for (std::size_t done = 0; done < size; done += sizeof wide / 2) {
      const std::size_t count = std::min(wide.size(), (size - done) / sizeof(float));
      doubles_->pack(2 * (offset + done), count * sizeof(double),
                     reinterpret_cast<std::byte*>(wide.data()));
      std::transform(wide.begin(), wide.begin() + count, reinterpret_cast<float*>(out + done),
                     [](double number) { return static_cast<float>(number); });
    }
  }

 private:
  std::unique_ptr<Source> doubles_;
};

}  // namespace

std::byte* Field::array() const {
  if (std::byte* found = address.get()) return found;
  base::fail(base::Code::argument,
             "the array of field '{}' is NULL, or its container is shorter than its layout", name);
}

std::unique_ptr<pipeline::BoxSource> Field::source(const std::byte* array) const {
  return std::make_unique<pipeline::BoxSource>(array, layout->memory_shape, layout->memory_box,
                                               cell_size());
}

std::unique_ptr<pipeline::Source> Field::as_stored(std::unique_ptr<pipeline::Source> box) const {
  if (stored_type == type) return box;
  return std::make_unique<NarrowSource>(std::move(box));
}

}  // namespace apio::runtime
