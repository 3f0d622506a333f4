#include "frontend/parse.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>

#include "frontend/checker.hpp"
#include "frontend/clang_versions.hpp"
#include "frontend/lower/unit.hpp"

namespace apio::cc {
namespace {

constexpr const char* real_prefix = "__apio_real_";

struct ParseState {
  const ParseRequest& request;
  Unit& unit;
  const ClangView& view;
  Program& program;
  std::vector<SourceLocation> markers;
  std::vector<SourceLocation> errors;
};

// Counts how often Clang meets each directive. Any other "#pragma apio" came from a macro;
// driver/liveness refuses those.
class MarkerHandler : public PragmaHandler {
 public:
  explicit MarkerHandler(ParseState& state) : PragmaHandler("apio"), state_(state) {}

  void HandlePragma(Preprocessor& preprocessor, PragmaIntroducer introducer,
                    clang::Token& /*name*/) override {
    const auto& sources = preprocessor.getSourceManager();
    const auto position = state_.view.locate(sources, introducer.Loc);
    if (!position || !position->site) return;
    ++state_.unit.sites[*position->site].met;
    state_.markers.push_back(sources.getExpansionLoc(introducer.Loc));
  }

 private:
  ParseState& state_;
};

class IncludeRecorder : public IncludeCallbacks {
 public:
  IncludeRecorder(ParseState& state, const SourceManager& sources)
      : state_(state), sources_(sources) {}

  // A missing header is for the real compiler to report, if it takes the same arm.
  bool FileNotFound(StringRef /*name*/) override { return state_.unit.lacks_header = true; }

  void included(SourceLocation hash, const clang::Token& keyword, StringRef name, bool angled,
                OptionalFileEntryRef entry, StringRef directory,
                SrcMgr::CharacteristicKind kind) override {
    last_ = nullptr;
    const auto id = entry ? state_.view.id_of(entry->getNameAsRequested()) : std::nullopt;
    if (!id) return;
    Unit& unit = state_.unit;
    File& file = unit.files[*id];
    const auto from = state_.view.locate(sources_, hash);
    std::string home = from ? directory_of(unit.files[from->file].source.name) : "";
    // Clang calls a neighbour "./x.h" where GCC calls it "x.h".
    if (home.empty() && state_.request.macros.count("__clang__") != 0) home = "./";
    const std::string sibling = path_in(home, name.str());
    const bool beside = !angled && real_path(sibling) == file.path &&
                        keyword.getIdentifierInfo()->getName() != "include_next";
    if (named_.insert(*id).second) {
      file.source.name = beside ? sibling : path_in(directory.str(), name.str());
      file.system = SrcMgr::isSystem(kind);
    }
    if (from) {
      auto& inclusions = unit.files[from->file].inclusions;
      last_ = &inclusions.emplace_back(Inclusion{from->offset, *id, beside, true});
    } else {
      unit.forced[name.str()] = *id;
    }
  }

  void FileSkipped(const FileEntryRef& /*entry*/, const clang::Token& /*name*/,
                   SrcMgr::CharacteristicKind /*kind*/) override {
    if (last_ != nullptr) last_->entered = false;
  }

 private:
  ParseState& state_;
  const SourceManager& sources_;
  std::set<FileId> named_{0};
  Inclusion* last_ = nullptr;
};

// Shows the user's files the real compiler's predefined macros, so that they take its #if arms.
// System headers keep Clang's, or they would use extensions that Clang lacks.
class MacroSwapper : public PPCallbacks {
 public:
  MacroSwapper(const ParseRequest& request, Preprocessor& preprocessor)
      : request_(request), preprocessor_(preprocessor) {}

  void FileChanged(SourceLocation location, FileChangeReason /*reason*/,
                   SrcMgr::CharacteristicKind kind, FileID /*previous*/) override {
    const auto& sources = preprocessor_.getSourceManager();
    const bool user = !SrcMgr::isSystem(kind) &&
                      sources.getFileEntryRefForID(sources.getFileID(location)).has_value();
    if (user == swapped_ || (hidden_.empty() && !collect())) return;
    swapped_ = user;
    for (auto& [name, other] : hidden_) {
      MacroInfo* current = preprocessor_.getMacroInfo(name);
      if (other != nullptr) {
        preprocessor_.appendDefMacroDirective(name, other, location);
      } else if (current != nullptr) {
        void* memory = preprocessor_.getPreprocessorAllocator().Allocate<UndefMacroDirective>();
        preprocessor_.appendMacroDirective(name, new (memory) UndefMacroDirective(location));
      }
      other = current;
    }
  }

 private:
  // False until Clang has read its predefined macros, which it does after entering the source.
  bool collect() {
    if (macro(std::string(real_prefix) + "__STDC__") == nullptr) return false;
    for (const char* name : {"__clang__", "__clang_major__", "__clang_minor__",
                             "__clang_patchlevel__", "__clang_version__", "__llvm__"}) {
      hidden_[preprocessor_.getIdentifierInfo(name)] = nullptr;
    }
    for (const auto& [name, replacement] : request_.macros) {
      if (macro(name) == nullptr || starts_with(name, "__GNU") || starts_with(name, "__clang") ||
          is_one_of(name, "_OPENMP __llvm__ __VERSION__ __cplusplus __STDC_VERSION__")) {
        hidden_[preprocessor_.getIdentifierInfo(name)] = macro(real_prefix + name);
      }
    }
    return true;
  }

  MacroInfo* macro(const std::string& name) {
    return preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(name));
  }

  const ParseRequest& request_;
  Preprocessor& preprocessor_;
  std::map<IdentifierInfo*, MacroInfo*> hidden_;  // The definitions not in force.
  bool swapped_ = false;
};

// An error inside a directive is the directive's. Others are the real compiler's to judge.
class ErrorRecorder : public DiagnosticConsumer {
 public:
  explicit ErrorRecorder(ParseState& state) : state_(state) {}

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) override {
    if (level < DiagnosticsEngine::Error) return;
    SmallString<128> formatted;
    diagnostic.FormatDiagnostic(formatted);
    std::string message = formatted.str().str();
    Unit& unit = state_.unit;
    std::optional<Position> position;
    if (diagnostic.hasSourceManager() && diagnostic.getLocation().isValid()) {
      const SourceManager& sources = diagnostic.getSourceManager();
      state_.errors.push_back(sources.getExpansionLoc(diagnostic.getLocation()));
      position = state_.view.locate(sources, diagnostic.getLocation());
    }
    if (position && position->site) {
      const Source& source = unit.files[position->file].source;
      Site& site = unit.sites[*position->site];
      if (position->operand != nullptr &&
          (includes(message, "'array_of'") || includes(message, "'const void *'"))) {
        message = not_an_array(*position->operand);
      }
      if (includes(message, "#pragma omp")) site.follows_openmp_pragma = true;
      site.errors.insert(source.error_at(position->offset, message));
    } else if (unit.first_clang_error.empty()) {
      unit.first_clang_error =
          position ? unit.files[position->file].source.error_at(position->offset, message)
                   : message + "\n";
    }
  }

 private:
  ParseState& state_;
};

class Consumer : public ASTConsumer {
 public:
  explicit Consumer(ParseState& state) : state_(state) {}

  void HandleTranslationUnit(ASTContext& context) override {
    DirectiveChecker(context, state_.view, state_.unit, state_.request.cxx, state_.markers)
        .visit(context.getTranslationUnitDecl());
    lower_unit(context, state_.view, state_.unit, state_.program, state_.errors);
  }

  // Skips the bodies in system headers, except those that may be followed, and those of
  // templates, which may instantiate code of the user's.
  bool shouldSkipFunctionBody(Decl* decl) override {
    const Unit& unit = state_.unit;
    const FunctionDecl* function = decl->getAsFunction();
    return function != nullptr && !function->isTemplated() &&
           !function->isTemplateInstantiation() &&
           decl->getASTContext().getSourceManager().isInSystemHeader(decl->getLocation()) &&
           !is_std(*decl) && !is_in_cxx_library(*decl) &&
           !starts_with(name_of(*function), "apio_") &&
           !any_of(unit.sites, [&](const Site& site) { return unit.files[site.file].system; });
  }

 private:
  ParseState& state_;
};

template <class Base>
class Action : public Base {
 public:
  explicit Action(ParseState& state) : state_(state) {}

 protected:
  bool BeginSourceFileAction(CompilerInstance& compiler) override {
    Preprocessor& preprocessor = compiler.getPreprocessor();
    preprocessor.AddPragmaHandler(std::make_unique<MarkerHandler>(state_).release());
    preprocessor.addPPCallbacks(
        std::make_unique<IncludeRecorder>(state_, compiler.getSourceManager()));
    preprocessor.addPPCallbacks(std::make_unique<MacroSwapper>(state_.request, preprocessor));
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& /*compiler*/,
                                                 StringRef /*file*/) override {
    return std::make_unique<Consumer>(state_);
  }

 private:
  ParseState& state_;
};

}  // namespace

void parse(const ParseRequest& request, Unit& unit, Program& program) {
  const auto view = llvm::makeIntrusiveRefCnt<ClangView>(request, unit);
  ParseState state{request, unit, *view, program, {}, {}};
  ErrorRecorder errors(state);

  std::vector<const char*> arguments{"clang", "-fsyntax-only", "-include", request.header.c_str()};
  for (const std::string& flag : request.flags) arguments.push_back(flag.c_str());
  arguments.push_back(request.name.c_str());
  const auto invocation = invocation_for(arguments, errors);
  if (!invocation) throw Failure("Clang cannot start: " + unit.first_clang_error);
  invocation->getFrontendOpts().DisableFree = false;
  invocation->getFrontendOpts().SkipFunctionBodies = true;
  for (const auto& [name, replacement] : request.macros) {
    invocation->getPreprocessorOpts().addMacroDef(
        std::string(real_prefix).append(name).append("=").append(replacement));
  }

  const auto compiler = compiler_for(invocation, view, errors);
  if (request.preprocess_only) {
    Action<PreprocessOnlyAction> action(state);
    compiler->ExecuteAction(action);
  } else {
    Action<ASTFrontendAction> action(state);
    compiler->ExecuteAction(action);
  }
}

}  // namespace apio::cc
