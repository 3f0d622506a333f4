// The dependence matrix of a block's segments, from every context in which the block runs.
#include <algorithm>

#include "base/strings.hpp"
#include "schedule/segments.hpp"

namespace apio::cc {
namespace {

using Kind = Access::Kind;

// A directive only has to keep its place among the writes and the other directives of its array.
enum Use : std::uint8_t { reads = 1, marks = 2, writes = 4 };

bool clash(unsigned a, unsigned b) {
  return (a != 0 && b != 0 && ((a | b) & writes) != 0) || (a & b & marks) != 0;
}

struct Effects {
  std::map<Id, unsigned> places;
  unsigned escaped = 0;  // Its uses of what unseen code knows.
  unsigned outside = 0;  // Its uses of what may be any of that.
  bool ordered = false;
  bool barrier = false;
  bool sets_errno = false;
  Ids exits;  // The nodes outside the block that it leads to, as an exception does.
  Ids declares;
  Ids mentions;
};

class DependenceFinder {
 public:
  DependenceFinder(Interpreter& interpreter, const Block& block)
      : program_(interpreter.program()),
        trace_(interpreter.trace()),
        places_(interpreter.places()),
        memory_(interpreter.memory()),
        block_(block),
        segment_of_(segments_of_instances(trace_, block)),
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

  std::vector<std::vector<std::size_t>> run() const {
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
    std::vector<std::vector<std::size_t>> lists;
    lists.reserve(after.size());
    for (const auto& set : after) lists.emplace_back(set.begin(), set.end());
    return lists;
  }

 private:
  static bool conflict(const Effects& a, const Effects& b) {
    return a.barrier || (a.ordered && b.ordered) || (a.sets_errno && b.sets_errno) ||
           clash(a.outside, b.escaped) ||
           std::find_first_of(a.declares.begin(), a.declares.end(), b.mentions.begin(),
                              b.mentions.end()) != a.declares.end();
  }

  void use(Effects& effects, Id address, Use how) const {
    const Id place = places_.array_of(places_.outermost_mixed(address));
    const Place& root = places_[places_[place].root];
    if (root.kind == Place::Kind::local &&
        running_.count(trace_.frames.at(static_cast<Id>(root.key))) == 0)
      return;
    if (place == Places::anywhere || root.kind == Place::Kind::foreign) effects.outside |= how;
    if (memory_.escaped_at(places_[place].root) <= memory_.epoch()) effects.escaped |= how;
    if (root.is_memory()) effects.places[place] |= how;
  }

  void add_node(Id id) {
    const Node& node = trace_.nodes[id];
    const std::size_t segment = segment_of_[node.instance];
    if (segment == 0) return;
    Effects& effects = effects_[segment - 1];
    if (node.kind == Node::Kind::fu || node.kind == Node::Kind::lu) {
      for (const Id array : places_.members(trace_.events[node.detail].operand))
        use(effects, array, marks);
    }
    for (Id i = node.first_access; i < node.last_access; ++i)
      add_access(trace_.accesses[i], effects);
    for (const Id next : node.after) {
      if (segment_of_[trace_.nodes[next].instance] == 0) effects.exits.push_back(next);
    }
  }

  // Such as optind, or what localtime returns.
  bool belongs_to_library(Id place) const {
    const Place& root = places_[places_[place].root];
    if (root.kind == Place::Kind::heap) return root.key <= 0;
    return root.kind == Place::Kind::global && program_.globals[root.key].system &&
           !program_.globals[root.key].constant;
  }

  // A pointer that a library stored, as strtod or MPI_Recv does, may lead into any memory.
  bool is_filled_in(Id place) const {
    const Place& root = places_[places_[place].root];
    return root.kind == Place::Kind::heap && root.key == 0;
  }

  void add_access(const Access& access, Effects& effects) const {
    switch (access.kind) {
      // Unseen code may change what all code depends on, such as the rounding mode.
      case Kind::unseen:
      case Kind::havoc:
      case Kind::barrier:
      case Kind::uses_errno:
        effects.barrier = true;
        return;
      case Kind::sets_errno:
        effects.sets_errno = true;
        return;
      // A library may use what it was given earlier: a stream's buffer, an MPI window or operation.
      // And a message or a lock may be what lets another thread or rank at that memory.
      case Kind::ordered:
        effects.ordered = true;
        return use(effects, Places::anywhere, writes);
      default:
        if (belongs_to_library(access.place) && !is_mpi(access.cause)) {
          effects.ordered = true;
          effects.barrier = effects.barrier || is_filled_in(access.place);
        }
        use(effects, access.place, access.kind == Kind::read ? reads : writes);
    }
  }

  // Some MPIs' handles are addresses in the library.
  bool is_mpi(Id function) const { return starts_with(program_.functions[function].name, "MPI_"); }

  // The nodes with an access that passes the test.
  template <class Test>
  Ids nodes_with(const Test& test) const {
    Ids found;
    for (Id id = 1; id < trace_.nodes.size(); ++id) {
      const Node& node = trace_.nodes[id];
      if (std::any_of(trace_.accesses.begin() + node.first_access,
                      trace_.accesses.begin() + node.last_access,
                      [&](const Access& access) { return test(node, access); })) {
        found.push_back(id);
      }
    }
    return found;
  }

  // Which call was the last to set errno matters only if it is used afterwards. Unseen code may use
  // it, but cannot count on it past apio_end_step, which may set it too.
  void add_errno() {
    const auto with = [&](Kind kind) {
      return nodes_with([&](const Node&, const Access& access) { return access.kind == kind; });
    };
    const auto before_use =
        reachable_nodes(trace_, with(Kind::uses_errno), false, [](Id) { return true; });
    const auto before_unseen = reachable_nodes(trace_, with(Kind::unseen), false, [&](Id id) {
      return trace_.nodes[id].kind != Node::Kind::end_step;
    });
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
      if (access.kind == Kind::barrier)
        return program_.functions[access.cause].name == "apio_end_step";
      return access.kind == Kind::read && segment_of_[node.instance] == 0 &&
             written.count(places_[access.place].root) != 0;
    });
    const std::vector<bool> matters =
        reachable_nodes(trace_, users, false, [](Id) { return true; });
    for (Effects& effects : effects_) {
      for (const Id exit : effects.exits) effects.barrier = effects.barrier || matters[exit];
    }
  }

  void add_names(const Segment& segment, Effects& effects) const {
    effects.barrier = effects.barrier || segment.pinned;
    for (const Id id : segment.items) {
      const BlockItem& item = program_.items[id];
      effects.ordered = effects.ordered || item.ordered;
      effects.declares.insert(effects.declares.end(), item.declares.begin(), item.declares.end());
      effects.mentions.insert(effects.mentions.end(), item.mentions.begin(), item.mentions.end());
    }
    // Types have names too, as in decltype(x), which no expression mentions.
    const std::string_view text = program_.files[block_.file].source->text;
    for (const std::string& word :
         words_in(text.substr(segment.text.begin, segment.text.end - segment.text.begin))) {
      const auto name = program_.name_ids.find(word);
      if (name != program_.name_ids.end()) effects.mentions.push_back(name->second);
    }
  }

  const Program& program_;
  const Trace& trace_;
  const Places& places_;
  const Memory& memory_;
  const Block& block_;
  std::vector<std::size_t> segment_of_;
  std::vector<Effects> effects_;
  std::set<Id> running_;  // The functions whose locals outlive a segment.
};

}  // namespace

std::vector<std::vector<std::size_t>> dependences(Interpreter& interpreter, const Block& block) {
  return DependenceFinder(interpreter, block).run();
}

}  // namespace apio::cc
