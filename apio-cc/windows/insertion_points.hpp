// Where in the user's text something may be added, and how an array is spelt there.
#pragma once

#include "interpret/execution.hpp"

namespace apio::cc {

using TextEdits = std::map<Id, std::vector<Edit>>;  // By index in Program::files.

// A location between two statements. It has a node for each context that it runs in, and a block
// item for each instance of its template.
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
  explicit InsertionPoints(Execution& execution);

  // The point at a node, or before a block item. Null unless the trace has every way in which it
  // can run, since only then is an insertion known to be safe.
  const InsertionPoint* at(Id node) const;
  const InsertionPoint* before(Id item) const { return usable_[item]; }
  const SavedState& saved(Id node) const {
    return trace_.saved_states[trace_.nodes[node].saved_state];
  }

  // Whether the trace has every way in which the context's function can run.
  bool is_fully_traced(Id context);

  // The expressions that can be evaluated at `node` without a fault, each with its array.
  const std::map<std::string, Value>& spellings(Id node);

 private:
  struct Spelling;
  bool is_editable(Id context, std::set<Id>& inlined);
  bool is_recursive(Id function);
  void spell(Spelling& spelling, const std::string& text, bool starred, Id object, Id projections);

  Execution& execution_;
  const Program& program_ = execution_.program();
  const Trace& trace_ = execution_.trace();
  std::set<Id> externally_called_;  // Unseen code may call these.
  std::map<Id, bool> recursive_;
  std::map<Location, InsertionPoint> points_;
  std::vector<const InsertionPoint*> usable_;                            // By item.
  std::map<std::pair<Id, Id>, std::map<std::string, Value>> spellings_;  // By scope and state.
};

// Makes the functions always_inline, unless an edit does that already.
void add_inlining(const Program& program, const std::set<Id>& functions, TextEdits& edits);
void insert_code(const Program& program, Location location, const std::string& code,
                 TextEdits& edits);

}  // namespace apio::cc
