// Branches, loops and OpenMP regions.
#include "frontend/lower/body.hpp"

namespace apio::cc::lowering {

static Id condition_of(Body& f, const Expr* source, bool Condition::* role) {
  if (f.function.system) return 0;
  Condition condition;
  if (role != nullptr) condition.*role = true;
  for (const Stmt* part : nodes_in(source)) {
    const ValueDecl* named = nullptr;
    if (const auto* name = dyn_cast<DeclRefExpr>(part)) named = name->getDecl();
    if (const auto* name = dyn_cast<MemberExpr>(part)) named = name->getMemberDecl();
    if (named != nullptr && !isa<EnumConstantDecl>(named)) {
      condition.variables.push_back(f.program.name(name_of(*named)));
      const auto* variable = dyn_cast<VarDecl>(named);
      if (variable != nullptr && variable->hasLocalStorage() && f.counters.count(variable) != 0) {
        condition.varies = true;
      }
    }
    const auto* operation = dyn_cast<BinaryOperator>(part);
    if (operation != nullptr && operation->getOpcode() == BO_Rem) condition.varies = true;
  }

  // A test like `step % n == 0` holds once in n times.
  const auto* equality = dyn_cast<BinaryOperator>(source->IgnoreParenImpCasts());
  const auto* remainder = equality != nullptr && equality->getOpcode() == BO_EQ
                              ? dyn_cast<BinaryOperator>(equality->getLHS()->IgnoreParenImpCasts())
                              : nullptr;
  if (remainder != nullptr && remainder->getOpcode() == BO_Rem) {
    constexpr std::int64_t usual_interval = 20;
    condition.chance = 1.0 / static_cast<double>(std::max<std::int64_t>(
                                 f.constant(remainder->getRHS()).value_or(usual_interval), 1));
  }

  // Tests for the first step look like `step > 1`, `step != first` or `!first`.
  const Expr* core = source->IgnoreParenImpCasts();
  if (const auto* negation = dyn_cast<UnaryOperator>(core)) {
    core = negation->getSubExpr()->IgnoreParenImpCasts();
  }
  if (const auto* comparison = dyn_cast<BinaryOperator>(core)) {
    const auto bound = f.constant(comparison->getRHS());
    const bool up_to = comparison->getOpcode() == BO_LT || comparison->getOpcode() == BO_GE;
    condition.tests_first_step =
        comparison->isComparisonOp() && variable_in(comparison->getLHS()) != nullptr &&
        (bound ? *bound <= (up_to ? 2 : 1) : variable_in(comparison->getRHS()) != nullptr);
  } else {
    condition.flag = isa<DeclRefExpr, MemberExpr>(core);
    condition.tests_first_step =
        (condition.flag && condition.varies) || any_of(condition.variables, [&](Id name) {
          return StringRef(f.program.names[name]).contains_insensitive("first");
        });
  }
  return f.program.conditions.add(std::move(condition));
}

void branch(Body& f, Id test, const Expr* source, const Body::Action& then,
            const Body::Action& otherwise, bool Condition::* role) {
  if (source == nullptr) return f.choose(test, then, otherwise);
  f.choose(test, then, otherwise, condition_of(f, source, role),
           f.location_of(source->getBeginLoc()));
}

// What is known of a loop like `for (i = first; i < first + trips; ++i)`.
struct CountedLoop {
  const VarDecl* counter = nullptr;
  std::int64_t first = 0;
  std::int64_t trips = 0;  // 0 if unknown.
  bool strided = false;
  // These two are set also where the bounds are no constants.
  const Expr* start = nullptr;
  const BinaryOperator* bound = nullptr;
};

static CountedLoop counted_loop(Body& f, const ForStmt& source) {
  CountedLoop found;
  const Expr* increment = source.getInc() != nullptr ? source.getInc()->IgnoreParens() : nullptr;
  bool by_one = false;
  if (const auto* step = dyn_cast_or_null<UnaryOperator>(increment)) {
    found.counter = variable_in(step->getSubExpr());
    by_one = step->isIncrementOp();
  } else if (const auto* sum = dyn_cast_or_null<BinaryOperator>(increment)) {
    found.counter = variable_in(sum->getLHS());
    by_one = sum->getOpcode() == BO_AddAssign && f.constant(sum->getRHS()) == 1;
    found.strided = sum->getOpcode() == BO_AddAssign &&
                    f.constant(sum->getRHS()).value_or(longest_unrolled) >= longest_unrolled;
  }
  if (found.counter == nullptr || !by_one || !found.counter->hasLocalStorage()) return found;
  if (const auto* declaration = dyn_cast_or_null<DeclStmt>(source.getInit())) {
    if (*declaration->decl_begin() == found.counter) found.start = found.counter->getInit();
  } else if (const auto* start = dyn_cast_or_null<BinaryOperator>(source.getInit())) {
    if (start->getOpcode() == BO_Assign && variable_in(start->getLHS()) == found.counter) {
      found.start = start->getRHS();
    }
  }
  const auto* bound = dyn_cast_or_null<BinaryOperator>(source.getCond());
  if (found.start == nullptr || bound == nullptr || variable_in(bound->getLHS()) != found.counter) {
    return found;
  }
  std::set<const Decl*> changed;
  find_changed(source.getBody(), changed);
  const auto test = bound->getOpcode();
  if (changed.count(found.counter) != 0 || (test != BO_LT && test != BO_LE && test != BO_NE)) {
    return found;
  }
  found.bound = bound;
  const auto first = f.constant(found.start);
  const auto last = f.constant(bound->getRHS());
  if (first && last) {
    found.first = *first;
    found.trips = std::max<std::int64_t>(0, *last - *first + (test == BO_LE ? 1 : 0));
  }
  return found;
}

// A term for the counter's values in the body; or 0. A body that tests its counter may leave out
// the very indices that would be out of bounds, so it gets none.
static Id counter_range(Body& f, const ForStmt& source, const CountedLoop& counts) {
  if (counts.bound == nullptr || !counts.counter->getType()->isIntegerType()) return 0;
  const auto is_fixed = [&](const Expr* end) {
    return !end->HasSideEffects(f.ast) && nodes_in<CallExpr>(end).empty();
  };
  const auto tests = [&](const auto* choice) {
    return mentions(choice->getCond(), counts.counter);
  };
  if (any_of(nodes_in<IfStmt>(source.getBody()), tests) ||
      any_of(nodes_in<ConditionalOperator>(source.getBody()), tests) || !is_fixed(counts.start) ||
      !is_fixed(counts.bound->getRHS())) {
    return 0;
  }
  Id first = 0;
  Id last = 0;
  // The statements are dropped, since the loop itself reads the bounds.
  f.block([&] {
    first = rvalue(f, counts.start);
    last = rvalue(f, counts.bound->getRHS());
  });
  if (first == 0 || last == 0) return 0;
  if (counts.bound->getOpcode() != BO_LE) last = f.term(Term::sum, last, f.number(-1));
  return f.term(Term::between, first, last);
}

// One iteration: `body`, where a break jumps to `done`, and then the increment.
static Id iteration(Body& f, Id done, const Body::Action& body, const Expr* increment) {
  const Id outer_break = std::exchange(f.break_label, done);
  const Id outer_continue = std::exchange(f.continue_label, f.new_label());
  const Id made = f.block([&] {
    body();
    f.emit(op::Label{f.continue_label});
    lower_statement(f, increment);
  });
  f.break_label = outer_break;
  f.continue_label = outer_continue;
  return made;
}

// Emits `loop`, whose body is the statements `parts` and then a jump to `done` unless `test` holds.
static void repeat_while(Body& f, op::Loop loop, const Ids& parts, Id test, Id done) {
  loop.body = f.block([&] {
    for (const Id part : parts) f.emit(part);
    f.choose(test, [] {}, [&] { f.emit(op::Jump{done}); });
  });
  f.emit(loop);
}

static void lower_loop(Body& f, const Expr* condition, const VarDecl* variable, bool tests_first,
                       const Body::Action& body, const Expr* increment, op::Loop loop) {
  const Id done = f.new_label();
  Id holds = 0;
  const Id testing = f.block([&] { holds = lower_test(f, condition, variable); });
  const auto repeat = [&] {
    const Id once = iteration(f, done, [&] { scoped(f, body); }, increment);
    repeat_while(f, loop, {once, testing}, holds, done);
  };
  if (tests_first) f.emit(testing);
  if (tests_first && loop.trips == 0) {
    branch(f, holds, condition, repeat, [] {}, &Condition::guards_loop);
  } else {
    repeat();
  }
  f.emit(op::Label{done});
}

static void loop_body(Body& f, const Stmt* body, SourceLocation opening) {
  const auto* expression = dyn_cast<Expr>(body);
  const bool is_call = expression != nullptr && isa<CallExpr>(expression->IgnoreImplicit());
  is_call ? lower_arm(f, body, opening) : lower_statement(f, body);
}

static void for_statement(Body& f, const ForStmt& source) {
  lower_statement(f, source.getInit());
  const CountedLoop counts = counted_loop(f, source);
  bool indexes = false;  // The counter is used other than in a test.
  bool selects = false;  // It chooses among pointers.
  bool labelled = false;
  std::set<const Stmt*> tested;
  for (const Stmt* part : nodes_in(source.getBody())) {
    if (const auto* choice = dyn_cast<IfStmt>(part)) {
      for (const Stmt* inner : nodes_in(choice->getCond())) {
        if (isa<ArraySubscriptExpr>(inner)) break;
        tested.insert(inner);
      }
    }
    const auto* name = dyn_cast<DeclRefExpr>(part);
    indexes |= name != nullptr && name->getDecl() == counts.counter && tested.count(name) == 0;
    labelled |= isa<LabelStmt>(part);
    if (counts.trips == 0 || counts.trips > longest_unrolled) continue;
    const auto* expression = dyn_cast<Expr>(part);
    if (isa_and_nonnull<ArraySubscriptExpr, CallExpr>(expression)) {
      selects |= holds_pointers(expression->getType()) && mentions(expression, counts.counter);
    }
    // A directive's condition may be on the counter.
    if (const Directive* found = f.map.directive_of(part)) {
      selects |= found->condition && mentions(part, counts.counter);
    }
  }
  const bool fresh = f.counters.insert(counts.counter).second;
  if (selects && !labelled && f.unrolled * counts.trips <= 4 * longest_unrolled) {
    const Id done = f.new_label();
    const Id slot = f.temporary();
    f.numbers[counts.counter] = f.load(slot);
    f.unrolled *= counts.trips;
    const Id once =
        iteration(f, done, [&] { lower_statement(f, source.getBody()); }, source.getInc());
    f.unrolled /= counts.trips;
    f.numbers.erase(counts.counter);
    const Id iterations = f.block([&] {
      for (Id i = 0; i < counts.trips; ++i) {
        f.store(slot, f.number(counts.first + i));
        f.emit(op::Iteration{once, i});
      }
    });
    const Ids parts{f.add(op::Store{slot, 0}), once};
    const Id rolled = f.block([&] { repeat_while(f, {0, counts.trips, true}, parts, 0, done); });
    f.emit(op::Unrolled{iterations, rolled});
    f.emit(op::Label{done});
  } else {
    const bool repeats = (counts.counter != nullptr && !indexes) || source.getInc() == nullptr ||
                         (counts.trips > 0 && counts.trips <= longest_unrolled);
    const Id range = labelled ? 0 : counter_range(f, source, counts);
    const auto body = [&] {
      if (range != 0) f.numbers[counts.counter] = range;
      loop_body(f, source.getBody(), source.getRParenLoc());
      if (range != 0) f.numbers.erase(counts.counter);
    };
    lower_loop(f, source.getCond(), source.getConditionVariable(), true, body, source.getInc(),
               {0, counts.trips, repeats, false, counts.strided});
  }
  if (fresh) f.counters.erase(counts.counter);
}

// Whether a loop's body indexes an array other than in a loop of its own.
static bool indexes_directly(const Stmt* source) {
  if (source == nullptr || isa<ForStmt, CXXForRangeStmt>(source)) return false;
  const auto* unary = dyn_cast<UnaryOperator>(source);
  return isa<ArraySubscriptExpr>(source) ||
         (unary != nullptr && unary->isIncrementDecrementOp() &&
          unary->getType()->isPointerType()) ||
         std::any_of(source->child_begin(), source->child_end(), indexes_directly);
}

static void range_statement(Body& f, const CXXForRangeStmt& source) {
  for (const Stmt* part : std::initializer_list<const Stmt*>{
           source.getInit(), source.getRangeStmt(), source.getBeginStmt(), source.getEndStmt()}) {
    lower_statement(f, part);
  }
  const auto body = [&] {
    lower_statement(f, source.getLoopVarStmt());
    loop_body(f, source.getBody(), source.getRParenLoc());
  };
  // The trip count is known for a braced list, an array or a std::array.
  const Expr* range =
      source.getRangeInit() != nullptr ? bare(source.getRangeInit()->IgnoreImplicit()) : nullptr;
  if (const auto* list = dyn_cast_or_null<CXXStdInitializerListExpr>(range))
    range = list->getSubExpr();
  QualType type = range != nullptr ? range->getType() : f.ast.VoidTy;
  if (const auto* record = type->getAsRecordDecl(); is_std_array(record)) {
    type = record->field_begin()->getType();
  }
  const auto* array = f.ast.getAsConstantArrayType(type);
  const std::int64_t trips = array != nullptr ? length_of(*array) : 0;
  const bool labelled = !nodes_in<LabelStmt>(source.getBody()).empty();
  if (trips == 0 || f.unrolled * trips > longest_unrolled || !holds_pointers(type) || labelled) {
    return lower_loop(f, source.getCond(), nullptr, true, body, source.getInc(), {0, trips});
  }
  const Id done = f.new_label();
  f.unrolled *= trips;
  const Id once = iteration(f, done, [&] { scoped(f, body); }, source.getInc());
  f.unrolled /= trips;
  for (Id i = 0; i < trips; ++i) f.emit(op::Iteration{once, i});
  f.emit(op::Label{done});
}

// Whether the construct's work is done, on the host, when its parallel region ends. A task or a
// target region may use memory at other times than where it stands.
static bool is_synchronous(const OMPExecutableDirective& source) {
  return isa<OMPParallelDirective, OMPParallelForDirective, OMPParallelForSimdDirective,
             OMPParallelSectionsDirective, OMPForDirective, OMPForSimdDirective, OMPSimdDirective,
             OMPSectionsDirective, OMPSectionDirective, OMPSingleDirective, OMPMasterDirective,
             OMPMaskedDirective, OMPCriticalDirective, OMPAtomicDirective, OMPOrderedDirective,
             OMPBarrierDirective>(source);
}

void lower_openmp(Body& f, const OMPExecutableDirective& source) {
  if (!is_synchronous(source)) f.emit(op::Fence{with_everything});
  for (const OMPClause* clause : source.clauses()) {
    const auto* map = dyn_cast<OMPMapClause>(clause);
    const bool writes = isa<OMPFromClause, OMPReductionClause, OMPCopyinClause,
                            OMPCopyprivateClause, OMPLinearClause>(clause) ||
                        (map != nullptr && map->getMapType() != OMPC_MAP_to &&
                         map->getMapType() != OMPC_MAP_alloc && !map->isImplicit());
    for (const Stmt* child : clause->children()) {
      const auto* named = dyn_cast_or_null<Expr>(child);
      if (named == nullptr) continue;
      named = named->IgnoreParenImpCasts();
      while (const auto* section = dyn_cast<ArraySection>(named)) {
        named = section->getBase()->IgnoreParenImpCasts();
      }
      if (const auto* captured = dyn_cast_or_null<OMPCapturedExprDecl>(variable_in(named))) {
        if (f.locals.count(captured) == 0) declare(f, *captured);
      }
      if (!named->isGLValue()) {
        discard(f, named);
        continue;
      }
      const Id object = lvalue(f, named);
      f.emit(op::Read{object});
      if (writes) f.emit(op::Write{named->getType()->isPointerType() ? f.load(object) : object});
    }
  }
  if (!source.hasAssociatedStmt() || source.isStandaloneDirective()) return;
  // Each thread runs the body, with private copies that the others do not see.
  const bool editable = std::exchange(f.editable, false);
  const bool probed = std::exchange(f.probed, false);
  if (isa<OMPTargetDataDirective, OMPTaskgroupDirective, OMPCriticalDirective>(source)) {
    lower_statement(f, source.getRawStmt());
  } else {
    f.maybe_often([&] { lower_statement(f, source.getRawStmt()); }, true);
  }
  f.editable = editable;
  f.probed = probed;
}

void loop_statement(Body& f, const Stmt& source) {
  if (const auto* counted = dyn_cast<ForStmt>(&source)) return for_statement(f, *counted);
  if (const auto* range = dyn_cast<CXXForRangeStmt>(&source)) return range_statement(f, *range);
  const auto* first = dyn_cast<WhileStmt>(&source);
  const Stmt* body = first ? first->getBody() : cast<DoStmt>(source).getBody();
  const Expr* condition = first ? first->getCond() : cast<DoStmt>(source).getCond();
  const bool once = !first && f.constant(condition) == 0;
  lower_loop(f, condition, first ? first->getConditionVariable() : nullptr, first != nullptr,
             [&] { loop_body(f, body, first ? first->getRParenLoc() : source.getBeginLoc()); },
             nullptr, {0, once ? 1 : 0, once || !indexes_directly(body)});
}

}  // namespace apio::cc::lowering
