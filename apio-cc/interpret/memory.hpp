// What each slot may point to at one saved, and what unseen code has been shown.
#pragma once

#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "interpret/state.hpp"

namespace apio::cc {

// The operations on states, and the facts that hold for the rest of a run once they are learnt.
class Memory {
 public:
  // A question that a state was asked. A call that gets the same answers does the same again.
  struct Query {
    Id place;
    bool whole;  // It was held(), not load().
    Value value;
  };

  Memory(const Program& program, Places& places) : program_(program), places_(places) {}

  Value load(const State& state, Id slot);
  // Gives an unknown element of one array a name, for as long as the slot keeps its value.
  Value load_array(const State& state, Id slot);
  // All that the slots in an object hold.
  Value held(const State& state, Id object);
  // The objects that can be reached from `value`, with the functions among them.
  Ids reach(const State& state, Value value);

  // Replaces the slot's value if `slots` is one single slot, and else adds to each.
  void store(State& state, Value slots, Value value);
  void add(State& state, Id slot, Value value);
  void copy(State& state, Value to, Value from, Copy kind);
  // A library has filled the object with bytes. Each of its pointers may now be null or not, and
  // those that were null may be `other`.
  void overwrite(State& state, Id object, Value other);
  void erase(State& state, Id object);
  // New memory from the allocation `site`, apart from what the state still knows from there.
  Id allocate(const State& state, Id site);
  void release(State& state, Id object);

  // Whether the states tell arrays apart that their join would confuse, as after a swap. Those that
  // are not watched count only with `all_arrays`.
  bool are_distinct(const State& a, const State& b, bool all_arrays) const;
  State join(const State& a, State b);
  void watch(Id array) {
    version_ += watched_.insert(array).second ? 1 : 0;
    watched_roots_.insert(places_[array].root);
  }
  std::size_t watched() const { return watched_.size(); }

  void escape(const State& state, Value value);
  // Unseen code has run: all that it can reach has escaped, and may point anywhere.
  void clobber(State& state);
  Id foreign(Id origin);
  // From which epoch on unseen code can reach `place`. Never, if more than epoch().
  Id escaped_at(Id place) const;
  Id epoch() const { return epoch_; }
  // Whether the arrays that two addresses lie in may be one, as things stood at `epoch`.
  bool may_alias(Id a, Id b, Id epoch) const;
  bool may_alias(Value a, Value b) const;
  bool is_reassigned(Id symbolic) const { return reassigned_.count(places_[symbolic].key) != 0; }
  // A pointer that is read as a number escapes, and one that is written so may point anywhere.
  void type_pun(State& state, Value address, bool writes);
  // The distance between two objects leads from one to the other, as in an MPI datatype.
  void subtract(const State& state, Value a, Value b);
  void escape_globals(const State& state);
  Value globals_of(Id function);
  // The functions that unseen code may call directly.
  Ids escaped_functions() const;

  // Grows with each fact learnt. A loop is run again until it learns none.
  std::size_t version() const { return version_ + epoch_; }
  void bump_version() { ++version_; }
  std::vector<Query>& queries() { return queries_; }

 private:
  class Side;

  Value look_up(const State& state, Id slot);
  Value unset(Id slot);
  // Whether the state may know the slot under another name, as a member of another struct.
  bool is_punned(const State& state, Id slot) const;
  void put(State& state, Id slot, Value value);
  void note_assignment(Id slot, Value value);
  void collect_globals(Id function, std::unordered_set<Id>& seen, Ids& globals);
  bool refers_to(const State& state, Id root) const;
  bool rename_counterparts(Side& a, State& b);
  Value joined(Side& a, Value in_a, Side& b, Value in_b);

  const Program& program_;
  Places& places_;
  std::unordered_map<Id, std::vector<std::pair<Id, Id>>> escaped_;  // By root: place and epoch.
  std::unordered_set<Id> escaped_functions_;
  std::unordered_set<Id> externally_called_;  // Those, and all that they call.
  Id epoch_ = 1;
  bool globals_escaped_ = false;
  std::unordered_set<Id> watched_;  // The arrays of fields and LUs.
  std::unordered_set<Id> watched_roots_;
  std::unordered_map<Id, Ids> named_;  // By root, the slots that have named an element.
  std::unordered_set<Id> reassigned_;  // Those that were given another afterwards.
  std::unordered_map<Id, int> foreign_depths_;
  std::size_t version_ = 0;
  std::vector<Query> queries_;
};

}  // namespace apio::cc
