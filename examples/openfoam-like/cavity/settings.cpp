#include "cavity/settings.hpp"

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <vector>

#include "core/error.hpp"

namespace {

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
double default_dt(const Settings& settings) {
  const auto& cells = settings.cells;
  const double spacing = 1 / static_cast<double>(*std::max_element(cells.begin(), cells.end()));
  return std::min(0.5 * spacing / settings.lid_speed, spacing * spacing / settings.viscosity());
}

}  // namespace

std::optional<Settings> parse_flags(int argc, char** argv, bool prints) {
  Settings settings;
  std::vector<std::int64_t> cells{settings.cells[0]};
  std::string apio_options;

  CLI::App app("Flow in a unit cube whose lid, at y = 1, slides along x.", "cavity");
  app.option_defaults()->always_capture_default();
  app.add_option("--cells", cells, "Cells per axis: N, or X,Y,Z. Z = 1 is a 2-D flow")
      ->delimiter(',')
      ->transform(without_leading_zeros)
      ->check(between(1, 1e5));
  app.add_option("--re", settings.reynolds, "Reynolds number")->check(between(1e-6, 1e9));
  app.add_option("--lid-speed", settings.lid_speed, "Speed of the lid")->check(between(1e-9, 1e9));
  app.add_option("--dt", settings.dt, "Time step; by default a stable one")
      ->default_str("")
      ->check(between(1e-30, 1e30));
  app.add_option("--steps", settings.steps, "Steps to take; the last is always written")
      ->transform(without_leading_zeros)
      ->check(between(1, 1e9));
  app.add_option("--tolerance", settings.tolerance, "Of the linear solvers, over the lid's speed")
      ->check(between(1e-12, 1e-2));
  app.add_option("--output", settings.output, "Directory for the snapshots");
  app.add_option("--apio", apio_options, "AP-IO's options, applied after " + settings.apio_options);

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    if (prints) fmt::print("{}", app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw fv::Error(error.what());
  }
  settings.cells = cells_per_axis(cells);
  if (settings.dt == 0) settings.dt = default_dt(settings);
  if (!apio_options.empty()) settings.apio_options += "," + apio_options;
  return settings;
}
