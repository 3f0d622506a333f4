// What apio-bench can measure. Each is collective, and prints its records.
#pragma once

#include "programs/plan.hpp"
#include "programs/stencil.hpp"

namespace bench {

// Nanoseconds per FU and LU on a step that is not written, on the slowest rank.
void measure_idle_calls(const Plan& plan, Stencil& stencil);

// Writes one snapshot, which it leaves, and reads it in each way in each round.
void measure_reads(const Plan& plan, Stencil& stencil);

// Writes a snapshot for each step, and gives memory, descriptors and time after each tenth of them.
void measure_long_run(const Plan& plan, Stencil& stencil);

// The size of one snapshot of an irregular partition. It has no use for a stencil.
void measure_volume(const Plan& plan);

// The cost of a field in blocks. The plan's `fields` is how many a rank has.
void measure_amr(const Plan& plan);

// Steps of 10 ms with steer=on and without. The plan's `steps` is the number of pairs of blocks.
void measure_steering(const Plan& plan);

// Compresses the fields of the snapshot whose path is the plan's `cells`.
void measure_codecs(const Plan& plan);

}  // namespace bench
