// What is inserted at a source's sites: probes for a measured run, or the marks that it has
// learned.
#pragma once

#include "learn/run.hpp"
#include "learn/sites.hpp"
#include "text/unit.hpp"

namespace apio::cc {

// What the analysis of the whole program adds to a run's findings.
struct Amendments {
  std::set<std::string> taken;  // The fields that have other marks.
  // Sites and fields: a write that did not show in the run is sure to be to that field.
  std::set<std::pair<std::string, std::string>> sure_writes;
  std::set<std::string> harmless;  // The sites that never ran, but can change no learned field.

  template <class Archive>
  void serialize(Archive& archive) {
    archive(taken, sure_writes, harmless);
  }
};

// Code to insert, by index in a unit's sites.
using SiteCode = std::map<std::size_t, std::string>;

SiteCode probes(const std::vector<ProbeSite>& sites);
// Code that never ran may do anything, so it gets an FU for all the learned fields.
SiteCode learned_marks(const std::vector<ProbeSite>& sites, const LearnedRun& run,
                       const Amendments& amendments);

// The unit's files must have their texts.
void insert_at_sites(const Unit& unit, const std::vector<ProbeSite>& sites, const SiteCode& code,
                     Edits& edits);
// Has the program tell libapio about this source when it starts.
void insert_description(const Unit& unit, const std::string& json, Edits& edits);

// A call of one of the weak functions in apio/directives.h.
std::string weak_call(const std::string& function, const std::string& arguments);

}  // namespace apio::cc
