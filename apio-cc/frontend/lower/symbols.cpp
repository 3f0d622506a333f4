// Defines Symbols.
#include "frontend/lower/unit.hpp"
#include "ir/known_calls.hpp"

namespace apio::cc::lowering {

// Whether a function of the standard library, whose body is not followed, is given a type of the
// user's. It may call that type's constructors, comparisons or operator().
static bool may_run_users_code(const FunctionDecl& decl) {
  const auto is_users = [](QualType type) {
    const RecordDecl* record = type.getNonReferenceType()->getAsRecordDecl();
    return record != nullptr && !is_std(*record);
  };
  const auto* method = dyn_cast<CXXMethodDecl>(&decl);
  if (method != nullptr && has_argument(type_of(*method->getParent()), [&](QualType type) {
        return is_users(type) || type->isFunctionPointerType();
      })) {
    return true;
  }
  return llvm::any_of(decl.parameters(), [&](const ParmVarDecl* parameter) {
    const QualType type = parameter->getType().getNonReferenceType();
    return is_users(type) || has_argument(type, is_users);
  });
}

static bool has_data(const CXXRecordDecl& record) {
  const auto lacks_it = [](const CXXRecordDecl* each) {
    return each->lookup(&each->getASTContext().Idents.get("data")).empty();
  };
  return record.hasDefinition() && (!lacks_it(&record) || !record.forallBases(lacks_it));
}

// Whether the source uses a class template of this namespace's as an array of real numbers.
static bool has_array_class(const NamespaceDecl& space) {
  const auto is_array = [](const ClassTemplateSpecializationDecl* instance) {
    const TemplateArgumentList& arguments = instance->getTemplateArgs();
    return arguments.size() > 0 && arguments[0].getKind() == TemplateArgument::Type &&
           arguments[0].getAsType()->isFloatingType() && has_data(*instance);
  };
  return llvm::any_of(space.redecls(), [&](const NamespaceDecl* part) {
    return llvm::any_of(part->decls(), [&](const Decl* decl) {
      const auto* generic = dyn_cast<ClassTemplateDecl>(decl);
      return generic != nullptr && llvm::any_of(generic->specializations(), is_array);
    });
  });
}

// The headers of a library such as Eigen are followed even if they are the system's, since its
// arrays may be fields. Following a parser of options or of JSON would only take long.
bool Symbols::is_in_array_library(const Decl& decl) const {
  if (!is_in_cxx_library(decl)) return false;
  const NamespaceDecl* space = outermost_namespace(decl)->getCanonicalDecl();
  const auto [known, fresh] = array_libraries_.try_emplace(space);
  if (fresh) known->second = has_array_class(*space);
  return known->second;
}

Function::Kind Symbols::kind_of(const FunctionDecl& decl) const {
  using Kind = Function::Kind;
  const FunctionDecl* definition = nullptr;
  const bool has_body = decl.getBody(definition) != nullptr && !definition->isInvalidDecl();
  const bool apio = is_in_namespace(decl, "apio") || starts_with(name_of(decl), "apio_");
  if (has_body && (apio || !map_.is_system(*definition) || is_in_array_library(decl)))
    return Kind::seen;
  if (!is_std(decl)) {
    const bool system =
        llvm::any_of(decl.redecls(), [&](const auto* each) { return map_.is_system(*each); });
    const bool mpi = starts_with(name_of(decl), "MPI_") || starts_with(name_of(decl), "PMPI_");
    // A library's header may be found by -I. A name as common as `read` must come from the system.
    const bool listed = decl.isExternC() && known_call(name_of(decl)) &&
                        name_of(decl).find_first_of("_5") != std::string::npos;
    return system || apio || decl.getBuiltinID() != 0 || mpi || listed ? Kind::library
                                                                       : Kind::unseen;
  }
  const auto* method = dyn_cast<CXXMethodDecl>(&decl);
  Model model = method != nullptr ? model_of(method->getParent()) : Model::none;
  if (method == nullptr) {
    // A free function on strings or streams is modelled too, unless it takes a type of the user's.
    bool users = false;
    std::vector<QualType> types{decl.getReturnType()};
    for (const auto* parameter : decl.parameters()) types.push_back(parameter->getType());
    for (const QualType type : types) {
      const RecordDecl* record = type.getNonReferenceType()->getAsRecordDecl();
      const Model here = model_of(record);
      if (here == Model::io || (here == Model::text && model != Model::io)) model = here;
      if (here == Model::container && !has_body) model = here;
      users = users ||
              (record != nullptr && here == Model::none &&
               holds_pointers(type.getNonReferenceType())) ||
              (record != nullptr && !is_std(*record)) || has_buffer(here) ||
              (here == Model::io && ends_with(name_of(*record), "_iterator"));
    }
    if (users && has_body) model = Model::none;
    if (includes(decl.getQualifiedNameAsString(), "filesystem")) model = Model::io;
  }
  if (model == Model::io) return Kind::standard_io;
  if (model == Model::text || model == Model::container) return Kind::standard;
  return has_body && model != Model::callable && name_of(decl) != "async" ? Kind::seen
                                                                          : Kind::library;
}

// All that the declaration alone says about the function.
Function Symbols::describe(const FunctionDecl& decl) const {
  Function made;
  made.kind = kind_of(decl);
  made.name = name_of(decl);
  made.location = map_.locate(decl.getLocation());
  made.global_name =
      decl.isExternC() || decl.getBuiltinID() != 0 || is_std(decl) ||
      (map_.is_system(decl) && decl.getDeclContext()->getRedeclContext()->isTranslationUnit());
  made.system = map_.is_system(decl) || is_in_namespace(decl, "apio");
  if (map_.is_openfoam(decl)) made.openfoam_cost = openfoam_cost(decl);
  const auto* method = dyn_cast<CXXMethodDecl>(&decl);
  made.method = method != nullptr && method->isInstance();
  if (method != nullptr) made.owner = name_of(*method->getParent());
  if (made.kind == Function::Kind::standard && method != nullptr) {
    const QualType owner = type_of(*method->getParent());
    made.owns = has_argument(owner, [](QualType type) {
      return type->isRecordType() &&
             (has_buffer(model_of(type)) || !is_std(*type->getAsRecordDecl())) &&
             holds_pointers(type) && type.isDestructedType() != QualType::DK_none;
    });
    made.keeps_pointers = has_argument(owner, [](QualType type) {
      return is_pointer(type) || (model_of(type) != Model::text && holds_pointers(type));
    });
    made.takes_elements =
        model_of(owner) == Model::container && llvm::any_of(decl.parameters(), [&](auto* each) {
          return each->getType()->isReferenceType() &&
                 map_.ast.hasSameType(each->getType().getNonReferenceType(), owner);
        });
    made.is_view = made.owner == "basic_string_view";
    made.keeps_pointers = made.keeps_pointers || made.is_view;
  }
  if (made.kind == Function::Kind::standard || made.kind == Function::Kind::standard_io) {
    made.has_hidden_effects = made.owner == "locale" || may_run_users_code(decl);
    made.throws = is_one_of(made.name, "at substr stoi stol stoll stoul stoull stof stod stold") ||
                  includes(decl.getQualifiedNameAsString(), "filesystem");
  }
  made.returns_string = model_of(decl.getReturnType()) == Model::text &&
                        name_of(*decl.getReturnType()->getAsRecordDecl()) != "basic_string_view";
  return made;
}

Id Symbols::function(const FunctionDecl& decl, Id user) {
  Id& id = ids_[decl.getCanonicalDecl()];
  if (id == 0) {
    Function made = describe(decl);
    const FunctionDecl* definition = nullptr;
    const bool seen = made.kind == Function::Kind::seen && decl.getBody(definition) != nullptr;
    const auto linkage = seen ? map_.ast.GetGVALinkageForFunction(definition) : GVA_StrongExternal;
    made.exported = seen && linkage == GVA_StrongExternal;
    made.in_header = seen && !made.exported && linkage != GVA_Internal &&
                     !map_.is_in_main_file(definition->getLocation());
    const bool joined =
        linkage == GVA_StrongExternal && !decl.isInvalidDecl() &&
        (seen || made.kind == Function::Kind::unseen || starts_with(made.name, "apio_"));
    Id* symbol =
        joined ? &program_.function_symbols[decl.isMain() ? "main" : mangled(decl)] : nullptr;
    id = symbol != nullptr && *symbol != 0 ? *symbol : program_.functions.add(made);
    if (symbol != nullptr) *symbol = id;
    if (seen) {
      made.unit = map_.unit_id;
      made.location = map_.locate(definition->getLocation());
      program_.functions[id] = made;
      functions_to_lower.emplace_back(definition, id);
    }
  }
  program_.functions[user].functions.insert(id);
  return id;
}

Id Symbols::global(const VarDecl& decl, Id user) {
  Id& id = ids_[decl.getCanonicalDecl()];
  if (id == 0) {
    Id* symbol = decl.isExternallyVisible() && !decl.isInvalidDecl()
                     ? &program_.global_symbols[mangled(decl)]
                     : nullptr;
    id = symbol != nullptr && *symbol != 0 ? *symbol : program_.globals.add({});
    if (symbol != nullptr) *symbol = id;
    Global& made = program_.globals[id];
    made.name = name_of(decl);
    made.exported = symbol != nullptr;
    made.constant = map_.ast.getBaseElementType(decl.getType()).isConstQualified();
    made.system = map_.is_system(decl);
    made.holds_pointers = holds_pointers(decl.getType());
    if (decl.getMostRecentDecl()->hasAttr<AliasAttr>()) {
      program_.unsupported =
          "'" + made.name + "' is an alias of another variable, which is not followed";
    }
    const VarDecl* initialized = nullptr;
    if (!made.defined && decl.hasDefinition() != VarDecl::DeclarationOnly) {
      made.defined = true;
      // An initializer is lowered into the unit's start-up function, unless it needs its own.
      const Expr* initializer = decl.getAnyInitializer(initialized);
      if (initializer != nullptr && !needs_its_function(*initialized) &&
          (made.holds_pointers || (!made.system && initializer->HasSideEffects(map_.ast)))) {
        globals_to_initialize.push_back(initialized);
      }
    }
  }
  program_.functions[user].globals.insert(id);
  return id;
}

}  // namespace apio::cc::lowering
