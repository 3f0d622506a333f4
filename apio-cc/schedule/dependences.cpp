// The dependence matrix of a block's segments, from every context in which the block runs.
#include "schedule/schedule.hpp"

namespace apio::cc {
namespace {

// A directive only has to keep its order with the writes and the other directives of its array.
enum UseBit : std::uint8_t { reads = 1, marks = 2, writes = 4 };

bool clash(unsigned a, unsigned b) {
  return (a != 0 && b != 0 && ((a | b) & writes) != 0) || (a & b & marks) != 0;
}

// What one segment does. Its uses are sets of UseBit.
struct Effects {
  std::map<Id, unsigned> places;
  unsigned escaped = 0;  // Its uses of memory that has escaped.
  unsigned outside = 0;  // Its uses through pointers that may lead to any such memory.
  bool ordered = false;
  bool barrier = false;
  bool sets_errno = false;
  Ids exits;  // The nodes outside the block that it leads to, as an exception does.
  Ids declares;
  Ids mentions;
};

class DependenceFinder {
 public:
  DependenceFinder(Execution& execution, const Block& block)
      : trace_(execution.trace()),
        memory_(execution.memory()),
        block_(block),
        effects_(block.segments.size()) {
    for (Id id = 1; id < trace_.instances.size(); ++id) {
      if (program_.items[trace_.instances[id].item].block != block.sequence) continue;
      for (Id context = trace_.instances[id].context; context != 0;
           context = trace_.contexts[context].parent) {
        running_.insert(trace_.contexts[context].function);
      }
    }
    for (Id id = 1; id < trace_.nodes.size(); ++id) add_node(id);
    add_errno();
    add_exits();
    for (std::size_t i = 0; i < effects_.size(); ++i) add_names(block.segments[i], effects_[i]);
  }

  std::vector<std::set<std::size_t>> run() const {
    std::vector<std::set<std::size_t>> after(effects_.size());
    std::map<Id, std::vector<std::tuple<std::size_t, Id, unsigned>>> by_root;
    for (std::size_t i = 0; i < effects_.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (conflict(effects_[i], effects_[j]) || conflict(effects_[j], effects_[i]))
          after[i].insert(j);
      }
      for (const auto& [place, uses] : effects_[i].places) {
        auto& earlier = by_root[places_[place].root];
        for (const auto& [j, other, other_uses] : earlier) {
          if (j != i && clash(uses, other_uses) && places_.may_overlap(place, other))
            after[i].insert(j);
        }
        earlier.emplace_back(i, place, uses);
      }
    }
    return after;
  }

 private:
  static bool conflict(const Effects& a, const Effects& b) {
    return a.barrier || (a.ordered && b.ordered) || (a.sets_errno && b.sets_errno) ||
           clash(a.outside, b.escaped) || intersect(a.declares, b.mentions);
  }

  void use(Effects& effects, Id address, UseBit how) const {
    const Id place = places_.array_of(places_.outermost_mixed(address));
    const Place& root = places_.root_of(place);
    if (root.kind == Place::local &&
        running_.count(trace_.frames.at(static_cast<Id>(root.key))) == 0)
      return;
    if (place == Places::anywhere || root.kind == Place::foreign) effects.outside |= how;
    if (memory_.has_escaped(places_[place].root)) effects.escaped |= how;
    if (root.is_memory()) effects.places[place] |= how;
  }

  void add_node(Id id) {
    const Node& node = trace_.nodes[id];
    const std::size_t segment = segment_of_[node.instance];
    if (segment == 0) return;
    Effects& effects = effects_[segment - 1];
    if (node.kind == Node::Kind::fu || node.kind == Node::Kind::lu) {
      for (const Id array : places_.members(trace_.events[node.event].operand))
        use(effects, array, marks);
    }
    for (const Access& access : trace_.accesses_of(id)) add_access(access, effects);
    for (const Id next : node.after) {
      if (segment_of_[trace_.nodes[next].instance] == 0) effects.exits.push_back(next);
    }
  }

  // Whether the place is part of a library's state, as optind and the result of localtime are.
  bool belongs_to_library(Id place) const {
    const Place& root = places_.root_of(place);
    if (root.kind == Place::heap) return root.key <= 0;
    return root.kind == Place::global && program_.globals[root.key].system &&
           !program_.globals[root.key].constant;
  }

  void add_access(const Access& access, Effects& effects) const {
    switch (access.kind) {
      // Unseen code may change what all code depends on, such as the rounding mode.
      case Access::unseen:
      case Access::havoc:
      case Access::barrier:
      case Access::uses_errno:
        effects.barrier = true;
        return;
      case Access::sets_errno:
        effects.sets_errno = true;
        return;
      // A library may use what it was given earlier: a stream's buffer, an MPI window or operation.
      // And a message or a lock may be what lets another thread or rank at that memory.
      case Access::ordered:
        effects.ordered = true;
        return use(effects, Places::anywhere, writes);
      default:
        if (belongs_to_library(access.place) && !is_mpi(access.callee)) {
          effects.ordered = true;
          // A pointer that a library stored, as strtod or MPI_Recv does, may lead into any memory.
          const Place& root = places_.root_of(access.place);
          effects.barrier = effects.barrier || (root.kind == Place::heap && root.key == 0);
        }
        use(effects, access.place, access.kind == Access::read ? reads : writes);
    }
  }

  // Some MPIs' handles are addresses in the library, and using one changes no state.
  bool is_mpi(Id function) const { return starts_with(program_.functions[function].name, "MPI_"); }

  // The nodes with an access that passes the test.
  template <class Test>
  Ids nodes_with(const Test& test) const {
    Ids found;
    for (Id id = 1; id < trace_.nodes.size(); ++id) {
      const auto passes = [&](const Access& access) { return test(trace_.nodes[id], access); };
      if (any_of(trace_.accesses_of(id), passes)) found.push_back(id);
    }
    return found;
  }

  // Which call was the last to set errno matters only if it is used afterwards. Unseen code may use
  // it, but cannot count on it past apio_end_step, which may set it too.
  void add_errno() {
    const auto with = [&](Access::Kind kind) {
      return nodes_with([&](const Node&, const Access& access) { return access.kind == kind; });
    };
    const auto before_use = trace_.ancestors(with(Access::uses_errno));
    const auto before_unseen = trace_.ancestors(
        with(Access::unseen), [&](Id id) { return trace_.nodes[id].kind != Node::Kind::end_step; });
    bool used = false;
    for (Id id = 1; id < trace_.nodes.size(); ++id) {
      const std::size_t segment = segment_of_[trace_.nodes[id].instance];
      if (segment == 0 || effects_[segment - 1].barrier || !effects_[segment - 1].sets_errno)
        continue;
      used = used || before_use[id] || before_unseen[id];
    }
    for (Effects& effects : effects_) effects.sets_errno = effects.sets_errno && used;
  }

  // After an exception, it matters which segments have run if the run goes on to use their results.
  void add_exits() {
    std::set<Id> written;
    for (const Effects& effects : effects_) {
      for (const auto& [place, uses] : effects.places) {
        if ((uses & writes) != 0) written.insert(places_[place].root);
      }
    }
    const Ids users = nodes_with([&](const Node& node, const Access& access) {
      if (access.kind == Access::barrier)
        return program_.functions[access.callee].name == "apio_end_step";
      return access.kind == Access::read && segment_of_[node.instance] == 0 &&
             written.count(places_[access.place].root) != 0;
    });
    const std::vector<bool> matters = trace_.ancestors(users);
    for (Effects& effects : effects_) {
      for (const Id exit : effects.exits) effects.barrier = effects.barrier || matters[exit];
    }
  }

  void add_names(const Segment& segment, Effects& effects) const {
    effects.barrier = effects.barrier || segment.pinned;
    for (const Id id : segment.items) {
      const BlockItem& item = program_.items[id];
      effects.ordered = effects.ordered || item.ordered;
      append(effects.declares, item.declares);
      append(effects.mentions, item.mentions);
    }
    // Types have names too, as in decltype(x), which no expression mentions.
    const std::string_view text = program_.source_of({block_.file, 0}).text;
    for (const std::string& word :
         words_in(text.substr(segment.text.begin, segment.text.end - segment.text.begin))) {
      const auto name = program_.name_ids.find(word);
      if (name != program_.name_ids.end()) effects.mentions.push_back(name->second);
    }
  }

  const Trace& trace_;
  const Memory& memory_;
  const Program& program_ = memory_.program();
  const Places& places_ = memory_.places();
  const Block& block_;
  std::vector<std::size_t> segment_of_ = segments_of_instances(trace_, block_);
  std::vector<Effects> effects_;
  std::set<Id> running_;  // The functions whose locals outlive a segment.
};

}  // namespace

std::vector<std::set<std::size_t>> dependences(Execution& execution, const Block& block) {
  return DependenceFinder(execution, block).run();
}

}  // namespace apio::cc
