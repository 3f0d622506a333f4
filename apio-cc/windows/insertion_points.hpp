// Where in the user's text something may be added, and how an array is spelt there.
#pragma once

#include "interpret/interpreter.hpp"

namespace apio::cc {

using TextEdits = std::map<Id, std::vector<Edit>>;  // By index in Program::files.

// One place in the text, which all its contexts and template instances have in common.
struct InsertionPoint {
  Location location;
  Id unit = 0;
  Ids nodes;
  std::set<Id> items;
  bool usable = true;
  std::set<Id> inlined;  // The functions that must be always_inline for an edit here to count.
};

class InsertionPoints {
 public:
  explicit InsertionPoints(Interpreter& interpreter);

  // Null unless every run of the text there is in the trace.
  const InsertionPoint* at(Id node) const;
  const InsertionPoint* before(Id item) const { return usable_[item]; }
  const SavedState& saved(Id node) const { return trace_.saved_states[trace_.nodes[node].detail]; }

  // The expressions that can be evaluated at `node` without a fault, each with its array.
  const std::map<std::string, Value>& spellings(Id node);

  // Adds an edit for each attribute, unless it is there already.
  static void add_inlining(const Program& program, const std::set<Id>& functions, TextEdits& edits);
  static void insert(const Program& program, Location location, const std::string& code,
                     TextEdits& edits);

 private:
  struct Spelling;
  bool is_editable(Id context, std::set<Id>& inlined);
  bool is_recursive(Id function);
  void spell(Spelling& spelling, const std::string& text, bool starred, Id object, Id projections);

  Interpreter& interpreter_;
  const Program& program_;
  const Trace& trace_;
  std::set<Id> externally_called_;  // Unseen code may call these.
  std::map<Id, bool> recursive_;
  std::map<Location, InsertionPoint> points_;
  std::vector<const InsertionPoint*> usable_;                            // By item.
  std::map<std::pair<Id, Id>, std::map<std::string, Value>> spellings_;  // By scope and saved.
};

}  // namespace apio::cc
