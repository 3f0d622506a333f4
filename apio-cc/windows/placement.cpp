// --apio-auto.
#include "learn/edits.hpp"
#include "windows/analysis.hpp"

namespace apio::cc {
namespace {

using Kind = Node::Kind;

constexpr std::size_t most_fus = 200;
constexpr std::size_t most_operands = 3;
constexpr std::size_t most_work = 50'000'000;  // Fields times nodes.
// The fraction of a step that directives must gain to go in another source than the time loop's,
// or in a function in a header.
constexpr double worth_another_unit = 0.02;
constexpr double worth_inlining = 0.01;
constexpr double rounding = 1e-12;

// Places the directives of one field, trying each unit in turn. With `by_name` they name the field,
// so its array need not be known, nor have a spelling where they stand.
class Placer {
 public:
  Placer(Analysis& analysis, Id field, bool by_name)
      : analysis_(analysis),
        field_(field),
        by_name_(by_name),
        updated_(windows_.updating_instances(field)) {}

  // Returns the best placement, and leaves its marks in the windows. With none, `failure` says why.
  std::vector<Placed> run() {
    if (!find_clean_nodes()) return {};
    const std::size_t marks = windows_.marks().size();
    std::vector<Placed> best;
    double longest = -1;
    Explanation first_failure;
    for (const Id unit : units()) {
      unit_ = unit;
      placed_.clear();
      if (place_lus() && place_fus()) {
        const double fraction = std::min(score(), 1.0);
        if (best.empty() || fraction > longest + worth_another_unit)
          std::tie(best, longest) = std::pair(placed_, fraction);
      } else if (first_failure.reason.empty()) {
        first_failure = failure;
      }
      windows_.keep_marks(marks);
    }
    failure = first_failure;
    if (by_name_ && !best.empty() && longest < near_zero) {
      best.clear();
      failure = explain_short(analysis_, field_);
      failure.reason = "its window would be near zero: " + failure.reason;
    }
    for (const Placed& each : best) mark(each);
    return best;
  }

  Explanation failure;

 private:
  bool fail(Explanation why) {
    failure = std::move(why);
    return false;
  }

  // If the array has escaped, that is a more useful reason than `otherwise`.
  Explanation blame_escape(const std::string& otherwise) const {
    if (const auto havoc = blame_havoc()) return *havoc;
    for (const Id address : windows_.addresses(field_)) {
      if (const auto escape = explain_escape(execution_, address)) return *escape;
    }
    return {otherwise, learn_from_a_run};
  }

  // Code that is not followed may leave no point for a mark, in the function that has it.
  std::optional<Explanation> blame_havoc() const {
    for (Id node = 1; node < trace_.nodes.size(); ++node) {
      for (const Access& access : trace_.accesses_of(node)) {
        if (access.kind == Access::havoc && trace_.in_time_loop(trace_.nodes[node].loop))
          return explain(execution_, access, 0);
      }
    }
    return std::nullopt;
  }

  // The last statement of the step that may change the field.
  std::string last_update() const {
    const Ids nodes = windows_.updaters(field_);
    const auto last = std::find_if(nodes.rbegin(), nodes.rend(), [&](Id node) {
      return trace_.in_time_loop(trace_.nodes[node].loop);
    });
    if (last == nodes.rend()) return "the start of the step";
    const Access& write = *windows_.surest_write(*last, field_);
    return "its last update, at " +
           program_.file_and_line(user_location(execution_, write.location, write.context)) + ",";
  }

  Id unit_of(Id instance) const {
    return program_.functions[program_.items[trace_.instances[instance].item].function].unit;
  }

  // The units to try: the time loop's, then those that update the field. They are sorted by path,
  // so that the compilation of each source makes the same choice.
  Ids units() const {
    std::map<std::string, Id> others;
    for (Id instance = 1; instance < trace_.instances.size(); ++instance) {
      if (!updated_[instance] || !trace_.in_time_loop(trace_.instances[instance].loop)) continue;
      others[program_.units[unit_of(instance)].path] = unit_of(instance);
    }
    Ids all{unit_of(profile_.time_loop())};
    for (const auto& [path, unit] : others) {
      if (unit != all.front()) all.push_back(unit);
    }
    return all;
  }

  // The node's point, if it may take a directive. A caller in another source may be reordered
  // without our knowing, so it must itself update the field, which ties it to the other updates.
  const InsertionPoint* point_at(Id node) const {
    const InsertionPoint* point = points_.at(node);
    if (point == nullptr || point->unit != unit_) return nullptr;
    Id caller = trace_.nodes[node].instance;
    while (caller != 0 && unit_of(caller) == unit_) caller = trace_.instances[caller].parent;
    return updated_[caller] || !trace_.in_time_loop(trace_.instances[caller].loop) ? point
                                                                                   : nullptr;
  }

  bool is_boundary(Id node, Kind kind) const {
    if (trace_.nodes[node].kind != kind) return false;
    const Value operand = trace_.event_of(node).operand;
    return any_of(windows_.streams(field_),
                  [&](Id each) { return windows_.may_be(operand, each); });
  }
  bool is_boundary(Id node) const {
    return is_boundary(node, Kind::begin_step) || is_boundary(node, Kind::end_step);
  }

  Ids arrays_of(Id address) const { return by_name_ ? windows_.addresses(field_) : Ids{address}; }

  // Finds, for each node, the array that the step will end with, if nothing changes it until then.
  bool find_clean_nodes() {
    std::map<Id, Ids> ends;
    for (const Mark& end : windows_.marks()) {
      if (!is_boundary(end.node, Kind::end_step)) continue;
      if (end.event.parallel)
        return fail({"its step ends inside an OpenMP parallel region, at " +
                         program_.file_and_line(
                             user_location(execution_, end.event.location, end.event.context)),
                     "move the step calls out of the region"});
      for (const auto& [field, value] : end.event.fields) {
        if (field != field_) continue;
        if (!by_name_ && !windows_.is_surely(value, windows_.sole_address(value))) {
          const Location location =
              user_location(execution_, end.event.location, end.event.context);
          return fail(blame_escape("which array it is cannot be told at " +
                                   program_.file_and_line(location)));
        }
        ends[by_name_ ? Places::anywhere : windows_.sole_address(value)].push_back(end.node);
        at_ends_.insert(value);
      }
    }
    if (ends.empty() || profile_.time_loop() == 0)
      return fail({"no time loop with its steps is seen", learn_from_a_run});
    clean_.assign(trace_.nodes.size(), 0);
    std::vector<bool> disqualified(trace_.nodes.size());
    for (const auto& [address, nodes] : ends) {
      Ids last;
      for (const Id node : nodes) append(last, trace_.nodes[node].before);
      const auto inside = [&](Id node) { return !is_boundary(node); };
      const auto leads = trace_.ancestors(last, inside);
      Ids writes;
      for (Id node = 1; node < trace_.nodes.size(); ++node) {
        const auto changes = [&](Id array) {
          return windows_.changes_at(node, array) ||
                 (trace_.nodes[node].kind == Kind::fu &&
                  execution_.memory().may_alias(trace_.event_of(node).operand,
                                                execution_.places().only(array)));
        };
        if (leads[node] && any_of(arrays_of(address), changes)) writes.push_back(node);
      }
      const auto dirty = trace_.ancestors(writes, inside);
      for (Id node = 1; node < trace_.nodes.size(); ++node) {
        if (!leads[node]) continue;
        disqualified[node] = disqualified[node] || dirty[node] || clean_[node] != 0;
        clean_[node] = disqualified[node] ? 0 : address;
      }
    }
    return true;
  }

  // The shortest expressions for `address` at `node` that can be evaluated wherever the point runs.
  std::vector<std::string> operands(const InsertionPoint& point, Id node, Id address) {
    if (by_name_) return {""};
    std::vector<std::string> found;
    for (const auto& [text, value] : points_.spellings(node)) {
      const bool indexes = text.find('[') != std::string::npos || includes(text, "(0");
      const auto is_valid = [&, &text = text](Id other) {
        const auto there = points_.spellings(other).find(text);
        // Only an element that is a field is known to exist.
        return there != points_.spellings(other).end() && (!indexes || is_field(there->second));
      };
      if (windows_.is_surely(value, address) && all_of(point.nodes, is_valid))
        found.push_back(text);
    }
    std::stable_sort(found.begin(), found.end(),
                     [](auto& a, auto& b) { return a.size() < b.size(); });
    return found;
  }

  bool is_field(Value value) const {
    for (Id field = 1; field < trace_.fields.size(); ++field) {
      if (contains(windows_.addresses(field), windows_.sole_address(value))) return true;
    }
    return false;
  }

  Event event_of(const Placed& placed, Id node) {
    const State& state = points_.saved(node).state;
    const Value operand = by_name_ ? execution_.address_of(state, trace_.fields[field_])
                                   : points_.spellings(node).at(placed.operand);
    Event event = execution_.event_at(state, placed.kind, operand);
    if (by_name_) event.fields = {{event.named = field_, operand}};
    event.location = placed.point->location;
    event.context = trace_.instance_of(node).context;
    return event;
  }

  void mark(const Placed& placed) {
    for (const Id node : placed.point->nodes) windows_.add({node, event_of(placed, node), true});
  }

  void add(const Placed& placed) { mark(placed_.emplace_back(placed)); }

  // Whether the LU is harmless at this node: it queues this field in its final state, or nothing.
  bool suits(const Placed& lu, Id node) {
    const Event event = event_of(lu, node);
    const Id address = by_name_ ? Places::anywhere : windows_.sole_address(event.operand);
    if (!by_name_ && trace_.calls_unseen && execution_.memory().escaped_at(address) == 0)
      return false;
    if (!by_name_ && !windows_.is_surely(event.operand, address)) return false;
    if (!any_of(event.fields, [&](auto& entry) { return windows_.in_step(node, entry.first); })) {
      return !trace_.calls_unseen || !event.fields.empty() ||
             !execution_.memory().has_escaped(address);
    }
    for (const Access& write : execution_.pending_writes(points_.saved(node).state)) {
      for (const Id array : arrays_of(address)) {
        if (windows_.changes(write, array)) return fail(explain(execution_, write, array));
      }
    }
    return clean_[node] == address && is_here(node, address) && point_at(node) != nullptr;
  }

  bool is_here(Id node, Id address) {
    const Value here = execution_.address_of(points_.saved(node).state, trace_.fields[field_]);
    if (!by_name_) return windows_.is_surely(here, address);
    return at_ends_.count(here) != 0;
  }

  std::optional<Placed> lu_at(Id node) {
    const InsertionPoint* point = clean_[node] != 0 ? point_at(node) : nullptr;
    if (point == nullptr || !is_here(node, clean_[node])) return std::nullopt;
    for (const std::string& operand : operands(*point, node, clean_[node])) {
      Placed lu{point, Kind::lu, operand};
      if (all_of(point->nodes, [&](Id each) { return suits(lu, each); })) return lu;
    }
    return std::nullopt;
  }

  bool queues(const Placed& lu, Id node) {
    if (by_name_) return clean_[node] != 0;
    return windows_.is_surely(points_.spellings(node).at(lu.operand), clean_[node]);
  }

  // Puts an LU at the first suitable point on each path. A second LU in a step would withdraw the
  // first, so a point that leads to another LU is passed over.
  bool place_lus() {
    failure =
        blame_escape("no LU can name it between " + last_update() + " and the end of the step");
    Ids begins;
    for (const Mark& begin : windows_.marks()) {
      if (is_boundary(begin.node, Kind::begin_step) &&
          trace_.in_time_loop(trace_.nodes[begin.node].loop)) {
        begins.push_back(begin.node);
      }
    }
    const auto in_step = [&](Id node) { return !is_boundary(node, Kind::end_step); };
    std::vector<bool> early(trace_.nodes.size());  // It leads to a point that was once chosen.
    const auto is_early = [&](const Placed& lu) {
      return any_of(lu.point->nodes, [&](Id node) { return early[node] && queues(lu, node); });
    };
    std::map<Location, Placed> chosen;
    do {
      chosen.clear();
      trace_.descendants(begins, [&](Id node) {
        const auto lu = early[node] ? std::nullopt : lu_at(node);
        if (!lu || is_early(*lu)) return in_step(node);
        chosen.emplace(lu->point->location, *lu);
        return false;
      });
      Ids before;
      for (const auto& [location, lu] : chosen) {
        for (const Id node : lu.point->nodes) {
          if (queues(lu, node)) append(before, trace_.nodes[node].before);
        }
      }
      trace_.ancestors(before, [&](Id node) {
        const bool fresh = !early[node];
        early[node] = true;
        return fresh && !is_boundary(node);
      });
    } while (any_of(chosen, [&](const auto& entry) { return is_early(entry.second); }));
    for (const auto& [location, lu] : chosen) add(lu);
    return !chosen.empty();
  }

  double score() { return profile_.sum(profile_.cover(windows_.of_field(field_)), most_fus); }

  // The points on the way to a write that could take its FU, outermost first: those ahead of the
  // statements that it lies in, and the nearest other one.
  std::vector<Placed> fu_candidates(const Window& window, const Conflict& conflict) {
    const Ids path = window.path_to(conflict.at);
    std::set<Id> around;
    for (Id id = trace_.nodes[path.back()].instance; id != 0; id = trace_.instances[id].parent)
      around.insert(id);
    std::vector<Placed> found;
    for (std::size_t i = path.size() - 1; i > 0; --i) {
      const InsertionPoint* point = point_at(path[i]);
      const bool encloses = trace_.nodes[path[i]].kind == Kind::point &&
                            around.erase(trace_.nodes[path[i]].instance) != 0;
      if (point == nullptr || (!encloses && !found.empty())) continue;
      std::vector<std::string> texts = operands(*point, path[i], window.address);
      // An FU of the current buffer releases its earlier buffers too.
      if (texts.empty() && window.queued.size() == windows_.streams(field_).size()) {
        const Value now =
            execution_.address_of(points_.saved(path[i]).state, trace_.fields[field_]);
        if (windows_.is_surely(now, windows_.sole_address(now)))
          texts = operands(*point, path[i], windows_.sole_address(now));
      }
      for (std::size_t k = std::min(texts.size(), most_operands); k-- > 0;)
        found.push_back({point, Kind::fu, texts[k]});
    }
    std::reverse(found.begin(), found.end());
    return found;
  }

  bool add_fu_before(const Window& window, const Conflict& conflict) {
    const std::size_t marks = windows_.marks().size();
    std::optional<Placed> best;
    double longest = 0;
    for (const Placed& fu : fu_candidates(window, conflict)) {
      mark(fu);
      const double fraction = score() - (fu.point->inlined.empty() ? 0 : worth_inlining);
      windows_.keep_marks(marks);
      if (!best || fraction > longest + rounding) std::tie(best, longest) = std::pair(fu, fraction);
    }
    if (best) add(*best);
    if (best && placed_.size() <= most_fus) return true;
    if (conflict.access == nullptr) {
      const Location end = trace_.event_of(window.open_nodes[conflict.at].node).location;
      return fail({"its window would reach the caller of the function at " +
                       program_.file_and_line(end) + ", which is not seen",
                   "pass --apio-compdb=DIR to see the other sources"});
    }
    Explanation why = explain(execution_, *conflict.access, window.address);
    why.reason += ", and no FU can go there";
    return fail(why);
  }

  // The first of the field's windows that still reaches a write.
  std::optional<Window> unprotected() {
    for (Window& window : windows_.of_field(field_)) {
      if (!window.conflicts.empty()) return std::move(window);
    }
    return std::nullopt;
  }

  bool place_fus() {
    const std::vector<Placed> lus = placed_;
    const std::size_t marks = windows_.marks().size();
    while (const std::optional<Window> window = unprotected()) {
      if (!add_fu_before(*window, window->conflicts.front())) return false;
    }
    drop_needless_fus(lus.size(), marks);
    // An LU queues only what an FU has released since the last LU.
    for (const Placed& lu : lus) {
      if (any_of(lu.point->nodes, [&](Id node) { return lacks_fu(lu, node); })) {
        add({lu.point, Kind::fu, lu.operand});
      }
    }
    return true;
  }

  // An FU is needless if one that was placed later stands nearer to the same write.
  void drop_needless_fus(std::size_t first, std::size_t marks) {
    const auto mark_all_but = [&](std::size_t left_out) {
      windows_.keep_marks(marks);
      for (std::size_t i = first; i < placed_.size(); ++i) {
        if (i != left_out) mark(placed_[i]);
      }
    };
    for (std::size_t i = first; i + 1 < placed_.size();) {
      mark_all_but(i);
      if (!unprotected()) {
        placed_.erase(placed_.begin() + static_cast<std::ptrdiff_t>(i));
      } else {
        ++i;
      }
    }
    mark_all_but(placed_.size());
  }

  bool lacks_fu(const Placed& lu, Id node) {
    const Id address = clean_[node];
    if (!queues(lu, node)) return false;
    bool lacks = false;
    trace_.ancestors(trace_.nodes[node].before, [&](Id id) {
      bool released = false;
      for (const Id index : windows_.marks_at(id)) {
        const Event& event = windows_.marks()[index].event;
        if (by_name_ ? event.named != field_
                     : event.named != 0 || !windows_.is_surely(event.operand, address))
          continue;
        lacks = lacks || event.kind == Kind::lu;
        released = released || event.kind == Kind::fu;
      }
      lacks = lacks || trace_.nodes[id].before.empty();
      return !released && !lacks && !profile_.is_unlikely(id);
    });
    return lacks;
  }

  Analysis& analysis_;
  Execution& execution_ = analysis_.execution;
  const Program& program_ = analysis_.program;
  const Trace& trace_ = analysis_.trace;
  Windows& windows_ = analysis_.windows;
  InsertionPoints& points_ = analysis_.points;
  const Profile& profile_ = analysis_.profile;
  Id field_;
  bool by_name_;
  std::set<Value> at_ends_;  // Where the field is when a step ends.
  Id unit_ = 0;
  std::vector<bool> updated_;  // By instance: whether it may change the field.
  Ids clean_;                  // By node: what find_clean_nodes() found, or 0.
  std::vector<Placed> placed_;
};

// Whether marks for its names would be for this field alone.
bool has_names_of_its_own(const Trace& trace, Id field) {
  const Words& names = trace.fields[field].literals;
  return !names.empty() && !any_of(trace.fields, [&](const Field& other) {
    return &other != &trace.fields[field] && intersect(other.literals, names);
  });
}

std::string call_for(const Placed& mark, const Field& field) {
  const std::string function = mark.kind == Kind::fu ? "apio_iwait" : "apio_iwrite";
  if (!mark.operand.empty()) return function + "(" + mark.operand + ");";
  std::string calls;
  for (const std::string& name : field.literals)
    calls += weak_call(function + "_field", c_string(name));
  return calls;
}

}  // namespace

Placement place_directives(
    Analysis& analysis, TextEdits& edits,
    const std::function<bool(Id field, const std::vector<Placed>&)>& accepts) {
  const Program& program = analysis.program;
  Placement placement;
  std::set<std::tuple<Location, Kind, std::string>> calls;  // At one point, the FUs come first.
  for (Id field = 1; field < analysis.trace.fields.size(); ++field) {
    if (!analysis.windows.of_field(field).empty()) continue;
    if (!program.unsupported.empty() || field * analysis.trace.nodes.size() > most_work) {
      const char* too_large = "a program of this size has too many fields to place them all";
      placement.copied[field] = {program.unsupported.empty() ? too_large : program.unsupported,
                                 learn_from_a_run};
      continue;
    }
    const std::size_t marks = analysis.windows.marks().size();
    Placer placer(analysis, field, false);
    std::vector<Placed> placed = placer.run();
    if (placed.empty() && has_names_of_its_own(analysis.trace, field)) {
      Placer by_name(analysis, field, true);
      placed = by_name.run();
      placer.failure = by_name.failure;
    }
    if (placed.empty() || !accepts(field, placed)) {
      analysis.windows.keep_marks(marks);
      placement.copied[field] = placer.failure;
      continue;
    }
    placement.placed.insert(field);
    for (const Placed& each : placed) {
      if (!program.units[each.point->unit].own) continue;
      calls.emplace(each.point->location, each.kind, call_for(each, analysis.trace.fields[field]));
      add_inlining(program, each.point->inlined, edits);
    }
  }
  for (const auto& [location, kind, code] : calls) insert_code(program, location, code, edits);
  return placement;
}

}  // namespace apio::cc
