// Defines SourceMap.

#include <llvm/Support/Regex.h>

#include "frontend/lower/unit.hpp"

namespace apio::cc::lowering {

SourceMap::SourceMap(ASTContext& context, const ClangView& view, const Unit& unit, Program& program)
    : ast(context),
      unit_id(program.units.add(
          {unit.files.front().path, 0, context.getLangOpts().CPlusPlus != 0, false})),
      view_(view),
      unit_(unit) {
  for (const File& file : unit.files) {
    program.files.add({file.path, file.digest, unit_id, file.system, 0, {}});
  }
  for (Id i = 0; i < unit.files.size(); ++i) {
    for (const Inclusion& inclusion : unit.files[i].inclusions) {
      const Id included = location_of(inclusion.file, 0).file;
      program.files[first_file + i].includes.emplace(inclusion.offset, included);
      program.files[included].entries += inclusion.entered ? 1 : 0;
    }
  }
}

Location SourceMap::locate(SourceLocation location, Location otherwise) const {
  const auto position = view_.locate(sources, location);
  return position ? location_of(position->file, position->offset) : otherwise;
}

bool SourceMap::is_system(const Decl& decl) const {
  return decl.getLocation().isInvalid() || sources.isInSystemHeader(decl.getLocation()) ||
         is_openfoam(decl);
}

// Code in namespace Foam is the user's own if it is in the main file, or in one with a directive.
bool SourceMap::is_openfoam(const Decl& decl) const {
  if (!is_in_namespace(decl, "Foam")) return false;
  const auto position = view_.locate(sources, decl.getLocation());
  return !position ||
         (position->file != 0 && unit_.files[position->file].source.directives.empty());
}

bool SourceMap::has_directives(const Decl& decl) const {
  const auto position = view_.locate(sources, decl.getLocation());
  const Source& source = unit_.files[position ? position->file : 0].source;
  return !source.directives.empty() ||
         (source.names_iwrite && !ends_with(source.name, "apio/directives.h"));
}

const Directive* SourceMap::directive_of(const Stmt* source) const {
  const auto* block = dyn_cast_or_null<CompoundStmt>(source);
  const auto at = block != nullptr ? view_.locate(sources, block->getLBracLoc()) : std::nullopt;
  return at && at->opens_block ? &unit_.directive(unit_.sites[*at->site]) : nullptr;
}

// Clang may put an empty block in place of the arm that `if constexpr` discards.
static bool is_discarded_arm(const Stmt& source, const SourceManager& sources) {
  const auto* block = dyn_cast<CompoundStmt>(&source);
  return block != nullptr && block->body_empty() &&
         *sources.getCharacterData(sources.getSpellingLoc(block->getLBracLoc())) != '{';
}

Location SourceMap::first_point(const CompoundStmt& block) const {
  Location point = is_discarded_arm(block, sources) ? Location{} : after(block.getLBracLoc());
  if (point.file == 0) return point;
  const Location next =
      locate(block.body_empty() ? block.getRBracLoc() : block.body_front()->getBeginLoc());
  if (next.file != point.file || next.offset < point.offset) return point;
  // The pragmas for floating point must come before any statement.
  const std::string between = unit_.files[point.file - first_file].source.text.substr(
      point.offset, next.offset - point.offset);
  static const llvm::Regex pragma(
      "^.*#[ \t]*pragma[ \t]+(STDC|clang[ \t]+fp|float_control|fenv_access)[^\n]*\n");
  llvm::SmallVector<llvm::StringRef> found;
  if (pragma.match(between, &found)) point.offset += static_cast<std::uint32_t>(found[0].size());
  return point;
}

Location SourceMap::end_of(const Stmt& source) const {
  if (const Directive* found = directive_of(&source)) {
    return {locate(source.getBeginLoc()).file, static_cast<std::uint32_t>(found->end)};
  }
  // An OpenMP directive ends with its pragma, so the end of a statement is that of its last part.
  const Stmt* last = &source;
  for (const Stmt* inner = last; inner != nullptr;) {
    last = inner;
    inner = nullptr;
    if (const auto* omp = dyn_cast<OMPExecutableDirective>(last)) {
      if (!omp->hasAssociatedStmt() || omp->isStandaloneDirective()) return {};
      inner = omp->getRawStmt();
    } else if (isa<IfStmt, ForStmt, WhileStmt, CXXForRangeStmt, LabelStmt, SwitchStmt, SwitchCase,
                   AttributedStmt>(last)) {
      for (const Stmt* child : last->children()) inner = child != nullptr ? child : inner;
    }
  }
  const auto& language = ast.getLangOpts();
  SourceLocation end = last->getEndLoc();
  if (end.isMacroID() && !Lexer::isAtEndOfMacroExpansion(end, sources, language)) return {};
  end = sources.getExpansionRange(end).getEnd();
  if (!isa<CompoundStmt, NullStmt, DeclStmt, CXXTryStmt>(last)) {
    const auto semicolon = Lexer::findNextToken(end, sources, language);
    if (!semicolon || !semicolon->is(tok::semi)) return {};
    end = semicolon->getLocation();
  }
  const auto position = view_.locate(sources, end);
  if (!position || position->site) return {};
  return location_of(position->file,
                     position->offset + Lexer::MeasureTokenLength(end, sources, language));
}

Location SourceMap::after(SourceLocation token) const {
  if (token.isInvalid() || !token.isFileID()) return {};
  Location location = locate(token);
  location.offset += Lexer::MeasureTokenLength(token, sources, ast.getLangOpts());
  return location;
}

std::string SourceMap::first_error() const {
  const std::string& error = unit_.first_clang_error;
  if (error.empty()) return "a header is missing";
  std::string line = error.substr(0, error.find('\n'));
  replace_all(line, ": error: ", ": ");
  return line.substr(line.rfind('/', line.find(": ")) + 1);
}

// After the last statement of an included fragment, the point is on the line after the #include.
Location SourceMap::point_between(const CompoundStmt& block, const Stmt& before,
                                  const Stmt* after) const {
  const FileID home = sources.getFileID(sources.getExpansionLoc(block.getLBracLoc()));
  const auto include_of = [&](SourceLocation location) {
    SourceLocation include;
    for (location = sources.getExpansionLoc(location);
         location.isValid() && sources.getFileID(location) != home;) {
      include = location = sources.getIncludeLoc(sources.getFileID(location));
    }
    return include;
  };
  const SourceLocation include = include_of(before.getEndLoc());
  const Location end = end_of(before);
  if (end.file == 0 || include.isInvalid() ||
      (after != nullptr && include_of(after->getBeginLoc()) == include)) {
    return end;
  }
  Location line = locate(include);
  const std::string& text = unit_.files[line.file - first_file].source.text;
  const std::size_t line_end = text.find('\n', line.offset);
  if (line_end == std::string::npos ||
      text.substr(line.offset, line_end - line.offset).find_first_of("*\\") != std::string::npos) {
    return end;
  }
  line.offset = static_cast<std::uint32_t>(line_end + 1);
  return line;
}

}  // namespace apio::cc::lowering
