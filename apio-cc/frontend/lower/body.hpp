// Lowers the body of one function, by recursive descent over the AST.
//
// Each function below emits the effects of its construct. One that returns an Id returns a term for
// the construct's value, or 0 for a number that is not known. A value of class type is built in the
// object at `into`.
#pragma once

#include "frontend/lower/unit.hpp"
#include "ir/builder.hpp"

namespace apio::cc::lowering {

using Arguments = ArrayRef<const Expr*>;

// An object that is to be destroyed.
struct Cleanup {
  Id address;
  QualType type;
  Location location;
};

// The builder for one function, with what is known at the current point of its body.
struct Body : Builder {
  // `source` is null for the function that initialises the unit's globals.
  Body(UnitTables& tables, Program& whole, Id function_id, const FunctionDecl* source)
      : Builder(whole, function_id),
        map(tables.map),
        layouts(tables.layouts),
        symbols(tables.symbols),
        access_paths(tables.access_paths),
        decl(source) {}

  Location location_of(SourceLocation source) const { return map.locate(source, location); }
  auto constant(const Expr* source) const { return lowering::constant(ast, source); }
  std::int64_t size_of(QualType type) const { return lowering::size_of(ast, type); }
  void move_to(SourceLocation source) { location = location_of(source); }
  Id address_of(const FunctionDecl& named) {
    return term(Term::function, 0, 0, symbols.function(named, id));
  }
  Id address_of(const VarDecl& global) {
    return term(Term::global, 0, 0, symbols.global(global, id));
  }

  const SourceMap& map;
  ASTContext& ast = map.ast;
  Layouts& layouts;
  Symbols& symbols;
  AccessPaths& access_paths;
  const FunctionDecl* decl;
  Id self = 0;                        // The value of `this`.
  Id scope = 0;                       // The innermost entry of Program::variables.
  bool only_compared = false;         // The current expression is compared or masked, and not kept.
  bool broken = false;                // Clang may have left statements out.
  bool editable = false;              // Statements may be inserted into the source here.
  bool probed = false;                // The same, for those that name no variable.
  std::map<const Decl*, Id> locals;   // A term for the address of each.
  std::map<const Decl*, Id> numbers;  // A term for the value of those that never change.
  std::map<const Expr*, Id> opaque;   // A term for each OpaqueValueExpr.
  std::set<const Decl*> changed;      // The variables that the function may change.
  std::set<const Decl*> counters;     // Of the enclosing loops.
  std::vector<Cleanup> temporaries;   // They die with the full expression.
  std::vector<Cleanup> cleanups;      // They die with the scope.
  std::int64_t unrolled = 1;          // How often unrolling has copied the current statement.
  Id break_label = 0;
  Id continue_label = 0;
  std::map<const Stmt*, Id> labels;       // For a forward goto, or a case.
  std::map<const Stmt*, Id> back_labels;  // For a backward goto; 0 outside the label's block.
  std::set<const Stmt*> passed;           // The labels met so far.
};

// functions.cpp. Sets the function's body. Without `parsed`, all of it may change anything.
void lower_function(Body& f, bool parsed);
// The reason that is given for such a function.
std::string unparsed(const Body& f);

// statements.cpp
void lower_statement(Body& f, const Stmt* source);
// For a statement that may need braces to take a probe. `opening` is the token before it.
void lower_arm(Body& f, const Stmt* source, SourceLocation opening);
// These two destroy, after `action`, the variables that it declares, or the temporaries it makes.
void scoped(Body& f, const Body::Action& action);
void full_expression(Body& f, const Body::Action& action);
void declare(Body& f, const VarDecl& decl);
// Brings a name into scope, for --apio-auto. With a null type, it only hides others of that name.
void add_variable(Body& f, const std::string& name, Id address, QualType type);
// The condition of an if, a loop or a switch, which may declare `variable`.
Id lower_test(Body& f, const Expr* condition, const VarDecl* variable);

// loops.cpp
// A branch on the user's condition `source`, whose value is `test`. `role` is set in its Condition.
void branch(
    Body& f, Id test, const Expr* source, const Body::Action& then,
    const Body::Action& otherwise = [] {}, bool Condition::* role = nullptr);
void loop_statement(Body& f, const Stmt& source);
void lower_openmp(Body& f, const OMPExecutableDirective& source);

// expressions.cpp
Id lvalue(Body& f, const Expr* given);
Id rvalue(Body& f, const Expr* given);
inline Id evaluate(Body& f, const Expr* source) {
  return source->isGLValue() ? lvalue(f, source) : rvalue(f, source);
}
void discard(Body& f, const Expr* source);
Id address_of(Body& f, const ValueDecl& decl);
Id load_value(Body& f, Id slot, QualType type);
// Evaluates the lengths in a variable-length array's type.
void array_lengths(Body& f, QualType type);
void initialize(Body& f, Id object, QualType type, const Expr* source);
// Builds the value in a temporary. An `extended` one lives until the end of the scope.
Id materialize(Body& f, const Expr* source, bool extended = false);
void initialize_object(Body& f, Id object, const Expr* given);

// objects.cpp
// The address of a data member. With a null `field`, that of a base, which is the object's own.
Id member(Body& f, Id object, const FieldDecl* field);
// The slots of the object that hold its override of a virtual method. They stand for a vtable.
Ids virtual_slots(Body& f, Id object, const CXXMethodDecl& method);
void initialize_list(Body& f, Id object, const InitListExpr& source);
void construct(Body& f, Id object, const CXXConstructExpr& source);
// Copies only the pointers in an object. copy_object also emits the read and the write.
void copy_pointers(Body& f, Id to, Id from, QualType type);
void copy_object(Body& f, Id to, Id from, QualType type);
// Makes each pointer in an object, such as an iterator, point at `address`.
void point_at(Body& f, Id object, QualType type, Id address);
void destroy(Body& f, Id object, QualType whole);
Id new_expression(Body& f, const CXXNewExpr& source);
// `deallocator` is the operator delete, if a delete expression names one.
void delete_object(Body& f, Id pointer, QualType type, bool array,
                   const FunctionDecl* deallocator = nullptr);

// calls.cpp
Id lower_call(Body& f, const CallExpr& source, Id into);
Actual actual(Body& f, const Expr* source);
// Appends the arguments to `actuals`, as the callee is taken to use them.
void add_arguments(Body& f, const FunctionDecl& callee, Arguments arguments,
                   std::vector<Actual>& actuals);
Id invoke(Body& f, const FunctionDecl& callee, std::vector<Actual> actuals, Id into = 0);
Id call_indirect(Body& f, Id callee, std::vector<Actual> actuals, QualType result, Id into);
// A call of unseen code that is given the expressions inside `source`, as inline assembly is.
void call_unknown(Body& f, const Stmt& source);
// The current function's parameters from `first` on, for passing on to another.
std::vector<Actual> forwarded(Body& f, Actual self, Id first);
// Whether calls of this small function are followed for their integer result, so that
// `&cells[index(0, 0)]` is known to be the array's start.
bool gives_index(Body& f, const FunctionDecl& callee);

// containers.cpp
Id container_call(Body& f, const CXXMethodDecl& method, Id self, Arguments arguments, Id into);
// The destructor of a vector or a smart pointer.
void drop_buffer(Body& f, Id self, const RecordDecl& record);
// Constructs an element from the object at `original`, or by default if that is 0.
void make_element(Body& f, Id element, QualType type, Id original, bool moves);
// Constructs an element from the arguments of `maker`, a function such as emplace_back.
void emplace(Body& f, const FunctionDecl& maker, Id element, QualType type, Arguments arguments);

// callables.cpp. Gives nothing for a method that is not one of std::function's that is modelled.
std::optional<Id> function_call(Body& f, const CXXMethodDecl& method, Id self, Arguments arguments,
                                Id into);

// boxes.cpp. Emits an op::Box, if the call makes a box layout.
void note_box(Body& f, const CallExpr& call, const FunctionDecl& callee);

// openfoam.cpp
Id openfoam_call(Body& f, const CallExpr& source, std::vector<Actual> actuals, Id into);
// The number of scalars in each mesh cell, or 0 if a directive's operand is no OpenFOAM field.
std::int64_t foam_components(Body& f, const Expr& array);

}  // namespace apio::cc::lowering
