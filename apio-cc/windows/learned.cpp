#include "windows/learned.hpp"

namespace apio::cc {
namespace {

// For each block item, the one whose site starts the stretch that it is in; or 0.
Ids find_stretches(const Program& program) {
  Ids stretches(program.items.size());
  std::map<Id, Id> last;  // By block.
  for (Id id = 1; id < program.items.size(); ++id) {
    const BlockItem& item = program.items[id];
    Id& site = last[item.block];
    if (item.has_site || item.is_case || item.block == 0) site = item.has_site ? id : 0;
    stretches[id] = site;
  }
  return stretches;
}

// Relates the trace's instances to the run's sites.
class Sites {
 public:
  Sites(const Analysis& analysis, const LearnedRun& run) : analysis_(analysis), run_(run) {}

  // The item with the site, or 0.
  Id stretch_of(Id instance) const { return stretches_[trace_.instances[instance].item]; }

  const std::string& name(Id item) {
    std::string& known = names_[item];
    if (known.empty()) known = site_name(analysis_.program, analysis_.program.items[item]);
    return known;
  }

  // Null if it never ran.
  const LearnedSite* seen(Id item) {
    const auto found = run_.sites.find(name(item));
    return found != run_.sites.end() ? &found->second : nullptr;
  }

  // The innermost instance around this one that has a site which is not hot; or 0.
  Id enclosing(Id instance) {
    for (; instance != 0; instance = trace_.instances[instance].parent) {
      const Id item = stretch_of(instance);
      if (item != 0 && (seen(item) == nullptr || !seen(item)->hot)) break;
    }
    return instance;
  }

 private:
  const Analysis& analysis_;
  const Trace& trace_ = analysis_.trace;
  const LearnedRun& run_;
  const Ids stretches_ = find_stretches(analysis_.program);
  std::map<Id, std::string> names_;
};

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
      if (names.size() == 1) add_sure_writes(field, updating);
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
                             const std::string& site, const LearnedSite& seen) {
    if (!field.has_ghosts || access.kind != Access::write) return false;
    const bool is_brief = access.callee != 0 || seen.share < field.hash_share / 2;
    return field.ghosts_change_in.count(site) != 0 || (is_brief && !access.conditional);
  }

  void add_sure_writes(Id field, const std::vector<bool>& updating) {
    const std::string& name = trace_.fields[field].literals.front();
    const LearnedField& learned = run_.fields.at(name);
    // A stretch that also runs for other arrays is no place for this field's FU.
    std::map<std::pair<Id, Id>, bool> updates;  // By item with a site, and context.
    for (Id id = 1; id < trace_.instances.size(); ++id) {
      const Instance& instance = trace_.instances[id];
      if (trace_.in_time_loop(instance.loop))
        updates[{sites_.stretch_of(id), instance.context}] |= updating[id];
    }
    std::set<Id> shared;
    for (const auto& [key, does] : updates) {
      if (!does) shared.insert(key.first);
    }
    for (const Id node : windows_.updaters(field)) {
      Id instance = sites_.enclosing(trace_.nodes[node].instance);
      if (instance == 0 || !trace_.in_time_loop(trace_.nodes[node].loop)) continue;
      const std::string& site = sites_.name(sites_.stretch_of(instance));
      const LearnedSite* seen = sites_.seen(sites_.stretch_of(instance));
      if (learned.changes_in.count(site) != 0 ||
          !any_of(trace_.accesses_of(node), [&](const Access& access) {
            return is_sure(access, field) &&
                   (seen == nullptr || !is_ghost_write(access, learned, site, *seen));
          })) {
        continue;
      }
      while (seen != nullptr && shared.count(sites_.stretch_of(instance)) != 0) {
        const Id outer = sites_.enclosing(trace_.instances[instance].parent);
        if (outer == 0 || !trace_.in_time_loop(trace_.instances[outer].loop)) break;
        instance = outer;
      }
      amendments_.sure_writes.emplace(sites_.name(sites_.stretch_of(instance)), name);
    }
  }

  void add_harmless(const std::vector<bool>& harmful) {
    std::map<std::string, bool> harmless;
    for (Id id = 1; id < trace_.instances.size(); ++id) {
      const Id item = sites_.stretch_of(id);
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
  Sites sites_{analysis_, run_};
};

}  // namespace

double measured_window(const Analysis& analysis, const LearnedRun& run,
                       const std::vector<Placed>& marks) {
  const Trace& trace = analysis.trace;
  Sites sites(analysis, run);
  double first_fu = 1;
  double last_lu = 0;
  for (const Placed& mark : marks) {
    const bool is_lu = mark.kind == Node::Kind::lu;
    const auto is_its_lu = [&](const Placed& other) {
      return other.kind == Node::Kind::lu && other.point == mark.point;
    };
    if (!is_lu && any_of(marks, is_its_lu)) continue;
    for (const Id node : mark.point->nodes) {
      const Id instance = sites.enclosing(trace.nodes[node].instance);
      const LearnedSite* seen = instance != 0 ? sites.seen(sites.stretch_of(instance)) : nullptr;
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
