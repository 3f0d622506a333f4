#include "learn/choice.hpp"

#include <algorithm>
#include <cmath>

namespace apio::learn {
namespace {

// A mark at the nth pass of a site, as in a loop over stages or fields, rests on a count that may
// differ in another run. So that count must have been the same in so many steps, and the mark must
// gain this fraction of a step.
constexpr std::size_t fewest_steady_steps = 2;
constexpr double worth_counting = 0.02;
// Of passes that are this close, the one whose site is passed least often is taken.
constexpr double as_good = 0.003;
constexpr std::size_t most_further_fus = 8;

}  // namespace

Chooser::Chooser(const Record& record) : record_(record) {
  for (const Step& step : record.steps) {
    std::vector<std::uint32_t>& counts = passes_.emplace_back(record.sites.size());
    for (std::size_t index = 1; index < step.passes.size(); ++index) {
      ++counts[step.passes[index].site];
    }
  }
}

bool Chooser::is_steady(std::uint32_t site) const {
  return passes_.size() >= fewest_steady_steps &&
         std::all_of(passes_.begin(), passes_.end(),
                     [&](const auto& counts) { return counts[site] == passes_.front()[site]; });
}

// `candidates` lead away from the change. With none that is plain, the mark would be at the time
// `otherwise`.
template <class IsPlain>
std::optional<std::size_t> Chooser::nearest(std::size_t step,
                                            const std::vector<std::size_t>& candidates,
                                            double otherwise, const IsPlain& is_plain) const {
  const std::vector<Pass>& passes = record_.steps[step].passes;
  const double seconds = record_.steps[step].seconds;
  std::optional<std::size_t> plain;
  std::optional<std::size_t> counted;
  double best = 0;
  for (const std::size_t index : candidates) {
    const Pass& pass = passes[index];
    if (record_.sites[pass.site].hot) continue;
    if (is_plain(pass)) {
      plain = index;
      break;
    }
    if (!is_steady(pass.site)) continue;
    if (!counted) best = pass.seconds;
    if (!counted || (std::abs(pass.seconds - best) <= as_good * seconds &&
                     passes_of(step, pass.site) < passes_of(step, passes[*counted].site))) {
      counted = index;
    }
  }
  const double gain = std::abs(best - (plain ? passes[*plain].seconds : otherwise));
  return counted && gain > worth_counting * seconds ? counted : plain;
}

Choice Chooser::choose(std::size_t step, const FieldChanges& changes) const {
  const Step& recorded = record_.steps[step];
  const std::vector<Pass>& passes = recorded.passes;
  Choice choice;
  std::vector<std::size_t> candidates;
  for (std::size_t index = std::max(changes.box.back().to, recorded.begun); index < passes.size();
       ++index) {
    candidates.push_back(index);
  }
  choice.lu = nearest(step, candidates, recorded.seconds,
                      [&](const Pass& pass) { return passes_of(step, pass.site) == 1; });

  // An array that has been swapped out may stay as it is, and is released with the next LU.
  std::size_t latest = choice.lu.value_or(passes.size() - 1);
  if (changes.overwritten) latest = std::min(latest, changes.overwritten->from);
  candidates.clear();
  for (std::size_t index = latest; index > 0; --index) candidates.push_back(index);
  const auto is_first = [](const Pass& pass) { return pass.nth == 1; };
  choice.fu = nearest(step, candidates, 0, is_first);

  for (const Change& change : changes.box) {
    for (std::size_t index = change.from; choice.fu && index < change.to; ++index) {
      if (index > *choice.fu && is_first(passes[index]) && !record_.sites[passes[index].site].hot &&
          choice.further_fus.size() < most_further_fus) {
        choice.further_fus.push_back(index);
      }
    }
  }
  return choice;
}

}  // namespace apio::learn
