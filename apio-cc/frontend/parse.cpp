#include "frontend/parse.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>

#include "frontend/checker.hpp"
#include "frontend/lower.hpp"
#include "frontend/lower/types.hpp"

namespace apio::cc {
namespace {

constexpr const char* real_prefix = "__apio_real_";

struct ParseState {
  const ParseRequest& request;
  Unit& unit;
  const ClangView& view;
  Program& program;
  std::vector<clang::SourceLocation> markers;
  std::vector<clang::SourceLocation> errors;
};

// Counts markers. Any other "#pragma apio" came from a macro; driver/liveness refuses those.
class MarkerHandler : public clang::PragmaHandler {
 public:
  explicit MarkerHandler(ParseState& state) : PragmaHandler("apio"), state_(state) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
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

class IncludeRecorder : public clang::PPCallbacks {
 public:
  IncludeRecorder(ParseState& state, const clang::SourceManager& sources)
      : state_(state), sources_(sources) {}

  // A missing header is for the real compiler to report, if it takes the same arm.
  bool FileNotFound(llvm::StringRef /*name*/) override { return state_.unit.lacks_header = true; }

  void InclusionDirective(clang::SourceLocation hash, const clang::Token& keyword,
                          llvm::StringRef name, bool angled, clang::CharSourceRange /*range*/,
                          clang::OptionalFileEntryRef entry, llvm::StringRef directory,
                          llvm::StringRef /*relative*/, const clang::Module* /*module*/,
                          bool /*imported*/, clang::SrcMgr::CharacteristicKind kind) override {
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
      file.system = clang::SrcMgr::isSystem(kind);
    }
    if (from) {
      auto& inclusions = unit.files[from->file].inclusions[from->offset];
      last_ = &inclusions.emplace_back(Inclusion{*id, beside, true});
    } else {
      unit.forced[name.str()] = *id;
    }
  }

  void FileSkipped(const clang::FileEntryRef& /*entry*/, const clang::Token& /*name*/,
                   clang::SrcMgr::CharacteristicKind /*kind*/) override {
    if (last_ != nullptr) last_->entered = false;
  }

 private:
  ParseState& state_;
  const clang::SourceManager& sources_;
  std::set<FileId> named_{0};
  Inclusion* last_ = nullptr;
};

// Shows the user's files the real compiler's predefined macros, so that they take its #if arms.
// System headers keep Clang's, or they would use extensions that Clang lacks.
class MacroSwapper : public clang::PPCallbacks {
 public:
  MacroSwapper(const ParseRequest& request, clang::Preprocessor& preprocessor)
      : request_(request), preprocessor_(preprocessor) {}

  void FileChanged(clang::SourceLocation location, FileChangeReason /*reason*/,
                   clang::SrcMgr::CharacteristicKind kind, clang::FileID /*previous*/) override {
    const auto& sources = preprocessor_.getSourceManager();
    const bool user = !clang::SrcMgr::isSystem(kind) &&
                      sources.getFileEntryRefForID(sources.getFileID(location)).has_value();
    if (user == swapped_ || (hidden_.empty() && !collect())) return;
    swapped_ = user;
    for (auto& [name, other] : hidden_) {
      clang::MacroInfo* current = preprocessor_.getMacroInfo(name);
      if (other != nullptr) {
        preprocessor_.appendDefMacroDirective(name, other, location);
      } else if (current != nullptr) {
        void* memory =
            preprocessor_.getPreprocessorAllocator().Allocate<clang::UndefMacroDirective>();
        preprocessor_.appendMacroDirective(name, new (memory) clang::UndefMacroDirective(location));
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

  clang::MacroInfo* macro(const std::string& name) {
    return preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(name));
  }

  const ParseRequest& request_;
  clang::Preprocessor& preprocessor_;
  std::map<clang::IdentifierInfo*, clang::MacroInfo*> hidden_;  // The definitions not in force.
  bool swapped_ = false;
};

// An error inside a directive is the directive's. Others are the real compiler's to judge.
class ErrorRecorder : public clang::DiagnosticConsumer {
 public:
  explicit ErrorRecorder(ParseState& state) : state_(state) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error) return;
    llvm::SmallString<128> formatted;
    diagnostic.FormatDiagnostic(formatted);
    std::string message = formatted.str().str();
    Unit& unit = state_.unit;
    if (diagnostic.hasSourceManager() && diagnostic.getLocation().isValid()) {
      state_.errors.push_back(
          diagnostic.getSourceManager().getExpansionLoc(diagnostic.getLocation()));
    }
    const auto position =
        diagnostic.hasSourceManager()
            ? state_.view.locate(diagnostic.getSourceManager(), diagnostic.getLocation())
            : std::nullopt;
    if (position && position->site) {
      const Source& source = unit.files[position->file].source;
      Site& site = unit.sites[*position->site];
      if (position->operand != nullptr && (message.find("'array_of'") != std::string::npos ||
                                           message.find("'const void *'") != std::string::npos)) {
        message = not_an_array(*position->operand);
      }
      if (message.find("#pragma omp") != std::string::npos) site.follows_openmp_pragma = true;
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

class Consumer : public clang::ASTConsumer {
 public:
  explicit Consumer(ParseState& state) : state_(state) {}

  void HandleTranslationUnit(clang::ASTContext& context) override {
    DirectiveChecker(context, state_.view, state_.unit, state_.request.cxx, state_.markers)
        .TraverseAST(context);
    lower(context, state_.view, state_.unit, state_.program, state_.errors);
  }

  // The bodies of libraries are not followed, but for the standard one's and ours. A template's may
  // instantiate code of the user's.
  bool shouldSkipFunctionBody(clang::Decl* decl) override {
    const Unit& unit = state_.unit;
    const clang::FunctionDecl* function = decl->getAsFunction();
    return function != nullptr && !function->isTemplated() &&
           !function->isTemplateInstantiation() &&
           decl->getASTContext().getSourceManager().isInSystemHeader(decl->getLocation()) &&
           !is_std(*decl) && !is_in_namespace(*decl, "apio") &&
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
  bool BeginSourceFileAction(clang::CompilerInstance& compiler) override {
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    preprocessor.AddPragmaHandler(std::make_unique<MarkerHandler>(state_).release());
    preprocessor.addPPCallbacks(
        std::make_unique<IncludeRecorder>(state_, compiler.getSourceManager()));
    preprocessor.addPPCallbacks(std::make_unique<MacroSwapper>(state_.request, preprocessor));
    return true;
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& /*compiler*/,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<Consumer>(state_);
  }

 private:
  ParseState& state_;
};

}  // namespace

std::unique_ptr<Unit> parse(const ParseRequest& request, Program& program) {
  auto made = std::make_unique<Unit>();
  Unit& unit = *made;
  const auto view = llvm::makeIntrusiveRefCnt<ClangView>(request, unit);
  ParseState state{request, unit, *view, program, {}, {}};
  ErrorRecorder errors(state);

  std::vector<const char*> arguments{"clang", "-fsyntax-only", "-include", request.header.c_str()};
  for (const std::string& flag : request.flags) arguments.push_back(flag.c_str());
  arguments.push_back(request.name.c_str());
  clang::CreateInvocationOptions options;
  options.Diags = clang::CompilerInstance::createDiagnostics(
      std::make_unique<clang::DiagnosticOptions>().release(), &errors, false);
  options.RecoverOnError = true;
  std::shared_ptr<clang::CompilerInvocation> invocation =
      clang::createInvocation(arguments, options);
  if (!invocation) throw Failure("Clang cannot start: " + unit.first_clang_error);
  invocation->getFrontendOpts().DisableFree = false;
  invocation->getFrontendOpts().SkipFunctionBodies = true;
  for (const auto& [name, replacement] : request.macros) {
    invocation->getPreprocessorOpts().addMacroDef(
        std::string(real_prefix).append(name).append("=").append(replacement));
  }

  clang::CompilerInstance compiler;
  compiler.setInvocation(invocation);
  compiler.createDiagnostics(&errors, false);
  compiler.createFileManager(view);
  if (request.preprocess_only) {
    Action<clang::PreprocessOnlyAction> action(state);
    compiler.ExecuteAction(action);
  } else {
    Action<clang::ASTFrontendAction> action(state);
    compiler.ExecuteAction(action);
  }
  return made;
}

}  // namespace apio::cc
