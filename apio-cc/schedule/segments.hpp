// The blocks that make up the step, cut into segments, and what each segment depends on.
#pragma once

#include "schedule/order.hpp"
#include "windows/insertion_points.hpp"
#include "windows/profile.hpp"

namespace apio::cc {

// A statement, with its directives and whatever cannot be cut from it.
struct Segment {
  Ids statements;
  Ids items;
  Span text;
  std::string name;  // "file:line:column".
  bool pinned = false;
  bool timed = true;  // It holds no other block, and no call of libapio.
};

struct Block {
  Id sequence = 0;
  Id file = 0;
  std::set<Id> inlined;
  // The last is the end of the block, and is pinned.
  std::vector<Segment> segments;
};

// The time loop's body, and the blocks in it, called or nested, that take a quarter of the step.
// Those in its inner loops count only `with_correctors`, since --apio-measure cannot time them.
std::vector<Block> find_blocks(const Interpreter& interpreter, const InsertionPoints& points,
                               const Profile& profile, bool with_correctors);

// For each instance, 1 + the index of the segment that it lies in; or 0.
std::vector<std::size_t> segments_of_instances(const Trace& trace, const Block& block);

// For each segment, the earlier ones that must stay ahead of it.
std::vector<std::vector<std::size_t>> dependences(Interpreter& interpreter, const Block& block);

}  // namespace apio::cc
