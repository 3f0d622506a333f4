// Questions about Clang's types, declarations and expressions. None of them touches the Program.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/AST/StmtOpenMP.h>
#include <clang/Lex/Lexer.h>

#include "base/strings.hpp"
#include "frontend/clang_versions.hpp"

namespace apio::cc::lowering {

inline std::string name_of(const NamedDecl& decl) {
  return decl.getDeclName().getAsString();
}

inline QualType type_of(const TypeDecl& decl) {
  return decl.getASTContext().getTypeDeclType(&decl);
}

inline std::int64_t length_of(const ConstantArrayType& array) {
  return array.getSize().getSExtValue();
}

inline const NamespaceDecl* outermost_namespace(const Decl& decl) {
  const NamespaceDecl* outermost = nullptr;
  for (const auto* context = decl.getDeclContext(); context != nullptr;
       context = context->getParent()) {
    if (const auto* space = dyn_cast<NamespaceDecl>(context)) outermost = space;
  }
  return outermost;
}

inline bool is_in_namespace(const Decl& decl, std::string_view names) {
  const NamespaceDecl* outermost = outermost_namespace(decl);
  return outermost != nullptr && is_one_of(std::string_view(outermost->getName()), names);
}

inline bool is_in_cxx_library(const Decl& decl) {
  const NamespaceDecl* outermost = outermost_namespace(decl);
  return outermost != nullptr && !outermost->getName().starts_with("_") &&
         !is_in_namespace(decl, "std Foam MPI PMPI");
}

inline bool is_std(const Decl& decl) {
  return is_in_namespace(decl, "std __gnu_cxx");
}

inline bool is_std_array(const RecordDecl* record) {
  return record != nullptr && is_std(*record) && name_of(*record) == "array";
}

// The std:: classes that are modelled, rather than followed into the library's code.
enum class Model : char { none, vector, unique, shared, container, text, io, callable };

inline Model model_of(const RecordDecl* record) {
  if (record == nullptr || !is_std(*record)) return Model::none;
  const std::string name = name_of(*record);
  if (name == "vector") {
    const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
    const bool bits =
        instance != nullptr && instance->getTemplateArgs()[0].getAsType()->isBooleanType();
    return bits ? Model::container : Model::vector;
  }
  if (name == "valarray") return Model::vector;
  if (name == "unique_ptr") return Model::unique;
  if (is_one_of(name, "shared_ptr __shared_ptr __shared_ptr_access")) return Model::shared;
  if (is_one_of(name,
                "basic_string basic_string_view path locale regex basic_regex bitset "
                "exception runtime_error logic_error invalid_argument out_of_range "
                "bad_alloc error_code type_info") ||
      ends_with(name, "_distribution") || ends_with(name, "_engine")) {
    return Model::text;
  }
  if (includes(name, "stream") || ends_with(name, "_clock") ||
      is_one_of(name,
                "basic_ios ios_base basic_filebuf mutex lock_guard unique_lock "
                "random_device")) {
    return Model::io;
  }
  if (is_one_of(name, "function thread jthread future any variant weak_ptr atomic")) {
    return Model::callable;
  }
  if (is_one_of(name,
                "map multimap set multiset list forward_list deque unordered_map "
                "unordered_set unordered_multimap unordered_multiset")) {
    return Model::container;
  }
  for (const char* prefix : {"_Rb_tree_", "_List_", "_Fwd_list_", "_Deque_", "_Node_", "_Bit_",
                             "__tree_", "__map_", "__list_", "__hash_", "__deque_", "__bit_"}) {
    if (starts_with(name, prefix)) return Model::container;
  }
  return Model::none;
}

inline Model model_of(QualType type) {
  return model_of(type->getAsRecordDecl());
}

inline bool has_buffer(Model model) {
  return model == Model::vector || model == Model::unique || model == Model::shared;
}

inline QualType first_argument(const RecordDecl& record) {
  return cast<ClassTemplateSpecializationDecl>(record).getTemplateArgs()[0].getAsType();
}

inline bool is_pointer(QualType type) {
  if (const auto* atomic = type->getAs<AtomicType>()) type = atomic->getValueType();
  return type->isAnyPointerType() || type->isMemberPointerType() || type->isNullPtrType() ||
         type->isReferenceType();
}

// Whether making, copying or destroying such an object runs the user's code.
inline bool has_users_special_members(QualType type) {
  const auto* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return record != nullptr && record->hasDefinition() && !is_std(*record) &&
         (!record->isTrivial() || record->hasUserDeclaredConstructor());
}

// Each operator() of the class that has a body, with the instances of those that are templates.
inline std::vector<const FunctionDecl*> call_operators(const CXXRecordDecl& record) {
  std::vector<const FunctionDecl*> methods;
  const auto add = [&](const FunctionDecl* method) {
    if (method != nullptr && method->hasBody()) methods.push_back(method);
  };
  for (const auto* found :
       record.lookup(record.getASTContext().DeclarationNames.getCXXOperatorName(OO_Call))) {
    add(dyn_cast<FunctionDecl>(found));
    if (const auto* generic = dyn_cast<FunctionTemplateDecl>(found)) {
      for (const auto* instance : generic->specializations()) add(instance);
    }
  }
  return methods;
}

// Whether another thread, a signal handler or a device may see an access to this type.
inline bool is_observable(QualType type) {
  return type.isVolatileQualified() || type->isAtomicType();
}

inline bool is_object(QualType type) {
  return type->isRecordType() || type->isArrayType();
}

// The type of each base and field of a record's definition, if it has one. A base has a null field.
inline std::vector<std::pair<QualType, const FieldDecl*>> parts_of(const RecordDecl* record) {
  std::vector<std::pair<QualType, const FieldDecl*>> parts;
  if (record == nullptr || record->getDefinition() == nullptr) return parts;
  if (const auto* derived = dyn_cast<CXXRecordDecl>(record->getDefinition())) {
    for (const auto& base : derived->bases()) parts.emplace_back(base.getType(), nullptr);
  }
  for (const FieldDecl* field : record->getDefinition()->fields())
    parts.emplace_back(field->getType(), field);
  return parts;
}

inline bool holds_pointers(QualType type) {
  const Type& element = *type->getBaseElementTypeUnsafe();
  if (is_pointer(QualType(&element, 0))) return true;
  const RecordDecl* record = element.getAsRecordDecl();
  if (record == nullptr) return false;
  record = record->getDefinition();
  if (record == nullptr || record->isInvalidDecl()) return true;
  const auto* derived = dyn_cast<CXXRecordDecl>(record);
  if (derived != nullptr && derived->isDynamicClass()) return true;
  return any_of(parts_of(record), [](const auto& part) { return holds_pointers(part.first); });
}

inline bool points_to_numbers(QualType type) {
  return type->isPointerType() && !type->isFunctionPointerType() &&
         !holds_pointers(type->getPointeeType());
}

// Whether the class inherits twice from one base that has pointers among its own members.
inline bool has_a_base_twice(const CXXRecordDecl& record) {
  std::set<const CXXRecordDecl*> met;
  for (std::vector<const CXXRecordDecl*> work{&record}; !work.empty();) {
    const CXXRecordDecl& next = *work.back();
    work.pop_back();
    const auto counts = [](const auto* field) { return holds_pointers(field->getType()); };
    if (!met.insert(&next).second && llvm::any_of(next.fields(), counts)) return true;
    for (const auto& base : next.bases()) {
      const auto* parent = base.getType()->getAsCXXRecordDecl();
      if (parent != nullptr && (!base.isVirtual() || met.count(parent) == 0))
        work.push_back(parent);
    }
  }
  return false;
}

// Whether a thrown object of this type has pointers. They then escape, and a handler may get any
// address that has escaped.
inline bool is_followed_when_thrown(QualType type) {
  const RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr || record->getDefinition() == nullptr) return is_pointer(type);
  return model_of(record) != Model::text && any_of(parts_of(record), [](const auto& part) {
           return is_followed_when_thrown(QualType(part.first->getBaseElementTypeUnsafe(), 0));
         });
}

inline bool holds_array(QualType type) {
  const auto holds = [](const auto& part) { return holds_array(part.first); };
  return type->isArrayType() ||
         (model_of(type) == Model::none && any_of(parts_of(type->getAsRecordDecl()), holds));
}

// Whether `test` holds for a type among the template arguments, at any depth.
template <class Test>
bool has_argument(QualType type, const Test& test) {
  const auto* instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsRecordDecl());
  if (instance == nullptr) return false;
  return llvm::any_of(instance->getTemplateArgs().asArray(), [&](const auto& argument) {
    return argument.getKind() == TemplateArgument::Type &&
           (test(argument.getAsType()) || has_argument(argument.getAsType(), test));
  });
}

// The nodes of one class in the tree under `root`, which may be null. Later children come first.
template <class Kind = Stmt>
std::vector<const Kind*> nodes_in(const Stmt* root) {
  std::vector<const Kind*> found;
  for (std::vector<const Stmt*> work{root}; !work.empty();) {
    const Stmt* statement = work.back();
    work.pop_back();
    if (statement == nullptr) continue;
    if (const auto* node = dyn_cast<Kind>(statement)) found.push_back(node);
    if (const auto* captured = dyn_cast<CapturedStmt>(statement))
      work.push_back(captured->getCapturedStmt());
    append(work, statement->children());
  }
  return found;
}

// What a function returns, if it does nothing else.
inline const Expr* sole_result(const FunctionDecl& function) {
  const auto* body = dyn_cast_or_null<CompoundStmt>(function.getBody());
  const auto* result =
      body != nullptr && body->size() == 1 ? dyn_cast<ReturnStmt>(body->body_front()) : nullptr;
  return result != nullptr ? result->getRetValue() : nullptr;
}

// A statement of `function`, which may be null, as its template has it. An instance lacks the arm
// that `if constexpr` discards, and each Clang puts something else there, so only the template says
// where such a statement ends.
inline const Stmt& as_written(const Stmt& source, const FunctionDecl* function) {
  const auto* pattern = function != nullptr ? function->getTemplateInstantiationPattern() : nullptr;
  const Stmt* found = &source;
  if (pattern == nullptr || isa<Expr>(source) ||
      !any_of(nodes_in<IfStmt>(&source), [](auto* choice) { return choice->isConstexpr(); })) {
    return *found;
  }
  for (const Stmt* each : nodes_in(pattern->getBody())) {
    if (each->getStmtClass() == source.getStmtClass() &&
        each->getBeginLoc() == source.getBeginLoc()) {
      found = each;
      break;
    }
  }
  return *found;
}

inline const VarDecl* variable_in(const Expr* expression) {
  if (expression == nullptr) return nullptr;
  const auto* name = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
  return name == nullptr ? nullptr : dyn_cast<VarDecl>(name->getDecl());
}

inline bool mentions(const Stmt* root, const VarDecl* variable) {
  return any_of(nodes_in<DeclRefExpr>(root),
                [&](auto* name) { return name->getDecl() == variable; });
}

// Whether a static local's initializer makes a call, or names `this` or a local of its function's.
inline bool needs_its_function(const VarDecl& decl) {
  return decl.isStaticLocal() && any_of(nodes_in<Expr>(decl.getInit()), [](const Expr* part) {
           const VarDecl* variable = variable_in(part);
           return isa<CXXThisExpr, CallExpr>(part) ||
                  (variable != nullptr && variable->hasLocalStorage());
         });
}

// Adds to `changed` the variables that `root` may change: those that it does not only read.
inline void find_changed(const Stmt* root, std::set<const Decl*>& changed) {
  std::set<const Stmt*> only_read;
  for (const auto* cast : nodes_in<ImplicitCastExpr>(root)) {
    if (cast->getCastKind() == CK_LValueToRValue)
      only_read.insert(cast->getSubExpr()->IgnoreParens());
  }
  for (const auto* name : nodes_in<DeclRefExpr>(root)) {
    if (only_read.count(name) == 0 && !name->getType().isConstQualified())
      changed.insert(name->getDecl());
  }
}

// The expression without parentheses and the other wrappers that do not change its value.
inline const Expr* bare(const Expr* source) {
  for (const Expr* inner = source; inner != nullptr;) {
    source = inner->IgnoreParens();
    inner = indexed_element(*source);
    if (const auto* full = dyn_cast<FullExpr>(source)) inner = full->getSubExpr();
    if (const auto* bound = dyn_cast<CXXBindTemporaryExpr>(source)) inner = bound->getSubExpr();
    if (const auto* given = dyn_cast<CXXDefaultArgExpr>(source)) inner = given->getExpr();
    if (const auto* given = dyn_cast<CXXDefaultInitExpr>(source)) inner = given->getExpr();
    if (const auto* given = dyn_cast<SubstNonTypeTemplateParmExpr>(source))
      inner = given->getReplacement();
    if (const auto* given = dyn_cast<CXXRewrittenBinaryOperator>(source))
      inner = given->getSemanticForm();
    if (const auto* list = dyn_cast<InitListExpr>(source)) {
      if (list->getNumInits() == 1 && list->isSemanticForm() &&
          (list->isTransparent() || !is_object(list->getType()))) {
        inner = list->getInit(0);
      }
    }
  }
  return source;
}

// In bytes, or 0 if that is not a constant. The size of void is 1, as in GNU C.
inline std::int64_t size_of(const ASTContext& ast, QualType type) {
  if (type.isNull() || type->isDependentType() || type->containsErrors()) return 0;
  if (type->isVoidType()) return 1;
  const RecordDecl* record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  if (type->isIncompleteType() || type->isFunctionType() || type->isPlaceholderType() ||
      type->isUndeducedType() || (record != nullptr && record->isInvalidDecl()) ||
      !type->isConstantSizeType()) {
    return 0;
  }
  return ast.getTypeSizeInChars(type).getQuantity();
}

inline std::optional<std::int64_t> constant(const ASTContext& ast, const Expr* expression) {
  Expr::EvalResult result;
  if (expression == nullptr || expression->isValueDependent() || expression->containsErrors() ||
      !expression->getType()->isIntegralOrEnumerationType() ||
      !expression->EvaluateAsInt(result, ast)) {
    return std::nullopt;
  }
  return result.Val.getInt().tryExtValue();
}

// The type of the elements of an array or a std::array; or null.
inline QualType element_of(QualType type) {
  const RecordDecl* record = type->getAsRecordDecl();
  if (is_std_array(record)) return first_argument(*record);
  return type->isArrayType() ? type->getAsArrayTypeUnsafe()->getElementType() : QualType();
}

inline bool is_foam_class(QualType type, std::string_view names) {
  const RecordDecl* record = type.getNonReferenceType()->getAsRecordDecl();
  return record != nullptr && is_one_of(name_of(*record), names) &&
         is_in_namespace(*record, "Foam");
}

inline bool is_foam_field(QualType type) {
  return is_foam_class(type, "GeometricField DimensionedField");
}

// What a tmp<> holds; or else the type itself.
inline QualType without_tmp(QualType type) {
  return is_foam_class(type, "tmp") ? first_argument(*type.getNonReferenceType()->getAsRecordDecl())
                                    : type;
}

// A guess at the number of loops over the mesh in one call.
inline double openfoam_cost(const FunctionDecl& decl) {
  const std::string name = name_of(decl);
  if (name == "solve") return 20;
  if (name == "correct") return decl.getReturnType()->isVoidType() ? 5 : 0;
  const QualType result = decl.getReturnType();
  if (!is_foam_class(result, "tmp")) return 0;
  return is_foam_class(without_tmp(result), "fvMatrix") ? 2 : 1;
}

}  // namespace apio::cc::lowering
