// The dependence matrix of a block's segments, from every context in which the block runs.
#include <algorithm>

#include "analysis/segments.hpp"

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
  Ids declares;
  Ids mentions;
};

class Matrix {
 public:
  Matrix(Interpreter& interpreter, const Block& block)
      : program_(interpreter.program()),
        trace_(interpreter.trace()),
        places_(interpreter.places()),
        memory_(interpreter.memory()),
        block_(block),
        segment_of_(segments_of_visits(trace_, block)),
        effects_(block.segments.size()) {
    for (Id id = 1; id < trace_.visits.size(); ++id) {
      if (program_.passages[trace_.visits[id].passage].block != block.sequence) continue;
      for (Id context = trace_.visits[id].context; context != 0;
           context = trace_.contexts[context].parent) {
        running_.insert(trace_.contexts[context].function);
      }
    }
    Ids ends;
    for (Id id = 1; id < trace_.nodes.size(); ++id) {
      if (trace_.nodes[id].kind == Node::Kind::end_step) ends.push_back(id);
    }
    goes_on_ = flood(trace_, ends, false, [](Id) { return true; });
    for (Id id = 1; id < trace_.nodes.size(); ++id) add_node(id);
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
    return a.barrier || (a.ordered && b.ordered) || clash(a.outside, b.escaped) ||
           std::find_first_of(a.declares.begin(), a.declares.end(), b.mentions.begin(),
                              b.mentions.end()) != a.declares.end();
  }

  void use(Effects& effects, Id address, Use how) const {
    const Id place = places_.array_of(address);
    const Place& root = places_[places_[place].root];
    if (root.kind == Place::Kind::local &&
        running_.count(trace_.frames.at(static_cast<Id>(root.key))) == 0)
      return;
    if (place == Places::anywhere || root.kind == Place::Kind::foreign) effects.outside |= how;
    if (memory_.escaped_at(place) <= memory_.epoch()) effects.escaped |= how;
    if (root.is_memory()) effects.places[place] |= how;
  }

  void add_node(Id id) {
    const Node& node = trace_.nodes[id];
    const std::size_t segment = segment_of_[node.visit];
    if (segment == 0) return;
    Effects& effects = effects_[segment - 1];
    if (node.kind == Node::Kind::fu || node.kind == Node::Kind::lu) {
      for (const Id array : places_.members(trace_.events[node.detail].operand))
        use(effects, array, marks);
    }
    for (Id i = node.first_access; i < node.last_access; ++i) {
      const Access& access = trace_.accesses[i];
      if (access.kind == Kind::chaos || access.kind == Kind::barrier) {
        effects.barrier = true;
      } else if (access.kind == Kind::unseen || access.kind == Kind::ordered) {
        effects.ordered = true;
        if (access.kind == Kind::unseen) use(effects, Places::anywhere, writes);
      } else {
        use(effects, access.place, access.kind == Kind::read ? reads : writes);
      }
    }
    // After an exception that the run survives, it matters which segments have run.
    for (const Id next : node.after) {
      if (segment_of_[trace_.nodes[next].visit] == 0 && goes_on_[next]) effects.barrier = true;
    }
  }

  void add_names(const Segment& segment, Effects& effects) const {
    effects.barrier = effects.barrier || segment.pinned;
    for (const Id id : segment.passages) {
      const Passage& passage = program_.passages[id];
      effects.ordered = effects.ordered || passage.ordered;
      effects.declares.insert(effects.declares.end(), passage.declares.begin(),
                              passage.declares.end());
      effects.mentions.insert(effects.mentions.end(), passage.mentions.begin(),
                              passage.mentions.end());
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
  std::vector<bool> goes_on_;
};

}  // namespace

std::vector<std::vector<std::size_t>> dependences(Interpreter& interpreter, const Block& block) {
  return Matrix(interpreter, block).run();
}

}  // namespace apio::cc
