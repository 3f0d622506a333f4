// Turns Clang's AST into the IR. lower_unit() is the entry. The classes here hold what all the
// functions of a translation unit share, and body.hpp lowers each function.
#pragma once

#include <clang/AST/Mangle.h>

#include "frontend/clang_view.hpp"
#include "frontend/lower/ast.hpp"
#include "ir/program.hpp"

namespace apio::cc::lowering {

// This many elements of an array of pointers, and iterations of a loop over one, are told apart.
constexpr std::int64_t longest_unrolled = 16;

// Relates the AST to the user's text.
class SourceMap {
 public:
  // Adds the unit and its files to the program.
  SourceMap(ASTContext& context, const ClangView& view, const Unit& unit, Program& program);

  // `otherwise` is for what lies in no file, such as a builtin.
  Location locate(SourceLocation location, Location otherwise = {}) const;
  bool is_in_main_file(SourceLocation location) const {
    return locate(location).file == first_file;
  }
  // Whether it is in a system header, or is OpenFOAM's.
  bool is_system(const Decl& decl) const;
  bool is_openfoam(const Decl& decl) const;
  // Whether its file may have an FU or an LU.
  bool has_directives(const Decl& decl) const;
  // The directive that this statement stands for, or null.
  const Directive* directive_of(const Stmt* source) const;
  // Where a statement can be inserted between two of a block's; file 0 if nowhere.
  Location point_between(const CompoundStmt& block, const Stmt& before, const Stmt* after) const;
  // These two give file 0 for what is inside a macro. A statement ends after its semicolon.
  Location end_of(const Stmt& source) const;
  Location after(SourceLocation token) const;
  // Where a statement can be inserted before all of a block's; file 0 if nowhere.
  Location first_point(const CompoundStmt& block) const;
  // One line, for a source that Clang cannot parse.
  std::string first_error() const;

  ASTContext& ast;
  const SourceManager& sources = ast.getSourceManager();
  const Id unit_id;

 private:
  Location location_of(FileId file, std::size_t offset) const {
    return {static_cast<Id>(first_file + file), static_cast<std::uint32_t>(offset)};
  }

  const ClangView& view_;
  const Unit& unit_;
  static constexpr Id first_file = 1;
};

// Names structs and their members, alike in every unit, and fills Program::members and related.
class Layouts {
 public:
  Layouts(const ASTContext& ast, Program& program) : ast_(ast), program_(program) {}

  Id record_name(const RecordDecl& record);
  Id member_name(const ValueDecl& field);

 private:
  const ASTContext& ast_;
  Program& program_;
  std::map<const Decl*, Id> names_;
};

// Gives each function and global its entry in the Program, and its symbol for modules/link.
class Symbols {
 public:
  Symbols(const SourceMap& map, Program& program)
      : map_(map), program_(program), mangler_(map.ast) {}

  // These note that the function `user` names the symbol, and queue its definition once.
  Id function(const FunctionDecl& decl, Id user);
  Id global(const VarDecl& decl, Id user);
  Function::Kind kind_of(const FunctionDecl& decl) const;
  std::string mangled(const Decl& decl) { return mangler_.getName(&decl); }

  // The definitions that are still to be lowered.
  std::deque<std::pair<const FunctionDecl*, Id>> functions_to_lower;
  std::deque<const VarDecl*> globals_to_initialize;

 private:
  Function describe(const FunctionDecl& decl) const;
  bool is_in_array_library(const Decl& decl) const;

  const SourceMap& map_;
  Program& program_;
  ASTNameGenerator mangler_;
  std::map<const Decl*, Id> ids_;
  mutable std::map<const Decl*, bool> array_libraries_;  // By namespace.
};

// Finds the expressions that lead from a variable to an array. They are --apio-auto's operands.
class AccessPaths {
 public:
  // The function in which the expressions must compile, and its class, if any.
  struct User {
    Id function;
    const RecordDecl* record;
  };

  AccessPaths(const SourceMap& map, Layouts& layouts, Symbols& symbols, Program& program)
      : map_(map), layouts_(layouts), symbols_(symbols), program_(program) {}

  // An entry of Program::projections, or 0 if no array is within `depth` steps of the type.
  Id projections_of(QualType type, User user, int depth = 7);

 private:
  void add_members(Projections& found, const RecordDecl& record, const RecordDecl& whole,
                   bool constant, User user, int depth);
  void add_accessor(Projections& found, const CXXMethodDecl& method, User user, int depth);

  const SourceMap& map_;
  Layouts& layouts_;
  Symbols& symbols_;
  Program& program_;
  bool hardened_ = map_.ast.Idents.get("_GLIBCXX_ASSERTIONS").hasMacroDefinition();
  std::map<std::tuple<void*, const void*, int>, Id> known_;
};

struct UnitTables {
  SourceMap map;
  Layouts layouts;
  Symbols symbols;
  AccessPaths access_paths;
};

// Adds the unit's functions and globals, and what they use of its headers, to `program`.
// `errors` are the locations of Clang's errors.
void lower_unit(ASTContext& ast, const ClangView& view, const Unit& unit, Program& program,
                const std::vector<SourceLocation>& errors);

}  // namespace apio::cc::lowering
