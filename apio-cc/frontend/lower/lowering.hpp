// Turns a translation unit's AST into a Program. The files beside this one define its parts.
#pragma once

#include <clang/AST/Mangle.h>
#include <clang/AST/StmtCXX.h>
#include <clang/AST/StmtOpenMP.h>

#include <functional>
#include <optional>

#include "frontend/clang_view.hpp"
#include "frontend/lower/types.hpp"
#include "ir/program.hpp"

namespace apio::cc {

// So many elements of an array of pointers, and passes of a loop over one, are told apart.
constexpr std::int64_t longest_unrolled = 16;

class Lowering {
 public:
  // `errors` are the places where Clang found one.
  Lowering(clang::ASTContext& context, const ClangView& view, const Unit& unit, Program& program,
           const std::vector<clang::SourceLocation>& errors)
      : context_(context),
        sources_(context.getSourceManager()),
        symbols_(context),
        view_(view),
        unit_(unit),
        program_(program),
        errors_(errors),
        stray_errors_(errors) {}

  void run();

 private:
  using T = Term::Kind;
  using S = Statement::Kind;
  using Action = std::function<void()>;
  using Arguments = llvm::ArrayRef<const Expr*>;

  // An object that is to be destroyed.
  struct Cleanup {
    Id address;
    QualType type;
    Location location;
  };

  // The function that is being lowered.
  struct Body {
    Id id = 0;
    const clang::FunctionDecl* decl = nullptr;
    Ids* out = nullptr;  // Where statements go.
    Location location;
    Id self = 0;  // The value of `this`.
    Id scope = 0;
    Id next_label = first_free_label;
    Id break_label = 0;
    Id continue_label = 0;
    std::int64_t unrolled = 1;  // How many passes the enclosing loops are run as.
    bool initializes_global = false;
    bool tests_bits = false;  // What is being lowered is compared or masked, and not kept.
    bool broken = false;      // Clang may have left statements out.
    bool editable = false;    // Statements may be put in its text.
    std::map<const clang::Decl*, Id> locals;   // A term for the address of each.
    std::map<const clang::Decl*, Id> numbers;  // A term for the value of those that keep theirs.
    std::map<const clang::Stmt*, Id> labels;
    std::map<const clang::Stmt*, Id> again;  // For a label that a later goto names.
    std::set<const clang::Stmt*> passed;     // The labels met so far.
    std::map<const Expr*, Id> opaque;
    std::set<const clang::Decl*> changed;
    std::set<const clang::Decl*> counters;  // Of the enclosing loops.
    std::vector<Cleanup> temporaries;
    std::vector<Cleanup> cleanups;
  };

  // building.hpp
  Id term(T kind, Id a = 0, Id b = 0, std::int64_t value = 0);
  Id number(std::int64_t value) { return term(T::number, 0, 0, value); }
  Id load(Id slot) { return term(T::load, slot); }
  Id any_of(Id pointer) { return term(T::offset, pointer); }
  Id buffer_slot(Id object) { return term(T::member, object, 0, buffer_member); }
  Id temporary();
  Id member(Id object, const clang::FieldDecl& field);
  Id emit(S kind, Id a = 0, Id b = 0, Id detail = 0, Ids parts = {});
  Id block(const Action& action);
  void store(Id slot, Id value);
  void choose(Id condition, const Expr* source, const Action& yes, const Action& no,
              bool guards_loop = false);
  void maybe_often(const Action& action, bool parallel = false);
  void havoc(const std::string& reason) { emit(S::havoc, 0, 0, program_.name(reason)); }
  void keep_order(Ordering with) { emit(S::order, 0, 0, with); }
  Location location_of(clang::SourceLocation location);
  Location location_of(FileId file, std::size_t offset);
  Id condition_of(const Expr* source, bool guards_loop);
  std::optional<std::int64_t> constant(const Expr* expression) const;

  // layouts.hpp
  std::int64_t size_of(QualType type) const;
  Id record_name(const clang::RecordDecl& record);
  Id key_of(const clang::ValueDecl& field);
  Id pointer_to(Id object);
  Id offset(Id pointer, Id by, QualType element);

  // functions.hpp
  void find_definitions(const clang::DeclContext& context);
  Id function(const clang::FunctionDecl& decl);
  Function::Kind kind_of(const clang::FunctionDecl& decl) const;
  Id global(const clang::VarDecl& decl);
  void lower_function(const clang::FunctionDecl& decl, Id id);
  void lower_parameters(const clang::FunctionDecl& decl);
  void lower_initializers(const clang::CXXConstructorDecl& constructor);
  void lower_member_destruction(const clang::CXXRecordDecl& record);
  Ids virtual_slots(Id object, const clang::CXXMethodDecl& method);
  bool is_in_body(clang::SourceLocation location, const clang::FunctionDecl& decl) const;
  bool is_system(const clang::Decl& decl) const;

  // statements.hpp
  void statement(const clang::Stmt* source);
  void scoped(const Action& action);
  void full_expression(const Action& action);
  void compound(const clang::CompoundStmt& source);
  void block_items(const clang::CompoundStmt& source, unsigned first, Location point);
  void describe(BlockItem& item, const clang::Stmt& source);
  Location end_of(const clang::Stmt& source);
  Location point_between(const clang::CompoundStmt& block, const clang::Stmt& before,
                         const clang::Stmt* after);
  const Directive* directive_of(const clang::Stmt* source) const;
  void directive(const Directive& directive, const clang::CompoundStmt& source, Id covered);
  void declare(const clang::VarDecl& decl);
  void order_static_initializer(const Expr& initializer);
  void switch_statement(const clang::SwitchStmt& source);
  Id label_of(const clang::Stmt* source);
  Id test(const Expr* condition, const clang::VarDecl* variable);

  // loops.hpp
  struct Counting;
  Counting counting(const clang::ForStmt& source) const;
  Id counter_range(const clang::ForStmt& source, const Counting& counts);
  bool loop_statement(const clang::Stmt& source);
  void for_statement(const clang::ForStmt& source);
  void range_statement(const clang::CXXForRangeStmt& source);
  void loop(const Expr* condition, const clang::VarDecl* variable, bool tests_first,
            const Action& body, const Expr* increment, LoopInfo facts);
  void openmp(const clang::OMPExecutableDirective& source);

  // expressions.hpp
  Id address(const Expr* given);
  Id address_of(const clang::ValueDecl& decl);
  Id value(const Expr* given);
  Id either(const Expr* source) { return source->isGLValue() ? address(source) : value(source); }
  Id read(Id slot, QualType type);
  const Expr* rounded_pointer(const Expr* source) const;
  void type_pun(const Expr& object, Id slot, bool writes);
  void array_lengths(QualType type);
  Id cast_value(const clang::CastExpr& source);
  Id unary(const clang::UnaryOperator& source);
  Id binary(const clang::BinaryOperator& source);
  Id assign(const clang::BinaryOperator& source);
  Id conditional(const clang::AbstractConditionalOperator& source, Id into);
  Id statement_expression(const clang::StmtExpr& source, Id into);
  Id unfamiliar(const Expr& source);
  void discard(const Expr* source);
  const Expr* bare(const Expr* source);

  // objects.hpp
  void initialize(Id object, QualType type, const Expr* source);
  void initialize_object(Id object, const Expr* given);
  void initialize_list(Id object, const clang::InitListExpr& source);
  void initialize_closure(Id object, const clang::LambdaExpr& source);
  void construct(Id object, const clang::CXXConstructExpr& source);
  Id materialize(const Expr* source, bool extended = false);
  void copy(Id to, Id from, QualType type);
  void point_at(Id object, QualType type, Id address);
  void for_elements(Id object, QualType type, const std::function<void(Id, QualType)>& action);
  void destroy(Id object, QualType whole);
  void order_allocation(const clang::FunctionDecl* allocator);
  Id new_expression(const clang::CXXNewExpr& source);
  void delete_object(Id pointer, QualType type, bool array);

  // calls.hpp
  Id call(const clang::CallExpr& source, Id into);
  Actual actual(const Expr* source);
  int datatype_size_of(const Expr& source) const;
  bool is_arithmetic(const clang::FunctionDecl& callee, llvm::StringRef header) const;
  void vector_intrinsic(const clang::FunctionDecl& callee, Arguments arguments);
  void add_callbacks(const clang::FunctionDecl& callee, Arguments arguments,
                     std::vector<Actual>& actuals);
  void protect_numbers(const clang::FunctionDecl& callee, Arguments arguments,
                       std::vector<Actual>& actuals) const;
  bool gives_index(const clang::FunctionDecl& callee) const;
  Id invoke(Id callee, std::vector<Actual> actuals, QualType result, Id into);
  Id invoke(const clang::FunctionDecl& callee, std::vector<Actual> actuals, Id into = 0);
  std::optional<Id> plain_builtin(const clang::FunctionDecl& callee, Arguments arguments);
  bool add_field(const clang::FunctionDecl& callee, Id self, Arguments arguments);

  // openfoam.hpp
  bool is_openfoam(const clang::Decl& decl) const;
  std::int64_t foam_components(const Expr& array) const;
  Id openfoam_call(const clang::CallExpr& source, std::vector<Actual> actuals, Id into);

  // containers.hpp
  Id container_call(const clang::CXXMethodDecl& method, Id self, Arguments arguments, Id into);
  Id vector_call(const clang::CXXMethodDecl& method, Id self, Arguments arguments, Id into);
  void vector_change(const clang::CXXMethodDecl& method, Id self, Arguments arguments);
  void lend_deleter(const Expr& deleter, Id given);
  Id pointer_call(const clang::CXXMethodDecl& method, Id self, Arguments arguments);
  void drop_buffer(Id self, const clang::RecordDecl& record);
  void make_element(Id element, QualType type, Id original, bool moves);
  void emplace(const clang::FunctionDecl& maker, Id element, QualType type, Arguments arguments);
  void read_deeply(const std::vector<Id>& addresses);

  // shapes.hpp
  void add_variable(const std::string& name, Id address, QualType type);
  Id projections_of(QualType type, int depth);
  void add_members(Projections& projections, const clang::RecordDecl& record,
                   const clang::RecordDecl& whole, bool constant, int depth);
  bool checks_bounds(const Expr* source, int depth) const;
  bool is_hardened() const;
  void add_accessor(Projections& projections, const clang::CXXMethodDecl& method, int depth);

  clang::ASTContext& context_;
  const clang::SourceManager& sources_;
  clang::ASTNameGenerator symbols_;
  const ClangView& view_;
  const Unit& unit_;
  Program& program_;
  const std::vector<clang::SourceLocation>& errors_;
  std::vector<clang::SourceLocation> stray_errors_;  // In the user's code, but in no function.
  Id unit_id_ = 0;
  Id first_file_ = 0;
  Body body_;
  Id file_scope_ = 0;                             // The last global that was declared.
  std::map<const clang::Decl*, Id> file_scopes_;  // That, at each function's definition.
  std::map<const clang::Decl*, Id> functions_;
  std::map<const clang::Decl*, Id> globals_;
  std::map<const clang::Decl*, Id> keys_;  // The names of records and of their members.
  std::map<std::tuple<void*, const void*, int>, Id> known_;
  std::deque<std::pair<const clang::FunctionDecl*, Id>> unlowered_;
  std::deque<const clang::VarDecl*> uninitialized_;
};

}  // namespace apio::cc
