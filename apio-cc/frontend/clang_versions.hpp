// All that differs between the versions of Clang, from 16 on. No other file tests the version.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <clang/AST/ExprOpenMP.h>
#include <clang/Basic/Version.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/PPCallbacks.h>
#if CLANG_VERSION_MAJOR >= 22
#include <clang/Driver/CreateInvocationFromArgs.h>
#endif

namespace apio::cc::lowering {

using namespace clang;  // Where a name is both ours and Clang's, it means ours.

// As it follows "-std=c" or "-std=gnu".
constexpr const char* newest_cxx_standard = CLANG_VERSION_MAJOR >= 17 ? "++2c" : "++2b";

#if CLANG_VERSION_MAJOR >= 19
using ArraySection = ArraySectionExpr;
#else
using ArraySection = OMPArraySectionExpr;
#endif

inline bool is_pure_virtual(const CXXMethodDecl& method) {
#if CLANG_VERSION_MAJOR >= 18
  return method.isPureVirtual();
#else
  return method.isPure();
#endif
}

// Whether its first parameter is declared as in `this Grid& self`.
inline bool has_explicit_object([[maybe_unused]] const FunctionDecl& function) {
#if CLANG_VERSION_MAJOR >= 18
  return function.hasCXXExplicitFunctionObjectParameter();
#else
  return false;
#endif
}

// The element that `pack...[i]` stands for. Null for any other expression.
inline const Expr* indexed_element([[maybe_unused]] const Expr& source) {
#if CLANG_VERSION_MAJOR >= 19
  const auto* indexing = dyn_cast<PackIndexingExpr>(&source);
  if (indexing != nullptr && !indexing->isInstantiationDependent())
    return indexing->getSelectedExpr();
#endif
  return nullptr;
}

// The names in `auto [first, ...rest]`, with each element of the pack in place of the pack.
inline auto bindings_of(const DecompositionDecl& decl) {
#if CLANG_VERSION_MAJOR >= 21
  return decl.flat_bindings();
#else
  return decl.bindings();
#endif
}

// Callbacks that hear of each #include.
class IncludeCallbacks : public PPCallbacks {
 public:
  // `entry` is the file that was found, in `directory` of the search path.
  virtual void included(SourceLocation hash, const clang::Token& keyword, StringRef name,
                        bool angled, OptionalFileEntryRef entry, StringRef directory,
                        SrcMgr::CharacteristicKind kind) = 0;

  void InclusionDirective(SourceLocation hash, const clang::Token& keyword, StringRef name,
                          bool angled, CharSourceRange /*range*/, OptionalFileEntryRef entry,
                          StringRef directory, StringRef /*relative*/,
                          const clang::Module* /*module*/,
#if CLANG_VERSION_MAJOR >= 19
                          bool /*imported*/,
#endif
                          SrcMgr::CharacteristicKind kind) final {
    included(hash, keyword, name, angled, entry, directory, kind);
  }
};

// What Clang's driver makes of a command line, even of one with errors; or null.
inline std::shared_ptr<CompilerInvocation> invocation_for(ArrayRef<const char*> arguments,
                                                          DiagnosticConsumer& errors) {
#if CLANG_VERSION_MAJOR >= 21
  DiagnosticOptions settings;
#else
  const auto settings = llvm::makeIntrusiveRefCnt<DiagnosticOptions>();
#endif
  CreateInvocationOptions options;
  options.Diags = llvm::makeIntrusiveRefCnt<DiagnosticsEngine>(
      llvm::makeIntrusiveRefCnt<DiagnosticIDs>(), settings, &errors, false);
  options.RecoverOnError = true;
  return createInvocation(arguments, options);
}

// A compiler that reads every file through `files`. `errors` must outlive it.
inline std::unique_ptr<CompilerInstance> compiler_for(
    const std::shared_ptr<CompilerInvocation>& invocation,
    const IntrusiveRefCntPtr<llvm::vfs::FileSystem>& files, DiagnosticConsumer& errors) {
#if CLANG_VERSION_MAJOR >= 21
  auto compiler = std::make_unique<CompilerInstance>(invocation);
#else
  auto compiler = std::make_unique<CompilerInstance>();
  compiler->setInvocation(invocation);
#endif
#if CLANG_VERSION_MAJOR >= 22
  compiler->setVirtualFileSystem(files);
  compiler->createDiagnostics(&errors, false);
  compiler->createFileManager();
#elif CLANG_VERSION_MAJOR >= 20
  compiler->createDiagnostics(*files, &errors, false);
  compiler->createFileManager(files);
#else
  compiler->createDiagnostics(&errors, false);
  compiler->createFileManager(files);
#endif
  return compiler;
}

}  // namespace apio::cc::lowering
