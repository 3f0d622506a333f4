// Defines explain_short.
#include "windows/analysis.hpp"

namespace apio::cc {

// An update that takes less than this part of the field's costliest one may be of ghost cells.
constexpr double brief_update = 0.1;

Explanation explain_short(Analysis& analysis, Id field) {
  const Trace& trace = analysis.trace;
  std::vector<std::pair<Id, const Access*>> writes;
  double costliest = 0;
  for (const Id node : analysis.windows.updaters(field)) {
    const Access* write = trace.in_time_loop(trace.nodes[node].loop)
                              ? analysis.windows.surest_write(node, field)
                              : nullptr;
    if (write == nullptr) continue;
    writes.emplace_back(node, write);
    costliest = std::max(costliest, analysis.profile.of(node));
  }
  if (writes.empty()) return {"the step is not seen to do any work", learn_from_a_run};
  const auto where = [&](const Access* write) {
    return analysis.program.file_and_line(
        user_location(analysis.execution, write->location, write->context));
  };
  const Id address = analysis.windows.addresses(field).front();
  for (const auto& [node, write] : {writes.front(), writes.back()}) {
    const auto is_sure = [&, write = write](Id each) {
      return analysis.windows.changes(*write, each) > Certainty::possible;
    };
    const bool is_own =
        analysis.execution.places()[write->place].root == analysis.execution.places()[address].root;
    if (!any_of(analysis.windows.addresses(field), is_sure) && !is_own) {
      return explain(analysis.execution, *write, address);
    }
  }
  for (const auto& [node, write] : {writes.front(), writes.back()}) {
    const bool communicates = starts_with(analysis.program.functions[write->callee].name, "MPI_");
    if (write->kind == Access::write &&
        (communicates || analysis.profile.of(node) < brief_update * costliest)) {
      return {"it is written at " + where(write),
              "if " + where(write) +
                  " writes only ghost cells, put '#pragma apio ghosts(...)' before it"};
    }
  }
  return {"it is written first at " + where(writes.front().second) + " and last at " +
              where(writes.back().second),
          "move work that leaves it alone to before the first write or to after the last, as "
          "--apio-schedule does; or, if one of them is of ghost cells, put '#pragma apio "
          "ghosts(...)' before it"};
}

}  // namespace apio::cc
