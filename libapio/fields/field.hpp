// What the solver has registered.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "fields/device_array.hpp"
#include "fields/language.hpp"
#include "fields/layout.hpp"
#include "format/schema.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/source.hpp"
#include "windows/history.hpp"

namespace apio::runtime {

using pipeline::Clock;

// How to find a field's array: through `locate`, through the pointer at `context`, or at `fixed`.
// A block field has `locate_block` instead, and a device field has `device`.
struct Address {
  void* fixed = nullptr;
  void* (*locate)(void* context) = nullptr;
  void* context = nullptr;
  bool moving = false;
  void* (*locate_block)(void* context, std::int64_t block) = nullptr;
  bool has_blocks = false;
  std::optional<DeviceArray> device = std::nullopt;

  // Null for a block field or a device field.
  std::byte* get() const {
    void* array = fixed;
    if (locate != nullptr) {
      array = locate(context);
    } else if (moving) {
      std::memcpy(&array, context, sizeof array);
    }
    return static_cast<std::byte*>(array);
  }
};

// What Marks knows of one block of a field.
struct BlockState {
  bool released = false;  // An FU has named it since its last LU.
  // Of a block field: where it was last found. No FU or LU asks the solver, which may be in the
  // middle of a regrid.
  const std::byte* address = nullptr;
  windows::ArrayHistory history;
};

// What Marks knows of the marks that name a field. A step's number is Marks' own, and never 0.
struct NamedMarks {
  struct Count {
    std::uint64_t step = 0;
    std::uint64_t passes = 0;
    std::uint64_t passes_before = 0;  // In the last step that had any.
  };
  bool released = false;             // By an FU, since its last LU.
  std::uint64_t learned_fu_in = 0;   // The last step that had a learned FU.
  std::map<unsigned, Count> counts;  // By the number of a learned mark.
};

struct Field {
  std::string name;
  Address address;
  format::Type type = format::Type::f64;
  format::Type stored_type = format::Type::f64;
  int components = 1;
  std::shared_ptr<Layout> layout;
  Language language = Language::c;  // For messages about its marks.

  // Guarded by the mutex of Marks.
  windows::History history;
  std::vector<BlockState> blocks;  // For each of the layout's.
  NamedMarks named;

  // Used only by the thread that makes the step calls.
  bool announced = false;  // All ranks know that its marks are wrong.
  std::optional<format::Mesh> planned_mesh;
  bool mesh_moves = false;

  std::size_t cell_size() const {
    return format::size_of(type) * static_cast<std::size_t>(components);
  }
  std::size_t stored_cell_size() const {
    return format::size_of(stored_type) * static_cast<std::size_t>(components);
  }

  // These take an index into the layout's blocks, and go by the count of particles as it is now.
  // The first is the size of the local array, ghosts included.
  std::uint64_t memory_size(std::size_t block) const;
  bool is_empty(std::size_t block) const;
  // Asks the solver where the array is now. The second throws if there is none.
  std::byte* find_array(std::size_t block) const;
  std::byte* array(std::size_t block) const;
  // The box of `array` as it is in memory.
  std::unique_ptr<pipeline::BoxSource> source(const std::byte* array, std::size_t block) const;
  // The same box, of a device field.
  pipeline::BoxRuns runs() const;
  // Wraps that source so that it gives the stored type.
  std::unique_ptr<pipeline::Source> as_stored(std::unique_ptr<pipeline::Source> box) const;
};

struct Value {
  format::Value stored;
  void* data;
  bool is_control = false;  // `apio steer` may set it.
};

}  // namespace apio::runtime
