// The command line of `apio`. docs/tool.md is its manual.
#include <CLI/CLI.hpp>

#include <cmath>
#include <csignal>

#include "base/error.hpp"
#include "commands.hpp"
#include "console.hpp"

namespace apio::tool {
namespace {

enum ExitStatus : std::uint8_t { fine = 0, damaged_or_different = 1, wrong_call = 2 };

// Recent versions of CLI11 drop a comma from a number, and so would read 0,001 as 1.
std::string without_comma(const std::string& text) {
  if (text.find(',') == std::string::npos) return text;
  throw CLI::ValidationError(fmt::format("'{:.100}' is no number; write a decimal point", text));
}

void add_selection(CLI::App& command, sample::Selection& selection) {
  const auto add = [&](const char* name, const char* type, const char* purpose,
                       const std::function<void(const std::string&)>& take) {
    return command.add_option_function<std::string>(name, take, purpose)->type_name(type);
  };
  add("--field", "NAME", "Take this field or vector; may be repeated (default: all)",
      [&](const std::string& name) { selection.fields.insert(name); })
      ->trigger_on_parse();
  command
      .add_option_function<std::vector<std::string>>(
          "--steps",
          [&](const std::vector<std::string>& items) {
            for (const std::string& item : items)
              selection.steps.push_back(sample::read_range(item));
          },
          "Take these steps, as in 10,20 or 10:50, ends included (default: all)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("LIST");
  add("--region", "A:B,...", "Take these indices of each axis, as h5py slices them",
      [&](const std::string& text) { selection.set_region(text); });
  add("--bounds", "X0:X1,...", "Take what lies within these coordinates: x, then y and z",
      [&](const std::string& text) { selection.set_bounds(text); });
  add("--points", "N", "The budget: at most so many entries of each field (default: 1M)",
      [&](const std::string& text) { selection.set_points(text); });
}

int run(int argc, char** argv) {
  Request request;
  DiffOptions options;
  Tolerance tolerance;
  sample::Selection selection;
  Removal removal;
  Bounds bounds;
  Watching watching;
  bool follow = false;
  bool in_place = false;

  CLI::App app(
      "Lists, checks, compares, shrinks and deletes snapshots, and steers a running job. "
      "It needs no mpiexec.",
      "apio");
  app.set_version_flag("--version", "apio " APIO_VERSION);
  app.footer("Exit status: 0 is sound or equal, 1 is damaged or different, 2 is a wrong call.");
  app.require_subcommand(0, 1);
  const auto add_command = [&](const char* name, const char* purpose, const std::string& paths) {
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
      comparing->add_option("--atol", tolerance.absolute, "Allow this absolute difference")
          ->transform(without_comma);
  const CLI::Option* relative =
      comparing
          ->add_option("--rtol", tolerance.relative,
                       "Allow this share of the greater magnitude, on top of --atol")
          ->transform(without_comma);
  comparing
      ->add_option_function<std::string>(
          "--only", [&](const std::string& name) { options.only.push_back(name); },
          "Compare only this field or value; may be repeated")
      ->trigger_on_parse();
  comparing->add_option("--memory", options.memory, "Memory for the data (default: 256MiB)")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->transform(without_comma)
      ->type_name("SIZE");

  const std::string from_to = "SOURCE DESTINATION, a snapshot or stream directory, and a directory";
  CLI::App* extracting =
      add_command("extract", "Write small snapshots to view: coarse, or of a region",
                  from_to + "; or a file named *.csv, for the history of a probe or a line");
  add_selection(*extracting, selection);
  extracting->add_flag("--follow", follow, "Go on with each new snapshot until the job ends");
  CLI::App* repacking = add_command("repack", "Make snapshots compressed, self-contained HDF5",
                                    from_to + "; or with --in-place, PATH...");
  repacking->add_flag("--in-place", in_place, "Replace each snapshot, once its copy is verified");
  const auto add_bound = [&](const char* name, void (Bounds::*read)(std::string_view),
                             const char* purpose) {
    repacking
        ->add_option_function<std::string>(
            name,
            [&bounds, name, read](const std::string& text) {
              if (const auto failure = base::attempt([&] { (bounds.*read)(text); })) {
                base::fail(base::Code::argument, "{} {:.100}: {}", name, text, failure->what());
              }
            },
            purpose)
        ->type_name("BOUND");
  };
  add_bound("--bits", &Bounds::read_bits,
            "Round to so many mantissa bits, as in 10 or '10 p:14 T:all'");
  add_bound("--tolerance", &Bounds::read_tolerances, "Round to this absolute error, likewise");
  CLI::App* removing =
      add_command("rm", "Delete steps or branches, and bring series.xmf up to date",
                  "DIRECTORY, a stream directory; with no option, only series.xmf is mended");
  removing->add_option("--steps", removal.steps, "These steps, as in 10,20 or 10:50, ends included")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("LIST");
  removing->add_option("--branch", removal.branches, "These branches, likewise")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("LIST");
  const CLI::App* steering =
      add_command("steer", "Give an order to a running job that has the option steer=on",
                  "DIRECTORY, and one of: set NAME=VALUE..., snapshot, every N, rewind STEP, stop, "
                  "status");
  CLI::App* viewing = add_command("watch", "Write windows of a running job's current step",
                                  "DIRECTORY DESTINATION, the job's and one for the windows");
  add_selection(*viewing, selection);
  viewing->add_flag("--once", watching.once, "Take one window, and end");
  viewing->add_option("--interval", watching.interval, "The pause between windows (default: 1)")
      ->transform(without_comma)
      ->type_name("SECONDS");
  viewing->add_option("--keep", watching.keep, "Keep so many windows, or 0 for all (default: 100)")
      ->transform(without_comma)
      ->check(CLI::NonNegativeNumber)
      ->type_name("N");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request_for_help) {
    return app.exit(request_for_help);
  } catch (const CLI::ParseError& error) {
    base::fail(base::Code::argument, "{}; see apio --help", error.what());
  }
  if (app.get_subcommands().empty()) {
    base::fail(base::Code::argument,
               "give a command: ls, verify, diff, report, extract, repack, rm, steer or watch; see "
               "apio --help");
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
  if (request.paths.empty() && (*listing || *verifying || *reporting)) request.paths = {"."};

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
  if (*extracting) good = extract(request, selection, follow);
  if (*repacking) good = repack(request, in_place, bounds);
  if (*removing) good = rm(request, removal);
  if (*steering) good = steer(request);
  if (*viewing) good = watch(request, selection, watching);
  return good ? fine : damaged_or_different;
}

}  // namespace
}  // namespace apio::tool

int main(int argc, char** argv) {
  using namespace apio;
  std::signal(SIGXFSZ, SIG_IGN);  // A write past the limit then fails like any other.
  int status = tool::fine;
  const auto failure = base::attempt([&] { status = tool::run(argc, argv); });
  if (!failure) return status;
  tool::complain(failure->what());
  for (const base::Code code : {base::Code::argument, base::Code::busy, base::Code::exists}) {
    if (failure->code() == code) return tool::wrong_call;
  }
  return tool::damaged_or_different;
}
