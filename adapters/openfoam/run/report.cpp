#include "run/report.hpp"

#include <fmt/format.h>

#include "HashTable.H"
#include "Pstream.H"
#include "scalarList.H"

namespace apio::foam {
namespace {

using Row = Foam::List<double>;

// The first two columns are summed over the ranks, and the others take the maximum.
enum Column : std::uint8_t { stored, copied, files, lent, solver, writer, window, distrust };

// In the order of windows::Distrust.
constexpr const char* reasons[] = {"",
                                   "no #FU follows its #LU",
                                   "it changed between its #LU and runTime.write()",
                                   "it changed between runTime.write() and its #FU",
                                   "its array was replaced after its #LU",
                                   "the allocator hides when an array is freed"};

double seconds(FieldStats::Duration time) {
  return std::chrono::duration<double>(time).count();
}

double mib(std::uint64_t bytes) {
  return static_cast<double>(bytes) / (1 << 20);
}

Row row_of(const FieldStats& stats, FieldStats::Duration step) {
  const windows::Costs& costs = stats.history.costs;
  const double steps = static_cast<double>(costs.windows) * seconds(step);
  return {mib(stats.stored),
          mib(costs.spilled),
          static_cast<double>(stats.files),
          static_cast<double>(costs.queued_at_lu),
          seconds(stats.solver),
          seconds(stats.writer),
          steps > 0 ? seconds(costs.in_windows) / steps : -1,
          static_cast<double>(stats.history.distrust.load())};
}

void combine(Row& row, const Row& other) {
  for (Foam::label column = 0; column < row.size(); ++column) {
    row[column] =
        column <= copied ? row[column] + other[column] : std::max(row[column], other[column]);
  }
}

}  // namespace

void print_report(const RunTotals& run, const std::map<std::string, FieldStats>& fields) {
  Foam::HashTable<Row, Foam::string> rows;
  FieldStats::Duration in_solver = run.last_drain;
  std::size_t width = 5;
  for (const auto& [name, stats] : fields) {
    if (stats.files > 0) rows.set(name, row_of(stats, run.step));
    in_solver += stats.solver;
  }
  Row totals{0, 0, seconds(in_solver), seconds(run.writer_cpu), mib(run.pool_bytes)};
  Foam::Pstream::mapCombineGather(rows, combine);
  Foam::Pstream::combineGather(totals, combine);
  if (!Foam::UPstream::master()) return;

  for (const Foam::string& name : rows.toc()) width = std::max(width, name.size());
  std::string text = fmt::format(
      "AP-IO wrote {} times. At most, a rank's solver spent {:.3f} s on them, its writer {:.3f} s\n"
      "of CPU time, and its buffer {:.1f} MiB.\n\n"
      "{:{}}  files  stored MiB  copied MiB  solver s  writer s  from LU  window\n",
      run.times, totals[2], totals[3], totals[4], "field", width);
  std::string notes;
  for (const Foam::string& key : rows.sortedToc()) {
    const Row& row = rows[key];
    const std::string name = key;
    text +=
        fmt::format("{:{}}  {:5}  {:10.1f}  {:10.1f}  {:8.3f}  {:8.3f}  {:7}  {:>6}\n", name, width,
                    row[files], row[stored], row[copied], row[solver], row[writer], row[lent],
                    row[window] < 0 ? "-" : fmt::format("{:.1f}%", 100 * row[window]));
    if (row[distrust] > 0) {
      notes += fmt::format("{} is copied: {}.\n", name, reasons[static_cast<int>(row[distrust])]);
    }
  }
  Foam::Info << text.c_str() << notes.c_str() << Foam::endl;
}

}  // namespace apio::foam
