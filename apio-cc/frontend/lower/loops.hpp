// Loops, and OpenMP regions.
#pragma once

#include "frontend/lower/lowering.hpp"

namespace apio::cc {

// Of a loop like `for (i = first; i < first + trips; ++i)`.
struct Lowering::Counting {
  const clang::VarDecl* counter = nullptr;
  std::int64_t first = 0;
  std::int64_t trips = 0;  // 0 if unknown.
  // These are set whether or not they are constants.
  const Expr* start = nullptr;
  const clang::BinaryOperator* bound = nullptr;
};

inline Lowering::Counting Lowering::counting(const clang::ForStmt& source) const {
  Counting found;
  const Expr* increment = source.getInc() != nullptr ? source.getInc()->IgnoreParens() : nullptr;
  bool by_one = false;
  if (const auto* step = dyn_cast_or_null<clang::UnaryOperator>(increment)) {
    found.counter = variable_in(step->getSubExpr());
    by_one = step->isIncrementOp();
  } else if (const auto* sum = dyn_cast_or_null<clang::BinaryOperator>(increment)) {
    found.counter = variable_in(sum->getLHS());
    by_one = sum->getOpcode() == clang::BO_AddAssign && constant(sum->getRHS()) == 1;
  }
  if (found.counter == nullptr || !by_one || !found.counter->hasLocalStorage()) return found;
  if (const auto* declaration = dyn_cast_or_null<clang::DeclStmt>(source.getInit())) {
    if (*declaration->decl_begin() == found.counter) found.start = found.counter->getInit();
  } else if (const auto* start = dyn_cast_or_null<clang::BinaryOperator>(source.getInit())) {
    if (start->getOpcode() == clang::BO_Assign && variable_in(start->getLHS()) == found.counter) {
      found.start = start->getRHS();
    }
  }
  const auto* bound = dyn_cast_or_null<clang::BinaryOperator>(source.getCond());
  if (found.start == nullptr || bound == nullptr || variable_in(bound->getLHS()) != found.counter) {
    return found;
  }
  std::set<const clang::Decl*> changed;
  find_changed(source.getBody(), changed);
  const auto test = bound->getOpcode();
  if (changed.count(found.counter) != 0 ||
      (test != clang::BO_LT && test != clang::BO_LE && test != clang::BO_NE)) {
    return found;
  }
  found.bound = bound;
  const auto first = constant(found.start);
  const auto last = constant(bound->getRHS());
  if (first && last) {
    found.first = *first;
    found.trips = std::max<std::int64_t>(0, *last - *first + (test == clang::BO_LE ? 1 : 0));
  }
  return found;
}

// A term for the counter's values in the body; or 0. A body that tests its counter may leave out
// the very indices that would be out of bounds, so it gets none.
inline Id Lowering::counter_range(const clang::ForStmt& source, const Counting& counts) {
  if (counts.bound == nullptr || !counts.counter->getType()->isIntegerType()) return 0;
  const auto is_fixed = [&](const Expr* end) {
    return !end->HasSideEffects(context_) &&
           walk(end, [](const clang::Stmt& part) { return !isa<clang::CallExpr>(part); });
  };
  const bool untested = walk(source.getBody(), [&](const clang::Stmt& part) {
    const clang::Stmt* tested = nullptr;
    if (const auto* choice = dyn_cast<clang::IfStmt>(&part)) tested = choice->getCond();
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&part))
      tested = choice->getCond();
    return !mentions(tested, counts.counter);
  });
  if (!untested || !is_fixed(counts.start) || !is_fixed(counts.bound->getRHS())) return 0;
  Id first = 0;
  Id last = 0;
  // The loop itself reads them.
  block([&] {
    first = value(counts.start);
    last = value(counts.bound->getRHS());
  });
  if (first == 0 || last == 0) return 0;
  if (counts.bound->getOpcode() != clang::BO_LE) last = term(T::sum, last, number(-1));
  return term(T::between, first, last);
}

inline void Lowering::loop(const Expr* condition, const clang::VarDecl* variable, bool tests_first,
                           const Action& body, const Expr* increment, LoopInfo facts) {
  const Id done = body_.next_label++;
  const Id next = body_.next_label++;
  Id holds = 0;
  const Id testing = block([&] { holds = test(condition, variable); });
  const auto repeat = [&] {
    const auto outer = std::pair(std::exchange(body_.break_label, done),
                                 std::exchange(body_.continue_label, next));
    const Id pass = block([&] {
      scoped(body);
      emit(S::label, 0, 0, next);
      statement(increment);
      if (testing != 0) body_.out->push_back(testing);
      choose(holds, nullptr, [] {}, [&] { emit(S::jump, 0, 0, done); });
    });
    std::tie(body_.break_label, body_.continue_label) = outer;
    emit(S::loop, 0, 0, program_.loops.add(facts), {pass});
  };
  if (tests_first && testing != 0) body_.out->push_back(testing);
  if (tests_first && facts.trips == 0) {
    choose(holds, condition, repeat, [] {}, true);
  } else {
    repeat();
  }
  emit(S::label, 0, 0, done);
}

inline void Lowering::for_statement(const clang::ForStmt& source) {
  statement(source.getInit());
  const Counting counts = counting(source);
  bool indexes = false;  // The counter is used other than in a test.
  bool selects = false;  // It chooses among pointers.
  bool labelled = false;
  std::set<const clang::Stmt*> tested;
  walk(source.getBody(), [&](const clang::Stmt& part) {
    if (const auto* choice = dyn_cast<clang::IfStmt>(&part)) {
      walk(choice->getCond(), [&](const clang::Stmt& inner) {
        return tested.insert(&inner), !isa<clang::ArraySubscriptExpr>(inner);
      });
    }
    const auto* name = dyn_cast<clang::DeclRefExpr>(&part);
    indexes |= name != nullptr && name->getDecl() == counts.counter && tested.count(name) == 0;
    labelled |= isa<clang::LabelStmt>(part);
    if (counts.trips == 0 || counts.trips > longest_unrolled) return true;
    const auto* expression = dyn_cast<Expr>(&part);
    if (llvm::isa_and_nonnull<clang::ArraySubscriptExpr, clang::CallExpr>(expression)) {
      selects |= holds_pointers(expression->getType()) && mentions(expression, counts.counter);
    }
    // A directive's condition may be on the counter.
    if (const Directive* found = directive_of(&part)) {
      selects |= found->condition && mentions(&part, counts.counter);
    }
    return true;
  });
  const bool fresh = body_.counters.insert(counts.counter).second;
  if (selects && !labelled && body_.unrolled * counts.trips <= 4 * longest_unrolled) {
    const Id done = body_.next_label++;
    const Id next = body_.next_label++;
    const auto outer = std::pair(std::exchange(body_.break_label, done),
                                 std::exchange(body_.continue_label, next));
    const Id slot = temporary();
    body_.numbers[counts.counter] = load(slot);
    body_.unrolled *= counts.trips;
    const Id pass = block([&] {
      statement(source.getBody());
      emit(S::label, 0, 0, next);
      statement(source.getInc());
    });
    body_.unrolled /= counts.trips;
    body_.numbers.erase(counts.counter);
    std::tie(body_.break_label, body_.continue_label) = outer;
    const Id passes = block([&] {
      for (std::int64_t i = 0; i < counts.trips; ++i) {
        store(slot, number(counts.first + i));
        emit(S::pass, 0, 0, static_cast<Id>(i), {pass});
      }
    });
    const Id round = block([&] {
      store(slot, 0);
      body_.out->push_back(pass);
      choose(0, nullptr, [] {}, [&] { emit(S::jump, 0, 0, done); });
    });
    emit(S::unrolled, 0, 0, 0, {passes, block([&] {
                                  emit(S::loop, 0, 0,
                                       program_.loops.add({counts.trips, true, false}), {round});
                                })});
    emit(S::label, 0, 0, done);
  } else {
    const bool repeats = (counts.counter != nullptr && !indexes) || source.getInc() == nullptr ||
                         (counts.trips > 0 && counts.trips <= longest_unrolled);
    const Id range = labelled ? 0 : counter_range(source, counts);
    const auto body = [&] {
      if (range != 0) body_.numbers[counts.counter] = range;
      statement(source.getBody());
      if (range != 0) body_.numbers.erase(counts.counter);
    };
    loop(source.getCond(), source.getConditionVariable(), true, body, source.getInc(),
         {counts.trips, repeats, false});
  }
  if (fresh) body_.counters.erase(counts.counter);
}

// Whether a loop's body indexes an array other than in a loop of its own.
inline bool indexes_directly(const clang::Stmt* source) {
  if (source == nullptr || isa<clang::ForStmt, clang::CXXForRangeStmt>(source)) return false;
  const auto* unary = dyn_cast<clang::UnaryOperator>(source);
  return isa<clang::ArraySubscriptExpr>(source) ||
         (unary != nullptr && unary->isIncrementDecrementOp() &&
          unary->getType()->isPointerType()) ||
         std::any_of(source->child_begin(), source->child_end(), indexes_directly);
}

inline bool Lowering::loop_statement(const clang::Stmt& source) {
  if (const auto* counted = dyn_cast<clang::ForStmt>(&source)) {
    scoped([&] { for_statement(*counted); });
  } else if (const auto* first = dyn_cast<clang::WhileStmt>(&source)) {
    scoped([&] {
      loop(first->getCond(), first->getConditionVariable(), true,
           [&] { statement(first->getBody()); }, nullptr,
           {0, !indexes_directly(first->getBody()), false});
    });
  } else if (const auto* last = dyn_cast<clang::DoStmt>(&source)) {
    const bool once = constant(last->getCond()) == 0;
    scoped([&] {
      loop(last->getCond(), nullptr, false, [&] { statement(last->getBody()); }, nullptr,
           {once ? 1 : 0, once || !indexes_directly(last->getBody()), false});
    });
  } else if (const auto* range = dyn_cast<clang::CXXForRangeStmt>(&source)) {
    scoped([&] { range_statement(*range); });
  } else {
    return false;
  }
  return true;
}

inline void Lowering::range_statement(const clang::CXXForRangeStmt& source) {
  for (const clang::Stmt* part : std::initializer_list<const clang::Stmt*>{
           source.getInit(), source.getRangeStmt(), source.getBeginStmt(), source.getEndStmt()}) {
    statement(part);
  }
  const auto body = [&] {
    statement(source.getLoopVarStmt());
    statement(source.getBody());
  };
  // A braced list, an array or a std::array.
  const Expr* range =
      source.getRangeInit() != nullptr ? bare(source.getRangeInit()->IgnoreImplicit()) : nullptr;
  if (const auto* list = dyn_cast_or_null<clang::CXXStdInitializerListExpr>(range))
    range = list->getSubExpr();
  QualType type = range != nullptr ? range->getType() : context_.VoidTy;
  if (const auto* record = type->getAsRecordDecl();
      record != nullptr && is_std(*record) && name_of(*record) == "array") {
    type = record->field_begin()->getType();
  }
  const auto* array = context_.getAsConstantArrayType(type);
  const std::int64_t trips = array != nullptr ? array->getSExtSize() : 0;
  const bool labelled =
      !walk(source.getBody(), [](auto& part) { return !isa<clang::LabelStmt>(part); });
  if (trips == 0 || body_.unrolled * trips > longest_unrolled || !holds_pointers(type) ||
      labelled) {
    return loop(source.getCond(), nullptr, true, body, source.getInc(), {trips, false, false});
  }
  const Id done = body_.next_label++;
  const Id next = body_.next_label++;
  const auto outer =
      std::pair(std::exchange(body_.break_label, done), std::exchange(body_.continue_label, next));
  body_.unrolled *= trips;
  const Id pass = block([&] {
    scoped(body);
    emit(S::label, 0, 0, next);
    statement(source.getInc());
  });
  body_.unrolled /= trips;
  std::tie(body_.break_label, body_.continue_label) = outer;
  for (Id i = 0; i < trips; ++i) emit(S::pass, 0, 0, i, {pass});
  emit(S::label, 0, 0, done);
}

// Whether the construct's work is done, on the host, when its parallel region ends. A task or a
// target region may use memory at other times than where it stands.
inline bool is_synchronous(const clang::OMPExecutableDirective& source) {
  return isa<clang::OMPParallelDirective, clang::OMPParallelForDirective,
             clang::OMPParallelForSimdDirective, clang::OMPParallelSectionsDirective,
             clang::OMPForDirective, clang::OMPForSimdDirective, clang::OMPSimdDirective,
             clang::OMPSectionsDirective, clang::OMPSectionDirective, clang::OMPSingleDirective,
             clang::OMPMasterDirective, clang::OMPMaskedDirective, clang::OMPCriticalDirective,
             clang::OMPAtomicDirective, clang::OMPOrderedDirective, clang::OMPBarrierDirective>(
      source);
}

inline void Lowering::openmp(const clang::OMPExecutableDirective& source) {
  if (!is_synchronous(source)) keep_order(with_everything);
  for (const clang::OMPClause* clause : source.clauses()) {
    const auto* map = dyn_cast<clang::OMPMapClause>(clause);
    const bool writes = isa<clang::OMPFromClause, clang::OMPReductionClause, clang::OMPCopyinClause,
                            clang::OMPCopyprivateClause, clang::OMPLinearClause>(clause) ||
                        (map != nullptr && map->getMapType() != clang::OMPC_MAP_to &&
                         map->getMapType() != clang::OMPC_MAP_alloc && !map->isImplicit());
    for (const clang::Stmt* child : clause->children()) {
      const auto* named = dyn_cast_or_null<Expr>(child);
      if (named == nullptr) continue;
      named = named->IgnoreParenImpCasts();
      while (const auto* section = dyn_cast<clang::ArraySectionExpr>(named)) {
        named = section->getBase()->IgnoreParenImpCasts();
      }
      if (const auto* captured = dyn_cast_or_null<clang::OMPCapturedExprDecl>(variable_in(named))) {
        if (body_.locals.count(captured) == 0) declare(*captured);
      }
      if (!named->isGLValue()) {
        discard(named);
        continue;
      }
      const Id object = address(named);
      emit(S::read, object);
      if (writes) emit(S::write, named->getType()->isPointerType() ? load(object) : object);
    }
  }
  if (!source.hasAssociatedStmt() || source.isStandaloneDirective()) return;
  // Each thread runs it, with private copies that the others do not see.
  const bool editable = std::exchange(body_.editable, false);
  if (isa<clang::OMPTargetDataDirective, clang::OMPTaskgroupDirective, clang::OMPCriticalDirective>(
          source)) {
    statement(source.getRawStmt());
  } else {
    maybe_often([&] { statement(source.getRawStmt()); }, true);
  }
  body_.editable = editable;
}

}  // namespace apio::cc
