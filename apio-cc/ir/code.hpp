// The terms and statements of the intermediate representation (IR). They say what points where,
// and what is read and written. Floating-point arithmetic is left out.
//
// A slot is a part of memory that may hold a pointer or a small integer. Every variable is in
// memory, a reference is a slot with an address, and an object is passed and returned by address.
#pragma once

#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

namespace apio::cc {

// An index into one of Program's or Trace's tables. Entry 0 of each table means "none".
using Id = std::uint32_t;
using Ids = std::vector<Id>;

struct Location {
  Id file = 0;
  std::uint32_t offset = 0;
  bool operator==(const Location& other) const {
    return file == other.file && offset == other.offset;
  }
  bool operator<(const Location& other) const {
    return std::tie(file, offset) < std::tie(other.file, other.offset);
  }
};

// An expression without side effects. Its value is an address, a function or a small integer.
struct Term {
  enum Kind : std::uint8_t {
    unknown,     // Any number. Term 0 is of this kind.
    anywhere,    // Any address that unseen code could know.
    number,      // `value`. The null pointer is 0.
    text,        // The string literal Program::names[value].
    local,       // The address of the local `value`.
    global,      // The address of the global `value`.
    function,    // The function `value`.
    selector,    // A C++ pointer to the data member with the name `value`.
    member,      // In the object at `left`, the member with the name `value`.
    component,   // A member of a small struct of numbers. An array of those counts as one array.
    selected,    // In the object at `left`, the member that the selector `right` names.
    first,       // The first element of the array at `left`.
    whole,       // The array of which `left` is an element.
    offset,      // The pointer `left`, moved by `right` elements of `value` bytes; 0 for its own.
    interior,    // The pointer `left`, which may point into the middle of its element.
    cast,        // The pointer `left`, cast to a type of `value` bytes.
    load,        // What the slot at `left` holds.
    load_array,  // A load of a pointer to numbers.
    enclosing,   // The whole variable or allocation that `left` lies in.
    either,      // `left` or `right`.
    natural,     // The number `left`, or unknown if that is negative.
    between,     // A loop counter: any number from `left` to `right`.
    sum,         // This and the kinds below give numbers. A pointer is true unless it is null.
    product,
    equal,
    less,
    both,
    negation
  };
  Kind kind = unknown;
  Id left = 0;
  Id right = 0;
  std::int64_t value = 0;
};

// An actual parameter of a call, or an operand of a directive.
struct Actual {
  Id term = 0;
  bool writable = false;       // Its type lets the callee write through it. Trusted only for std::.
  bool by_value = false;       // It is a pointer, not a reference.
  bool holds_pointers = true;  // The memory that it points to may contain pointers.
  bool untyped = false;        // It is a void*, so only a length can say how far it is used.
  int datatype_size = 0;       // In bytes, if it names one of MPI's predefined datatypes.
};

// Labels that mean the same in every function.
enum : Id { return_label = 1, throw_label, first_free_label };

// A strong copy replaces the target's pointers, and a weak one adds to them. Of the weak ones,
// only a move hands on a container's buffer.
enum CopyKind : std::uint8_t { weak_copy, strong_copy, weak_move };

// The statements that a fence may not be reordered with.
enum Ordering : std::uint8_t { with_errno, with_output, with_everything };

enum ResultKind : std::uint8_t { no_result, pointer_result, reference_result, object_result };

// The operations of statements. An Id is a statement in those that have parts, and a term in the
// others, unless a comment names another table.
namespace op {

struct Sequence {
  Ids parts;
};
// Says which statement of the source `body` came from.
struct Item {
  Id item;  // In Program::items.
  Id body;
};
// Runs `cleanup` however `body` is left. The locals in [first_local, end_local) then die.
struct Scope {
  Id body;
  Id cleanup;
  Id first_local = 0;
  Id end_local = 0;
};
struct If {
  Id test;       // A term.
  Id condition;  // In Program::conditions.
  Id then;
  Id otherwise;
};
// Runs `body` until it jumps out.
struct Loop {
  Id body = 0;
  std::int64_t trips = 0;  // 0 if unknown.
  bool repeats = false;    // It repeats work, as a corrector does, and is no loop over mesh cells.
  bool parallel = false;
  bool strided = false;  // Its counter goes up by more than a few, as from one tile to the next.
};
// One copy of an unrolled loop's body. Each copy's allocations are told apart.
struct Iteration {
  Id body;
  std::uint32_t number;
};
// Two forms of one loop. The rolled one is run only if it turns out to be the time loop.
struct Unrolled {
  Id iterations;
  Id rolled;
};
struct Try {
  Id body;
  Ids handlers;
  bool catches_all;
};
// `#pragma apio ghosts`: `body` changes the arrays only outside their boxes.
struct Ghosts {
  std::vector<Actual> arrays;
  Id body;
};
// `#pragma apio segment`: unseen code in `body` uses only the operands and all that they point to.
struct Effects {
  std::vector<Actual> operands;
  Id body;
};

// Jumps go forwards only. Labels are numbered within their function.
struct Jump {
  Id label;
};
struct Label {
  Id label;
};
struct Throw {};
struct Exit {};
struct Call {
  Id callee = 0;
  std::vector<Actual> arguments;
  Id result = 0;
  ResultKind returns = no_result;
};

// These three are the accesses that windows and dependences are found from.
struct Read {
  Id address;
  bool only_compared = false;
};
struct Write {
  Id address;
  std::uint32_t size = 0;  // In bytes, for an assignment to a number.
};
struct Free {
  Id address;
  bool if_last_owner = false;
};

// These three change what points where. They are no accesses, so a Write goes with them.
struct Store {
  Id slot;
  Id value;
};
struct Copy {
  Id to;
  Id from;
  CopyKind kind;
};
struct Allocate {
  Id slot;
};

// Unseen code may come to know the address.
struct Escape {
  Id address;
};
// Memory that may hold a pointer is read or written as an integer.
struct TypePun {
  Id address;
  bool writes;
};
struct PointerDifference {
  Id left;
  Id right;
};
// Code that is not followed, and so may change anything.
struct Havoc {
  Id reason;  // In Program::names.
};
// An effect outside the program's memory, which only the scheduler heeds.
struct Fence {
  Ordering ordering;
};
// The next box layout's cells all lie in this range of its local array.
struct Box {
  std::int64_t first = 0;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();
};
// An FU or an LU.
struct Mark {
  bool is_lu;
  Id array;
  Id spelling;                   // In Program::names.
  std::int64_t foam_components;  // 0 unless the array is an OpenFOAM field.
};

}  // namespace op

using Operation = std::variant<op::Sequence, op::Item, op::Scope, op::If, op::Loop, op::Iteration,
                               op::Unrolled, op::Try, op::Ghosts, op::Effects, op::Jump, op::Label,
                               op::Throw, op::Exit, op::Call, op::Read, op::Write, op::Free,
                               op::Store, op::Copy, op::Allocate, op::Escape, op::TypePun,
                               op::PointerDifference, op::Havoc, op::Fence, op::Box, op::Mark>;

struct Statement {
  // Null if the operation is of another type.
  template <class Op>
  const Op* as() const {
    return std::get_if<Op>(&operation);
  }
  // The statements directly inside it. An unrolled loop gives only its rolled form.
  Ids parts() const;

  Operation operation;
  Location location;
  bool has_label = false;  // A jump can land inside.
};

}  // namespace apio::cc
