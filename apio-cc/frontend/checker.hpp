// Finds each directive's block in the AST, and checks its position and its operands.
#pragma once

#include <clang/AST/DeclFriend.h>

#include "frontend/clang_view.hpp"
#include "frontend/lower/ast.hpp"

namespace apio::cc {

using namespace lowering;

inline std::string not_an_array(const Operand& operand) {
  return "'" + operand.text +
         "' is not a field's array; name a pointer to its numbers, an array, a container, or a "
         "class with apio::FieldTraits";
}

// The walk is written out because RecursiveASTVisitor is very slow to compile.
class DirectiveChecker {
 public:
  // `markers` are the locations where the preprocessor met a directive, in order.
  DirectiveChecker(ASTContext& context, const ClangView& view, Unit& unit, bool cxx,
                   const std::vector<SourceLocation>& markers)
      : context_(context), view_(view), unit_(unit), cxx_(cxx), markers_(markers) {}

  // Checks the directives in the declaration, in those inside it, and in a template's instances.
  void visit(const Decl* decl) {
    if (decl == nullptr || !visited_.insert(decl).second) return;
    const auto visit_template = [&](const auto& generic) {
      visit(generic.getTemplatedDecl());
      for (const Decl* instance : generic.specializations()) visit(instance);
    };
    if (const auto* function = dyn_cast<FunctionDecl>(decl)) {
      if (const auto* constructor = dyn_cast<CXXConstructorDecl>(decl)) {
        for (const auto* each : constructor->inits()) visit_if_marked(each->getInit());
      }
      visit_if_marked(function->getBody());
    } else if (const auto* generic = dyn_cast<FunctionTemplateDecl>(decl)) {
      visit_template(*generic);
    } else if (const auto* generic = dyn_cast<ClassTemplateDecl>(decl)) {
      visit_template(*generic);
    } else if (const auto* generic = dyn_cast<VarTemplateDecl>(decl)) {
      visit_template(*generic);
    } else if (const auto* variable = dyn_cast<VarDecl>(decl)) {
      visit_if_marked(variable->getInit());
    } else if (const auto* field = dyn_cast<FieldDecl>(decl)) {
      visit_if_marked(field->getInClassInitializer());
    } else if (const auto* befriended = dyn_cast<FriendDecl>(decl)) {
      visit(befriended->getFriendDecl());
    } else if (const auto* inside = dyn_cast<DeclContext>(decl)) {
      for (const Decl* each : inside->decls()) visit(each);
    }
  }

 private:
  void visit_if_marked(const Stmt* statement) {
    if (holds_directive(statement)) visit(*statement);
  }

  void visit(const Stmt& statement) {
    if (const auto* block = dyn_cast<CompoundStmt>(&statement)) check(*block);
    parents_.push_back(&statement);
    for (const Stmt* child : statement.children()) {
      if (child != nullptr) visit(*child);
    }
    if (const auto* captured = dyn_cast<CapturedStmt>(&statement)) {
      visit(*captured->getCapturedStmt());
    } else if (const auto* lambda = dyn_cast<LambdaExpr>(&statement)) {
      visit(lambda->getDependentCallOperator());
    } else if (const auto* declarations = dyn_cast<DeclStmt>(&statement)) {
      for (const Decl* decl : declarations->decls()) visit(dyn_cast<TagDecl>(decl));
    }
    parents_.pop_back();
  }

  bool holds_directive(const Stmt* body) const {
    if (body == nullptr || body->getSourceRange().isInvalid()) return false;
    const auto& sources = context_.getSourceManager();
    const auto range = sources.getExpansionRange(body->getSourceRange());
    const auto next = std::partition_point(markers_.begin(), markers_.end(), [&](auto marker) {
      return sources.isBeforeInTranslationUnit(marker, range.getBegin());
    });
    return next != markers_.end() && sources.isPointWithin(*next, range.getBegin(), range.getEnd());
  }

  void check(const CompoundStmt& block) {
    const auto position = view_.locate(context_.getSourceManager(), block.getLBracLoc());
    if (!position || !position->opens_block) return;
    Site& site = unit_.sites[*position->site];
    if (found_.insert(block.getLBracLoc()).second) ++site.checked;
    const Directive& directive = unit_.directive(site);
    if (const char* problem = misplacement(block, directive)) report(*position, problem);
    for (const Stmt* statement : block.body()) {
      const auto* expression = dyn_cast<Expr>(statement);
      if (expression == nullptr) continue;
      if (const auto* call = dyn_cast<CallExpr>(expression->IgnoreImplicit())) check_operand(*call);
    }
  }

  // Why no statement can be added where `block` is, or null.
  const char* misplacement(const Stmt& block, const Directive& directive) const {
    for (const Stmt* parent : parents_) {
      if (directive.calls_runtime() && isa<OMPExecutableDirective>(parent) &&
          !isa<OMPTargetDataDirective, OMPTaskgroupDirective, OMPCriticalDirective>(parent)) {
        return "a directive cannot stand inside an OpenMP region, where other threads may be "
               "using the field; move it outside the '#pragma omp' and its statement";
      }
    }
    auto parent = parents_.rbegin();
    const Stmt* child = &block;
    while (parent != parents_.rend() && isa<LabelStmt, SwitchCase>(*parent)) child = *parent++;
    const auto* scope = parent == parents_.rend() ? nullptr : dyn_cast<CompoundStmt>(*parent);
    if (scope == nullptr) {
      return "a directive cannot stand in place of an unbraced body, which it would displace; "
             "put braces around both";
    }
    if (!directive.calls_runtime() && !directive.body && scope->body_back() == child) {
      return "a statement must follow this directive, in the same block";
    }
    if (++parent == parents_.rend()) return nullptr;
    if (isa<StmtExpr>(*parent) && scope->body_back() == child) {
      return "a directive cannot end a statement expression, whose value it would displace";
    }
    if (isa<SwitchStmt>(*parent)) {
      for (const Stmt* statement : scope->body()) {
        if (statement == &block) return "a directive before the first 'case' would never run";
        if (!isa<DeclStmt>(statement)) break;
      }
    }
    return nullptr;
  }

  void check_operand(const CallExpr& call) {
    const auto position = view_.locate(context_.getSourceManager(), call.getBeginLoc());
    if (!position || position->operand == nullptr || call.getNumArgs() != 1) return;
    const Expr* array = call.getArg(0)->IgnoreImpCasts();
    if (array->isInstantiationDependent() || array->containsErrors()) return;
    const auto* array_of = cxx_ ? dyn_cast<CallExpr>(array) : nullptr;
    const Expr* operand = array_of != nullptr ? array_of->getArg(0) : array;
    const QualType type = array->getType();
    if (!(type->isPointerType() || type->isArrayType()) ||
        !is_numbers(*type->getPointeeOrArrayElementType())) {
      report(*position, not_an_array(*position->operand));
    } else if (operand->IgnoreUnlessSpelledInSource()->HasSideEffects(context_, false)) {
      report(*position, "'" + position->operand->text +
                            "' has a side effect, which a build without apio-cc would not have");
    }
  }

  // Whether `type` can be a field's element. One that holds a pointer is a handle to the field.
  static bool is_numbers(const Type& type) {
    const Type& element = *type.getBaseElementTypeUnsafe();
    const RecordDecl* record = element.getAsRecordDecl();
    if (record == nullptr) {
      return element.isArithmeticType() || element.isVoidType() || element.isVectorType() ||
             element.isEnumeralType();
    }
    if (record->getDefinition() == nullptr) {
      // A template that nothing has instantiated yet, such as std::array<double, 3>.
      return isa<ClassTemplateSpecializationDecl>(record);
    }
    return all_of(parts_of(record), [](const auto& part) { return is_numbers(*part.first); });
  }

  void report(const Position& position, const std::string& message) {
    if (!position.site) return;
    unit_.sites[*position.site].errors.insert(
        unit_.files[position.file].source.error_at(position.offset, message));
  }

  ASTContext& context_;
  const ClangView& view_;
  Unit& unit_;
  bool cxx_;
  const std::vector<SourceLocation>& markers_;
  std::set<const Decl*> visited_;
  std::vector<const Stmt*> parents_;
  std::set<SourceLocation> found_;  // A template's instances share their locations.
};

}  // namespace apio::cc
