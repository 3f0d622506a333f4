// --apio-schedule and --apio-measure: a new order for a block, and its text.
#pragma once

#include "schedule/segments.hpp"

namespace apio::cc {

// `write_times` are profile of a step, by field. A field that is not among them is ignored.
Order choose_order(Interpreter& interpreter, const Windows& windows, const Profile& profile,
                   const Block& block, const std::map<Id, double>& write_times,
                   Order (*method)(const StepModel&));

void reorder(Program& program, const Block& block, const Order& order);
void add_moves(const Program& program, const Block& block, const Order& order, TextEdits& edits);
void add_timers(const Program& program, const Block& block, TextEdits& edits);

}  // namespace apio::cc
