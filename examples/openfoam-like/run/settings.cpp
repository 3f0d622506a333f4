#include "run/settings.hpp"

#include <apio/apio.h>
#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <vector>

#include "core/error.hpp"

namespace fv {
namespace {

constexpr double default_tolerance = 1e-6;

// Unlike CLI::Range, this refuses NaN.
CLI::Validator between(double least, double most) {
  const std::string range = fmt::format("from {:g} to {:g}", least, most);
  return {[=](const std::string& text) {
            double value = 0;
            const bool sound = text.find(',') == std::string::npos &&
                               CLI::detail::lexical_cast(text, value) && least <= value &&
                               value <= most;
            return sound ? "" : fmt::format("'{}' is not a number {}", text, range);
          },
          range};
}

// CLI11 would read "064" as octal.
std::string without_leading_zeros(std::string text) {
  while (text.size() > 1 && text.front() == '0') text.erase(0, 1);
  return text;
}

std::array<std::int64_t, 3> cells_per_axis(const std::vector<std::int64_t>& given) {
  if (given.size() != 1 && given.size() != 3) {
    throw Error("--cells: give one number for all axes, or three for x, y and z");
  }
  const std::array cells{given.front(), given[given.size() / 2], given.back()};
  if (cells[0] < 2 || cells[1] < 2) throw Error("--cells: x and y need at least 2 cells");
  return cells;
}

std::string cells_text(const std::array<std::int64_t, 3>& cells) {
  if (cells[0] == cells[1] && cells[1] == cells[2]) return std::to_string(cells[0]);
  return fmt::format("{},{},{}", cells[0], cells[1], cells[2]);
}

void add_case_flag(CLI::App& app, const Flag& flag, FlagValues& given) {
  const auto keep = [&flag, &given](double value) { given[flag.name] = value; };
  app.add_option_function<double>(flag.name, keep, flag.help)
      ->default_str(fmt::to_string(flag.fallback))
      ->check(between(flag.least, flag.most));
}

}  // namespace

void Settings::apply_over_defaults(Setup& setup) const {
  const Usage usage = setup.usage();
  FlagValues flags = case_flags;
  for (const Flag& flag : usage.flags) flags.emplace(flag.name, flag.fallback);
  setup.cells = cells.value_or(usage.cells);
  setup.take(flags);
  setup.dt = dt.value_or(setup.stable_dt());
  setup.tolerance = tolerance.value_or(default_tolerance);
}

void Settings::apply(Setup& setup) const {
  if (cells) setup.cells = *cells;
  setup.take(case_flags);
  if (dt) setup.dt = *dt;
  if (tolerance) setup.tolerance = *tolerance;
}

std::optional<Settings> parse_flags(int argc, char** argv, const Usage& usage, bool prints) {
  Settings settings;
  settings.steps = usage.steps;
  settings.output = usage.program + "-results";
  std::vector<std::int64_t> cells;
  std::optional<std::int64_t> restart_step;

  CLI::App app(usage.description, usage.program);
  app.add_option("--cells", cells, "Cells per axis: N, or X,Y,Z. Z = 1 is a 2-D flow")
      ->default_str(cells_text(usage.cells))
      ->delimiter(',')
      ->transform(without_leading_zeros)
      ->check(between(1, 1e5));
  for (const Flag& flag : usage.flags) add_case_flag(app, flag, settings.case_flags);
  app.add_option("--dt", settings.dt, "Time step; by default a stable one")
      ->check(between(1e-30, 1e30));
  app.add_option("--steps", settings.steps, "The last step, which is always written")
      ->capture_default_str()
      ->transform(without_leading_zeros)
      ->check(between(1, 1e9));
  app.add_option("--tolerance", settings.tolerance, "Of the linear solvers, in the case's units")
      ->default_str(fmt::to_string(default_tolerance))
      ->check(between(1e-12, 1e-2));
  app.add_option("--output", settings.output, "Directory for the snapshots")->capture_default_str();
  app.add_option("--restart", restart_step,
                 "Go on from this step, or from the newest snapshot if there is one")
      ->type_name("[STEP]")
      ->expected(0, 1)
      ->transform(without_leading_zeros)
      ->check(between(0, 1e9));
  app.add_option("--apio", settings.apio_options,
                 "AP-IO's options, applied after every=100,pictures.every=10");
  app.add_flag("--no-pictures", settings.no_pictures, "Write the full stream alone");

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    if (prints) fmt::print("{}", app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Error(error.what());
  }
  if (!cells.empty()) settings.cells = cells_per_axis(cells);
  if (app.count("--restart") > 0) settings.restart = restart_step.value_or(APIO_LATEST);
  return settings;
}

}  // namespace fv
