// Algorithm 1 of Ren and Xu. Our copy of the paper lacks the formulas, so this follows its prose.
//
// Fields are numbered from 1 by their FUs in the original order. A segment belongs to the
// lowest-numbered field that it updates, if any. Sweeps over the step swap two neighbours if
//   - the right one belongs to an odd field and is not that field's first segment, or
//   - the left one belongs to an even field and is not that field's last,
// until a sweep changes nothing. Neighbours stay if one depends on the other, or if they update a
// common field, which is how a segment knows that it has arrived.
//
// That alone need not end: two odd fields' segments that are held up by a third segment would
// overtake each other for ever. So a pair that has been swapped is never swapped back, and n
// segments take at most n(n-1)/2 swaps.
#include <utility>

#include "base/ranges.hpp"
#include "schedule/order.hpp"
#include "schedule/order_problem.hpp"

namespace apio::cc {
namespace {

using ordering::Problem;

enum class Pull { none, earlier, later };

std::vector<Pull> pulls_of(const Problem& problem) {
  std::vector<Pull> pulls(problem.size(), Pull::none);
  std::vector<std::size_t> numbers(problem.updaters.size());
  std::size_t numbered = 0;
  for (std::size_t segment = 0; segment < problem.size(); ++segment) {
    const std::vector<std::size_t>& fields = problem.updates[segment];
    if (fields.empty()) continue;
    std::size_t owner = fields.front();
    for (const std::size_t field : fields) {
      if (numbers[field] == 0) numbers[field] = ++numbered;
      if (numbers[field] < numbers[owner]) owner = field;
    }
    const bool odd = numbers[owner] % 2 == 1;
    if (odd && segment != problem.updaters[owner].front()) pulls[segment] = Pull::earlier;
    if (!odd && segment != problem.updaters[owner].back()) pulls[segment] = Pull::later;
  }
  return pulls;
}

}  // namespace

Order paper_order(const StepModel& step) {
  const Problem problem(step);
  const ordering::Precedence precedence(step);
  const std::vector<Pull> pulls = pulls_of(problem);
  Order order = problem.original();
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::size_t at = 1; at < order.size(); ++at) {
      const std::size_t left = order[at - 1];
      const std::size_t right = order[at];
      if (pulls[right] != Pull::earlier && pulls[left] != Pull::later) continue;
      if (left > right || precedence.holds(left, right)) continue;
      if (intersect(problem.updates[left], problem.updates[right])) continue;
      std::swap(order[at - 1], order[at]);
      changed = true;
    }
  }
  return order;
}

}  // namespace apio::cc
