// What the tests of restarts share: earlier runs, jobs of other sizes, and damage.
#pragma once

#include <map>

#include "support/stream_test.hpp"

namespace apio::test {

// A job made of the world's first `size` ranks.
struct Job {
  MPI_Comm comm;
  int size;

  Cells slab(const Axes& global, std::size_t axis = 0) const;
};

// Collective over the world, whose other ranks wait.
void in_job_of(int size, const std::function<void(const Job&)>& run);

// Collective. Changes files while no rank looks.
void on_rank_zero(const std::function<void()>& change);

// Collective. What all the ranks print during the call.
std::string printed_by(const std::function<void()>& call);

// Whether this rank's array is that version, with its ghosts and what follows it as they were.
testing::AssertionResult is_version(const Array& array, int version);

// A whole run of one default Array, "p". Each step's version is its number plus `shift`.
void run_steps(const Axes& steps, const std::string& options = "", int shift = 0);
void take_steps(Output& out, Array& array, const Axes& steps, int shift = 0);

// Expects success, and gives the step.
std::int64_t restore(apio_stream* stream, std::int64_t wanted = APIO_LATEST);
// Gives the code.
int try_restore(apio_stream* stream, std::int64_t wanted = APIO_LATEST);

// Collective. The version of "p" in each snapshot of a directory under scratch(), or -1 where it
// is neither the step's number nor that plus 100 or 200.
using Versions = std::map<std::int64_t, int>;
Versions versions_in(const std::string& name = "out");

// Collective. The names in a directory under scratch(), in order.
using Names = std::vector<std::string>;
Names names_in(const std::string& name = "out");

std::string contents_of(const std::filesystem::path& file);
void write_file(const std::filesystem::path& file, std::string_view contents);

// Collective. Flips a bit where the file has these bytes.
void flip_bit_in(const std::filesystem::path& file, std::string_view bytes);
// Collective. Flips a bit in the last rank's part of what run_steps wrote.
void damage_data(int step);

std::int64_t bytes_read(WatchedDisk& disk);

}  // namespace apio::test
