// Statements and declarations, and the block items of the source that they come from.

#include "frontend/lower/body.hpp"

namespace apio::cc::lowering {

void add_variable(Body& f, const std::string& name, Id address, QualType type) {
  if (name.empty() || (f.decl != nullptr && !f.editable)) return;
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(f.decl);
  const AccessPaths::User user{f.id, method != nullptr ? method->getParent() : nullptr};
  const RecordDecl* record = type.isNull() ? nullptr : type->getAsRecordDecl();
  // A name with two underscores is the compiler's own, as in a range-based for.
  const bool usable = !type.isNull() && !starts_with(name, "__") &&
                      (record == nullptr || !f.map.is_openfoam(*record));
  f.scope = f.program.variables.add(
      {name, address, usable ? f.access_paths.projections_of(type, user) : 0, f.scope});
}

void scoped(Body& f, const Body::Action& action) {
  std::vector<Cleanup> outer = std::exchange(f.cleanups, {});
  const Id scope = f.scope;
  const Id first = f.function.locals;
  const Id inside = f.block(action);
  const std::vector<Cleanup> cleanups = std::exchange(f.cleanups, std::move(outer));
  const Id cleanup = f.block([&] {
    for (auto dying = cleanups.rbegin(); dying != cleanups.rend(); ++dying) {
      f.location = dying->location;
      destroy(f, dying->address, dying->type);
      if (holds_array(dying->type) && !f.function.system) f.emit(op::Write{dying->address});
    }
  });
  f.scope = scope;
  const Id last = f.function.locals;
  if (first != last || cleanup != 0) {
    f.emit(op::Scope{inside, cleanup, first, last});
  } else {
    f.emit(inside);
  }
}

void full_expression(Body& f, const Body::Action& action) {
  std::vector<Cleanup> outer = std::exchange(f.temporaries, {});
  action();
  const std::vector<Cleanup> dying = std::exchange(f.temporaries, std::move(outer));
  const Id cleanup = f.block([&] {
    for (const Cleanup& each : llvm::reverse(dying)) destroy(f, each.address, each.type);
  });
  if (cleanup != 0) f.emit(op::Scope{0, cleanup});
}

static Id label_of(Body& f, const Stmt* source) {
  Id& label = f.labels[source];
  return label != 0 ? label : label = f.new_label();
}

Id lower_test(Body& f, const Expr* condition, const VarDecl* variable) {
  if (variable != nullptr) declare(f, *variable);
  Id result = f.number(1);
  if (condition != nullptr) full_expression(f, [&] { result = rvalue(f, condition); });
  return result;
}

// A static local's initializer is lowered at the program's start, so that it allocates only once.
// But it really runs in the first call, so its reads and effects are repeated here.
static void order_static_initializer(Body& f, const Expr& initializer) {
  for (const Stmt* part : nodes_in(&initializer)) {
    if (const auto* name = dyn_cast<DeclRefExpr>(part)) {
      if (isa<VarDecl>(name->getDecl())) f.read_deeply({address_of(f, *name->getDecl())});
    }
    const auto* construction = dyn_cast<CXXConstructExpr>(part);
    const auto* unary = dyn_cast<UnaryOperator>(part);
    const auto* binary = dyn_cast<BinaryOperator>(part);
    if ((construction != nullptr && !construction->getConstructor()->isTrivial() &&
         (!is_std(*construction->getConstructor()) ||
          model_of(construction->getType()) == Model::io)) ||
        (unary != nullptr && unary->isIncrementDecrementOp()) ||
        (binary != nullptr && binary->isAssignmentOp())) {
      f.emit(op::Fence{with_everything});
    }
  }
}

void declare(Body& f, const VarDecl& decl) {
  const QualType type = decl.getType();
  f.move_to(decl.getLocation());
  array_lengths(f, type);
  if (!decl.hasLocalStorage()) {
    const Id object = f.address_of(decl);
    if (needs_its_function(decl)) {
      // A static pointer is null before the first call, and only then.
      const Id unset = type->isPointerType() ? f.negate(f.load(object)) : 0;
      f.choose(unset,
               [&] { full_expression(f, [&] { initialize(f, object, type, decl.getInit()); }); });
    } else if (decl.isStaticLocal() && decl.hasInit() && f.ast.getLangOpts().CPlusPlus &&
               !decl.hasConstantInitialization()) {
      order_static_initializer(f, *decl.getInit());
    }
    return add_variable(f, name_of(decl), type->isReferenceType() ? f.load(object) : object,
                        type.getNonReferenceType());
  }
  const Id slot = f.temporary();
  f.locals[&decl] = type->isReferenceType() ? f.load(slot) : slot;
  if (const Expr* initializer = decl.getInit()) {
    full_expression(f, [&] {
      if (!type->isIntegralOrEnumerationType() || f.changed.count(&decl) != 0) {
        return initialize(f, slot, type, initializer);
      }
      const Id known = rvalue(f, initializer);
      f.emit(op::Write{slot});
      if (known == 0) return;
      f.store(slot, known);
      f.numbers[&decl] = f.load(slot);
    });
  }
  if (is_object(type)) f.cleanups.push_back({slot, type, f.location_of(decl.getLocation())});
  if (const auto* cleanup = decl.getAttr<CleanupAttr>()) {
    f.havoc("the cleanup attribute with '" + name_of(*cleanup->getFunctionDecl()) +
            "' is not followed");
  }
  add_variable(f, name_of(decl), f.locals[&decl], type.getNonReferenceType());
  if (const auto* parts = dyn_cast<DecompositionDecl>(&decl)) {
    for (const BindingDecl* binding : bindings_of(*parts)) {
      if (const auto* holder = binding->getHoldingVar()) declare(f, *holder);
      add_variable(f, name_of(*binding), 0, {});
    }
  }
}

// `source` is the block that ClangView wrote for the directive. `covered` is the statement
// that a ghosts or segment directive is about.
static void lower_directive(Body& f, const Directive& directive, const CompoundStmt& source,
                            Id covered) {
  using Kind = Directive::Kind;
  f.function.has_directive |= directive.calls_runtime();
  std::vector<Actual> operands;
  const auto lower_operands = [&] {
    std::size_t index = 0;
    for (const Stmt* part : source.body()) {
      const auto* expression = dyn_cast<Expr>(part);
      if (expression == nullptr || index == directive.operands.size()) continue;
      const Operand& operand = directive.operands[index++];
      const Location location = f.location_of(expression->getBeginLoc());
      if (const auto* cast = dyn_cast<CStyleCastExpr>(expression->IgnoreImplicit())) {
        const Expr* named = cast->getSubExpr()->IgnoreParenImpCasts();
        Id object = is_object(named->getType()) && named->isPRValue() ? materialize(f, named)
                                                                      : evaluate(f, named);
        if (named->isGLValue() && named->getType()->isPointerType())
          object = load_value(f, object, named->getType());
        operands.push_back({object, index > directive.reads});
      } else if (const auto* call = dyn_cast<CallExpr>(expression->IgnoreImplicit())) {
        operands.push_back({rvalue(f, call->getArg(0))});
        f.location = location;
        if (!directive.calls_runtime()) continue;
        f.emit(op::Mark{directive.kind == Kind::lu, operands.back().term,
                        f.program.name(operand.text), foam_components(f, *call->getArg(0))});
      }
    }
  };
  const auto* guard = source.body_empty() ? nullptr : dyn_cast<IfStmt>(source.body_front());
  if (guard != nullptr) {
    const Id test = lower_test(f, guard->getCond(), nullptr);
    return branch(f, test, guard->getCond(), lower_operands, [] {}, &Condition::clause);
  }
  lower_operands();
  if (directive.calls_runtime()) return;
  f.move_to(source.getLBracLoc());
  directive.kind == Kind::ghosts ? f.emit(op::Ghosts{operands, covered})
                                 : f.emit(op::Effects{operands, covered});
}

static void describe_item(Body& f, BlockItem& item, const Stmt& source) {
  if (const auto* declaration = dyn_cast<DeclStmt>(&source)) {
    for (const Decl* decl : declaration->decls()) {
      const auto* variable = dyn_cast<VarDecl>(decl);
      item.pinned |= variable == nullptr || isa<DecompositionDecl>(decl);
      if (variable == nullptr) continue;
      item.declares.push_back(f.program.name(name_of(*variable)));
      item.ordered |= variable->getType().isDestructedType() != QualType::DK_none ||
                      variable->getType()->isReferenceType() || variable->isStaticLocal();
    }
  }
  for (const Stmt* part : nodes_in(&source)) {
    if (const auto* name = dyn_cast<DeclRefExpr>(part)) {
      item.mentions.push_back(f.program.name(name_of(*name->getDecl())));
    } else if (const auto* field = dyn_cast<MemberExpr>(part)) {
      item.mentions.push_back(f.program.name(name_of(*field->getMemberDecl())));
    }
    item.pinned |= isa<LabelStmt, GotoStmt, ReturnStmt>(part);
    if (isa<IntegerLiteral>(part) && part->getBeginLoc().isMacroID()) {
      item.ordered |= Lexer::getImmediateMacroName(part->getBeginLoc(), f.map.sources,
                                                   f.ast.getLangOpts()) == "__COUNTER__";
    }
  }
  item.pinned |= isa<SwitchCase>(source);
  sort_unique(item.mentions);
}

static void block_items(Body& f, const CompoundStmt& source, unsigned first, Location point);

// Lowers the block's statement `i`, with those that it covers if it is a directive, and returns the
// index after them. `point` is the insertion point before it.
static unsigned block_item(Body& f, const CompoundStmt& source, unsigned i, Location point) {
  const Stmt* part = source.body_begin()[i];
  for (; isa<SwitchCase>(part); part = cast<SwitchCase>(part)->getSubStmt()) {
    f.emit(op::Label{label_of(f, part)});
  }
  const Directive* found = f.function.system ? nullptr : f.map.directive_of(part);
  unsigned next = i + 1;
  if (found == nullptr || found->calls_runtime()) {
    lower_statement(f, part);
    return next;
  }
  const Id covered = f.block([&] {
    if (found->body) {
      block_items(f, source, std::exchange(next, source.size() + 1), point);
    } else if (next < source.size()) {
      next = block_item(f, source, next, point);
    }
  });
  lower_directive(f, *found, *cast<CompoundStmt>(part), covered);
  return next;
}

// A label that a later goto may name makes a loop of the rest of its block, from statement `i` on.
static void label_loop(Body& f, const CompoundStmt& source, unsigned i) {
  const Stmt* label = source.body_begin()[i];
  const Id again = f.back_labels[label] = f.new_label();
  const Id done = f.new_label();
  f.emit(op::Label{label_of(f, label)});
  const Id body = f.block([&] {
    block_items(f, source, i, {});
    f.emit(op::Jump{done});
    f.emit(op::Label{again});
  });
  f.back_labels[label] = 0;
  f.emit(op::Loop{body, 1, true});
  f.emit(op::Label{done});
}

// Emits one sequence for the block's statements from `first` on, and for its closing brace.
static void block_items(Body& f, const CompoundStmt& source, unsigned first, Location point) {
  const auto at = [&](unsigned i) { return i < source.size() ? source.body_begin()[i] : nullptr; };
  const Id sequence = f.add(op::Sequence{});
  const Ids parts = f.collect([&] {
    for (unsigned i = first; i <= source.size();) {
      const Stmt* part = at(i);
      if (isa_and_nonnull<LabelStmt>(part) && f.back_labels.count(part) == 0)
        return label_loop(f, source, i);
      BlockItem item;
      item.start = f.location_of(part != nullptr ? part->getBeginLoc() : source.getRBracLoc());
      if (f.probed && !source.body_empty() && !isa_and_nonnull<LabelStmt>(part))
        item.probe_point = point;
      if (f.editable && !isa_and_nonnull<SwitchCase, LabelStmt>(part)) item.point = point;
      for (const auto* label = dyn_cast_or_null<SwitchCase>(part); label != nullptr && f.probed;
           label = dyn_cast<SwitchCase>(label->getSubStmt())) {
        item.probe_point = f.map.after(label->getColonLoc());
        item.is_case = true;
      }
      item.scope = f.scope;
      item.function = f.id;
      item.block = sequence;
      const unsigned from = i;
      const Id inside =
          f.block([&] { i = part != nullptr ? block_item(f, source, i, point) : i + 1; });
      if (f.function.system) {
        f.emit(inside);
        continue;
      }
      const bool has_point = part != nullptr && i <= source.size() && (f.editable || f.probed);
      point = has_point ? f.map.point_between(source, as_written(*at(i - 1), f.decl), at(i))
                        : Location{};
      for (unsigned each = from; each < std::min(i, source.size()) && f.editable; ++each)
        describe_item(f, item, *at(each));
      f.emit(op::Item{f.program.items.add(std::move(item)), inside});
    }
  });
  f.program.statements[sequence] = f.program.statements[f.add(op::Sequence{parts})];
  f.emit(sequence);
}

static void compound(Body& f, const CompoundStmt& source) {
  if (const Directive* found = f.map.directive_of(&source)) {
    return scoped(f, [&] { lower_directive(f, *found, source, 0); });
  }
  const Location point = f.editable || f.probed ? f.map.first_point(source) : Location{};
  scoped(f, [&] { block_items(f, source, 0, point); });
}

void lower_arm(Body& f, const Stmt* source, SourceLocation opening) {
  const auto lower = [&] { scoped(f, [&] { lower_statement(f, source); }); };
  if (!f.probed || source == nullptr || isa<CompoundStmt, IfStmt, NullStmt>(source)) return lower();
  BlockItem item;
  item.start = f.location_of(source->getBeginLoc());
  item.probe_point = f.map.after(opening);
  item.arm_end = f.map.end_of(as_written(*source, f.decl));
  item.function = f.id;
  if (item.arm_end.file == 0 || item.arm_end.file != item.probe_point.file) return lower();
  --item.arm_end.offset;
  const Id body = f.block(lower);
  f.emit(op::Item{f.program.items.add(std::move(item)), body});
}

static void switch_statement(Body& f, const SwitchStmt& source) {
  lower_statement(f, source.getInit());
  const Id subject = lower_test(f, source.getCond(), source.getConditionVariable());
  const Id done = f.new_label();
  Id otherwise = done;
  for (const auto* each = source.getSwitchCaseList(); each != nullptr;
       each = each->getNextSwitchCase()) {
    const auto* one = dyn_cast<CaseStmt>(each);
    if (one == nullptr) {
      otherwise = label_of(f, each);
      continue;
    }
    const auto wanted = one->getRHS() == nullptr ? f.constant(one->getLHS()) : std::nullopt;
    branch(f, wanted ? f.term(Term::equal, subject, f.number(*wanted)) : 0, source.getCond(),
           [&] { f.emit(op::Jump{label_of(f, each)}); });
  }
  f.emit(op::Jump{otherwise});
  const Id outer = std::exchange(f.break_label, done);
  lower_statement(f, source.getBody());
  f.break_label = outer;
  f.emit(op::Label{done});
}

void lower_statement(Body& f, const Stmt* source) {
  if (source == nullptr || isa<NullStmt>(source)) return;
  f.move_to(source->getBeginLoc());
  if (f.broken && !isa<CompoundStmt>(source)) {
    f.havoc(unparsed(f));
  }
  if (const auto* block = dyn_cast<CompoundStmt>(source)) return compound(f, *block);
  if (const auto* expression = dyn_cast<Expr>(source)) {
    return scoped(f, [&] { full_expression(f, [&] { discard(f, expression); }); });
  }
  if (const auto* declaration = dyn_cast<DeclStmt>(source)) {
    for (const Decl* decl : declaration->decls()) {
      if (const auto* variable = dyn_cast<VarDecl>(decl)) {
        declare(f, *variable);
      } else if (const auto* named = dyn_cast<NamedDecl>(decl)) {
        add_variable(f, name_of(*named), 0, {});
      }
    }
  } else if (const auto* choice = dyn_cast<IfStmt>(source)) {
    scoped(f, [&] {
      lower_statement(f, choice->getInit());
      const Id condition = choice->isConsteval()
                               ? 0
                               : lower_test(f, choice->getCond(), choice->getConditionVariable());
      branch(
          f, condition, choice->getCond(),
          [&] { lower_arm(f, choice->getThen(), choice->getRParenLoc()); },
          [&] { lower_arm(f, choice->getElse(), choice->getElseLoc()); });
    });
  } else if (const auto* selection = dyn_cast<SwitchStmt>(source)) {
    scoped(f, [&] { switch_statement(f, *selection); });
  } else if (const auto* one = dyn_cast<SwitchCase>(source)) {
    f.emit(op::Label{label_of(f, one)});
    lower_statement(f, one->getSubStmt());
  } else if (const auto* label = dyn_cast<LabelStmt>(source)) {
    f.passed.insert(label);
    f.emit(op::Label{label_of(f, label)});
    lower_statement(f, label->getSubStmt());
  } else if (const auto* jump = dyn_cast<GotoStmt>(source)) {
    const Stmt* target = jump->getLabel()->getStmt();
    if (f.passed.count(target) == 0) {
      f.emit(op::Jump{label_of(f, target)});
    } else if (f.back_labels[target] != 0) {
      f.emit(op::Jump{f.back_labels[target]});
    } else {
      f.havoc("a goto back into a block is not followed");
    }
  } else if (isa<BreakStmt, ContinueStmt>(source)) {
    f.emit(op::Jump{isa<BreakStmt>(source) ? f.break_label : f.continue_label});
  } else if (const auto* result = dyn_cast<ReturnStmt>(source)) {
    if (const Expr* given = result->getRetValue()) {
      const QualType type = f.decl->getReturnType();
      full_expression(f, [&] {
        if (is_object(type)) return initialize(f, f.load(f.local(0)), type, given);
        if (gives_index(f, *f.decl)) return f.emit(op::Store{f.load(f.local(0)), rvalue(f, given)});
        if (!is_pointer(type)) return discard(f, given);
        f.store(f.load(f.local(0)), evaluate(f, given));
      });
    }
    f.emit(op::Jump{return_label});
  } else if (const auto* attempt = dyn_cast<CXXTryStmt>(source)) {
    op::Try made{f.block([&] { lower_statement(f, attempt->getTryBlock()); }), {}, false};
    for (unsigned i = 0; i < attempt->getNumHandlers(); ++i) {
      const CXXCatchStmt& handler = *attempt->getHandler(i);
      made.catches_all = made.catches_all || handler.getExceptionDecl() == nullptr;
      made.handlers.push_back(f.block([&] {
        scoped(f, [&] {
          if (const auto* caught = handler.getExceptionDecl()) {
            const bool followed = is_followed_when_thrown(caught->getType().getNonReferenceType());
            f.locals[caught] = followed ? f.anywhere() : f.temporary();
            add_variable(f, name_of(*caught), 0, {});
          }
          lower_statement(f, handler.getHandlerBlock());
        });
      }));
    }
    f.emit(made);
  } else if (const auto* attributed = dyn_cast<AttributedStmt>(source)) {
    lower_statement(f, attributed->getSubStmt());
  } else if (isa<AsmStmt>(source)) {
    call_unknown(f, *source);
  } else if (isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(source)) {
    scoped(f, [&] { loop_statement(f, *source); });
  } else if (const auto* omp = dyn_cast<OMPExecutableDirective>(source)) {
    lower_openmp(f, *omp);
  } else {
    f.havoc(std::string("a statement of the kind ") + source->getStmtClassName() +
            " is not followed");
  }
}

}  // namespace apio::cc::lowering
