// Prints the table of costs at the end of the solver's log.
#pragma once

#include <map>
#include <string>

#include "disk/field_stats.hpp"

namespace apio::foam {

struct RunTotals {
  std::uint64_t times = 0;
  FieldStats::Duration step{};  // The mean duration of a time step.
  FieldStats::Duration last_drain{};
  FieldStats::Duration writer_cpu{};
  std::uint64_t pool_bytes = 0;
};

// Collective. The master prints.
void print_report(const RunTotals& run, const std::map<std::string, FieldStats>& fields);

}  // namespace apio::foam
