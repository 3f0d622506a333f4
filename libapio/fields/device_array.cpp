#include "fields/device_array.hpp"

#include <cstring>
#include <vector>

#include "base/pages.hpp"
#include "format/schema.hpp"

namespace apio::runtime {
namespace {

using format::Extent;
using Runs = std::vector<Extent>;

// Calls visit(span of the array, the runs in it, offset of the first in the range) until a range of
// the packed box is covered. No span is larger than a transfer.
template <class Visit>
void for_each_span(const pipeline::BoxRuns& box, std::uint64_t offset, std::size_t size,
                   const Visit& visit) {
  Runs runs;
  std::size_t done = 0;
  const auto finish_span = [&] {
    visit(Extent{runs.front().offset, runs.back().end() - runs.front().offset}, runs, done);
    for (const Extent& run : runs) done += run.size;
    runs.clear();
  };
  for (std::size_t first = 0; first < size; first += largest_transfer) {
    box.for_each(offset + first, std::min(largest_transfer, size - first),
                 [&](std::uint64_t at, std::size_t length) {
                   if (!runs.empty() && at + length - runs.front().offset > largest_transfer)
                     finish_span();
                   runs.push_back({at, length});
                 });
    finish_span();
  }
}

// For spans with ghost cells in them.
std::byte* staging() {
  static thread_local const base::Pages pages(largest_transfer);
  return pages.data();
}

void transfer(const DeviceArray& array, bool stores, const std::string& field, std::byte* host,
              const Extent& span) {
  const int result =
      (stores ? array.store : array.fetch)(array.context, host, span.offset, span.size);
  if (result == 0) return;
  base::fail(base::Code::system,
             "the {} function of device field '{}' returned {}, for {} bytes at offset {}",
             stores ? "store" : "fetch", field, result, span.size, span.offset);
}

class DeviceSource final : public pipeline::Source {
 public:
  DeviceSource(const DeviceArray& array, const std::string& field, const pipeline::BoxRuns& box,
               std::optional<base::Failure>& failure)
      : array_(array), field_(field), box_(box), failure_(failure) {}

  std::uint64_t size() const override { return box_.size(); }

  void copy(std::uint64_t offset, std::size_t size, std::byte* out, pipeline::Store /*store*/,
            std::uint64_t* checksums) const override {
    const auto fetch = [&](const Extent& span, const Runs& runs, std::size_t done) {
      if (runs.size() == 1) return transfer(array_, false, field_, out + done, span);
      transfer(array_, false, field_, staging(), span);
      for (const Extent& run : runs) {
        std::memcpy(out + done, staging() + (run.offset - span.offset), run.size);
        done += run.size;
      }
    };
    if (!failure_) failure_ = base::attempt([&] { for_each_span(box_, offset, size, fetch); });
    pipeline::for_each_granule(size, [&](std::size_t done, std::size_t length) {
      *checksums++ = base::checksum(out + done, length);
    });
  }

 private:
  const DeviceArray array_;
  const std::string& field_;
  const pipeline::BoxRuns box_;
  std::optional<base::Failure>& failure_;
};

}  // namespace

std::unique_ptr<pipeline::Source> DeviceArray::source(const std::string& field,
                                                      const pipeline::BoxRuns& box,
                                                      std::optional<base::Failure>& failure) const {
  return std::make_unique<DeviceSource>(*this, field, box, failure);
}

void DeviceArray::get(const std::string& field, std::uint64_t offset, std::size_t size,
                      std::byte* out) const {
  for (std::size_t done = 0; done < size; done += largest_transfer)
    transfer(*this, false, field, out + done,
             {offset + done, std::min(largest_transfer, size - done)});
}

void DeviceArray::put(const std::string& field, const pipeline::BoxRuns& box, std::uint64_t offset,
                      std::size_t size, std::byte* packed) const {
  for_each_span(box, offset, size, [&](const Extent& span, const Runs& runs, std::size_t done) {
    if (runs.size() == 1) return transfer(*this, true, field, packed + done, span);
    transfer(*this, false, field, staging(), span);
    for (const Extent& run : runs) {
      std::memcpy(staging() + (run.offset - span.offset), packed + done, run.size);
      done += run.size;
    }
    transfer(*this, true, field, staging(), span);
  });
}

}  // namespace apio::runtime
