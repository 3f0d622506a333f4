#include "windows/learned.hpp"

#include "windows/stretches.hpp"

namespace apio::cc {
namespace {

class Amender {
 public:
  Amender(Analysis& analysis, const LearnedRun& run, Amendments& amendments)
      : analysis_(analysis), run_(run), amendments_(amendments) {}

  void run() {
    std::set<std::string> unmodelled;
    for (const auto& [name, field] : run_.fields) {
      if (amendments_.taken.count(name) == 0) unmodelled.insert(name);
    }
    std::vector<bool> harmful(trace_.instances.size());
    for (Id field = 1; field < trace_.fields.size(); ++field) {
      const Words& names = trace_.fields[field].literals;
      const auto is_learned = [&](const std::string& name) {
        return run_.fields.count(name) != 0 && amendments_.taken.count(name) == 0;
      };
      if (!any_of(names, is_learned) || windows_.addresses(field).empty()) continue;
      for (const std::string& name : names) unmodelled.erase(name);
      const std::vector<bool> updating = windows_.updating_instances(field);
      for (Id id = 1; id < harmful.size(); ++id) harmful[id] = harmful[id] || updating[id];
      if (names.size() == 1) add_sure_writes(field);
    }
    if (unmodelled.empty() && analysis_.program.unsupported.empty()) add_harmless(harmful);
  }

 private:
  // Whether the access is sure to be to the field's own part of its array.
  bool is_sure(const Access& access, Id field) const {
    if (access.kind != Access::write && access.kind != Access::release) return false;
    return any_of(windows_.addresses(field), [&](Id address) {
      return windows_.changes(access, address) >= Certainty::likely &&
             !may_share_allocation(analysis_.execution, windows_, address, access);
    });
  }

  // The run has passed the write's statement, and the box did not change. That is what a write to
  // ghost cells does. But so does one that adds 0, or whose condition did not yet hold.
  static bool is_ghost_write(const Access& access, const LearnedField& field,
                             const std::string& site, const LearnedSite& seen, const Node& node) {
    if (!field.has_ghosts || access.kind != Access::write) return false;
    const bool is_brief = access.callee != 0 || node.cost < long_loop_trips / 100 ||
                          seen.share < field.hash_share / 2;
    return field.ghosts_change_in.count(site) != 0 || (is_brief && !access.conditional);
  }

  // By function: the contexts in which the step runs it.
  std::map<Id, std::set<Id>> find_contexts() const {
    std::map<Id, std::set<Id>> contexts;
    for (Id node = 1; node < trace_.nodes.size(); ++node) {
      if (!trace_.in_time_loop(trace_.nodes[node].loop)) continue;
      for (const Access& access : trace_.accesses_of(node))
        contexts[trace_.contexts[access.context].function].insert(access.context);
    }
    return contexts;
  }

  void add_sure_writes(Id field) {
    const std::string& name = trace_.fields[field].literals.front();
    const LearnedField& learned = run_.fields.at(name);
    std::map<Id, std::set<Id>> writing;  // By site: the contexts in which it leads to a write.
    std::set<std::vector<std::pair<Id, Id>>> unexplained;
    for (const Id node : windows_.updaters(field)) {
      for (const Access& access : trace_.accesses_of(node)) {
        if (!trace_.in_time_loop(trace_.nodes[node].loop) || !is_sure(access, field)) continue;
        const auto around = sites_.around(access.location, access.context);
        for (const auto& [site, context] : around) writing[site].insert(context);
        if (around.empty()) continue;
        const std::string& site = sites_.name(around.front().first);
        const LearnedSite* seen = sites_.seen(around.front().first);
        if (seen == nullptr) amendments_.sure_writes.emplace(site, name);
        if (seen != nullptr && learned.changes_in.count(site) == 0 &&
            !is_ghost_write(access, learned, site, *seen, trace_.nodes[node])) {
          unexplained.insert(around);
        }
      }
    }
    // A stretch that also runs for other arrays is no place for this field's FU.
    for (const auto& around : unexplained) {
      Id chosen = 0;
      for (const auto& [site, context] : around) {
        if (sites_.seen(site) == nullptr) break;
        chosen = site;
        if (contexts_[trace_.contexts[context].function].size() <= writing[site].size()) break;
      }
      amendments_.sure_writes.emplace(sites_.name(chosen), name);
    }
  }

  void add_harmless(const std::vector<bool>& harmful) {
    std::map<std::string, bool> harmless;
    for (Id id = 1; id < trace_.instances.size(); ++id) {
      const Id item = sites_.of_item(trace_.instances[id].item);
      if (item == 0 || sites_.seen(item) != nullptr) continue;
      bool& so_far = harmless.try_emplace(sites_.name(item), true).first->second;
      so_far =
          so_far && !harmful[id] && analysis_.points.is_fully_traced(trace_.instances[id].context);
    }
    for (const auto& [site, is] : harmless) {
      if (is) amendments_.harmless.insert(site);
    }
  }

  Analysis& analysis_;
  const Trace& trace_ = analysis_.trace;
  Windows& windows_ = analysis_.windows;
  const LearnedRun& run_;
  Amendments& amendments_;
  Stretches sites_{analysis_.program, trace_, run_};
  std::map<Id, std::set<Id>> contexts_ = find_contexts();
};

}  // namespace

double measured_window(const Analysis& analysis, const LearnedRun& run,
                       const std::vector<Placed>& marks) {
  const Trace& trace = analysis.trace;
  Stretches sites(analysis.program, trace, run);
  double first_fu = 1;
  double last_lu = 0;
  for (const Placed& mark : marks) {
    const bool is_lu = mark.kind == Node::Kind::lu;
    const auto is_its_lu = [&](const Placed& other) {
      return other.kind == Node::Kind::lu && other.point == mark.point;
    };
    if (!is_lu && any_of(marks, is_its_lu)) continue;
    for (const Id node : mark.point->nodes) {
      // A site that ran too often has no times, but one around it has.
      Id instance = trace.nodes[node].instance;
      const LearnedSite* seen = nullptr;
      for (; instance != 0; instance = trace.instances[instance].parent) {
        const Id site = sites.of_item(trace.instances[instance].item);
        seen = site != 0 ? sites.seen(site) : nullptr;
        if (site != 0 && (seen == nullptr || !seen->hot)) break;
      }
      if (seen == nullptr || !trace.in_time_loop(trace.nodes[node].loop)) continue;
      if (is_lu)
        last_lu = std::max(last_lu, instance == trace.nodes[node].instance ? seen->last : 1);
      if (!is_lu) first_fu = std::min(first_fu, seen->first);
    }
  }
  return std::min(first_fu + 1 - last_lu, 1.0);
}

void amend(Analysis& analysis, const LearnedRun& run, Amendments& amendments) {
  Amender(analysis, run, amendments).run();
}

}  // namespace apio::cc
