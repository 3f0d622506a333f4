// Finds each directive's block in the AST, and checks its place and its operands. Part of
// parse.cpp.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/RecursiveASTVisitor.h>

#include "frontend/clang_view.hpp"

namespace apio::cc {

inline std::string not_an_array(const Operand& operand) {
  return "'" + operand.text +
         "' is not a field's array; name a pointer to its numbers, an array, a container, or a "
         "class with apio::FieldTraits";
}

// NOLINTBEGIN(misc-no-recursion,readability-identifier-naming): an AST is a tree; Clang's names
class DirectiveChecker : public clang::RecursiveASTVisitor<DirectiveChecker> {
 public:
  // `markers` are the places where the preprocessor met a directive, in order.
  DirectiveChecker(clang::ASTContext& context, const ClangView& view, Unit& unit, bool cxx,
                   const std::vector<clang::SourceLocation>& markers)
      : context_(context), view_(view), unit_(unit), cxx_(cxx), markers_(markers) {}

  static bool shouldVisitTemplateInstantiations() { return true; }

  bool TraverseDecl(clang::Decl* decl) {
    const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(decl);
    if (function != nullptr && !holds_directive(function->getBody())) return true;
    return RecursiveASTVisitor::TraverseDecl(decl);
  }

  bool dataTraverseStmtPre(clang::Stmt* statement) {
    if (const auto* block = llvm::dyn_cast<clang::CompoundStmt>(statement)) check(*block);
    parents_.push_back(statement);
    return true;
  }

  bool dataTraverseStmtPost(clang::Stmt* /*statement*/) {
    parents_.pop_back();
    return true;
  }

  // The base class leaves out a generic lambda's instances.
  bool VisitLambdaExpr(clang::LambdaExpr* lambda) {
    if (const auto* generic = lambda->getDependentCallOperator()) {
      for (auto* instance : generic->specializations()) TraverseStmt(instance->getBody());
    }
    return true;
  }

 private:
  bool holds_directive(const clang::Stmt* body) const {
    if (body == nullptr || body->getSourceRange().isInvalid()) return false;
    const auto& sources = context_.getSourceManager();
    const auto range = sources.getExpansionRange(body->getSourceRange());
    const auto next = std::partition_point(markers_.begin(), markers_.end(), [&](auto marker) {
      return sources.isBeforeInTranslationUnit(marker, range.getBegin());
    });
    return next != markers_.end() && sources.isPointWithin(*next, range.getBegin(), range.getEnd());
  }

  void check(const clang::CompoundStmt& block) {
    const auto position = view_.locate(context_.getSourceManager(), block.getLBracLoc());
    if (!position || !position->site || !position->opens_block) return;
    Site& site = unit_.sites[*position->site];
    if (found_.insert(block.getLBracLoc()).second) ++site.checked;
    const Directive& directive = unit_.directive(site);
    if (const char* problem = misplacement(block, directive)) report(*position, problem);
    for (const clang::Stmt* statement : block.body()) {
      const auto* expression = llvm::dyn_cast<clang::Expr>(statement);
      if (expression == nullptr) continue;
      if (const auto* call = llvm::dyn_cast<clang::CallExpr>(expression->IgnoreImplicit())) {
        check_operand(*call);
      }
    }
  }

  // Why no statement can be added where `block` is, or null.
  const char* misplacement(const clang::Stmt& block, const Directive& directive) const {
    for (const clang::Stmt* parent : parents_) {
      if (directive.calls_runtime() && llvm::isa<clang::OMPExecutableDirective>(parent) &&
          !llvm::isa<clang::OMPTargetDataDirective, clang::OMPTaskgroupDirective,
                     clang::OMPCriticalDirective>(parent)) {
        return "a directive cannot stand inside an OpenMP region, where other threads may be "
               "using the field; move it outside the '#pragma omp' and its statement";
      }
    }
    auto parent = parents_.rbegin();
    const clang::Stmt* child = &block;
    while (parent != parents_.rend() && llvm::isa<clang::LabelStmt, clang::SwitchCase>(*parent)) {
      child = *parent++;
    }
    const auto* scope =
        parent == parents_.rend() ? nullptr : llvm::dyn_cast<clang::CompoundStmt>(*parent);
    if (scope == nullptr) {
      return "a directive cannot stand in place of an unbraced body, which it would displace; "
             "put braces around both";
    }
    if (!directive.calls_runtime() && !directive.body && scope->body_back() == child) {
      return "a statement must follow this directive, in the same block";
    }
    if (++parent == parents_.rend()) return nullptr;
    if (llvm::isa<clang::StmtExpr>(*parent) && scope->body_back() == child) {
      return "a directive cannot end a statement expression, whose value it would displace";
    }
    if (llvm::isa<clang::SwitchStmt>(*parent)) {
      for (const clang::Stmt* statement : scope->body()) {
        if (statement == &block) return "a directive before the first 'case' would never run";
        if (!llvm::isa<clang::DeclStmt>(statement)) break;
      }
    }
    return nullptr;
  }

  void check_operand(const clang::CallExpr& call) {
    const auto position = view_.locate(context_.getSourceManager(), call.getBeginLoc());
    if (!position || position->operand == nullptr || call.getNumArgs() != 1) return;
    const clang::Expr* array = call.getArg(0)->IgnoreImpCasts();
    if (array->isInstantiationDependent() || array->containsErrors()) return;
    const auto* array_of = cxx_ ? llvm::dyn_cast<clang::CallExpr>(array) : nullptr;
    const clang::Expr* operand = array_of != nullptr ? array_of->getArg(0) : array;
    const clang::QualType type = array->getType();
    if (!(type->isPointerType() || type->isArrayType()) ||
        !is_numbers(*type->getPointeeOrArrayElementType())) {
      report(*position, not_an_array(*position->operand));
    } else if (operand->IgnoreUnlessSpelledInSource()->HasSideEffects(context_, false)) {
      report(*position, "'" + position->operand->text +
                            "' has a side effect, which a build without apio-cc would not have");
    }
  }

  // Whether `type` can be a field's element. One that holds a pointer is a handle to the field.
  static bool is_numbers(const clang::Type& type) {
    const clang::Type& element = *type.getBaseElementTypeUnsafe();
    const clang::RecordDecl* record = element.getAsRecordDecl();
    if (record == nullptr) {
      return element.isArithmeticType() || element.isVoidType() || element.isVectorType() ||
             element.isEnumeralType();
    }
    record = record->getDefinition();
    if (record == nullptr) {
      // A template that nothing has instantiated yet, such as std::array<double, 3>.
      return llvm::isa<clang::ClassTemplateSpecializationDecl>(element.getAsRecordDecl());
    }
    if (const auto* with_bases = llvm::dyn_cast<clang::CXXRecordDecl>(record)) {
      for (const auto& base : with_bases->bases()) {
        if (!is_numbers(*base.getType())) return false;
      }
    }
    return std::all_of(record->field_begin(), record->field_end(),
                       [](const clang::FieldDecl* field) { return is_numbers(*field->getType()); });
  }

  void report(const Position& position, const std::string& message) {
    if (!position.site) return;
    unit_.sites[*position.site].errors.insert(
        unit_.files[position.file].source.error_at(position.offset, message));
  }

  clang::ASTContext& context_;
  const ClangView& view_;
  Unit& unit_;
  bool cxx_;
  const std::vector<clang::SourceLocation>& markers_;
  std::vector<const clang::Stmt*> parents_;
  std::set<clang::SourceLocation> found_;  // A template's instances share their locations.
};
// NOLINTEND(misc-no-recursion,readability-identifier-naming)

}  // namespace apio::cc
