#include "cavity/settings.hpp"

#include <apio/apio.h>
#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <vector>

#include "core/error.hpp"

namespace {

constexpr double default_reynolds = 100;

// Unlike CLI::Range, this refuses NaN.
CLI::Validator between(double least, double most) {
  const std::string range = fmt::format("from {:g} to {:g}", least, most);
  return {[=](const std::string& text) {
            double value = 0;
            const bool sound =
                CLI::detail::lexical_cast(text, value) && least <= value && value <= most;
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
    throw fv::Error("--cells: give one number for all axes, or three for x, y and z");
  }
  const std::array cells{given.front(), given[given.size() / 2], given.back()};
  if (cells[0] < 2 || cells[1] < 2) throw fv::Error("--cells: x and y need at least 2 cells");
  return cells;
}

// A Courant number of 1/2 at the lid, and a diffusion number of at most 1.
double stable_dt(const Parameters& parameters) {
  const auto& cells = parameters.cells;
  const double spacing = 1 / static_cast<double>(*std::max_element(cells.begin(), cells.end()));
  return std::min(0.5 * spacing / parameters.lid_speed, spacing * spacing / parameters.nu);
}

}  // namespace

Parameters Settings::over_defaults() const {
  Parameters parameters = over({});
  if (!reynolds) parameters.nu = parameters.lid_speed / default_reynolds;
  if (!dt) parameters.dt = stable_dt(parameters);
  return parameters;
}

Parameters Settings::over(Parameters stored) const {
  if (cells) stored.cells = *cells;
  if (lid_speed) stored.lid_speed = *lid_speed;
  if (reynolds) stored.nu = stored.lid_speed / *reynolds;  // The cavity's sides have length 1.
  if (dt) stored.dt = *dt;
  if (tolerance) stored.tolerance = *tolerance;
  return stored;
}

std::optional<Settings> parse_flags(int argc, char** argv, bool prints) {
  const Parameters defaults;
  Settings settings;
  std::vector<std::int64_t> cells;
  std::optional<std::int64_t> restart_step;

  CLI::App app("Flow in a unit cube whose lid, at y = 1, slides along x.", "cavity");
  app.add_option("--cells", cells, "Cells per axis: N, or X,Y,Z. Z = 1 is a 2-D flow")
      ->default_str(std::to_string(defaults.cells[0]))
      ->delimiter(',')
      ->transform(without_leading_zeros)
      ->check(between(1, 1e5));
  app.add_option("--re", settings.reynolds, "Reynolds number")
      ->default_str(fmt::to_string(default_reynolds))
      ->check(between(1e-6, 1e9));
  app.add_option("--lid-speed", settings.lid_speed, "Speed of the lid")
      ->default_str(fmt::to_string(defaults.lid_speed))
      ->check(between(1e-9, 1e9));
  app.add_option("--dt", settings.dt, "Time step; by default a stable one")
      ->check(between(1e-30, 1e30));
  app.add_option("--steps", settings.steps, "The last step, which is always written")
      ->capture_default_str()
      ->transform(without_leading_zeros)
      ->check(between(1, 1e9));
  app.add_option("--tolerance", settings.tolerance, "Of the linear solvers, over the lid's speed")
      ->default_str(fmt::to_string(defaults.tolerance))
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

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    if (prints) fmt::print("{}", app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw fv::Error(error.what());
  }
  if (!cells.empty()) settings.cells = cells_per_axis(cells);
  if (app.count("--restart") > 0) settings.restart = restart_step.value_or(APIO_LATEST);
  return settings;
}
