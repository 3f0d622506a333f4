#include "windows/check.hpp"

#include <algorithm>

#include "windows/feasibility.hpp"

namespace apio::cc {
namespace {

using Certainty = Access::Certainty;

// For one LU.
constexpr std::size_t most_errors = 5;
constexpr std::size_t most_candidates = 40;

std::string quoted(const std::string& text) {
  return "'" + text + "'";
}

class WindowChecker {
 public:
  WindowChecker(Interpreter& interpreter, Windows& windows)
      : interpreter_(interpreter),
        program_(interpreter.program()),
        trace_(interpreter.trace()),
        windows_(windows) {}

  std::vector<Finding> run() {
    for (const Window& window : windows_.all()) judge(window);
    if (!any_of(windows_.marks(),
                [](const Mark& mark) { return mark.event.kind == Node::Kind::lu; }))
      add_unreached();
    return std::move(findings_);
  }

 private:
  // With no LU met, a test on the way was probably misjudged, and silence would prove nothing.
  void add_unreached() {
    const std::set<Id> called = program_.reachable({trace_.roots.begin(), trace_.roots.end()});
    for (const Id function : called) {
      if (!program_.functions[function].has_directive) continue;
      for (Ids work{program_.functions[function].body}; !work.empty();) {
        const Statement& statement = program_.statements[work.back()];
        work.pop_back();
        work.insert(work.end(), statement.parts.rbegin(), statement.parts.rend());
        if (statement.kind != Statement::Kind::lu || !program_.is_own(statement.location)) continue;
        Finding& finding = findings_.emplace_back();
        finding.lu = finding.cause = statement.location;
        finding.own = true;
        finding.operand = quoted(program_.names[statement.detail]);
        finding.reason = "no path that leads to any LU is found";
        return;
      }
    }
  }

  Finding blank(const Window& window) const {
    const Event& lu = windows_.marks()[window.lus.front()].event;
    Finding finding;
    Id context = lu.context;
    finding.lu = user_location(interpreter_, lu.location, context);
    finding.placed = windows_.marks()[window.lus.front()].placed;
    finding.own = program_.is_own(finding.lu);
    for (const Window::QueuedWrite& write : window.queued) {
      if (write.field != 0) finding.fields.push_back(write.field);
    }
    finding.operand = lu.spelling != 0          ? quoted(program_.names[lu.spelling])
                      : !finding.fields.empty() ? quoted(trace_.fields[finding.fields.front()].name)
                                                : "the array";
    return finding;
  }

  std::string call_chain(Id context) const {
    std::string notes;
    for (; trace_.contexts[context].parent != 0; context = trace_.contexts[context].parent) {
      const Context& call = trace_.contexts[context];
      if (program_.functions[trace_.contexts[call.parent].function].system) continue;
      notes += program_.diagnostic(
          call.call, "note", "in this call of " + quoted(program_.functions[call.function].name));
    }
    return notes;
  }

  void add_error(const Window& window, const Access& access) {
    Finding finding = blank(window);
    Id context = access.context;
    finding.is_error = true;
    finding.cause = user_location(interpreter_, access.location, context);
    const std::string& name = finding.operand;
    std::string fault = " is written here";
    std::string fix = "put an FU of " + name +
                      " ahead of the write, or move the LU after it; if only ghost cells are "
                      "written, say so with '#pragma apio ghosts(...)'";
    if (access.kind == Access::Kind::release || access.kind == Access::Kind::destruction) {
      fault = access.kind == Access::Kind::release ? " is freed here"
                                                   : " is changed or freed as this object dies";
      fix = "put an FU of " + name + " ahead of that, or flush or close the stream first";
    } else if (access.kind == Access::Kind::pending) {
      fault = " is still being received into";
      fix = "move the LU after the wait, and keep the FU ahead of the receive";
    }
    const bool lacks_fu = !window.has_fu && access.kind == Access::Kind::write;
    finding.reason =
        name + fault +
        (lacks_fu ? ", and no FU ever follows its LU" : ", between its LU and the next FU");
    finding.error = finding.reason;
    finding.reason = program_.spell(finding.cause) + ": " + finding.reason;
    finding.notes =
        call_chain(context) + program_.diagnostic(finding.lu, "note", "queued by this LU; " + fix);
    findings_.push_back(std::move(finding));
  }

  void add_warning(const Window& window, const Window::Conflict& conflict,
                   const std::string& caveat) {
    Finding finding = blank(window);
    if (conflict.access == nullptr) {
      const Event& leave = trace_.events[trace_.nodes[window.open_nodes[conflict.at].node].detail];
      finding.cause = leave.location;
      finding.reason = quoted(program_.functions[trace_.contexts[leave.context].function].name) +
                       " returns to a caller that is not seen";
      finding.notes = program_.diagnostic(
          leave.location, "note", "pass --apio-compdb=DIR to follow the window into other sources");
    } else {
      Id context = conflict.access->context;
      finding.cause = user_location(interpreter_, conflict.access->location, context);
      finding.reason = describe(interpreter_, *conflict.access);
      if (!caveat.empty())
        finding.reason = "it is written at " + program_.spell(finding.cause) + ", but " + caveat;
      const char* fix =
          conflict.access->kind == Access::Kind::unseen
              ? "put an FU ahead of this call, pass --apio-compdb=DIR to see into it, or state its "
                "effects with '#pragma apio segment reads(...) writes(...)'"
              : "put an FU ahead of this; as it is, libapio's guard watches the field, and copies "
                "it once it is seen to change";
      finding.notes = program_.diagnostic(finding.cause, "note", fix) + call_chain(context);
    }
    findings_.push_back(std::move(finding));
  }

  void judge(const Window& window) {
    if (!program_.unsupported.empty()) {
      findings_.push_back(blank(window));
      findings_.back().reason = program_.unsupported;
      return;
    }
    const Window::Conflict* likeliest = nullptr;
    std::string its_caveat;
    std::set<Id> reported;
    std::size_t tried = 0;
    for (const Window::Conflict& conflict : window.conflicts) {
      if (conflict.certainty == Certainty::possible) {
        if (likeliest == nullptr || (its_caveat.empty() && rank(conflict) > rank(*likeliest)))
          likeliest = &conflict;
        continue;
      }
      const Ids path = window.path_to(conflict.at);
      if (any_of(path, [&](Id node) { return reported.count(node) != 0; })) continue;
      if (++tried > most_candidates) break;
      const std::string caveat = caveat_about(interpreter_, windows_, window, conflict);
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

  // What a user is most likely to be able to act on comes highest.
  static int rank(const Window::Conflict& conflict) {
    return conflict.access == nullptr ? 0 : conflict.access->place == Places::anywhere ? 1 : 2;
  }

  Interpreter& interpreter_;
  const Program& program_;
  const Trace& trace_;
  Windows& windows_;
  std::vector<Finding> findings_;
};

}  // namespace

Location user_location(const Interpreter& interpreter, Location location, Id& context) {
  const Table<Context>& contexts = interpreter.trace().contexts;
  for (; interpreter.program().functions[contexts[context].function].system;
       context = contexts[context].parent) {
    location = contexts[context].call;
  }
  return location;
}

std::string describe(const Interpreter& interpreter, const Access& access) {
  const Program& program = interpreter.program();
  Id context = access.context;
  const std::string where = program.spell(user_location(interpreter, access.location, context));
  if (access.kind == Access::Kind::havoc) return program.names[access.cause] + " (" + where + ")";
  const std::string callee = access.cause != 0 ? quoted(program.functions[access.cause].name) : "";
  if (access.kind == Access::Kind::pending) {
    return "after " + callee + " at " + where + ", it may be written at any time";
  }
  if (access.kind != Access::Kind::unseen) return "the write at " + where + " may be to it";
  return callee.empty() ? "the indirect call at " + where + " can reach it"
                        : callee + ", called at " + where + ", is not seen and can reach it";
}

std::vector<Finding> check(Interpreter& interpreter, Windows& windows) {
  return WindowChecker(interpreter, windows).run();
}

std::string diagnostics(const Program& program, const std::vector<Finding>& findings, bool strict) {
  std::string text;
  std::set<std::pair<Location, std::string>> said;
  std::set<std::pair<Location, std::string>> judged;
  for (const Finding& finding : findings) {
    if (!finding.own || !finding.is_error) continue;
    judged.emplace(finding.lu, finding.operand);
    if (said.emplace(finding.cause, finding.operand).second) {
      text += program.diagnostic(finding.cause, "error", finding.error) + finding.notes;
    }
  }
  std::vector<Finding> warnings;
  for (const Finding& finding : findings) {
    if (!finding.own || !judged.emplace(finding.lu, finding.operand).second) continue;
    const auto same = std::find_if(warnings.begin(), warnings.end(), [&](const Finding& other) {
      return other.cause == finding.cause && program.spell(other.lu) == program.spell(finding.lu);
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
