// Functions and globals: which are lowered, under which identity, and their prologues.
#pragma once

#include "frontend/lower/lowering.hpp"
#include "frontend/lower/openfoam.hpp"
#include "ir/known_calls.hpp"

namespace apio::cc {

// Whether a static local's initializer names something of its function's.
inline bool needs_its_function(const clang::VarDecl& decl) {
  return decl.isStaticLocal() && !walk(decl.getInit(), [](const clang::Stmt& part) {
           const auto* name = dyn_cast<clang::DeclRefExpr>(&part);
           const auto* variable =
               name == nullptr ? nullptr : dyn_cast<clang::VarDecl>(name->getDecl());
           return !isa<clang::CXXThisExpr, clang::CallExpr>(part) &&
                  (variable == nullptr || !variable->hasLocalStorage());
         });
}

// Whether a function of the standard library, whose body is not followed, is given a type of the
// user's. It may call that type's constructors, comparisons or operator().
inline bool may_run_users_code(const clang::FunctionDecl& decl) {
  const auto is_users = [](QualType type) {
    const clang::RecordDecl* record = type.getNonReferenceType()->getAsRecordDecl();
    return record != nullptr && !is_std(*record);
  };
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&decl);
  if (method != nullptr &&
      has_argument(decl.getASTContext().getRecordType(method->getParent()), [&](QualType type) {
        return is_users(type) || type->isFunctionPointerType();
      })) {
    return true;
  }
  return llvm::any_of(decl.parameters(), [&](const clang::ParmVarDecl* parameter) {
    const QualType type = parameter->getType().getNonReferenceType();
    return is_users(type) || has_argument(type, is_users);
  });
}

inline bool Lowering::is_system(const clang::Decl& decl) const {
  return decl.getLocation().isInvalid() || sources_.isInSystemHeader(decl.getLocation()) ||
         is_openfoam(decl);
}

inline bool Lowering::is_in_body(clang::SourceLocation location,
                                 const clang::FunctionDecl& decl) const {
  if (decl.getBody() == nullptr) return false;
  const auto range = sources_.getExpansionRange(decl.getBody()->getSourceRange());
  return range.isValid() && sources_.isPointWithin(location, range.getBegin(), range.getEnd());
}

inline void Lowering::run() {
  unit_id_ = program_.units.add(
      {unit_.files.front().path, 0, context_.getLangOpts().CPlusPlus != 0, false});
  first_file_ = program_.files.size();
  for (std::size_t i = 0; i < unit_.files.size(); ++i) {
    const File& file = unit_.files[i];
    program_.files.add({&file.source, unit_id_, i, file.system, 0, {}});
  }
  for (Id i = 0; i < unit_.files.size(); ++i) {
    for (const auto& [offset, inclusions] : unit_.files[i].inclusions) {
      for (const Inclusion& inclusion : inclusions) {
        const Id included = location_of(inclusion.file, 0).file;
        program_.files[first_file_ + i].includes.emplace(offset, included);
        program_.files[included].entries += inclusion.entered ? 1 : 0;
      }
    }
  }
  llvm::erase_if(stray_errors_, [&](auto error) { return sources_.isInSystemHeader(error); });
  Function start;
  start.kind = Function::Kind::seen;
  start.unit = unit_id_;
  const Id initializer = program_.units[unit_id_].initializer = program_.functions.add(start);
  body_.id = initializer;
  find_definitions(*context_.getTranslationUnitDecl());

  Ids initializations;
  while (!unlowered_.empty() || !uninitialized_.empty()) {
    if (!unlowered_.empty()) {
      const auto [decl, id] = unlowered_.front();
      unlowered_.pop_front();
      lower_function(*decl, id);
      continue;
    }
    const clang::VarDecl& decl = *uninitialized_.front();
    uninitialized_.pop_front();
    body_ = {};
    body_.id = initializer;
    body_.out = &initializations;
    body_.location = location_of(decl.getLocation());
    body_.initializes_global = true;
    const Id object = global(decl);
    full_expression([&] { initialize(object, decl.getType(), decl.getInit()); });
  }
  program_.functions[initializer].body =
      program_.statements.add({S::sequence, false, 0, 0, 0, {}, initializations, {}});
}

inline void Lowering::find_definitions(const clang::DeclContext& context) {
  for (const clang::Decl* decl : context.decls()) {
    if (is_system(*decl) || decl->isTemplated()) continue;
    if (const auto* variable = dyn_cast<clang::VarDecl>(decl)) {
      if (variable->isInvalidDecl()) continue;
      const Id object = global(*variable);
      if (!variable->isStaticDataMember()) {
        std::string name = name_of(*variable);
        for (const auto* outer = variable->getDeclContext(); outer != nullptr;
             outer = outer->getParent()) {
          const auto* space = dyn_cast<clang::NamespaceDecl>(outer);
          if (space != nullptr && !space->isAnonymousNamespace())
            name.insert(0, name_of(*space) + "::");
        }
        body_.scope = file_scope_;
        add_variable(program_.units[unit_id_].cxx ? "::" + name : name, object,
                     variable->getType());
        file_scope_ = body_.scope;
      }
    } else if (const auto* defined = dyn_cast<clang::FunctionDecl>(decl)) {
      if (!defined->doesThisDeclarationHaveABody()) continue;
      file_scopes_[defined] = file_scope_;
      llvm::erase_if(stray_errors_, [&](auto error) { return is_in_body(error, *defined); });
      function(*defined);
    } else if (isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::CXXRecordDecl>(decl)) {
      find_definitions(*llvm::cast<clang::DeclContext>(decl));
    }
  }
  // Not what the unit's globals need, only where the search went.
  program_.functions[body_.id].functions.clear();
}

inline Function::Kind Lowering::kind_of(const clang::FunctionDecl& decl) const {
  using Kind = Function::Kind;
  const clang::FunctionDecl* definition = nullptr;
  const bool has_body = decl.getBody(definition) != nullptr && !definition->isInvalidDecl();
  const bool apio = is_in_namespace(decl, "apio") || starts_with(name_of(decl), "apio_");
  if (has_body && (apio || !is_system(*definition))) return Kind::seen;
  if (!is_std(decl)) {
    const auto declared = decl.redecls();
    const bool system = std::any_of(declared.begin(), declared.end(),
                                    [&](const auto* each) { return is_system(*each); });
    const bool mpi = starts_with(name_of(decl), "MPI_") || starts_with(name_of(decl), "PMPI_");
    // A library's header may be found by -I. A name as common as `read` must come from the system.
    const bool listed = decl.isExternC() && effects_of(name_of(decl)) &&
                        name_of(decl).find_first_of("_5") != std::string::npos;
    return system || apio || decl.getBuiltinID() != 0 || mpi || listed ? Kind::library
                                                                       : Kind::unseen;
  }
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&decl);
  Model model = method != nullptr ? model_of(method->getParent()) : Model::none;
  if (method == nullptr) {
    // A free function of strings or streams, unless it is given something of the user's.
    bool users = false;
    std::vector<QualType> types{decl.getReturnType()};
    for (const auto* parameter : decl.parameters()) types.push_back(parameter->getType());
    for (const QualType type : types) {
      const clang::RecordDecl* record = type.getNonReferenceType()->getAsRecordDecl();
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
    if (decl.getQualifiedNameAsString().find("filesystem") != std::string::npos) model = Model::io;
  }
  if (model == Model::io) return Kind::standard_io;
  if (model == Model::text || model == Model::container) return Kind::standard;
  return has_body && model != Model::callable && name_of(decl) != "async" ? Kind::seen
                                                                          : Kind::library;
}

inline Id Lowering::function(const clang::FunctionDecl& decl) {
  Id& id = functions_[decl.getCanonicalDecl()];
  if (id == 0) {
    Function made;
    made.kind = kind_of(decl);
    made.name = name_of(decl);
    made.location = location_of(decl.getLocation());
    made.global_name =
        decl.isExternC() || decl.getBuiltinID() != 0 || is_std(decl) ||
        (is_system(decl) && decl.getDeclContext()->getRedeclContext()->isTranslationUnit());
    made.system = is_system(decl) || is_in_namespace(decl, "apio");
    if (is_openfoam(decl)) made.openfoam_cost = openfoam_cost(decl);
    const auto* method = dyn_cast<clang::CXXMethodDecl>(&decl);
    made.method = method != nullptr && method->isInstance();
    if (method != nullptr) made.owner = name_of(*method->getParent());
    if (made.kind == Function::Kind::standard && method != nullptr) {
      const QualType owner = context_.getRecordType(method->getParent());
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
                   context_.hasSameType(each->getType().getNonReferenceType(), owner);
          });
      made.is_view = made.owner == "basic_string_view";
      made.keeps_pointers = made.keeps_pointers || made.is_view;
    }
    if (made.kind == Function::Kind::standard || made.kind == Function::Kind::standard_io) {
      made.has_hidden_effects = made.owner == "locale" || may_run_users_code(decl);
      made.throws =
          is_one_of(made.name, "at substr stoi stol stoll stoul stoull stof stod stold") ||
          decl.getQualifiedNameAsString().find("filesystem") != std::string::npos;
    }
    made.returns_string = model_of(decl.getReturnType()) == Model::text &&
                          name_of(*decl.getReturnType()->getAsRecordDecl()) != "basic_string_view";
    const clang::FunctionDecl* definition = nullptr;
    const bool seen = made.kind == Function::Kind::seen && decl.getBody(definition) != nullptr;
    const auto linkage =
        seen ? context_.GetGVALinkageForFunction(definition) : clang::GVA_StrongExternal;
    made.exported = seen && linkage == clang::GVA_StrongExternal;
    made.in_header = seen && !made.exported && linkage != clang::GVA_Internal &&
                     location_of(definition->getLocation()).file != first_file_;
    const bool joined =
        linkage == clang::GVA_StrongExternal && !decl.isInvalidDecl() &&
        (seen || made.kind == Function::Kind::unseen || starts_with(made.name, "apio_"));
    Id* symbol = joined
                     ? &program_.function_symbols[decl.isMain() ? "main" : symbols_.getName(&decl)]
                     : nullptr;
    if (symbol != nullptr && *symbol != 0 && !(seen && program_.functions[*symbol].unit != 0)) {
      id = *symbol;
    } else {
      id = program_.functions.add(made);
      if (symbol != nullptr && *symbol == 0) *symbol = id;
      if (symbol != nullptr && *symbol != id)
        made.other_definition = std::exchange(program_.functions[*symbol].other_definition, id);
    }
    if (seen) {
      made.unit = unit_id_;
      made.location = location_of(definition->getLocation());
      program_.functions[id] = made;
      unlowered_.emplace_back(definition, id);
    }
  }
  program_.functions[body_.id].functions.insert(id);
  return id;
}

inline Id Lowering::global(const clang::VarDecl& decl) {
  Id& id = globals_[decl.getCanonicalDecl()];
  if (id == 0) {
    Id* symbol = decl.isExternallyVisible() && !decl.isInvalidDecl()
                     ? &program_.global_symbols[symbols_.getName(&decl)]
                     : nullptr;
    id = symbol != nullptr && *symbol != 0 ? *symbol : program_.globals.add({});
    if (symbol != nullptr) *symbol = id;
    Global& made = program_.globals[id];
    made.name = name_of(decl);
    made.exported = symbol != nullptr;
    made.constant = context_.getBaseElementType(decl.getType()).isConstQualified();
    made.system = is_system(decl);
    made.holds_pointers = holds_pointers(decl.getType());
    if (decl.getMostRecentDecl()->hasAttr<clang::AliasAttr>()) {
      program_.unsupported =
          "'" + made.name + "' is an alias of another variable, which is not followed";
    }
    const clang::VarDecl* initialized = nullptr;
    if (!made.defined && decl.hasDefinition() != clang::VarDecl::DeclarationOnly) {
      made.defined = true;
      // A static local's initializer runs in its function if it needs that.
      const Expr* initializer = decl.getAnyInitializer(initialized);
      if (initializer != nullptr && !needs_its_function(*initialized) &&
          (made.holds_pointers || (!made.system && initializer->HasSideEffects(context_)))) {
        uninitialized_.push_back(initialized);
      }
    }
  }
  program_.functions[body_.id].globals.insert(id);
  return term(T::global, 0, 0, id);
}

inline Ids Lowering::virtual_slots(Id object, const clang::CXXMethodDecl& method) {
  if (isa<clang::CXXDestructorDecl>(method))
    return {term(T::member, object, 0, program_.name("~"))};
  Ids slots;
  for (const auto* overridden : method.overridden_methods()) {
    const Ids more = virtual_slots(object, *overridden);
    slots.insert(slots.end(), more.begin(), more.end());
  }
  if (!slots.empty()) return slots;
  return {term(T::member, object, 0, program_.name(symbols_.getName(&method)))};
}

inline void Lowering::lower_parameters(const clang::FunctionDecl& decl) {
  Function& made = program_.functions[body_.id];
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&decl);
  if (made.method) {
    made.tracked.push_back(true);
    body_.self = load(temporary());
  }
  for (const clang::ParmVarDecl* parameter : decl.parameters()) {
    const QualType type = parameter->getType();
    const Id slot = temporary();
    const bool keeps = type->isIntegralOrEnumerationType() && body_.changed.count(parameter) == 0;
    made.tracked.push_back(is_pointer(type) || is_object(type) || keeps);
    body_.locals[parameter] = type->isReferenceType() || is_object(type) ? load(slot) : slot;
    if (keeps) body_.numbers[parameter] = load(slot);
  }
  if (method != nullptr && method->getParent()->isLambda() && made.method) {
    llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> captures;
    clang::FieldDecl* self = nullptr;
    method->getParent()->getCaptureFields(captures, self);
    const auto captured = [&](const clang::FieldDecl& field, bool by_address) {
      return by_address ? load(member(body_.self, field)) : member(body_.self, field);
    };
    for (const auto& [variable, field] : captures) {
      body_.locals[variable] = captured(*field, field->getType()->isReferenceType());
    }
    if (self != nullptr) body_.self = captured(*self, self->getType()->isPointerType());
  } else if (made.method) {
    add_variable("this", term(T::local, 0, 0, 1), method->getThisType());
  }
  for (const clang::ParmVarDecl* parameter : decl.parameters()) {
    add_variable(name_of(*parameter), body_.locals[parameter],
                 parameter->getType().getNonReferenceType());
    array_lengths(parameter->getOriginalType());
  }
}

inline void Lowering::lower_initializers(const clang::CXXConstructorDecl& constructor) {
  record_name(*constructor.getParent());
  for (const clang::CXXCtorInitializer* initializer : constructor.inits()) {
    Id object = body_.self;
    QualType type = initializer->getInit()->getType();
    if (const auto* indirect = initializer->getIndirectMember()) {
      for (const auto* link : indirect->chain()) {
        object = member(object, *llvm::cast<clang::FieldDecl>(link));
      }
      type = indirect->getType();
    } else if (const auto* field = initializer->getMember()) {
      object = member(object, *field);
      type = field->getType();
    }
    full_expression([&] { initialize(object, type, initializer->getInit()); });
  }
  if (has_a_base_twice(*constructor.getParent()) && !is_system(constructor)) {
    program_.unsupported = "'" + name_of(*constructor.getParent()) +
                           "' has one base class twice, and their members are not told apart";
  }
  for (const clang::CXXMethodDecl* method : constructor.getParent()->methods()) {
    if (!method->isVirtual() || method->isPureVirtual() || is_system(*method)) continue;
    for (const Id slot : virtual_slots(body_.self, *method)) {
      store(slot, term(T::function, 0, 0, function(*method)));
    }
  }
}

inline void Lowering::lower_member_destruction(const clang::CXXRecordDecl& record) {
  std::vector<std::pair<Id, QualType>> parts;
  for_each_part(record, [&](QualType type, const clang::FieldDecl* field) {
    parts.emplace_back(field != nullptr ? member(body_.self, *field) : body_.self, type);
  });
  for (auto part = parts.rbegin(); part != parts.rend() && !record.isUnion(); ++part) {
    destroy(part->first, part->second);
  }
}

inline void Lowering::lower_function(const clang::FunctionDecl& decl, Id id) {
  Ids parts;
  body_ = {};
  body_.id = id;
  body_.decl = &decl;
  body_.out = &parts;
  Function& made = program_.functions[id];
  body_.location = made.location;
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&decl);
  const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&decl);
  const bool special = constructor != nullptr || isa<clang::CXXDestructorDecl>(decl);
  const bool lambda = method != nullptr && method->getParent()->isLambda();
  body_.editable = !made.system && !lambda && !decl.isConstexpr() && !decl.isImplicit() &&
                   !decl.isDefaulted() && !decl.getLocation().isMacroID();
  if (made.in_header) {
    const clang::FunctionDecl* pattern = decl.getTemplateInstantiationPattern();
    const auto begin = (pattern != nullptr ? pattern : &decl)->getInnerLocStart();
    body_.editable = body_.editable && !special && !begin.isMacroID() && !decl.hasAttrs() &&
                     !decl.isVariadic() && (method == nullptr || !method->isVirtual()) &&
                     program_.units[unit_id_].cxx;
    if (body_.editable) made.attribute = location_of(begin);
    made.is_inline = decl.isInlined();
  }
  const auto known = file_scopes_.find(&decl);
  body_.scope = known != file_scopes_.end() ? known->second : 0;
  find_changed(decl.getBody(), body_.changed);
  if (constructor != nullptr) {
    for (const auto* each : constructor->inits()) find_changed(each->getInit(), body_.changed);
  }
  lower_parameters(decl);

  // After an error in a declaration, Clang may leave out its uses without another.
  if ((!made.system && (unit_.lacks_header || !stray_errors_.empty())) ||
      llvm::any_of(errors_, [&](auto error) { return is_in_body(error, decl); })) {
    havoc("Clang cannot parse all of '" + made.name + "'");
    body_.broken = true;
    body_.editable = false;
  }
  if (lambda && method->isLambdaStaticInvoker()) {
    std::vector<Actual> actuals{{number(0)}};
    for (Id i = 1; i <= decl.getNumParams(); ++i) {
      actuals.push_back({made.tracked[i - 1] ? load(term(T::local, 0, 0, i)) : 0});
    }
    const Id callee =
        term(T::function, 0, 0, function(*method->getParent()->getLambdaCallOperator()));
    program_.statements[emit(S::call, callee, load(term(T::local)), object_result)].arguments =
        actuals;
  }
  if (constructor != nullptr) lower_initializers(*constructor);
  statement(decl.getBody());
  if (const auto* destructor = dyn_cast<clang::CXXDestructorDecl>(&decl)) {
    emit(S::label, 0, 0, return_label);
    lower_member_destruction(*destructor->getParent());
  }
  made.body = program_.statements.add({S::sequence, false, 0, 0, 0, made.location, parts, {}});
}

}  // namespace apio::cc
