#include "figures.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace apio::tool {

double RunFigures::total(double FieldFigures::* figure) const {
  double sum = 0;
  for (const FieldFigures& field : fields) sum += field.*figure;
  return sum;
}

double RunFigures::busy() const {
  return total(&FieldFigures::writing) + syncing;
}

double RunFigures::in_snapshots() const {
  return total(&FieldFigures::waiting) + total(&FieldFigures::copying) +
         total(&FieldFigures::guarding) + commit_wait;
}

double RunFigures::in_stream() const {
  if (!calls) return in_snapshots() + flushing;
  double sum = 0;
  for (const CallKind& kind : call_kinds) sum += ((*calls).*kind.figures).seconds;
  return sum;
}

double RunFigures::hidden() const {
  if (mode == "sync") return 0;
  return std::max(busy() - total(&FieldFigures::waiting) - commit_wait - flushing, 0.0);
}

std::string show_seconds(double seconds) {
  return seconds < 1 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

std::string show_share(double part, double whole) {
  return fmt::format("{:.1f}%", whole > 0 ? 100 * part / whole : 0);
}

}  // namespace apio::tool
