#include "format/frame.hpp"

#include <cstring>
#include <string_view>
#include <utility>

#include "format/parts.hpp"

namespace apio::format {
namespace {

constexpr std::string_view hdf5_signature = "\x89HDF\r\n\x1a\n";

void close_seal(Seal& seal, const std::vector<Patch>& patches) {
  seal.frame_checksum = 0;
  for (const Patch& part : patches) {
    seal.frame_checksum = chain_checksum(seal.frame_checksum, part.bytes.data(), part.bytes.size());
  }
  seal.own_checksum = seal.compute_checksum();
}

}  // namespace

std::vector<Patch> Frame::for_part(std::uint64_t tag) const {
  Seal own = seal;
  own.tag = tag;
  close_seal(own, patches);
  const auto* bytes = reinterpret_cast<const std::byte*>(&own);
  std::vector<Patch> all = patches;
  all.push_back({seal_extent.offset, {bytes, bytes + sizeof own}});
  return all;
}

Seal Frame::write_unsigned(storage::File& file, const Stamp& stamp) {
  const auto patch = [&](std::uint64_t offset, const void* data, std::size_t size) {
    for (Patch& part : patches) {
      if (offset >= part.offset && offset < part.offset + part.bytes.size()) {
        std::memcpy(part.bytes.data() + (offset - part.offset), data, size);
      }
    }
  };
  patch(step_offset, &stamp.step, sizeof stamp.step);
  patch(time_offset, &stamp.time, sizeof stamp.time);
  const std::byte* next_value = stamp.values.data();
  for (const Extent& value : values) {
    patch(value.offset, next_value, value.size);
    next_value += value.size;
  }
  const std::string link = parts_link(stamp.step, stamp.tag);
  for (const std::uint64_t offset : links) patch(offset, link.data(), link.size());

  seal.step = stamp.step;
  seal.time = stamp.time;
  seal.tag = stamp.tag;
  close_seal(seal, patches);

  std::vector<storage::Part> parts{{&seal, sizeof seal, seal_extent.offset}};
  for (const Patch& part : patches) {
    const std::size_t skipped = part.offset == 0 ? hdf5_signature.size() : 0;
    parts.push_back(
        {part.bytes.data() + skipped, part.bytes.size() - skipped, part.offset + skipped});
  }
  file.write(std::move(parts));
  return seal;
}

Seal sign(storage::File& file, Seal seal, std::uint64_t digest) {
  seal.digest = digest;
  seal.own_checksum = seal.compute_checksum();
  file.write(&seal, sizeof seal, seal_extent.offset);
  file.write(hdf5_signature.data(), hdf5_signature.size(), 0);
  return seal;
}

}  // namespace apio::format
