// Abstract memory locations, called places, and sets of them.
#pragma once

#include <unordered_map>

#include "ir/program.hpp"

namespace apio::cc {

// The numbers from `low` to `high`, both included.
struct Range {
  std::int64_t low = 0;
  std::int64_t high = 0;
};

// These give nothing if an operand is unknown, or the result is too large for a size in memory.
std::optional<Range> sum(std::optional<Range> a, std::optional<Range> b);
std::optional<Range> product(std::optional<Range> a, std::optional<Range> b);

// Whether an access stays in the data member where its pointer was taken. Whole variables and
// allocations are taken never to be overrun.
enum class Bounds : std::uint8_t { inside, unknown, outside };

// An object, or an access path into one. Numbers and functions are places too, so that a slot can
// hold them.
struct Place {
  enum Kind : std::uint8_t {
    unknown,
    anywhere,
    unallocated,  // Null, on paths where the slot's other values had not been allocated.
    number,
    selector,
    function,
    text,
    // Objects.
    local,
    global,
    heap,
    foreign,  // Made by unseen code. It may be the same as any other that unseen code knows.
    // Parts of `parent`.
    member,
    owned,          // The buffer of a container whose construction was not seen.
    contents,       // Everything in a std:: container.
    element,        // With the index `key`.
    symbolic,       // An element with an unknown index, but always the same one.
    from_symbolic,  // Any element, reached from the symbolic one.
    any             // Any element. With `key`, its index is known to be in bounds.
  };
  Kind kind = unknown;
  bool single = true;  // It is no summary of several parts of memory, so a store replaces.
  std::uint8_t depth = 0;
  Id parent = 0;
  Id root = 0;
  std::int64_t key = 0;
  // These are set for a data member, and for the elements of one.
  const MemberLayout* layout = nullptr;
  std::int64_t size = 0;  // In bytes, or 0 if unknown.
  Bounds bounds = Bounds::inside;

  bool is_memory() const { return kind >= local; }
  bool is_element() const { return kind >= element; }
};

// A set of places. Equal sets have equal ids.
using Value = Id;

class Places {
 public:
  static constexpr Id unknown = 0, anywhere = 1, unallocated = 2, null = 3;

  explicit Places(const Program& program);

  const Place& operator[](Id id) const { return places_[id]; }
  const Place& root_of(Id id) const { return places_[places_[id].root]; }
  std::size_t size() const { return places_.size(); }
  // How many members of sets have been gone through.
  std::size_t work() const { return work_; }
  const Ids& scan(Value value) {
    work_ += 1 + sets_[value].size();
    return sets_[value];
  }

  Id root(Place::Kind kind, std::int64_t key, bool single = true);
  // The first of `count` locals with consecutive ids.
  Id locals(Id count);
  Id step(Id parent, Place::Kind kind, std::int64_t key = 0);
  Id first(Id array) { return step(array, Place::element, 0); }
  // The element with the index `by` from `address`, or with any. Other places stay as they are.
  Id element(Id address, std::optional<std::int64_t> by = std::nullopt);
  // The place that is to `to` as `place` is to `from`, which it lies in.
  Id rebase(Id place, Id from, Id to);

  // The address `by` elements of `stride` bytes on. A stride of 0 is the size of what is there.
  Id offset(Id address, std::optional<Range> by, std::int64_t stride);
  // What an object of `size` bytes at the address covers.
  Id cast(Id address, std::int64_t size);
  // Whether an access to these bytes, counted from the address, stays in its data member.
  Bounds bounds(Id address, std::optional<Range> bytes) const;
  // A place for any part of the variable or allocation that `place` lies in.
  Id whole_object(Id place);
  // The place itself, or its whole object if its index is out of bounds.
  Id resolved(Id place) {
    return places_[place].bounds == Bounds::outside ? whole_object(place) : place;
  }

  // The outermost array around `place` that has been indexed or cast in units of different sizes,
  // so that its elements may overlap one another. With none, the place itself.
  Id outermost_mixed(Id place) const;

  // The size in bytes of the things that the element's index counts, or 0 if that varies.
  // `otherwise` is for an array that has not been indexed.
  std::int64_t unit_of(Id element, std::int64_t otherwise) const;

  // The whole array that `address` points into.
  Id array_of(Id address) const;
  // A canonical name for an address: that of the array, if the address is its first element.
  Id start_of(Id address) const;
  bool may_overlap(Id a, Id b) const { return overlap(a, b) != Overlap::no; }
  // Whether they may overlap only because one object is seen as two different structs.
  bool are_punned(Id a, Id b) const { return overlap(a, b) == Overlap::punned; }
  bool is_within(Id place, Id outer) const;
  // Whether the place stands for one address, the same each time.
  bool is_exact(Id address) const;
  bool is_address(Id place) const { return places_[place].is_memory() || place == anywhere; }
  bool is_null(Id place) const { return place == null || place == unallocated; }

  const Ids& members(Value value) const { return sets_[value]; }
  Value value(Ids places);
  Value only(Id place);
  Value unite(Value a, Value b);
  // The set of what `change` gives for each member.
  template <class Change>
  Value map(Value from, const Change& change) {
    if (members(from).size() == 1) return only(change(members(from).front()));
    Ids changed;
    for (const Id place : members(from)) changed.push_back(change(place));
    return value(std::move(changed));
  }
  // The value as a number, if it has only one member and that is a number.
  std::optional<std::int64_t> number(Value value) const;
  // The one place in `value`, leaving out null pointers; or `unknown`.
  Id sole(Value value) const;

 private:
  using Key = std::tuple<Id, Place::Kind, std::int64_t>;  // The parent, the kind and the key.
  struct Hash {
    std::size_t operator()(const Key& key) const;
    std::size_t operator()(const Ids& ids) const;
  };

  enum class Overlap : std::uint8_t { no, punned, yes };

  // What an array's indices count: objects of the size that it was first used with.
  struct IndexUnit {
    std::int64_t size;
    bool mixed;
  };

  // Notes that the element is used as an object of this size, and says if that is its array's unit.
  bool counts_in(Id address, std::int64_t size);
  Id add(Place place);
  Id add_step(Id parent, Place::Kind kind, std::int64_t key);
  Overlap overlap(Id a, Id b) const;

  const Program& program_;
  std::size_t work_ = 0;
  std::unordered_map<std::uint64_t, Value> unions_;  // By both operands.
  std::deque<Place> places_;
  std::unordered_map<Key, Id, Hash> place_ids_;
  std::unordered_map<Id, IndexUnit> units_;  // By array. Data members have their layout instead.
  std::deque<Ids> sets_;
  std::unordered_map<Ids, Value, Hash> set_ids_;
  std::vector<Value> singletons_;  // By place; 0 where there is none yet.
};

}  // namespace apio::cc
