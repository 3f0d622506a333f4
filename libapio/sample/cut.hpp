// Which entries of a layout an extract has, and where they lie in space.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "sample/selection.hpp"
#include "sample/source.hpp"

namespace apio::sample {

struct MeshField {
  std::string name;
  format::Type type;
  int components;
  std::vector<std::byte> bytes;
};

struct Cut {
  format::Samples samples;
  std::vector<std::int64_t> entries;  // Rising. If there are any, they stand in for the samples.
  std::int64_t stride = 1;            // The greatest.
  std::optional<format::Mesh> mesh;
  std::vector<MeshField> mesh_fields;  // For a mesh that is to be stored.
  // Of a list or a curvilinear grid, if it was asked for: x, y and z of each entry.
  std::vector<double> places = {};
  // Of a block layout: its levels within the region, unless the cut is one grid. Then `samples`
  // are of the finest level, and each is taken from the finest block that is there.
  std::vector<format::Layout> levels = {};

  // It also names the mesh after its content.
  template <class Number>
  void add_mesh_field(const std::string& name, int components, const std::vector<Number>& numbers) {
    const auto* bytes = reinterpret_cast<const std::byte*>(numbers.data());
    const std::size_t size = numbers.size() * sizeof(Number);
    mesh_fields.push_back({name,
                           std::is_integral_v<Number> ? format::Type::i64 : format::Type::f64,
                           components,
                           {bytes, bytes + size}});
    mesh->id = base::checksum(bytes, size, base::checksum(name.data(), name.size(), mesh->id));
  }
};

// What is to be cut, and how.
struct CutRequest {
  Source& snapshot;
  const Selection& selection;
  bool for_csv;  // Then the cut has its places, and never keeps levels.
};

// These take what of `box`, which is not empty, lies in the selection's bounds, and thin it out to
// its budget. If that is nothing, so is the result.
std::optional<Cut> cut_grid(const CutRequest& request, const format::Layout& layout, base::Box box);
std::optional<Cut> cut_curvilinear(const CutRequest& request, const format::Layout& layout,
                                   base::Box box);
// For an unstructured mesh, or scattered points.
std::optional<Cut> cut_unstructured(const CutRequest& request, const format::Layout& layout,
                                    const base::Box& box);
// `array` is of level 0, and so is `box`.
std::optional<Cut> cut_blocks(const CutRequest& request, std::size_t array, const base::Box& box);

// The least stride that leaves at most `budget` of so many cells.
std::int64_t stride_for(const base::Shape& count, std::uint64_t budget);

}  // namespace apio::sample
