// What output cost the run: report.json, and the table of report=on.
#pragma once

#include <deque>
#include <string>

#include "fields/field.hpp"
#include "mpi/team.hpp"
#include "options/options.hpp"
#include "parallel/commits.hpp"

namespace apio::runtime {

struct Report {
  std::string json;
  std::string table;
};

struct RunTimes {
  Clock::duration open;
  Clock::duration writer_cpu;
  Clock::duration held_back;  // In apio_end_step, for commits.
  Clock::duration flushing;
  std::uint64_t spill_cap = 0;
};

// Collective. Only the root gets the texts.
Report make_report(const Team& team, const Options& options, const transport::Sharing& sharing,
                   const std::deque<Field>& fields, const CommitStats& stats,
                   const RunTimes& times);

}  // namespace apio::runtime
