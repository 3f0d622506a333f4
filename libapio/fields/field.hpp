// What the solver has registered.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>

#include "fields/language.hpp"
#include "fields/layout.hpp"
#include "format/schema.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/source.hpp"
#include "windows/history.hpp"

namespace apio::runtime {

using pipeline::Clock;

// How to find a field's array: through `locate`, through the pointer at `context`, or at `fixed`.
struct Address {
  void* fixed = nullptr;
  void* (*locate)(void* context) = nullptr;
  void* context = nullptr;
  bool moving = false;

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

struct Field {
  std::string name;
  Address address;
  format::Type type = format::Type::f64;
  format::Type stored_type = format::Type::f64;
  int components = 1;
  std::shared_ptr<const Layout> layout;
  Language language = Language::c;  // For messages about its marks.

  // Guarded by the mutex of Marks.
  bool released = false;  // An FU has named it since its last LU.
  windows::History history;

  // Used only by the thread that makes the step calls.
  bool announced = false;  // All ranks know that its marks are wrong.
  std::optional<format::Mesh> planned_mesh;
  bool mesh_moves = false;

  std::size_t cell_size() const {
    return format::size_of(type) * static_cast<std::size_t>(components);
  }
  // Of the local array, ghosts included.
  std::uint64_t memory_size() const { return base::volume(layout->memory_shape) * cell_size(); }

  std::uint64_t block_size() const {
    return layout->cells() * format::size_of(stored_type) * static_cast<std::size_t>(components);
  }

  // Where the array is now. Throws if there is none.
  std::byte* array() const;
  // The box of `array` as it is in memory.
  std::unique_ptr<pipeline::BoxSource> source(const std::byte* array) const;
  // Wraps that source so that it gives the stored type.
  std::unique_ptr<pipeline::Source> as_stored(std::unique_ptr<pipeline::Source> box) const;
};

struct Value {
  format::Value stored;
  void* data;
};

}  // namespace apio::runtime
