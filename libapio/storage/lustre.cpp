#include "storage/lustre.hpp"

#include <array>
#include <cstring>
#include <numeric>

#include "base/error.hpp"
#include "storage/file.hpp"

namespace apio::storage::lustre {
namespace {

constexpr const char* attribute = "lustre.lov";

// lov_user_md_v1. Its later versions only add to it.
struct Plain {
  std::uint32_t magic = 0x0BD10BD0;
  std::uint32_t pattern = 1;  // RAID 0.
  std::array<std::uint64_t, 2> object{};
  std::uint32_t stripe_size = 0;
  std::int16_t stripe_count = 0;
  std::int16_t first_target = -1;  // Any.
};

// lov_comp_md_v1, a progressive layout. Its components follow it.
struct Composite {
  static constexpr std::uint32_t own_magic = 0x0BD60BD0;
  std::uint32_t magic, size, generation;
  std::uint16_t flags, components;
  std::array<std::uint64_t, 2> rest;
};

struct Component {
  static constexpr std::uint32_t extension = 0x40;  // Holds no data.
  std::uint32_t id, flags;
  std::array<std::uint64_t, 2> extent;
  std::uint32_t offset, size;  // Of its Plain.
  std::array<std::uint64_t, 2> rest;
};
static_assert(sizeof(Plain) == 32 && sizeof(Composite) == 32 && sizeof(Component) == 48);

}  // namespace

void set_striping(const Path& directory, std::uint64_t size, int count) {
  Plain plain;
  plain.stripe_size = static_cast<std::uint32_t>(size);
  plain.stripe_count = static_cast<std::int16_t>(count);
  set_attribute(directory, attribute, {reinterpret_cast<const char*>(&plain), sizeof plain});
}

void copy_striping(const Path& from, const Path& to) {
  set_attribute(to, attribute, get_attribute(from, attribute));
}

std::optional<Striping> default_striping(const Path& directory) {
  std::string bytes;
  Plain plain;
  if (base::attempt([&] { bytes = get_attribute(directory, attribute); }) ||
      bytes.size() < sizeof plain) {
    return std::nullopt;
  }
  std::memcpy(&plain, bytes.data(), sizeof plain);
  if (plain.magic == Composite::own_magic) return Striping{0, all_targets};
  return Striping{plain.stripe_size, plain.stripe_count};
}

std::uint64_t stripe_size(const Path& file) {
  const std::string bytes = get_attribute(file, attribute);
  const auto at = [&](auto record, std::size_t offset) {
    if (offset + sizeof record > bytes.size()) {
      base::fail(base::Code::io, "{} of '{}' is not a layout that AP-IO knows", attribute, file);
    }
    std::memcpy(&record, bytes.data() + offset, sizeof record);
    return record;
  };
  std::uint64_t size = stripe_unit;
  const auto add = [&](std::size_t offset) {
    const std::uint64_t own = at(Plain(), offset).stripe_size;
    if (own != 0) size = std::min(std::lcm(size, own), largest_stripe);
  };
  const Composite composite = at(Composite(), 0);
  if (composite.magic != Composite::own_magic) {
    add(0);
    return size;
  }
  for (std::size_t i = 0; i < composite.components; ++i) {
    const Component component = at(Component(), sizeof(Composite) + i * sizeof(Component));
    if ((component.flags & Component::extension) == 0) add(component.offset);
  }
  return size;
}

}  // namespace apio::storage::lustre
