// Tells, by hashing, whether a field has changed since it was last looked at.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "fields/field.hpp"

namespace apio::learn {

class FieldWatch {
 public:
  struct Seen {
    bool box = false;     // The box has changed, or the field has moved.
    bool ghosts = false;  // Only ghost cells have.
    // This is the first change to the array that the last step ended with.
    bool overwritten = false;
  };

  // It decides whether it is safe to ask the solver where a field is.
  enum class Moment : std::uint8_t { between_steps, segment, probe, step_call };

  explicit FieldWatch(const runtime::Field& field) : field_(&field) {}

  Seen look(Moment moment);
  // The step ends with what the last look saw.
  void end_step() { ended_ = now_; }
  bool has_ghosts() const;

 private:
  struct Array {
    const std::byte* data;
    std::uint64_t size;
    bool operator==(const Array& other) const { return data == other.data && size == other.size; }
  };
  struct State {
    std::shared_ptr<const runtime::Layout> layout;
    std::vector<Array> arrays;  // One for each block.
    std::uint64_t whole = 0;    // The hash of those, or of the boxes if they are mostly ghosts.
    std::uint64_t box = 0;
  };

  void locate(State& state, Moment moment) const;
  bool hashes_whole(const State& state) const;
  std::uint64_t hash(const State& state, bool whole) const;

  const runtime::Field* field_;
  State now_;
  std::optional<State> ended_;  // Until it is overwritten.
};

}  // namespace apio::learn
