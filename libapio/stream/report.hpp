// What output cost the run: report.json, and the table of report=on.
#pragma once

#include <deque>
#include <string>

#include "fields/call_times.hpp"
#include "fields/field.hpp"
#include "mpi/team.hpp"
#include "options/options.hpp"
#include "parallel/commits.hpp"

namespace apio::runtime {

struct Report {
  std::string json;
  std::string table;
};

// How the program has used a stream.
struct Usage {
  explicit Usage(Clock::time_point opened) : calls(opened) {}

  CallTimes calls;
  Language language = Language::c;
  std::int64_t requested = 0;  // Steps that only apio_request_snapshot had written.
};

struct RunTimes {
  Clock::duration writer_cpu;
  Clock::duration held_back;  // In apio_end_step, for commits.
  Clock::duration flushing;
  std::uint64_t spill_cap = 0;
};

// Collective. Only the root gets the texts. `learned` is JSON, or empty.
Report make_report(const Team& team, const Options& options, const transport::Sharing& sharing,
                   const transport::Tuner& tuner, const std::deque<Field>& fields,
                   const CommitStats& stats, const RunTimes& times, const Usage& usage,
                   const std::string& learned);

}  // namespace apio::runtime
