// What the lowering needs to know of a type or a declaration.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

#include <algorithm>

#include "base/strings.hpp"

namespace apio::cc {

using clang::Expr;
using clang::QualType;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;
using llvm::isa;

inline std::string name_of(const clang::NamedDecl& decl) {
  return decl.getDeclName().getAsString();
}

inline bool is_in_namespace(const clang::Decl& decl, std::string_view names) {
  const clang::NamespaceDecl* outermost = nullptr;
  for (const auto* context = decl.getDeclContext(); context != nullptr;
       context = context->getParent()) {
    if (const auto* space = dyn_cast<clang::NamespaceDecl>(context)) outermost = space;
  }
  return outermost != nullptr && is_one_of(std::string_view(outermost->getName()), names);
}

inline bool is_std(const clang::Decl& decl) {
  return is_in_namespace(decl, "std __gnu_cxx");
}

// The std:: classes that are modelled, rather than followed into the library's code.
enum class Model : char { none, vector, unique, shared, container, text, io, callable };

inline Model model_of(const clang::RecordDecl* record) {
  if (record == nullptr || !is_std(*record)) return Model::none;
  const std::string name = name_of(*record);
  if (name == "vector") {
    const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(record);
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
  if (name.find("stream") != std::string::npos || ends_with(name, "_clock") ||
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

inline QualType first_argument(const clang::RecordDecl& record) {
  return llvm::cast<clang::ClassTemplateSpecializationDecl>(record)
      .getTemplateArgs()[0]
      .getAsType();
}

inline bool is_pointer(QualType type) {
  if (const auto* atomic = type->getAs<clang::AtomicType>()) type = atomic->getValueType();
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
inline std::vector<const clang::FunctionDecl*> call_operators(const clang::CXXRecordDecl& record) {
  std::vector<const clang::FunctionDecl*> methods;
  const auto add = [&](const clang::FunctionDecl* method) {
    if (method != nullptr && method->hasBody()) methods.push_back(method);
  };
  for (const auto* found :
       record.lookup(record.getASTContext().DeclarationNames.getCXXOperatorName(clang::OO_Call))) {
    add(dyn_cast<clang::FunctionDecl>(found));
    if (const auto* generic = dyn_cast<clang::FunctionTemplateDecl>(found)) {
      for (const auto* instance : generic->specializations()) add(instance);
    }
  }
  return methods;
}

// Another thread, a signal handler or a device may see such an access, and act on it.
inline bool is_observable(QualType type) {
  return type.isVolatileQualified() || type->isAtomicType();
}

inline bool is_object(QualType type) {
  return type->isRecordType() || type->isArrayType();
}

// Calls `visit` with the type of each base, and with each field.
template <class Visit>
void for_each_part(const clang::RecordDecl& record, const Visit& visit) {
  if (const auto* derived = dyn_cast<clang::CXXRecordDecl>(&record)) {
    for (const auto& base : derived->bases()) visit(base.getType(), nullptr);
  }
  for (const clang::FieldDecl* field : record.fields()) visit(field->getType(), field);
}

inline bool holds_pointers(QualType type) {
  const clang::Type& element = *type->getBaseElementTypeUnsafe();
  if (is_pointer(QualType(&element, 0))) return true;
  const clang::RecordDecl* record = element.getAsRecordDecl();
  if (record == nullptr) return false;
  record = record->getDefinition();
  if (record == nullptr || record->isInvalidDecl()) return true;
  const auto* derived = dyn_cast<clang::CXXRecordDecl>(record);
  const auto holds = [](const auto& part) { return holds_pointers(part.getType()); };
  return (derived != nullptr &&
          (derived->isDynamicClass() || llvm::any_of(derived->bases(), holds))) ||
         llvm::any_of(record->fields(), [&](const auto* field) { return holds(*field); });
}

inline bool points_to_numbers(QualType type) {
  return type->isPointerType() && !type->isFunctionPointerType() &&
         !holds_pointers(type->getPointeeType());
}

// Only a base with pointers among its own members counts.
inline bool has_a_base_twice(const clang::CXXRecordDecl& record) {
  std::set<const clang::CXXRecordDecl*> met;
  for (std::vector<const clang::CXXRecordDecl*> work{&record}; !work.empty();) {
    const clang::CXXRecordDecl& next = *work.back();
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

// A handler finds such an object's pointers among what unseen code knows.
inline bool is_followed_when_thrown(QualType type) {
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr || record->getDefinition() == nullptr) return is_pointer(type);
  bool followed = false;
  if (model_of(record) != Model::text) {
    for_each_part(*record->getDefinition(), [&](QualType part, auto) {
      followed = followed || is_followed_when_thrown(QualType(part->getBaseElementTypeUnsafe(), 0));
    });
  }
  return followed;
}

inline bool holds_array(QualType type) {
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr || record->getDefinition() == nullptr) return type->isArrayType();
  bool holds = false;
  if (model_of(record) == Model::none) {
    for_each_part(*record->getDefinition(),
                  [&](QualType part, auto) { holds = holds || holds_array(part); });
  }
  return holds;
}

// Whether `test` holds for a type among the template arguments, at any depth.
template <class Test>
bool has_argument(QualType type, const Test& test) {
  const auto* instance =
      dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsRecordDecl());
  if (instance == nullptr) return false;
  const auto arguments = instance->getTemplateArgs().asArray();
  return std::any_of(arguments.begin(), arguments.end(), [&](const auto& argument) {
    return argument.getKind() == clang::TemplateArgument::Type &&
           (test(argument.getAsType()) || has_argument(argument.getAsType(), test));
  });
}

// Calls `visit` for `root` and each statement in it, for as long as it returns true.
template <class Visit>
bool walk(const clang::Stmt* root, const Visit& visit) {
  for (std::vector<const clang::Stmt*> work{root}; !work.empty();) {
    const clang::Stmt* statement = work.back();
    work.pop_back();
    if (statement == nullptr) continue;
    if (!visit(*statement)) return false;
    if (const auto* captured = dyn_cast<clang::CapturedStmt>(statement)) {
      work.push_back(captured->getCapturedStmt());
    }
    work.insert(work.end(), statement->child_begin(), statement->child_end());
  }
  return true;
}

// What a function returns, if it does nothing else.
inline const Expr* sole_result(const clang::FunctionDecl& function) {
  const auto* body = dyn_cast_or_null<clang::CompoundStmt>(function.getBody());
  const auto* result = body != nullptr && body->size() == 1
                           ? dyn_cast<clang::ReturnStmt>(body->body_front())
                           : nullptr;
  return result != nullptr ? result->getRetValue() : nullptr;
}

inline const clang::VarDecl* variable_in(const Expr* expression) {
  const auto* name = expression == nullptr
                         ? nullptr
                         : dyn_cast<clang::DeclRefExpr>(expression->IgnoreParenImpCasts());
  return name == nullptr ? nullptr : dyn_cast<clang::VarDecl>(name->getDecl());
}

inline bool mentions(const clang::Stmt* root, const clang::VarDecl* variable) {
  return !walk(root, [&](const clang::Stmt& statement) {
    const auto* name = dyn_cast<clang::DeclRefExpr>(&statement);
    return name == nullptr || name->getDecl() != variable;
  });
}

// Adds the variables that `root` does more with than read.
inline void find_changed(const clang::Stmt* root, std::set<const clang::Decl*>& changed) {
  std::set<const clang::Stmt*> only_read;
  walk(root, [&](const clang::Stmt& statement) {
    const auto* cast = dyn_cast<clang::ImplicitCastExpr>(&statement);
    if (cast != nullptr && cast->getCastKind() == clang::CK_LValueToRValue) {
      only_read.insert(cast->getSubExpr()->IgnoreParens());
    }
    const auto* name = dyn_cast<clang::DeclRefExpr>(&statement);
    if (name != nullptr && only_read.count(name) == 0 && !name->getType().isConstQualified()) {
      changed.insert(name->getDecl());
    }
    return true;
  });
}

}  // namespace apio::cc
