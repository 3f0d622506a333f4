// Blocks, particles, a device field and an attribute, for a run of the sweeps.
#pragma once

#include <apio/apio.h>

#include <array>
#include <cstring>
#include <functional>

#include "support/world.hpp"

namespace apio::test {

// `note` takes the code of each call.
class Kinds {
 public:
  Kinds(apio_stream* stream, std::function<void(int)> note)
      : stream_(stream), note_(std::move(note)) {
    const auto locate = [](void* self, std::int64_t block) -> void* {
      return &static_cast<Kinds*>(self)->numbers_.blocks[block];
    };
    note_(apio_add_block_field(stream, "b", locate, this, APIO_I32, 1, block_layout()));
    apio_layout* particles = nullptr;
    note_(apio_particle_layout(stream, &count_, &particles));
    const auto fetch = [](void* array, void* host, std::size_t offset, std::size_t bytes) {
      std::memcpy(host, static_cast<char*>(array) + offset, bytes);
      return 0;
    };
    const auto store = [](void* array, void* host, std::size_t offset, std::size_t bytes) {
      std::memcpy(static_cast<char*>(array) + offset, host, bytes);
      return 0;
    };
    note_(apio_add_device_field(stream, "d", fetch, store, &numbers_.particles, APIO_I32, 1,
                                particles));
    note_(apio_set_text(stream, "b", "units", "K"));
  }

  // Inside a step.
  void fill(int version) {
    note_(apio_set_layout(stream_, "b", nullptr, block_layout()));
    numbers_ = numbers_of(version);
  }

  bool holds(int version) const {
    const Numbers wanted = numbers_of(version);
    return numbers_.blocks == wanted.blocks && numbers_.particles == wanted.particles;
  }

 private:
  using Four = std::array<std::int32_t, 4>;
  struct Numbers {
    std::array<Four, 2> blocks;
    Four particles;
  };

  static Numbers numbers_of(int version) {
    const auto four = [&](int which) { return Four{version, rank(), which, -version}; };
    return {{four(0), four(1)}, four(2)};
  }

  apio_layout* block_layout() {
    const std::int64_t shape = std::int64_t{4} * ranks();
    const apio_block blocks[] = {{0, {std::int64_t{4} * rank()}, {4}},
                                 {1, {std::int64_t{8} * rank()}, {4}}};
    apio_layout* layout = nullptr;
    note_(apio_block_layout(stream_, 1, &shape, 2, nullptr, 2, blocks, &layout));
    return layout;
  }

  apio_stream* stream_;
  std::function<void(int)> note_;
  std::int64_t count_ = 4;
  Numbers numbers_{};
};

}  // namespace apio::test
