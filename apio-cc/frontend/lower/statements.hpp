// Statements, and the items of the user's text that they come from.
#pragma once

#include <clang/Lex/Lexer.h>

#include "frontend/lower/lowering.hpp"

namespace apio::cc {

inline void Lowering::scoped(const Action& action) {
  std::vector<Cleanup> outer = std::exchange(body_.cleanups, {});
  const Id scope = body_.scope;
  const Id first = program_.functions[body_.id].locals;
  const Id inside = block(action);
  const std::vector<Cleanup> cleanups = std::exchange(body_.cleanups, std::move(outer));
  const Id cleanup = block([&] {
    for (auto dying = cleanups.rbegin(); dying != cleanups.rend(); ++dying) {
      body_.location = dying->location;
      destroy(dying->address, dying->type);
      if (holds_array(dying->type) && !program_.functions[body_.id].system) {
        emit(S::write, dying->address);
      }
    }
  });
  body_.scope = scope;
  const Id last = program_.functions[body_.id].locals;
  if (first != last || cleanup != 0) {
    emit(S::scope, first, last, 0, {inside, cleanup});
  } else if (inside != 0) {
    body_.out->push_back(inside);
  }
}

inline void Lowering::full_expression(const Action& action) {
  std::vector<Cleanup> outer = std::exchange(body_.temporaries, {});
  action();
  const std::vector<Cleanup> dying = std::exchange(body_.temporaries, std::move(outer));
  const Id cleanup = block([&] {
    for (const Cleanup& dying : llvm::reverse(dying)) destroy(dying.address, dying.type);
  });
  if (cleanup != 0) emit(S::scope, 0, 0, 0, {0, cleanup});
}

inline Id Lowering::label_of(const clang::Stmt* source) {
  Id& label = body_.labels[source];
  return label != 0 ? label : label = body_.next_label++;
}

inline Id Lowering::test(const Expr* condition, const clang::VarDecl* variable) {
  if (variable != nullptr) declare(*variable);
  Id result = number(1);
  if (condition != nullptr) full_expression([&] { result = value(condition); });
  return result;
}

// It is followed where the program starts, so that the variable is given its memory once. But it
// runs in the first call, and sees the globals as they are then.
inline void Lowering::order_static_initializer(const Expr& initializer) {
  walk(&initializer, [&](const clang::Stmt& part) {
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(&part)) {
      if (isa<clang::VarDecl>(name->getDecl())) read_deeply({address_of(*name->getDecl())});
    }
    const auto* construction = dyn_cast<clang::CXXConstructExpr>(&part);
    const auto* unary = dyn_cast<clang::UnaryOperator>(&part);
    const auto* binary = dyn_cast<clang::BinaryOperator>(&part);
    if ((construction != nullptr && !construction->getConstructor()->isTrivial() &&
         (!is_std(*construction->getConstructor()) ||
          model_of(construction->getType()) == Model::io)) ||
        (unary != nullptr && unary->isIncrementDecrementOp()) ||
        (binary != nullptr && binary->isAssignmentOp())) {
      keep_order(with_everything);
    }
    return true;
  });
}

inline void Lowering::declare(const clang::VarDecl& decl) {
  const QualType type = decl.getType();
  body_.location = location_of(decl.getLocation());
  array_lengths(type);
  if (!decl.hasLocalStorage()) {
    const Id object = global(decl);
    if (needs_its_function(decl)) {
      // The pointers in it are null until the first time.
      const Id unset = type->isPointerType() ? term(T::negation, load(object)) : 0;
      choose(
          unset, nullptr,
          [&] { full_expression([&] { initialize(object, type, decl.getInit()); }); }, [] {});
    } else if (decl.isStaticLocal() && decl.hasInit() && context_.getLangOpts().CPlusPlus &&
               !decl.hasConstantInitialization()) {
      order_static_initializer(*decl.getInit());
    }
    return add_variable(name_of(decl), type->isReferenceType() ? load(object) : object,
                        type.getNonReferenceType());
  }
  const Id slot = temporary();
  body_.locals[&decl] = type->isReferenceType() ? load(slot) : slot;
  if (const Expr* initializer = decl.getInit()) {
    full_expression([&] {
      if (!type->isIntegralOrEnumerationType() || body_.changed.count(&decl) != 0) {
        return initialize(slot, type, initializer);
      }
      const Id known = value(initializer);
      emit(S::write, slot);
      if (known == 0) return;
      store(slot, known);
      body_.numbers[&decl] = load(slot);
    });
  }
  if (is_object(type)) body_.cleanups.push_back({slot, type, location_of(decl.getLocation())});
  if (const auto* cleanup = decl.getAttr<clang::CleanupAttr>()) {
    havoc("the cleanup attribute with '" + name_of(*cleanup->getFunctionDecl()) +
          "' is not followed");
  }
  add_variable(name_of(decl), body_.locals[&decl], type.getNonReferenceType());
  if (const auto* parts = dyn_cast<clang::DecompositionDecl>(&decl)) {
    for (const clang::BindingDecl* binding : parts->bindings()) {
      if (const auto* holder = binding->getHoldingVar()) declare(*holder);
      add_variable(name_of(*binding), 0, {});
    }
  }
}

inline const Directive* Lowering::directive_of(const clang::Stmt* source) const {
  const auto* block = dyn_cast_or_null<clang::CompoundStmt>(source);
  const auto position =
      block != nullptr ? view_.locate(sources_, block->getLBracLoc()) : std::nullopt;
  return position && position->site && position->opens_block
             ? &unit_.directive(unit_.sites[*position->site])
             : nullptr;
}

// `source` is the block that ClangView put in the directive's place.
inline void Lowering::directive(const Directive& directive, const clang::CompoundStmt& source,
                                Id covered) {
  using Kind = Directive::Kind;
  program_.functions[body_.id].has_directive |= directive.calls_runtime();
  std::vector<Actual> operands;
  const auto lower_operands = [&] {
    std::size_t index = 0;
    for (const clang::Stmt* part : source.body()) {
      const auto* expression = dyn_cast<Expr>(part);
      if (expression == nullptr || index == directive.operands.size()) continue;
      const Operand& operand = directive.operands[index++];
      const Location location = location_of(expression->getBeginLoc());
      if (const auto* cast = dyn_cast<clang::CStyleCastExpr>(expression->IgnoreImplicit())) {
        const Expr* named = cast->getSubExpr()->IgnoreParenImpCasts();
        Id object =
            is_object(named->getType()) && named->isPRValue() ? materialize(named) : either(named);
        if (named->isGLValue() && named->getType()->isPointerType())
          object = read(object, named->getType());
        operands.push_back({object, index > directive.reads});
      } else if (const auto* call = dyn_cast<clang::CallExpr>(expression->IgnoreImplicit())) {
        operands.push_back({value(call->getArg(0))});
        body_.location = location;
        if (!directive.calls_runtime()) continue;
        emit(directive.kind == Kind::fu ? S::fu : S::lu, operands.back().term,
             foam_components(*call->getArg(0)), program_.name(operand.text));
      }
    }
  };
  const auto* guard = source.body_empty() ? nullptr : dyn_cast<clang::IfStmt>(source.body_front());
  if (guard != nullptr) {
    choose(test(guard->getCond(), nullptr), guard->getCond(), lower_operands, [] {});
    program_.conditions[program_.conditions.size() - 1].clause = true;
    return;
  }
  lower_operands();
  if (directive.calls_runtime()) return;
  body_.location = location_of(source.getLBracLoc());
  const S kind = directive.kind == Kind::ghosts ? S::ghosts : S::segment;
  program_.statements[emit(kind, 0, 0, 0, {covered})].arguments = operands;
}

// Just after the statement and its semicolon.
inline Location Lowering::end_of(const clang::Stmt& source) {
  if (const Directive* found = directive_of(&source)) {
    return {location_of(source.getBeginLoc()).file, static_cast<std::uint32_t>(found->end)};
  }
  // An OpenMP directive ends with its pragma, so the end of a statement is that of its last part.
  const clang::Stmt* last = &source;
  for (const clang::Stmt* inner = last; inner != nullptr;) {
    last = inner;
    inner = nullptr;
    if (const auto* omp = dyn_cast<clang::OMPExecutableDirective>(last)) {
      if (!omp->hasAssociatedStmt() || omp->isStandaloneDirective()) return {};
      inner = omp->getRawStmt();
    } else if (isa<clang::IfStmt, clang::ForStmt, clang::WhileStmt, clang::CXXForRangeStmt,
                   clang::LabelStmt, clang::SwitchCase, clang::AttributedStmt>(last)) {
      for (const clang::Stmt* child : last->children()) inner = child != nullptr ? child : inner;
    }
  }
  const auto& language = context_.getLangOpts();
  clang::SourceLocation end = last->getEndLoc();
  if (end.isMacroID() && !clang::Lexer::isAtEndOfMacroExpansion(end, sources_, language)) return {};
  end = sources_.getExpansionRange(end).getEnd();
  if (!isa<clang::CompoundStmt, clang::NullStmt, clang::DeclStmt, clang::SwitchStmt,
           clang::CXXTryStmt>(last)) {
    const auto semicolon = clang::Lexer::findNextToken(end, sources_, language);
    if (!semicolon || !semicolon->is(clang::tok::semi)) return {};
    end = semicolon->getLocation();
  }
  const auto position = view_.locate(sources_, end);
  if (!position || position->site) return {};
  return location_of(position->file,
                     position->offset + clang::Lexer::MeasureTokenLength(end, sources_, language));
}

// After the last statement of an included fragment, it is on the line after the #include.
inline Location Lowering::point_between(const clang::CompoundStmt& block, const clang::Stmt& before,
                                        const clang::Stmt* after) {
  const clang::FileID home = sources_.getFileID(sources_.getExpansionLoc(block.getLBracLoc()));
  const auto include_of = [&](clang::SourceLocation location) {
    clang::SourceLocation include;
    for (location = sources_.getExpansionLoc(location);
         location.isValid() && sources_.getFileID(location) != home;) {
      include = location = sources_.getIncludeLoc(sources_.getFileID(location));
    }
    return include;
  };
  const clang::SourceLocation include = include_of(before.getEndLoc());
  const Location end = end_of(before);
  if (end.file == 0 || include.isInvalid() ||
      (after != nullptr && include_of(after->getBeginLoc()) == include)) {
    return end;
  }
  Location line = location_of(include);
  const std::string& text = program_.files[line.file].source->text;
  const std::size_t line_end = text.find('\n', line.offset);
  if (line_end == std::string::npos ||
      text.substr(line.offset, line_end - line.offset).find_first_of("*\\") != std::string::npos) {
    return end;
  }
  line.offset = static_cast<std::uint32_t>(line_end + 1);
  return line;
}

inline void Lowering::describe(BlockItem& item, const clang::Stmt& source) {
  if (const auto* declaration = dyn_cast<clang::DeclStmt>(&source)) {
    for (const clang::Decl* decl : declaration->decls()) {
      const auto* variable = dyn_cast<clang::VarDecl>(decl);
      item.pinned |= variable == nullptr || isa<clang::DecompositionDecl>(decl);
      if (variable == nullptr) continue;
      item.declares.push_back(program_.name(name_of(*variable)));
      item.ordered |= variable->getType().isDestructedType() != QualType::DK_none ||
                      variable->getType()->isReferenceType() || variable->isStaticLocal();
    }
  }
  walk(&source, [&](const clang::Stmt& part) {
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(&part)) {
      item.mentions.push_back(program_.name(name_of(*name->getDecl())));
    } else if (const auto* field = dyn_cast<clang::MemberExpr>(&part)) {
      item.mentions.push_back(program_.name(name_of(*field->getMemberDecl())));
    }
    item.pinned |= isa<clang::LabelStmt, clang::GotoStmt, clang::ReturnStmt>(part);
    if (isa<clang::IntegerLiteral>(part) && part.getBeginLoc().isMacroID()) {
      item.ordered |= clang::Lexer::getImmediateMacroName(part.getBeginLoc(), sources_,
                                                          context_.getLangOpts()) == "__COUNTER__";
    }
    return true;
  });
  item.pinned |= isa<clang::SwitchCase>(source);
  for (Ids* names : {&item.declares, &item.mentions}) {
    std::sort(names->begin(), names->end());
    names->erase(std::unique(names->begin(), names->end()), names->end());
  }
}

// The block's statements from `first` on. `gap` is just before that one.
inline void Lowering::block_items(const clang::CompoundStmt& source, unsigned first,
                                  Location point) {
  const clang::Stmt* const* parts = source.body_begin();
  const bool users = !program_.functions[body_.id].system;
  const Id sequence = program_.statements.add({});
  Ids made;
  Ids* const outer = std::exchange(body_.out, &made);
  // Lowers the statement at `i`, with those that it covers, and returns the index after them.
  const std::function<unsigned(unsigned)> lower = [&](unsigned i) {
    const clang::Stmt* part = parts[i];
    for (; isa<clang::SwitchCase>(part); part = llvm::cast<clang::SwitchCase>(part)->getSubStmt()) {
      emit(S::label, 0, 0, label_of(part));
    }
    const Directive* found = users ? directive_of(part) : nullptr;
    if (found == nullptr || found->calls_runtime()) {
      statement(part);
      return i + 1;
    }
    unsigned next = i + 1;
    const Id covered = block([&] {
      if (!found->body) {
        if (next < source.size()) next = lower(next);
        return;
      }
      block_items(source, next, point);
      next = source.size() + 1;
    });
    directive(*found, *llvm::cast<clang::CompoundStmt>(part), covered);
    return next;
  };
  for (unsigned i = first; i <= source.size();) {
    const clang::Stmt* part = i < source.size() ? parts[i] : nullptr;
    const auto* label = dyn_cast_or_null<clang::LabelStmt>(part);
    if (label != nullptr && body_.again.count(label) == 0) {
      // The rest of the block is a loop, which a goto from inside it continues.
      const Id again = body_.again[label] = body_.next_label++;
      const Id done = body_.next_label++;
      emit(S::label, 0, 0, label_of(label));
      const Id pass = block([&] {
        block_items(source, i, {});
        emit(S::jump, 0, 0, done);
        emit(S::label, 0, 0, again);
      });
      body_.again[label] = 0;
      emit(S::loop, 0, 0, program_.loops.add({1, true, false}), {pass});
      emit(S::label, 0, 0, done);
      break;
    }
    BlockItem item;
    item.start = location_of(part != nullptr ? part->getBeginLoc() : source.getRBracLoc());
    if (body_.editable && !llvm::isa_and_nonnull<clang::SwitchCase, clang::LabelStmt>(part))
      item.point = point;
    item.scope = body_.scope;
    item.function = body_.id;
    item.block = sequence;
    const unsigned from = i;
    const Id inside = block([&] { i = part != nullptr ? lower(i) : i + 1; });
    if (!users) {
      if (inside != 0) made.push_back(inside);
      continue;
    }
    point = part != nullptr && i <= source.size() && body_.editable
                ? point_between(source, *parts[i - 1], i < source.size() ? parts[i] : nullptr)
                : Location{};
    for (unsigned each = from; each < std::min(i, source.size()) && body_.editable; ++each) {
      describe(item, *parts[each]);
    }
    emit(S::item, 0, 0, program_.items.add(std::move(item)), {inside});
  }
  body_.out = outer;
  const Id whole = emit(S::sequence, 0, 0, 0, std::move(made));
  program_.statements[sequence] = program_.statements[whole];
  body_.out->back() = sequence;
}

inline void Lowering::compound(const clang::CompoundStmt& source) {
  if (const Directive* found = directive_of(&source)) {
    return scoped([&] { directive(*found, source, 0); });
  }
  Location point;
  if (body_.editable && source.getLBracLoc().isFileID()) {
    point = location_of(source.getLBracLoc());
    point.offset +=
        clang::Lexer::MeasureTokenLength(source.getLBracLoc(), sources_, context_.getLangOpts());
  }
  scoped([&] { block_items(source, 0, point); });
}

inline void Lowering::switch_statement(const clang::SwitchStmt& source) {
  statement(source.getInit());
  const Id subject = test(source.getCond(), source.getConditionVariable());
  const Id done = body_.next_label++;
  Id otherwise = done;
  for (const auto* each = source.getSwitchCaseList(); each != nullptr;
       each = each->getNextSwitchCase()) {
    const auto* one = dyn_cast<clang::CaseStmt>(each);
    if (one == nullptr) {
      otherwise = label_of(each);
      continue;
    }
    const auto wanted = one->getRHS() == nullptr ? constant(one->getLHS()) : std::nullopt;
    choose(
        wanted ? term(T::equal, subject, number(*wanted)) : 0, source.getCond(),
        [&] { emit(S::jump, 0, 0, label_of(each)); }, [] {});
  }
  emit(S::jump, 0, 0, otherwise);
  const Id outer = std::exchange(body_.break_label, done);
  statement(source.getBody());
  body_.break_label = outer;
  emit(S::label, 0, 0, done);
}

inline void Lowering::statement(const clang::Stmt* source) {
  if (source == nullptr || isa<clang::NullStmt>(source)) return;
  body_.location = location_of(source->getBeginLoc());
  if (body_.broken && !isa<clang::CompoundStmt>(source)) {
    havoc("Clang cannot parse all of '" + program_.functions[body_.id].name + "'");
  }
  if (const auto* block = dyn_cast<clang::CompoundStmt>(source)) return compound(*block);
  if (const auto* expression = dyn_cast<Expr>(source)) {
    return scoped([&] { full_expression([&] { discard(expression); }); });
  }
  if (const auto* declaration = dyn_cast<clang::DeclStmt>(source)) {
    for (const clang::Decl* decl : declaration->decls()) {
      if (const auto* variable = dyn_cast<clang::VarDecl>(decl)) {
        declare(*variable);
      } else if (const auto* named = dyn_cast<clang::NamedDecl>(decl)) {
        add_variable(name_of(*named), 0, {});
      }
    }
  } else if (const auto* choice = dyn_cast<clang::IfStmt>(source)) {
    scoped([&] {
      statement(choice->getInit());
      const Id condition =
          choice->isConsteval() ? 0 : test(choice->getCond(), choice->getConditionVariable());
      choose(
          condition, choice->getCond(), [&] { scoped([&] { statement(choice->getThen()); }); },
          [&] { scoped([&] { statement(choice->getElse()); }); });
    });
  } else if (const auto* selection = dyn_cast<clang::SwitchStmt>(source)) {
    scoped([&] { switch_statement(*selection); });
  } else if (const auto* one = dyn_cast<clang::SwitchCase>(source)) {
    emit(S::label, 0, 0, label_of(one));
    statement(one->getSubStmt());
  } else if (const auto* label = dyn_cast<clang::LabelStmt>(source)) {
    body_.passed.insert(label);
    emit(S::label, 0, 0, label_of(label));
    statement(label->getSubStmt());
  } else if (const auto* jump = dyn_cast<clang::GotoStmt>(source)) {
    const clang::Stmt* target = jump->getLabel()->getStmt();
    if (body_.passed.count(target) == 0) {
      emit(S::jump, 0, 0, label_of(target));
    } else if (body_.again[target] != 0) {
      emit(S::jump, 0, 0, body_.again[target]);
    } else {
      havoc("a goto back into a block is not followed");
    }
  } else if (isa<clang::BreakStmt, clang::ContinueStmt>(source)) {
    emit(S::jump, 0, 0, isa<clang::BreakStmt>(source) ? body_.break_label : body_.continue_label);
  } else if (const auto* result = dyn_cast<clang::ReturnStmt>(source)) {
    if (const Expr* given = result->getRetValue()) {
      const QualType type = body_.decl->getReturnType();
      full_expression([&] {
        if (is_object(type)) return initialize(load(term(T::local)), type, given);
        if (gives_index(*body_.decl)) {
          return static_cast<void>(emit(S::store, load(term(T::local)), value(given)));
        }
        if (!is_pointer(type)) return discard(given);
        store(load(term(T::local)), either(given));
      });
    }
    emit(S::jump, 0, 0, return_label);
  } else if (const auto* attempt = dyn_cast<clang::CXXTryStmt>(source)) {
    Ids parts{block([&] { statement(attempt->getTryBlock()); })};
    bool catches_all = false;
    for (unsigned i = 0; i < attempt->getNumHandlers(); ++i) {
      const clang::CXXCatchStmt& handler = *attempt->getHandler(i);
      catches_all = catches_all || handler.getExceptionDecl() == nullptr;
      parts.push_back(block([&] {
        scoped([&] {
          if (const auto* caught = handler.getExceptionDecl()) {
            const bool followed = is_followed_when_thrown(caught->getType().getNonReferenceType());
            body_.locals[caught] = followed ? term(T::anywhere) : temporary();
            add_variable(name_of(*caught), 0, {});
          }
          statement(handler.getHandlerBlock());
        });
      }));
    }
    emit(S::attempt, 0, 0, catches_all ? 1 : 0, parts);
  } else if (const auto* attributed = dyn_cast<clang::AttributedStmt>(source)) {
    statement(attributed->getSubStmt());
  } else if (const auto* omp = dyn_cast<clang::OMPExecutableDirective>(source)) {
    openmp(*omp);
  } else if (const auto* assembly = dyn_cast<clang::AsmStmt>(source)) {
    std::vector<Actual> operands;
    for (const clang::Stmt* child : assembly->children()) {
      if (const auto* operand = dyn_cast_or_null<Expr>(child)) operands.push_back(actual(operand));
    }
    invoke(0, operands, context_.VoidTy, 0);
  } else if (!loop_statement(*source)) {
    havoc(std::string("a statement of the kind ") + source->getStmtClassName() +
          " is not followed");
  }
}

}  // namespace apio::cc
