// An array that the host cannot address, and reaches only through the solver's two functions.
#pragma once

#include <apio/apio.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "pipeline/source.hpp"

namespace apio::runtime {

// No transfer is larger.
constexpr std::size_t largest_transfer = std::size_t{4} << 20;

// For the solver's thread.
struct DeviceArray {
  apio_transfer fetch = nullptr;
  apio_transfer store = nullptr;
  void* context = nullptr;

  // The source is for pipeline::Route::fetched. It leaves the first failure in `failure`, and
  // fetches no more after that. It uses `field` and `failure` only while it is read.
  std::unique_ptr<pipeline::Source> source(const std::string& field, const pipeline::BoxRuns& box,
                                           std::optional<base::Failure>& failure) const;
  // Fetches some bytes of the array.
  void get(const std::string& field, std::uint64_t offset, std::size_t size, std::byte* out) const;
  // Stores a range of the packed box. Ghost cells that lie between its rows are fetched, and stored
  // again with them, since a transfer for each row would take far longer.
  void put(const std::string& field, const pipeline::BoxRuns& box, std::uint64_t offset,
           std::size_t size, std::byte* packed) const;
};

}  // namespace apio::runtime
