#include "windows/blame.hpp"

namespace apio::cc {
namespace {

std::string where(const Execution& execution, Location location, Id context) {
  return execution.program().file_and_line(user_location(execution, location, context));
}

std::string unseen_call(const Execution& execution, const Origin& call, Id context) {
  const std::string at = where(execution, call.location, context);
  return call.callee == 0 ? "the indirect call at " + at + " can reach it"
                          : "'" + execution.program().functions[call.callee].name +
                                "', called at " + at + ", is not seen and can reach it";
}

std::string how_to_see(const Function& callee) {
  const std::string promise =
      "state its effects with '#pragma apio segment reads(...) writes(...)'";
  const bool is_users = callee.kind == Function::Kind::unseen && !callee.name.empty();
  return is_users ? "pass --apio-compdb=DIR to see into it, or " + promise : promise;
}

}  // namespace

Location user_location(const Execution& execution, Location location, Id context) {
  const Table<Context>& contexts = execution.trace().contexts;
  for (; execution.program().functions[contexts[context].function].system;
       context = contexts[context].parent) {
    location = contexts[context].call;
  }
  return location;
}

std::optional<Explanation> explain_escape(Execution& execution, Id address) {
  const Memory::Cause* cause = execution.memory().cause_of_escape(address);
  if (cause == nullptr || cause->location.file == 0) return std::nullopt;
  const Function& callee = execution.program().functions[cause->callee];
  const Location location = user_location(execution, cause->location, cause->context);
  Explanation found{"", "", location, cause->context};
  if (cause->kind == Memory::Cause::call) {
    found.reason = unseen_call(execution, {cause->location, cause->callee}, cause->context);
    found.advice = how_to_see(callee);
  } else if (cause->kind == Memory::Cause::entry) {
    found.reason = "it comes from the caller of '" + callee.name + "' (" +
                   execution.program().file_and_line(location) + "), which is not seen";
    found.advice = "pass --apio-compdb=DIR to see the other sources";
  } else {
    found.reason = "a pointer to it is cast or stored at " +
                   execution.program().file_and_line(location) + " in a way that is not followed";
    found.advice = learn_from_a_run;
  }
  return found;
}

Explanation explain(Execution& execution, const Access& access, Id address) {
  const Program& program = execution.program();
  const Places& places = execution.places();
  const std::string at = where(execution, access.location, access.context);
  Explanation found{"", learn_from_a_run, user_location(execution, access.location, access.context),
                    access.context};
  if (access.kind == Access::havoc) {
    found.reason = program.names[access.reason] + " (" + at + ")";
  } else if (access.kind == Access::pending) {
    found.reason = "after '" + program.functions[access.callee].name + "' at " + at +
                   ", it may be written at any time";
    found.advice =
        "if only ghost cells are received, put '#pragma apio ghosts(...)' before that call";
  } else if (access.kind == Access::unseen) {
    found.reason = unseen_call(execution, access, access.context);
    found.advice = how_to_see(program.functions[access.callee]);
  } else {
    found.reason = "the write at " + at + " may be to it";
    const bool same =
        places[access.place].root == places[address].root && address != Places::anywhere;
    if (const auto escape = same ? std::nullopt : explain_escape(execution, address)) {
      found.reason += ", since " + escape->reason;
      found.advice = escape->advice;
    }
  }
  return found;
}

}  // namespace apio::cc
