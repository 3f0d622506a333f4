// A solver as the analysis sees it: what points where, and what is read and written. There is no
// arithmetic in it, and no Clang. The stages after frontend/lower are:
//
//   interpreter  runs the Program on sets of addresses, entering every call, and leaves a Trace
//   windows      follows the Trace from each LU to the FUs, and lists the writes on the way
//   check        tells the writes that are errors from those that only cannot be ruled out
//   schedule     reorders the statements of the step
//   place        chooses the points between statements where an FU or an LU goes
//   report       draws the step and its windows
//
// analyse.hpp runs them in turn.
//
// Every variable is a slot in memory. A reference is a slot that holds an address, and an object
// is passed and returned by its address.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/strings.hpp"
#include "text/source.hpp"

namespace apio::cc {

// An index into one of the tables. Entry 0 of each stands for nothing.
using Id = std::uint32_t;
using Ids = std::vector<Id>;

// A place in the user's text.
struct Location {
  Id file = 0;
  std::uint32_t offset = 0;
  bool operator==(const Location& other) const {
    return file == other.file && offset == other.offset;
  }
  bool operator<(const Location& other) const {
    return file != other.file ? file < other.file : offset < other.offset;
  }
};

// Members that the analysis gives to library objects. They are the first of Program::names.
enum Member : Id {
  buffer_member = 1,  // Of a vector or a smart pointer.
  receiving_member,   // Of an MPI request: the buffers that are in use until it is complete.
  sending_member,
  persistent_receive_member,  // The buffers that each start of the request receives into, and
                              // sends.
  persistent_send_member,
  ghost_receive_member,
  threaded_member  // What another thread may be writing.
};

// An expression with no effect. Its value is an address, a function or a small number.
struct Term {
  enum class Kind : std::uint8_t {
    unknown,     // Some number.
    anywhere,    // Some address that unseen code could know.
    number,      // `value`. The null pointer is 0.
    text,        // The string literal with the name `value`.
    local,       // The address of the local `value`.
    global,      // The address of the global `value`.
    function,    // The function `value`.
    selector,    // A pointer to the data member with the name `value`.
    member,      // In the object at `a`, the member with the name `value`.
    component,   // The same, in a small struct of numbers. An array of those is one array.
    selected,    // In the object at `a`, the member that `b` selects.
    first,       // The first element of the array at `a`.
    whole,       // The array of which `a` is an element.
    offset,      // The pointer `a`, moved by `b` elements of `value` bytes, or of its own size.
    interior,    // The pointer `a`, which may be to the middle of the element that stands for it.
    cast,        // The pointer `a`, as one to an object of `value` bytes.
    load,        // What the slot at `a` holds.
    load_array,  // The same, for a pointer to numbers.
    enclosing,   // The whole variable or allocation that `a` lies in.
    either,      // `a` or `b`.
    natural,     // The number `a`, unless it is negative.
    between,     // Some number from `a` to `b`: a loop's counter.
    sum,         // These six give numbers. A pointer is true unless it is null.
    product,     // Only where it is 0.
    equal,
    less,
    both,
    negation
  };
  Kind kind = Kind::unknown;
  Id a = 0;
  Id b = 0;
  std::int64_t value = 0;
};

struct Actual {
  Id term = 0;
  bool writable = false;       // Its type lets the callee write through it. Only heeded for std::.
  bool by_value = false;       // It is a pointer, not a reference.
  bool holds_pointers = true;  // What it points to may.
  bool untyped = false;        // It is a void*, so only a length can say how far it is used.
  int datatype_size = 0;       // In bytes, if it names one of MPI's predefined datatypes.
};

struct Statement {
  enum class Kind : std::uint8_t {
    sequence,  // `parts`, in order.
    item,      // `parts[0]`, which is Program::items[detail] in the user's text.
    scope,     // `parts[0]`, then `parts[1]` however it was left. The locals in [a, b) then die.
    choice,    // `parts[0]` if `a`, else `parts[1]`. See Program::conditions[detail].
    loop,      // `parts[0]`, until it jumps out. See Program::loops[detail].
    pass,      // `parts[0]`, as pass `detail` of a loop that is run pass by pass.
    unrolled,  // `parts[0]`, its passes; or if it is the time loop `parts[1]`, the same as a loop.
    jump,      // To the label `detail`, which comes later.
    label,
    attempt,  // `parts[0]`, and after a raise in it another part. With `detail`, it catches all.
    raise,
    stop,      // The program ends.
    read,      // Of the memory at `a`; with `detail`, only to compare it.
    write,     //
    release,   // The memory at `a` is freed; with `detail`, only if it has no other owner.
    store,     // The slot at `a` gets `b`. Like copy and allocate, it is not a write by itself.
    copy,      // The slots in the object at `a` get those at `b`. `detail` is a Copy.
    allocate,  // The slot at `a` gets new memory.
    escape,    // Unseen code may come to know `a`.
    type_pun,  // The memory at `a` is read, or with `detail` written, as a number. It may be a
               // pointer.
    distance,  // The pointer `b` is subtracted from `a`.
    call,      // Of `a`, with `arguments`. The result goes to `b`; `detail` is a Result.
    havoc,     // Anything may happen, for the reason with the name `detail`.
    order,     // An effect outside the program's memory. `detail` is an Ordering.
    fu,        // Of `a`, which is spelt as the name `detail`.
    lu,        // For both, `b` is the number of components if it is OpenFOAM's field, or else 0.
    ghosts,    // `parts[0]` changes the arrays in `arguments` only outside their boxes.
    segment    // The effects of `parts[0]` are on `arguments`.
  };
  Kind kind = Kind::sequence;
  bool has_label = false;  // A jump can land inside.
  Id a = 0;
  Id b = 0;
  Id detail = 0;
  Location location;
  Ids parts;
  std::vector<Actual> arguments;
};

// Labels that mean the same in every function.
enum Label : Id { return_label = 1, throw_label, first_free_label };

// A container's copy has no buffer in common with it, unless it was moved.
enum Copy : Id { weak_copy, strong_copy, weak_move };

// What a statement must keep its order with.
enum Ordering : Id { with_errno, with_output, with_everything };

enum Result : Id { no_result, pointer_result, reference_result, object_result };

// What tells whether two branches might always be taken together.
struct Condition {
  Ids variables;                  // Their names, sorted.
  bool varies = false;            // Plainly differs from step to step.
  bool tests_first_step = false;  // Looks like a test for the first step or pass.
  bool flag = false;              // Is one variable.
  bool clause = false;            // Is a directive's own.
  bool guards_loop = false;
  double chance = 0;  // That it holds, if that can be guessed.
};

struct LoopInfo {
  std::int64_t trips = 0;  // 0 if unknown.
  bool repeats = false;    // It does one thing again, and is not a walk over cells.
  bool parallel = false;
};

// A statement directly inside a block of the user's text, or the end of that block.
struct BlockItem {
  Location start;
  Location point;  // Just after what precedes it, if a statement can be put there.
  Id scope = 0;    // The innermost variable that can be named in the point.
  Id function = 0;
  Id block = 0;          // The sequence that it is part of.
  bool pinned = false;   // Nothing may be moved past it.
  bool ordered = false;  // It declares an object with a destructor.
  Ids declares;          // Names, sorted.
  Ids mentions;
};

// The ways to spell an array, starting from an object of some type.
struct Projection {
  enum class Kind : std::uint8_t { member, element, follow, array, pointer, buffer, accessor };
  Kind kind = Kind::member;
  Id detail = 0;       // The member's name, the element's index or the accessor.
  Id projections = 0;  // Of what it leads to; 0 if that is an array of numbers.
  std::string prefix;
  std::string suffix;
};
using Projections = std::vector<Projection>;

struct Variable {
  std::string name;
  Id address = 0;  // A term.
  Id projections = 0;
  Id outer = 0;  // The variable declared before it, in this or an enclosing scope.
};

struct Function {
  enum class Kind : std::uint8_t {
    unseen,    // The user's, in a file that was not read.
    library,   // From a system header.
    standard,  // Of a std:: class that keeps its contents to itself.
    standard_io,
    seen
  };
  Kind kind = Kind::unseen;
  std::string name;   // Unqualified, as it is spelt.
  std::string owner;  // A method's class.
  Location location;
  Id unit = 0;
  Id body = 0;
  Id other_definition =
      0;  // Another source's definition of it, which may be the one that is linked.
  // Local 0 holds the result's address. The parameters follow, `this` first.
  Id locals = 1;
  std::vector<bool> tracked;  // For each parameter, whether its value can matter.
  bool method = false;
  bool system = false;
  bool global_name = false;    // It has C linkage, so its name says which function it is.
  bool exported = false;       // Another file can call it.
  bool has_directive = false;  // Or a plain call of apio_iwrite.
  bool stores_pointers = false;
  // For the standard kind: its class can hold the user's pointers, or objects that own memory.
  bool keeps_pointers = false;
  bool owns = false;
  bool is_view = false;         // Its elements are those that its pointer leads to.
  bool takes_elements = false;  // From another container, as a move, a swap or a splice does.
  bool returns_string = false;
  // For the standard kind: it may change the locale, or run the user's constructors or functors.
  bool has_hidden_effects = false;
  bool throws =
      false;  // For the standard kind: for a reason that programs catch, as std::stod does.
  // For OpenFOAM's functions: a guess at how many walks over the cells a call takes.
  std::optional<double> openfoam_cost;
  // It is in a header, so the linker may choose another source's copy of it. Making it
  // always_inline, by an attribute here if there can be one, keeps this source on its own copy.
  bool in_header = false;
  bool is_inline = false;
  Location attribute;
  std::set<Id> globals;  // Those that it names.
  std::set<Id> functions;
};

struct Global {
  std::string name;
  bool exported = false;
  bool defined = false;
  bool constant = false;
  bool system = false;
  bool holds_pointers = false;
};

// Where a data member lies in its struct or class, in bytes.
struct MemberLayout {
  Id record = 0;  // The name of the struct or class.
  std::int64_t offset = 0;
  // Its own size, which is 0 for a flexible array; then that of an element, for each dimension.
  std::vector<std::int64_t> sizes;
};

struct SourceFile {
  const Source* source = nullptr;
  Id unit = 0;
  std::size_t index = 0;  // In its unit.
  bool system = false;
  int entries = 0;                          // How often it is included.
  std::multimap<std::size_t, Id> includes;  // By the offset of the '#'.
};

struct TranslationUnit {
  std::string path;
  Id initializer = 0;  // The function that gives its globals their first values.
  bool cxx = false;
  bool own = false;  // The command compiles it.
};

template <class Entry>
class Table {
 public:
  Id add(Entry entry) {
    entries_.push_back(std::move(entry));
    return size() - 1;
  }
  Entry& operator[](Id id) { return entries_[id]; }
  const Entry& operator[](Id id) const { return entries_[id]; }
  Id size() const { return static_cast<Id>(entries_.size()); }

 private:
  std::deque<Entry> entries_{1};
};

struct Program {
  Program();

  Id name(const std::string& text);
  // The function, if its body is seen.
  Id main() const;
  // Whether it, or what it calls, stores a pointer outside its own variables, or returns one.
  bool moves_pointers(Id function) const;
  // Whether it, or what it calls, has an FU or an LU.
  bool has_directive(Id function) const;
  // Whether the statement may both begin and end a step.
  bool holds_step(Id statement) const;
  // The functions that these may call, themselves included.
  std::set<Id> reachable(Ids from) const;
  bool is_own(Location location) const { return units[files[location.file].unit].own; }
  // "file:line".
  std::string spell(Location location) const;
  std::string diagnostic(Location location, const std::string& severity,
                         const std::string& message) const;

  Table<std::string> names;
  Table<Term> terms;
  Table<Statement> statements;
  Table<Condition> conditions;
  Table<LoopInfo> loops;
  Table<BlockItem> items;
  Table<Projections> projections;
  Table<Variable> variables;
  Table<Function> functions;
  Table<Global> globals;
  Table<SourceFile> files;
  Table<TranslationUnit> units;
  std::string unsupported;             // Why any memory may change at any time, if it may.
  std::map<Id, MemberLayout> members;  // By name.
  // The pairs of records that some class is, or has as bases. Their members fraction one object.
  std::set<std::pair<Id, Id>> related;
  std::map<std::string, Id> name_ids;
  std::map<std::string, Id> function_symbols;  // What the linker would join.
  std::map<std::string, Id> global_symbols;
};

}  // namespace apio::cc
