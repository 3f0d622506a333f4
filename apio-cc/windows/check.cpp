#include "windows/check.hpp"

namespace apio::cc {
namespace {

// Limits for one window: on the errors reported, and on the conflicts examined.
constexpr std::size_t most_errors = 5;
constexpr std::size_t most_candidates = 40;

std::string quoted(const std::string& text) {
  return "'" + text + "'";
}

class WindowChecker {
 public:
  WindowChecker(Execution& execution, Windows& windows)
      : execution_(execution), windows_(windows) {}

  std::vector<Finding> run() {
    for (const Window& window : windows_.all()) judge(window);
    const auto is_lu = [](const Mark& mark) { return mark.event.kind == Node::Kind::lu; };
    if (!any_of(windows_.marks(), is_lu)) add_unreached();
    return std::move(findings_);
  }

 private:
  // Warns if the program has an LU but the trace has none. A condition on the way was then probably
  // misjudged, and silence would pass for a proof.
  void add_unreached() {
    const std::set<Id> called = program_.reachable({trace_.roots.begin(), trace_.roots.end()});
    for (const Id function : called) {
      if (!program_.functions[function].has_directive) continue;
      for (const Statement* statement : program_.flatten({program_.functions[function].body})) {
        const auto* mark = statement->as<op::Mark>();
        if (mark == nullptr || !mark->is_lu || !program_.is_own(statement->location)) continue;
        Finding& finding = findings_.emplace_back();
        finding.lu = finding.cause = statement->location;
        finding.own = true;
        finding.operand = quoted(program_.names[mark->spelling]);
        finding.reason = "no path that leads to any LU is found";
        return;
      }
    }
  }

  Finding finding_for(const Window& window) const {
    const Event& lu = windows_.marks()[window.lus.front()].event;
    Finding finding;
    finding.lu = user_location(execution_, lu.location, lu.context);
    finding.placed = windows_.marks()[window.lus.front()].placed;
    finding.own = program_.is_own(finding.lu);
    for (const auto& [field, stream] : window.queued) {
      if (field != 0) finding.fields.push_back(field);
    }
    finding.operand = lu.spelling != 0          ? quoted(program_.names[lu.spelling])
                      : !finding.fields.empty() ? quoted(trace_.fields[finding.fields.front()].name)
                                                : "the array";
    return finding;
  }

  std::string call_chain(Id context) const {
    std::string notes;
    while (program_.functions[trace_.contexts[context].function].system)
      context = trace_.contexts[context].parent;
    for (; trace_.contexts[context].parent != 0; context = trace_.contexts[context].parent) {
      const Context& call = trace_.contexts[context];
      if (program_.functions[trace_.contexts[call.parent].function].system) continue;
      notes += program_.diagnostic(
          call.call, "note", "in this call of " + quoted(program_.functions[call.function].name));
    }
    return notes;
  }

  void add_error(const Window& window, const Access& access) {
    Finding finding = finding_for(window);
    finding.is_error = true;
    finding.cause = user_location(execution_, access.location, access.context);
    const std::string& name = finding.operand;
    std::string fault = " is written here";
    std::string fix = "put an FU of " + name +
                      " ahead of the write, or move the LU after it; if only ghost cells are "
                      "written, say so with '#pragma apio ghosts(...)'";
    if (access.kind == Access::release || access.kind == Access::destruction) {
      fault = access.kind == Access::release ? " is freed here"
                                             : " is changed or freed as this object dies";
      fix = "put an FU of " + name + " ahead of that, or flush or close the stream first";
    } else if (access.kind == Access::pending) {
      fault = " is still being received into";
      fix = "move the LU after the wait, and keep the FU ahead of the receive";
    }
    const bool lacks_fu = !window.has_fu && access.kind == Access::write;
    finding.error =
        name + fault +
        (lacks_fu ? ", and no FU ever follows its LU" : ", between its LU and the next FU");
    finding.reason = program_.file_and_line(finding.cause) + ": " + finding.error;
    finding.advice = fix;
    finding.notes = call_chain(access.context) +
                    program_.diagnostic(finding.lu, "note", "queued by this LU; " + fix);
    findings_.push_back(std::move(finding));
  }

  void add_warning(const Window& window, const Conflict& conflict, const std::string& caveat) {
    Finding finding = finding_for(window);
    if (conflict.access == nullptr) {
      const Event& leave = trace_.event_of(window.open_nodes[conflict.at].node);
      finding.cause = leave.location;
      finding.reason = quoted(program_.functions[trace_.contexts[leave.context].function].name) +
                       " returns to a caller that is not seen";
      finding.advice = "pass --apio-compdb=DIR to follow the window into other sources";
      finding.notes = program_.diagnostic(leave.location, "note", finding.advice);
    } else {
      Explanation why = explain(execution_, *conflict.access, window.address);
      if (!caveat.empty())
        why.reason = "it is written at " + program_.file_and_line(why.cause) + ", but " + caveat;
      // A run can teach nothing about marks that the user has placed.
      if (why.advice == learn_from_a_run)
        why.advice =
            "if this writes only ghost cells, say so with '#pragma apio ghosts(...)'; as it is, "
            "libapio's guard watches the field";
      finding.cause = why.cause;
      finding.reason = why.reason;
      finding.advice =
          "put an FU ahead of " + program_.file_and_line(why.cause) + ", or " + why.advice;
      finding.notes =
          program_.diagnostic(why.cause, "note", "put an FU ahead of this, or " + why.advice) +
          call_chain(why.context);
    }
    findings_.push_back(std::move(finding));
  }

  void judge(const Window& window) {
    if (!program_.unsupported.empty()) {
      findings_.push_back(finding_for(window));
      findings_.back().reason = program_.unsupported;
      findings_.back().advice = "test the marks with the option check=on";
      return;
    }
    const Conflict* likeliest = nullptr;
    std::string its_caveat;
    std::set<Id> reported;
    std::size_t tried = 0;
    for (const Conflict& conflict : window.conflicts) {
      if (conflict.certainty == Certainty::possible) {
        if (likeliest == nullptr ||
            (its_caveat.empty() && rank(window, conflict) > rank(window, *likeliest)))
          likeliest = &conflict;
        continue;
      }
      const Ids path = window.path_to(conflict.at);
      if (any_of(path, [&](Id node) { return reported.count(node) != 0; })) continue;
      if (++tried > most_candidates) break;
      const std::string caveat = caveat_about(execution_, windows_, window, conflict);
      if (caveat.empty()) {
        add_error(window, *conflict.access);
        reported.insert(path.back());
        if (!window.has_fu || reported.size() == most_errors) break;
      } else if (its_caveat.empty()) {
        likeliest = &conflict;
        its_caveat = caveat;
      }
    }
    if (reported.empty() && likeliest != nullptr) add_warning(window, *likeliest, its_caveat);
  }

  // Of the possible conflicts, the warning names the likeliest: a write to the array's own memory,
  // then unseen code, then a write through an unknown pointer. Of those, one in a loop over the
  // mesh.
  int rank(const Window& window, const Conflict& conflict) const {
    if (conflict.access == nullptr) return 0;
    const Places& places = execution_.places();
    const Id place = conflict.access->place;
    if (place == 0) return 3;
    if (place != Places::anywhere && places[place].root == places[window.address].root) return 4;
    return trace_.nodes[window.open_nodes[conflict.at].node].cost >= long_loop_trips ? 2 : 1;
  }

  Execution& execution_;
  const Program& program_ = execution_.program();
  const Trace& trace_ = execution_.trace();
  Windows& windows_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> check(Execution& execution, Windows& windows) {
  return WindowChecker(execution, windows).run();
}

std::string diagnostics(const Program& program, const std::vector<Finding>& findings, Id unit,
                        bool strict) {
  const auto is_own = [&](const Finding& finding) {
    return program.files[finding.lu.file].unit == unit;
  };
  std::string text;
  std::set<std::pair<Location, std::string>> said;
  std::set<std::pair<Location, std::string>> judged;
  for (const Finding& finding : findings) {
    if (!is_own(finding) || !finding.is_error) continue;
    judged.emplace(finding.lu, finding.operand);
    if (said.emplace(finding.cause, finding.operand).second) {
      text += program.diagnostic(finding.cause, "error", finding.error) + finding.notes;
    }
  }
  std::vector<Finding> warnings;
  for (const Finding& finding : findings) {
    if (!is_own(finding) || !judged.emplace(finding.lu, finding.operand).second) continue;
    const auto same = std::find_if(warnings.begin(), warnings.end(), [&](const Finding& other) {
      return other.cause == finding.cause &&
             program.file_and_line(other.lu) == program.file_and_line(finding.lu);
    });
    if (same == warnings.end()) {
      warnings.push_back(finding);
    } else {
      same->operand += " or " + finding.operand;
    }
  }
  for (const Finding& warning : warnings) {
    text += program.diagnostic(warning.lu, strict ? "error" : "warning",
                               "cannot prove that nothing changes " + warning.operand +
                                   " before its next FU: " + warning.reason) +
            warning.notes;
  }
  return text;
}

}  // namespace apio::cc
