// The files of the cache. Each is a list of sections, which cereal packs and a digest protects.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/tuple.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <fstream>
#include <sstream>

#include "base/files.hpp"

namespace apio::cc {

template <class... Values>
std::string pack(const Values&... values) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive archive(bytes);
  archive(values...);
  return bytes.str();
}

template <class... Values>
void unpack(const std::string& packed, Values&... values) {
  std::istringstream bytes(packed);
  cereal::BinaryInputArchive archive(bytes);
  archive(values...);
}

template <class Value>
std::string section(const Value& value) {
  const std::string packed = pack(value);
  return pack(digest(packed), packed);
}

// False if the file is missing or damaged.
template <class Value>
bool read_section(const std::string& path, int index, Value& value) {
  std::ifstream file(path, std::ios::binary);
  std::string expected;
  std::string packed;
  try {
    cereal::BinaryInputArchive archive(file);
    for (int i = 0; i <= index; ++i) archive(expected, packed);
  } catch (const std::exception&) {
    return false;
  }
  if (digest(packed) != expected) return false;
  unpack(packed, value);
  return true;
}

}  // namespace apio::cc
