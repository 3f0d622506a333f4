// Points-to and escape analysis. Memory has the operations on states, and the facts that are kept
// for the whole run and not for each path. An object has escaped if unseen code can reach it.
#pragma once

#include <unordered_set>

#include "interpret/state.hpp"

namespace apio::cc {

class Memory {
 public:
  // One read of a state: the place, whether it was by held() and not load(), and the result. A call
  // whose reads all give the same results does the same again.
  using Query = std::tuple<Id, bool, Value>;

  // The statement that lets an object escape.
  struct Cause {
    enum Kind : std::uint8_t { statement, call, entry };  // Unseen code enters `callee`.
    Kind kind = statement;
    Location location;
    Id context = 0;
    Id callee = 0;
  };

  Memory(const Program& program, Places& places) : program_(program), places_(places) {}

  const Program& program() const { return program_; }
  Places& places() const { return places_; }

  Value load(const State& state, Id slot);
  // Like load(), but a pointer to an unknown element of one array comes back as a symbolic element.
  // That name holds for as long as the slot is not reassigned.
  Value load_array(const State& state, Id slot);
  // All that the slots in an object hold.
  Value held(const State& state, Id object);
  // The objects that can be reached from `value`, with the functions among them.
  Ids reach(const State& state, Value value);

  // Replaces the slot's value if `slots` is one single slot, and else adds to each.
  void store(State& state, Value slots, Value value);
  void add(State& state, Id slot, Value value);
  void copy(State& state, Value to, Value from, CopyKind kind);
  // A library has filled the object with bytes. Each of its pointers may now be null or not, and
  // those that were null may be `other`.
  void overwrite(State& state, Id object, Value other);
  void erase(State& state, Id object);
  // An object from the allocation `site`, distinct from any that the state still points to.
  Id allocate(const State& state, Id site);
  void release(State& state, Id object);

  // Whether joining the states would confuse two arrays, as after a swap. Only the watched arrays,
  // which are those of fields and LUs, count unless `all_arrays` is set.
  bool are_distinct(const State& a, const State& b, bool all_arrays) const;
  State join(const State& a, State b);
  void watch(Value addresses) {
    for (const Id place : places_.members(addresses)) {
      version_ += watched_.insert(places_.array_of(place)).second ? 1 : 0;
      watched_roots_.insert(places_[place].root);
    }
  }
  std::size_t watched() const { return watched_.size(); }

  void escape(const State& state, Value value);
  // For the escapes from here on.
  void blame(const Cause& cause) { cause_ = cause; }
  // Null if it has not escaped. For unseen code's own memory, the cause is where that first ran.
  const Cause* cause_of_escape(Id place) const;
  // Unseen code has run: all that it can reach has escaped, and may point anywhere. With `only`, a
  // pointer that is set stays as it is unless it is in one of those objects.
  void clobber(State& state, const Ids* only = nullptr);
  // A pointer to an object of unseen code's, which is named after the place that it came from.
  Id foreign(Id origin);
  // Each escape starts a new epoch. Returns that of `place`, or the largest Id if it has none.
  Id escaped_at(Id place) const;
  Id epoch() const { return epoch_; }
  bool has_escaped(Id place) const { return escaped_at(place) <= epoch_; }
  // Whether the arrays that two addresses lie in may be one, as things stood at `epoch`.
  bool may_alias(Id a, Id b, Id epoch) const;
  bool may_alias(Value a, Value b) const;
  bool is_reassigned(Id symbolic) const { return reassigned_.count(places_[symbolic].key) != 0; }
  // A pointer that is read as a number escapes, and one that is written so may point anywhere.
  void type_pun(State& state, Value address, bool writes);
  // Two objects escape if their addresses are subtracted, as for an MPI datatype, since the
  // difference leads from one to the other.
  void subtract(const State& state, Value a, Value b);
  void escape_globals(const State& state);
  Value globals_of(Id function);
  // The functions that unseen code may call directly.
  const std::set<Id>& escaped_functions() const { return escaped_functions_; }

  // Grows with each new fact about the whole run. A loop is run again until it stays the same.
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
  Value globals_of(Id function, std::unordered_set<Id>& seen);
  bool refers_to(const State& state, Id root) const;
  bool rename_counterparts(Side& a, State& b);
  Value joined(Side& a, Value in_a, Side& b, Value in_b);

  const Program& program_;
  Places& places_;
  std::unordered_map<Id, std::vector<std::pair<Id, Id>>> escaped_;  // By root: place and epoch.
  std::set<Id> escaped_functions_;
  std::unordered_set<Id> externally_called_;  // The escaped functions, and all that they call.
  Id epoch_ = 1;
  Cause cause_;
  std::vector<Cause> causes_{2};  // By epoch.
  std::unordered_map<Id, Cause> foreign_causes_;
  bool globals_escaped_ = false;
  std::unordered_set<Id> watched_;
  std::unordered_set<Id> watched_roots_;
  std::unordered_map<Id, Ids> named_;  // By root, the slots that name a symbolic element.
  std::unordered_set<Id> reassigned_;  // Those of them that were assigned to later.
  std::unordered_map<Id, int> foreign_depths_;
  std::size_t version_ = 0;
  std::vector<Query> queries_;
};

}  // namespace apio::cc
