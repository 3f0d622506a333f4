// Finds the definitions of a translation unit, and lowers those that it uses.
#include "frontend/lower/body.hpp"

namespace apio::cc::lowering {

using FileScopes = std::map<const FunctionDecl*, Id>;

// Queues the user's definitions. Notes, for each function, the last global declared before it.
static void find_definitions(Body& f, const DeclContext& context, FileScopes& scopes) {
  for (const Decl* decl : context.decls()) {
    if (f.map.is_system(*decl) || decl->isTemplated()) continue;
    if (const auto* variable = dyn_cast<VarDecl>(decl)) {
      if (variable->isInvalidDecl()) continue;
      const Id object = f.address_of(*variable);
      if (variable->isStaticDataMember()) continue;
      std::string name = name_of(*variable);
      for (const auto* outer = variable->getDeclContext(); outer != nullptr;
           outer = outer->getParent()) {
        const auto* space = dyn_cast<NamespaceDecl>(outer);
        if (space != nullptr && !space->isAnonymousNamespace())
          name.insert(0, name_of(*space) + "::");
      }
      add_variable(f, f.ast.getLangOpts().CPlusPlus ? "::" + name : name, object,
                   variable->getType());
    } else if (const auto* defined = dyn_cast<FunctionDecl>(decl)) {
      if (!defined->doesThisDeclarationHaveABody()) continue;
      scopes[defined] = f.scope;
      // What a header defines for every source is lowered only if this one uses it.
      if (f.map.is_in_main_file(defined->getLocation()) || f.map.has_directives(*defined) ||
          f.ast.GetGVALinkageForFunction(defined) == GVA_StrongExternal) {
        f.address_of(*defined);
      }
    } else if (isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(decl)) {
      find_definitions(f, *cast<DeclContext>(decl), scopes);
    }
  }
}

static bool is_in_body(SourceLocation location, const FunctionDecl& decl) {
  if (decl.getBody() == nullptr) return false;
  const SourceManager& sources = decl.getASTContext().getSourceManager();
  const auto range = sources.getExpansionRange(decl.getBody()->getSourceRange());
  return range.isValid() && sources.isPointWithin(location, range.getBegin(), range.getEnd());
}

void lower_unit(ASTContext& ast, const ClangView& view, const Unit& unit, Program& program,
                const std::vector<SourceLocation>& errors) {
  UnitTables tables{{ast, view, unit, program},
                    {ast, program},
                    {tables.map, program},
                    {tables.map, tables.layouts, tables.symbols, program}};
  const Id initializer = program.units[tables.map.unit_id].initializer = program.functions.add({});
  Body search(tables, program, initializer, nullptr);
  Function& start = search.function;
  start.kind = Function::Kind::seen;
  start.unit = tables.map.unit_id;
  FileScopes scopes;
  find_definitions(search, *ast.getTranslationUnitDecl(), scopes);
  start.functions.clear();  // The search has named every function, but calls none.

  // After an error in a declaration, Clang may leave out its uses without another error.
  const bool incomplete =
      unit.lacks_header || any_of(errors, [&](SourceLocation error) {
        return !tables.map.sources.isInSystemHeader(error) &&
               !any_of(scopes, [&](const auto& each) { return is_in_body(error, *each.first); });
      });
  op::Sequence initializations;
  auto& functions = tables.symbols.functions_to_lower;
  for (auto& globals = tables.symbols.globals_to_initialize;; globals.pop_front()) {
    for (; !functions.empty(); functions.pop_front()) {
      Body f(tables, program, functions.front().second, functions.front().first);
      f.scope = scopes[f.decl];
      const bool has_error = any_of(errors, [&](auto error) { return is_in_body(error, *f.decl); });
      lower_function(f, !has_error && (f.function.system || !incomplete));
    }
    if (globals.empty()) break;
    const VarDecl& decl = *globals.front();
    Body f(tables, program, initializer, nullptr);
    f.move_to(decl.getLocation());
    const auto action = [&] { initialize(f, f.address_of(decl), decl.getType(), decl.getInit()); };
    append(initializations.parts, f.collect([&] { full_expression(f, action); }));
  }
  start.body = program.statements.add({initializations, {}});
}

}  // namespace apio::cc::lowering
