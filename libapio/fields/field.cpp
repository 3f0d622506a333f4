#include "fields/field.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

namespace apio::runtime {
namespace {

// Rounds a source of doubles to floats, for precision=f32.
class NarrowSource final : public pipeline::Source {
 public:
  explicit NarrowSource(std::unique_ptr<Source> doubles) : doubles_(std::move(doubles)) {}

  std::uint64_t size() const override { return doubles_->size() / 2; }

  void copy(std::uint64_t offset, std::size_t size, std::byte* out, pipeline::Store /*store*/,
            std::uint64_t* checksums) const override {
    // Too large for the stack of every thread that may call an FU. It must outlive exit(), and
    // nothing here may throw, so all threads share a static one.
    static std::mutex mutex;
    alignas(64) static std::array<double, base::granule_size / sizeof(float)> wide;
    pipeline::for_each_granule(size, [&](std::size_t done, std::size_t length) {
      std::array<std::uint64_t, 2> unused;
      const std::lock_guard lock(mutex);
      doubles_->copy(2 * (offset + done), 2 * length, reinterpret_cast<std::byte*>(wide.data()),
                     pipeline::Store::cached, unused.data());
      std::transform(wide.begin(), wide.begin() + length / sizeof(float),
                     reinterpret_cast<float*>(out + done),
                     [](double number) { return static_cast<float>(number); });
      *checksums++ = base::checksum(out + done, length);
    });
  }

 private:
  std::unique_ptr<Source> doubles_;
};

}  // namespace

std::uint64_t Field::memory_size(std::size_t block) const {
  if (layout->particles != nullptr)
    return std::max<std::int64_t>(*layout->particles, 0) * cell_size();
  return base::volume(layout->blocks[block].local->shape) * cell_size();
}

bool Field::is_empty(std::size_t block) const {
  if (layout->particles != nullptr) return *layout->particles <= 0;
  return base::volume(layout->blocks[block].box.count) == 0;
}

std::byte* Field::find_array(std::size_t block) const {
  if (!address.has_blocks) return address.get();
  return static_cast<std::byte*>(
      address.locate_block(address.context, layout->blocks[block].number));
}

std::byte* Field::array(std::size_t block) const {
  if (std::byte* found = find_array(block)) return found;
  const std::string which =
      address.has_blocks
          ? fmt::format("block {} of ", format::shown_index(layout->blocks[block].number))
          : "";
  base::fail(base::Code::argument,
             "the array of {}field '{}' is NULL, or its container is shorter than its layout",
             which, name);
}

std::unique_ptr<pipeline::BoxSource> Field::source(const std::byte* array,
                                                   std::size_t block) const {
  if (layout->particles != nullptr) {
    const base::Shape count{std::max<std::int64_t>(*layout->particles, 0)};
    return std::make_unique<pipeline::BoxSource>(array, count, base::Box{{0}, count}, cell_size());
  }
  const LocalArray& local = *layout->blocks[block].local;
  return std::make_unique<pipeline::BoxSource>(array, local.shape, local.box, cell_size());
}

pipeline::BoxRuns Field::runs() const {
  const LocalArray& local = *layout->blocks.front().local;
  return {local.shape, local.box, cell_size()};
}

std::unique_ptr<pipeline::Source> Field::as_stored(std::unique_ptr<pipeline::Source> box) const {
  if (stored_type == type) return box;
  return std::make_unique<NarrowSource>(std::move(box));
}

}  // namespace apio::runtime
