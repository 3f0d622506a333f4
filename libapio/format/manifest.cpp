#include "format/manifest.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.hpp"

namespace apio::format {
namespace {

using base::Code;
using base::fail;
using nlohmann::json;

constexpr std::string_view kind_names[] = {"box", "list", "numbered"};

}  // namespace

std::string write_manifest(const Schema& schema, const Places& places) {
  json manifest = {{"ranks", schema.ranks},   {"slots", places.slots},
                   {"pools", json::array()},  {"layouts", json::array()},
                   {"arrays", json::array()}, {"values", json::array()}};
  for (const Extent& pool : places.pools) manifest["pools"].push_back({pool.offset, pool.size});
  for (std::size_t i = 0; i < schema.layouts.size(); ++i) {
    const Layout& layout = schema.layouts[i];
    manifest["layouts"].push_back({{"kind", kind_names[static_cast<int>(layout.kind)]},
                                   {"shape", layout.shape},
                                   {"boxes", places.boxes[i]}});
  }
  for (const Array& array : schema.arrays) {
    manifest["arrays"].push_back({{"name", array.name},
                                  {"type", name_of(array.type)},
                                  {"components", array.components},
                                  {"layout", array.layout}});
  }
  for (std::size_t i = 0; i < schema.values.size(); ++i) {
    const Value& value = schema.values[i];
    manifest["values"].push_back({{"name", value.name},
                                  {"type", name_of(value.type)},
                                  {"count", value.count},
                                  {"offset", places.values[i]}});
  }
  return manifest.dump();
}

void check_name(std::string_view name) {
  if (name.empty() || name.size() > longest_name) {
    fail(Code::argument, "a name must have 1 to {} bytes, and this one has {}", longest_name,
         name.size());
  }
  const std::string shown = json(name).dump(-1, ' ', false, json::error_handler_t::replace);
  const auto forbidden = [](unsigned char c) { return c == '/' || c < ' ' || c == 0x7f; };
  if (name == "." || name == ".." || std::any_of(name.begin(), name.end(), forbidden)) {
    fail(Code::argument,
         "the name {} is illegal: a name has no '/' or control character, and is not '.' or '..'",
         shown);
  }
  if (json::parse(shown).get<std::string>() != name) {
    fail(Code::argument, "the name {} is illegal: it is not UTF-8", shown);
  }
}

}  // namespace apio::format
