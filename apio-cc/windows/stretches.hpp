// Relates the trace's statements to the sites of a measured run.
#pragma once

#include "interpret/trace.hpp"
#include "learn/run.hpp"

namespace apio::cc {

// A site is known here by its block item.
class Stretches {
 public:
  Stretches(const Program& program, const Trace& trace, const LearnedRun& run);

  // The site of the stretch that the item is in, within its own block; or 0.
  Id of_item(Id item) const { return of_item_[item]; }
  // The sites that are not hot and that lead to a statement, each with its context, innermost
  // first.
  std::vector<std::pair<Id, Id>> around(Location location, Id context);

  const std::string& name(Id site);
  // Null if it never ran.
  const LearnedSite* seen(Id site);

 private:
  void visit(Id id, Id function, Id site);

  const Program& program_;
  const Trace& trace_;
  const LearnedRun& run_;
  Ids of_item_;
  Ids outer_;                                      // By site: the one around it in its function.
  std::map<std::pair<Id, Location>, Id> site_at_;  // By function and statement.
  std::set<Id> visited_;
  std::map<Id, std::string> names_;
};

}  // namespace apio::cc
