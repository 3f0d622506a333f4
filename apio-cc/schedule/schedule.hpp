// --apio-schedule and --apio-measure. Cuts the blocks of the step into segments, chooses an order
// for them, and makes the edits that move or time them.
#pragma once

#include "schedule/order.hpp"
#include "windows/analysis.hpp"

namespace apio::cc {

// A statement, with its directives and whatever else cannot be cut from it.
struct Segment {
  Ids statements;
  Ids items;
  Span text;
  std::string name;     // "file:line:column".
  bool pinned = false;  // Nothing may be moved past it.
  bool timed = true;    // It holds no other block, and no call of libapio.
};

struct Block {
  Id sequence = 0;
  Id file = 0;
  std::set<Id> inlined;           // The functions that an edit here must make always_inline.
  std::vector<Segment> segments;  // The last is the closing brace, and is pinned.
};

// segments.cpp
// The time loop's body, and the blocks in it, called or nested, that take a quarter of the step.
// Those in its inner loops count only for OpenFOAM, since --apio-measure cannot time them.
std::vector<Block> find_blocks(const Analysis& analysis);
// For each instance, 1 + the index of the segment that it lies in; or 0.
std::vector<std::size_t> segments_of_instances(const Trace& trace, const Block& block);

// dependences.cpp: for each segment, the earlier ones that must stay ahead of it.
std::vector<std::set<std::size_t>> dependences(Execution& execution, const Block& block);

// schedule.cpp
// `write_times` are fractions of a step, by field. A field that is not among them is ignored.
Order choose_order(Analysis& analysis, const Block& block, const std::map<Id, double>& write_times,
                   Order (*method)(const StepModel&));
// Changes the IR, so that the new order can be analysed. add_moves() changes the text.
void reorder(Program& program, const Block& block, const Order& order);
void add_moves(const Program& program, const Block& block, const Order& order, TextEdits& edits);
void add_timers(const Program& program, const Block& block, TextEdits& edits);

}  // namespace apio::cc
