// apio-cc: becomes the real compiler, or apio-frontend if a source may hold or get a directive.
#include "wrapper/invocation.hpp"
#include "wrapper/process.hpp"
#include "wrapper/scan.hpp"

namespace apio::cc {
namespace {

int dispatch(const Invocation& invocation) {
  const Command& command = invocation.command;
  const bool needs_frontend =
      invocation.emit || any_of(command.arguments, [&](const Argument& input) {
        if (is_rewritable(input) && invocation.analysis.concerns_every_source()) return true;
        return is_c_family(input) && may_hold_directive(command, input);
      });
  if (!needs_frontend) exec(invocation.words);
  Words frontend{own_directory() + APIO_LIBEXEC_FROM_BIN "/apio/apio-frontend"};
  append(frontend, invocation.given);
  exec(frontend);
}

}  // namespace
}  // namespace apio::cc

int main(int argc, char** argv) {
  return apio::cc::with_invocation(argc, argv, apio::cc::own_directory(), apio::cc::dispatch);
}
