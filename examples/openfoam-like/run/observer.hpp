// Hooks for a program that watches a case, such as a benchmark with a writer of its own. It links
// the case's objects with its own definitions, in the place of no_observer.cpp.
//
// All ranks call each hook, on the main thread. A hook may read the fields, and must not change
// them.
#pragma once

#include <cstdint>
#include <vector>

#include "run/field_view.hpp"

namespace fv::observer {

// Once, before the first step: the fields of the full stream.
void on_fields(const std::vector<FieldView>& fields);

// Before AP-IO begins the step.
void on_begin_step(std::int64_t step);

// After AP-IO has ended the step. The fields hold their values at `time`.
void on_end_step(std::int64_t step, double time);

// After the last snapshot is committed, while the fields still live. A failed run skips it.
void on_finish();

}  // namespace fv::observer
