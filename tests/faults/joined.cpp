#include "joined.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <regex>
#include <vector>

namespace apio::test {
namespace {

// From docs/format.md.
constexpr std::size_t seal = 4096;
constexpr std::size_t hdf5_size_at = 44;
constexpr std::size_t size_at = seal + 16;
constexpr std::size_t step_at = seal + 24;
constexpr std::size_t manifest_at = seal + 40;
constexpr std::size_t frame_checksum_at = seal + 64;
constexpr std::size_t digest_at = seal + 72;
constexpr std::size_t tag_at = seal + 80;
constexpr std::size_t chunk_area_at = seal + 112;
constexpr std::size_t trees_at = seal + 128;
constexpr std::size_t own_checksum_at = seal + 4088;

std::uint64_t number_at(const std::string& bytes, std::size_t offset) {
  std::uint64_t number = 0;
  if (bytes.size() >= std::max(2 * seal, offset + 8))
    std::memcpy(&number, &bytes[offset], sizeof number);
  return number;
}

// What depends on the tag only shows whether it was written at all.
std::string untagged(std::string bytes, std::uint64_t tag) {
  if (number_at(bytes, tag_at) != tag) return "";
  for (const std::size_t offset : {frame_checksum_at, tag_at, own_checksum_at}) {
    bytes.replace(offset, 8, 8, number_at(bytes, offset) != 0 ? '*' : '0');
  }
  const std::string text = fmt::format("{:016x}", tag);
  for (auto at = bytes.find(text); at != std::string::npos; at = bytes.find(text, at)) {
    bytes.replace(at, text.size(), text.size(), '*');
  }
  return bytes;
}

bool is_compressed(const std::string& bytes) {
  return number_at(bytes, trees_at) != 0 && bytes.compare(seal, 8, "APIOSNAP") == 0;
}

// The ranks append their chunks in any order. This puts them in that of the index, and leaves of
// each offset only whether it is right. A block here is one chunk.
std::string in_order(std::string bytes) {
  const std::size_t area = number_at(bytes, chunk_area_at);
  const std::size_t trees = number_at(bytes, trees_at);
  if (bytes.size() <= area) return "";
  const auto manifest = nlohmann::json::parse(
      bytes.substr(number_at(bytes, manifest_at), number_at(bytes, manifest_at + 8)), nullptr,
      false);
  if (!manifest.is_object()) return "";
  std::string chunks;
  for (std::size_t row = 0; row < manifest["arrays"].size() * manifest.value("ranks", 0U); ++row) {
    const std::size_t list = number_at(bytes, manifest.value("index", 0U) + (8 * row)) + 48;
    const std::size_t offset = number_at(bytes, list);
    const std::size_t size = number_at(bytes, list + 8);
    if (offset < area || offset + size > bytes.size()) return "";
    chunks += bytes.substr(offset, size);
    bytes.replace(offset, size, size, '\0');
    const std::size_t child = bytes.find(bytes.substr(list, 8), trees);
    if (child < area) bytes.replace(child, 8, fmt::format("{:8}", row));
    bytes.replace(list, 8, 8, '*');
  }
  if (bytes.find_first_not_of('\0', area) != std::string::npos) return "";
  const auto show = [&](std::size_t at, bool right) { bytes.replace(at, 8, 8, right ? '*' : '0'); };
  for (const std::size_t at : {hdf5_size_at, size_at})
    show(at, number_at(bytes, at) == bytes.size());
  show(chunk_area_at + 8, number_at(bytes, chunk_area_at + 8) == bytes.size() - area);
  for (const std::size_t at : {frame_checksum_at, own_checksum_at})
    show(at, number_at(bytes, at) != 0);
  return bytes.substr(0, area) + chunks;
}

}  // namespace

std::optional<Draft> draft_at(const std::string& path) {
  static const std::regex name(R"((.*/)\.apio-([0-9a-f]{16})-([0-9]+)-[^/]*\.tmp)");
  std::smatch match;
  if (path.find(".tmp") == std::string::npos || !std::regex_match(path, match, name)) {
    return std::nullopt;
  }
  return Draft{fmt::format("{}.apio.{}.votes", match.str(1), match.str(2)),
               std::stoull(match.str(3))};
}

std::string unsigned_form(std::string bytes) {
  if (bytes.size() < 2 * seal || bytes.compare(seal, 8, "APIOSNAP") != 0) return "";
  for (const std::size_t offset : {std::size_t{0}, digest_at, own_checksum_at}) {
    bytes.replace(offset, 8, 8, '\0');
  }
  if (!is_compressed(bytes)) return bytes;
  for (const std::size_t offset : {hdf5_size_at, size_at, chunk_area_at + 8})
    bytes.replace(offset, 8, 8, '\0');
  const std::size_t trees = number_at(bytes, trees_at);
  return bytes.erase(trees, number_at(bytes, chunk_area_at) - trees);
}

std::set<std::uint64_t> refused_serials(const std::string& votes) {
  constexpr std::uint64_t failed = 3;
  std::set<std::uint64_t> serials;
  std::array<std::uint64_t, 8> vote{};
  for (std::size_t at = 0; at + sizeof vote <= votes.size(); at += sizeof vote) {
    std::memcpy(vote.data(), &votes[at], sizeof vote);
    if (vote[4] == failed) serials.insert(vote[0]);
  }
  return serials;
}

Image joined(const Image& image) {
  Image result = image;
  for (const auto& [path, bytes] : image) {
    if (bytes && is_compressed(*bytes))
      result[path] = std::make_shared<const std::string>(in_order(*bytes));
    const std::size_t name = path.rfind('/') + 1;
    const bool moving = path.compare(name, 13, ".apio-moving-") == 0;
    const std::uint64_t tag = bytes ? number_at(*bytes, tag_at) : 0;
    const std::optional<Draft> draft = tag != 0 ? draft_at(path) : std::nullopt;
    if (tag == 0 || !(moving || draft || path.compare(name, 5, "step-") == 0)) continue;

    // On the move, its parts may be in either place.
    const std::string parts =
        fmt::format("step-{:010}.{:016x}.parts", number_at(*bytes, step_at), tag);
    // A draft's may not have their name yet.
    const std::string hidden_parts =
        draft ? fmt::format("{}-parts-{}-", path.substr(0, name + 22), draft->serial) : "/";
    std::string whole = untagged(*bytes, tag);
    for (const auto& [other, part] : image) {
      const std::size_t at = other.find(parts);
      const bool named = at != std::string::npos && other.find(".tmp") == std::string::npos &&
                         (moving || other.substr(0, at) == path.substr(0, name));
      if (!named && other.rfind(hidden_parts, 0) != 0) continue;
      if (part) whole += untagged(*part, tag);
      result.erase(other);
    }
    result[path] = std::make_shared<const std::string>(std::move(whole));
  }
  return result;
}

}  // namespace apio::test
