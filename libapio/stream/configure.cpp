#include "stream/configure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "base/process_wide.hpp"
#include "options/option_file.hpp"
#include "options/option_values.hpp"

namespace apio::runtime {
namespace {

struct Names {
  std::set<std::string> opened;
  std::set<std::string> used;                 // Of the sections that have met their stream.
  std::map<std::string, std::string> places;  // Of all sections that this rank saw as a root.
};

Names& names() {
  return base::process_wide<Names>();
}

bool looks_like_typo_of(const std::string& typed, const std::string& name) {
  return edit_distance(lower_case(typed), lower_case(name)) <=
         std::min<std::size_t>(2, name.size() / 3);
}

// Notes which sections have been used. A name that looks like a typing error is pointed out at
// once, since the job may be killed before MPI_Finalize.
void note_sections(const mpi::Team& team, const std::vector<Section>& sections) {
  const std::string& name = team.stream_name();
  const bool first_time = names().opened.insert(name).second;
  const bool has_own = std::any_of(sections.begin(), sections.end(), std::mem_fn(&Section::mine));
  std::set<std::string> seen;
  for (const auto& [place, stream, mine] : sections) {
    if (mine) names().used.insert(stream);
    if (!team.root() || !seen.insert(stream).second) continue;
    names().places.emplace(stream, place);
    if (first_time && !has_own && names().used.count(stream) == 0 &&
        looks_like_typo_of(stream, name)) {
      base::say(name, "warning",
                fmt::format("{}: no stream is called '{}' so far; did you mean '{}'?", place,
                            stream, name));
    }
  }
}

}  // namespace

Options configure(mpi::Team& team, const char* code) {
  OptionFile file;
  team.together([&] {
    if (team.root()) file = read_option_file();
  });
  file = {team.broadcast(file.path), team.broadcast(file.text)};
  const std::string& name = team.stream_name();
  const char* variable = std::getenv("APIO_OPTIONS");
  const std::string_view environment = variable != nullptr ? variable : "";
  Options options;
  std::vector<Section> sections;
  team.together([&] {
    const Settings in_file = settings_in(file, name);
    options = parse_options(name, code != nullptr ? code : "", environment, in_file.settings);
    sections = environment_sections(name, environment);
    sections.insert(sections.end(), in_file.sections.begin(), in_file.sections.end());
  });
  if (!name.empty()) note_sections(team, sections);
  return options;
}

void warn_of_unused_sections() {
  const std::vector<std::string_view> opened(names().opened.begin(), names().opened.end());
  for (const auto& [stream, place] : names().places) {
    if (names().used.count(stream) != 0) continue;
    base::say("", "warning",
              fmt::format("{}: the options for '{}' were not used, since this rank opened no such "
                          "stream; did you mean '{}'?",
                          place, stream, nearest(stream, opened)));
  }
}

}  // namespace apio::runtime
