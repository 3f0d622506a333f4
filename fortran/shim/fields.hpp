// The fields that Fortran has added.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "array.hpp"
#include "streams.hpp"

namespace apio::fortran {

struct Field {
  std::string name;
  Array array{};                  // As it was last given. Only the type counts if it moves.
  std::function<Array()> locate;  // Only if it moves, or has particles.
  bool moves = false;
  std::function<Array(int block)> locate_block;
  std::vector<Array> blocks;  // Where each was last found.
  int components = 0;
  Layout layout;
  std::atomic<bool> in_use{false};  // From a step until apio_release, after which it may be dead.
};

// While one lives, this thread's calls read the moving fields, so one that does not fit its layout
// is reported. At other times it may just be between two arrays.
class Reading {
 public:
  Reading();
  ~Reading();
};

// Makes a field one that apio_iwait and apio_iwrite look for inside their argument, or ends that.
// A listed field does not change.
void enlist(const std::shared_ptr<Field>& field);
void unlist(const std::shared_ptr<Field>& field);
// Has them look for one of its blocks too.
void note_block(Field& field, std::size_t block, const Array& array);

}  // namespace apio::fortran
