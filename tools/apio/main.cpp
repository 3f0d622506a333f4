// The command line of `apio`. docs/tool.md is its manual.
#include <CLI/CLI.hpp>

#include <cmath>

#include "base/error.hpp"
#include "commands.hpp"
#include "console.hpp"

namespace apio::tool {
namespace {

enum ExitStatus : std::uint8_t { fine = 0, damaged_or_different = 1, wrong_call = 2 };

int run(int argc, char** argv) {
  Request request;
  DiffOptions options;
  Tolerance tolerance;

  CLI::App app("Lists, verifies and compares AP-IO's snapshots. It needs no mpiexec.", "apio");
  app.set_version_flag("--version", "apio " APIO_VERSION);
  app.footer("Exit status: 0 is sound or equal, 1 is damaged or different, 2 is a wrong call.");
  app.require_subcommand(0, 1);
  const auto add_command = [&](const char* name, const char* purpose, const char* paths) {
    CLI::App* command = app.add_subcommand(name, purpose);
    command->add_flag("--json", request.json, "Print one JSON object");
    // Not an option of its own: CLI11 would read a path like "[a,b]" as a list.
    command->allow_extras()->footer(fmt::format("Arguments: {}\n", paths) + app.get_footer());
    return command;
  };
  const char* any = "PATH..., snapshots or stream directories (default: .)";
  const CLI::App* listing = add_command("ls", "List steps, times, fields, sizes and branches", any);
  const CLI::App* verifying = add_command("verify", "Check every byte, and name the damage", any);
  CLI::App* comparing = add_command("diff", "Compare two snapshots, or two series",
                                    "A B, each a snapshot or a stream directory");
  const CLI::App* reporting =
      add_command("report", "Tell what a run's output cost, and what to change",
                  "PATH, a stream directory or its report.json (default: .)");
  const CLI::Option* absolute =
      comparing->add_option("--atol", tolerance.absolute, "Allow this absolute difference");
  const CLI::Option* relative = comparing->add_option(
      "--rtol", tolerance.relative, "Allow this share of the greater magnitude, on top of --atol");
  comparing
      ->add_option_function<std::string>(
          "--only", [&](const std::string& name) { options.only.push_back(name); },
          "Compare only this field or value; may be repeated")
      ->trigger_on_parse();
  comparing->add_option("--memory", options.memory, "Memory for the data (default: 256MiB)")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->type_name("SIZE");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request_for_help) {
    return app.exit(request_for_help);
  } catch (const CLI::ParseError& error) {
    base::fail(base::Code::argument, "{}; see apio --help", error.what());
  }
  if (app.get_subcommands().empty()) {
    base::fail(base::Code::argument, "give a command: ls, verify, diff or report; see apio --help");
  }
  bool after_dashes = false;
  for (const std::string& word : app.remaining(true)) {
    if (after_dashes || word.size() < 2 || word[0] != '-') {
      request.paths.push_back(word);
    } else if (word == "--") {
      after_dashes = true;
    } else {
      base::fail(base::Code::argument, "unknown option {}; see apio --help", word);
    }
  }
  if (request.paths.empty() && !*comparing) request.paths = {"."};

  if (*absolute || *relative) options.tolerance = tolerance;
  for (const double bound : {tolerance.absolute, tolerance.relative}) {
    if (!std::isfinite(bound) || bound < 0) {
      base::fail(base::Code::argument, "a tolerance must be finite and not negative");
    }
  }
  if (options.memory < (1 << 20) || options.memory > (std::uint64_t{1} << 40)) {
    base::fail(base::Code::argument, "--memory must be from 1MiB to 1TiB");
  }

  bool good = false;
  if (*listing) good = ls(request);
  if (*verifying) good = verify(request);
  if (*comparing) good = diff(request, options);
  if (*reporting) good = report(request);
  return good ? fine : damaged_or_different;
}

}  // namespace
}  // namespace apio::tool

int main(int argc, char** argv) {
  using namespace apio;
  int status = tool::fine;
  const auto failure = base::attempt([&] { status = tool::run(argc, argv); });
  if (!failure) return status;
  tool::complain(failure->what());
  return failure->code() == base::Code::argument ? tool::wrong_call : tool::damaged_or_different;
}
