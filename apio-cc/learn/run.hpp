// What a run of a build with --apio-measure has learned: the member "learned" of its report.json.
// Times are fractions of a step, from the end of the last one.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/strings.hpp"
#include "text/unit.hpp"

namespace apio::cc {

struct LearnedSite {
  bool hot = false;  // It ran too often to be timed, or to take a mark.
  double first = 0;  // When it was first and last passed.
  double last = 0;
  double share = 0;  // The time in its stretch.
};

struct LearnedMark {
  std::string site;
  unsigned nth = 1;  // Of the site's passes in a step.
  unsigned of = 1;
};

struct LearnedChange {
  std::string site;  // Whose stretch it is in.
  double at = 0;
};

struct LearnedField {
  std::vector<LearnedMark> fus;  // None if it changes before any site is passed.
  std::vector<LearnedMark> lus;  // None if the LU belongs at the end of the step.
  double window = 0;
  LearnedChange first_change;
  LearnedChange last_change;
  std::set<std::string> changes_in;  // Sites.
  std::set<std::string> ghosts_change_in;
  bool has_ghosts = false;
  double hash_share = 0;  // The time for one pass over it.
};

// An entry of a compilation database.
struct CompileCommand {
  std::string directory;
  std::string file;  // It may be relative to the directory.
  Words words;
};

struct LearnedRun {
  // Whether the measured build had this source, here or in a copy of the tree elsewhere. In that
  // case, all paths are changed to those of this tree. `has_steps` vouches for a source that
  // differs.
  bool adopt(const std::string& path, const std::string& contents, bool has_steps);
  // Throws Failure unless the file is as it was. In one with no sites, literals may differ.
  void require_same(const std::string& path, const std::string& contents, bool has_sites) const;

  std::string report;                          // Its path.
  std::map<std::string, LearnedSite> sites;    // Those that ran.
  std::map<std::string, LearnedField> fields;  // Those that changed.
  std::string step_begins_after;               // A site.
  std::vector<CompileCommand> sources;
  // By the name of a file of the user's: the digests of its bytes, and of its other tokens.
  std::map<std::string, std::set<std::string>> digests;
};

// Gives nothing for the report of a build without --apio-measure. Throws Failure.
std::optional<LearnedRun> read_learned_run(const std::string& report);

// What a measured build tells the run about one source, and the user's files that it reads.
std::string describe_source(const CompileCommand& source, const std::vector<const File*>& files);

}  // namespace apio::cc
