// A solver in the IR: its functions, globals and files. It is plain data, with nothing of Clang's.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "base/strings.hpp"
#include "ir/code.hpp"
#include "text/source.hpp"

namespace apio::cc {

// Synthetic members that model the state of library objects. They come first in Program::names.
enum Member : Id {
  buffer_member = 1,  // The heap buffer of a vector or a smart pointer.
  receiving_member,   // The buffers that an MPI request writes, and reads, until it is complete.
  sending_member,
  persistent_receive_member,  // Those that each start of a persistent request writes, and reads.
  persistent_send_member,
  ghost_receive_member,  // Those that a request writes under a ghosts directive.
  threaded_member,       // What another thread may be writing.
  target_object_member,  // What a std::function holds: an object and its operator(), or a function.
  target_member,
  plain_target_member
};

// Hints about a branch's condition, for guessing which paths are feasible and how often they run.
struct Condition {
  Ids variables;                  // The names that it mentions.
  bool varies = false;            // It plainly differs from step to step.
  bool tests_first_step = false;  // It looks like a test for the first step or iteration.
  bool flag = false;              // It is a single variable.
  bool clause = false;            // It is the `if` clause of a directive.
  bool guards_loop = false;       // It decides whether a loop runs at all.
  double chance = 0;              // The probability that it holds, or 0 if there is no guess.
};

// A statement or declaration directly inside braces in the source, or the closing brace. Or else an
// arm of an `if` that has no braces, which is there only for learn/.
struct BlockItem {
  Location start;
  Location point;  // Where a statement can be inserted before it; file 0 if nowhere.
  // The same for a statement that names no variable, and that any copy of the function may have.
  Location probe_point;
  Location arm_end;  // For an arm with no braces, its last character.
  bool is_case = false;
  bool has_site = false;  // learn/sites gives it a probe.
  Id scope = 0;           // The innermost variable that can be named at that point.
  Id function = 0;
  Id block = 0;          // The op::Sequence that it is part of.
  bool pinned = false;   // Nothing may be moved past it.
  bool ordered = false;  // It keeps its order with I/O, as an object with a destructor must.
  Ids declares;          // Names.
  Ids mentions;
};

// One step of an expression that leads from a variable to an array, such as `.rho` or `[2]`.
struct Projection {
  enum Kind : std::uint8_t { member, element, follow, array, pointer, buffer, accessor };
  Kind kind = member;
  Id key = 0;            // The member's name, the element's index or the accessor function.
  Id next = 0;           // The projections that can follow; 0 if it leads to an array of numbers.
  std::string prefix{};  // The source text that goes around the expression so far.
  std::string suffix{};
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
    unseen,       // The user's, defined in a file that was not read.
    library,      // Declared in a system header.
    standard,     // Of a std:: string or container, which is modelled and not followed.
    standard_io,  // Of a std:: stream, clock or mutex, likewise.
    seen          // It has a body.
  };
  Kind kind = Kind::unseen;
  std::string name;   // Unqualified, as it is spelt.
  std::string owner;  // A method's class.
  Location location;
  Id unit = 0;
  Id body = 0;
  Id other_definition = 0;  // In another source. The linker may choose either.
  // The number of locals. Local 0 holds the result's address. The parameters follow, `this` first.
  Id locals = 1;
  std::vector<bool> tracked;  // For each parameter, whether its value can matter.
  bool method = false;
  bool system = false;
  bool global_name = false;      // Its name alone says which function it is, as with C linkage.
  bool exported = false;         // Another source can call it.
  bool has_directive = false;    // Its body has an FU, an LU or a plain call of apio_iwrite.
  bool stores_pointers = false;  // Its body stores one outside its own locals, or returns one.
  std::set<Id> globals;          // The globals and functions that its body names.
  std::set<Id> functions;

  // For the standard kinds.
  bool keeps_pointers = false;  // Its class can hold the user's pointers.
  bool owns = false;            // Its class can hold objects that own memory.
  bool is_view = false;         // Its class points to its elements, as string_view does.
  bool takes_elements = false;  // It takes another container's, as a move, swap or splice does.
  bool returns_string = false;
  bool has_hidden_effects = false;  // It may change the locale, or run the user's code.
  bool throws = false;              // It throws what programs do catch, as std::stod does.
  // For OpenFOAM's functions: a guess at how many loops over the mesh one call runs.
  std::optional<double> openfoam_cost;

  // The linker may choose another source's copy of a function that is defined in a header. Making
  // it always_inline keeps this source on its own, edited copy.
  bool in_header = false;
  bool is_inline = false;
  Location attribute;  // Where always_inline can be inserted; file 0 if nowhere.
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
  std::string path;
  std::string digest;
  Id unit = 0;
  bool system = false;
  int entries = 0;                                 // How often it is included.
  std::multimap<std::size_t, Id> includes;         // Files, by the offset of the '#'.
  mutable std::shared_ptr<const Source> source{};  // Read when it is first needed.
};

struct TranslationUnit {
  std::string path;
  Id initializer = 0;  // The function that gives its globals their first values.
  bool cxx = false;
  bool own = false;  // Its diagnostics and edits are wanted.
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
  auto begin() const { return entries_.begin() + 1; }
  auto end() const { return entries_.end(); }
  Id size() const { return static_cast<Id>(entries_.size()); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(entries_);
  }

 private:
  std::deque<Entry> entries_{1};
};

struct Program {
  Program();

  // Interns a string in `names`.
  Id name(const std::string& text);
  // The function main, or 0 if its body is not seen.
  Id main() const;
  // The functions that those in `from` may call, directly or not, and those themselves.
  std::set<Id> reachable(Ids from) const;
  // Whether the flag is set for the function, or for one that it may call.
  bool reaches(Id function, bool Function::* flag) const;
  // The statements and all that are nested in them, each before its parts.
  std::vector<const Statement*> flatten(Ids roots) const;
  // Whether the statement may both begin and end a step.
  bool holds_step(Id statement) const;
  // Whether the location is in a source that the running command compiles.
  bool is_own(Location location) const { return units[files[location.file].unit].own; }
  const Source& source_of(Location location) const;
  // How deeply the loops that may be long are nested in the statement, and in what it calls.
  int loop_depth(Id statement) const;
  // Whether the loop goes over strips or blocks of the mesh, and makes several passes over each.
  bool is_tiled(const op::Loop& loop) const;
  std::string file_and_line(Location location) const;
  std::string diagnostic(Location location, const std::string& severity,
                         const std::string& message) const;

  Table<std::string> names;
  Table<Term> terms;
  Table<Statement> statements;
  Table<Condition> conditions;
  Table<BlockItem> items;
  Table<Projections> projections;
  Table<Variable> variables;
  Table<Function> functions;
  Table<Global> globals;
  Table<SourceFile> files;
  Table<TranslationUnit> units;
  // If not empty, names a construct that may change any memory at any time. Nothing is then proved.
  std::string unsupported;
  std::map<Id, MemberLayout> members;  // By name.
  // Pairs of records that are parts of one class hierarchy, so that their members do not overlap.
  std::set<std::pair<Id, Id>> related;
  std::map<std::string, Id> name_ids;
  std::map<std::string, Id> function_symbols;  // By the name that the linker sees.
  std::map<std::string, Id> global_symbols;

 private:
  mutable std::map<Id, int> loop_depths_;  // Of the bodies of functions.
};

}  // namespace apio::cc
