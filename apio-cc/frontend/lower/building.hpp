// Small pieces of a Program.
#pragma once

#include "frontend/lower/lowering.hpp"

namespace apio::cc {

inline Id Lowering::term(T kind, Id a, Id b, std::int64_t value) {
  return program_.terms.add({kind, a, b, value});
}

inline Id Lowering::temporary() {
  return term(T::local, 0, 0, program_.functions[body_.id].locals++);
}

inline Id Lowering::member(Id object, const clang::FieldDecl& field) {
  const clang::RecordDecl& record = *field.getParent();
  if (record.isUnion() || (is_std(record) && name_of(record) == "array")) return object;
  constexpr std::int64_t largest_element = 256;
  const QualType type = context_.getRecordType(&record);
  const bool small =
      !holds_pointers(type) && context_.getTypeSizeInChars(type).getQuantity() <= largest_element;
  return term(small ? T::component : T::member, object, 0, key_of(field));
}

inline Id Lowering::emit(S kind, Id a, Id b, Id detail, Ids parts) {
  const bool has_label = kind == S::label || std::any_of(parts.begin(), parts.end(), [&](Id part) {
                           return program_.statements[part].has_label;
                         });
  const Id id = program_.statements.add(
      {kind, has_label, a, b, detail, body_.location, std::move(parts), {}});
  body_.out->push_back(id);
  return id;
}

// The statements that `action` emits, as one; or 0 for none.
inline Id Lowering::block(const Action& action) {
  Ids parts;
  Ids* const outer = std::exchange(body_.out, &parts);
  action();
  if (parts.size() > 1) emit(S::sequence, 0, 0, 0, std::exchange(parts, {}));
  body_.out = outer;
  return parts.empty() ? 0 : parts.front();
}

inline void Lowering::store(Id slot, Id value) {
  Id base = slot;
  while (program_.terms[base].kind >= T::member && program_.terms[base].kind <= T::cast) {
    base = program_.terms[base].a;
  }
  if (program_.terms[base].kind != T::local) program_.functions[body_.id].stores_pointers = true;
  emit(S::store, slot, value);
}

inline void Lowering::choose(Id condition, const Expr* source, const Action& yes, const Action& no,
                             bool guards_loop) {
  const Location location = source != nullptr ? location_of(source->getBeginLoc()) : body_.location;
  const Ids sides{block(yes), block(no)};
  if (sides[0] == 0 && sides[1] == 0) return;
  body_.location = location;
  emit(S::choice, condition, 0, condition_of(source, guards_loop), sides);
}

inline void Lowering::maybe_often(const Action& action, bool parallel) {
  const Id done = body_.next_label++;
  const Id pass = block([&] {
    choose(0, nullptr, [&] { emit(S::jump, 0, 0, done); }, [] {});
    action();
  });
  emit(S::loop, 0, 0, program_.loops.add({1, false, parallel}), {pass});
  emit(S::label, 0, 0, done);
}

inline Location Lowering::location_of(FileId file, std::size_t offset) {
  return {static_cast<Id>(first_file_ + file), static_cast<std::uint32_t>(offset)};
}

inline Location Lowering::location_of(clang::SourceLocation location) {
  const auto position = view_.locate(sources_, location);
  return position ? location_of(position->file, position->offset) : body_.location;
}

inline std::optional<std::int64_t> Lowering::constant(const Expr* expression) const {
  Expr::EvalResult result;
  if (expression == nullptr || expression->isValueDependent() || expression->containsErrors() ||
      !expression->getType()->isIntegralOrEnumerationType() ||
      !expression->EvaluateAsInt(result, context_)) {
    return std::nullopt;
  }
  return result.Val.getInt().tryExtValue();
}

inline Id Lowering::condition_of(const Expr* source, bool guards_loop) {
  if (source == nullptr || program_.functions[body_.id].system) return 0;
  Condition condition;
  condition.guards_loop = guards_loop;
  walk(source, [&](const clang::Stmt& part) {
    const clang::ValueDecl* named = nullptr;
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(&part)) named = name->getDecl();
    if (const auto* name = dyn_cast<clang::MemberExpr>(&part)) named = name->getMemberDecl();
    if (named != nullptr && !isa<clang::EnumConstantDecl>(named)) {
      condition.variables.push_back(program_.name(name_of(*named)));
      const auto* variable = dyn_cast<clang::VarDecl>(named);
      if (variable != nullptr && variable->hasLocalStorage() &&
          body_.counters.count(variable) != 0) {
        condition.varies = true;
      }
    }
    const auto* operation = dyn_cast<clang::BinaryOperator>(&part);
    if (operation != nullptr && operation->getOpcode() == clang::BO_Rem) condition.varies = true;
    return true;
  });
  std::sort(condition.variables.begin(), condition.variables.end());

  // `step % n == 0`.
  const auto* equality = dyn_cast<clang::BinaryOperator>(source->IgnoreParenImpCasts());
  const auto* remainder =
      equality != nullptr && equality->getOpcode() == clang::BO_EQ
          ? dyn_cast<clang::BinaryOperator>(equality->getLHS()->IgnoreParenImpCasts())
          : nullptr;
  if (remainder != nullptr && remainder->getOpcode() == clang::BO_Rem) {
    constexpr std::int64_t usual_interval = 20;
    condition.chance = 1.0 / static_cast<double>(std::max<std::int64_t>(
                                 constant(remainder->getRHS()).value_or(usual_interval), 1));
  }

  // `step > 1`, `step != first` and `!first`.
  const Expr* core = source->IgnoreParenImpCasts();
  if (const auto* negation = dyn_cast<clang::UnaryOperator>(core)) {
    core = negation->getSubExpr()->IgnoreParenImpCasts();
  }
  if (const auto* comparison = dyn_cast<clang::BinaryOperator>(core)) {
    const auto bound = constant(comparison->getRHS());
    const bool up_to =
        comparison->getOpcode() == clang::BO_LT || comparison->getOpcode() == clang::BO_GE;
    condition.tests_first_step =
        comparison->isComparisonOp() && variable_in(comparison->getLHS()) != nullptr &&
        (bound ? *bound <= (up_to ? 2 : 1) : variable_in(comparison->getRHS()) != nullptr);
  } else {
    condition.flag = isa<clang::DeclRefExpr, clang::MemberExpr>(core);
    condition.tests_first_step =
        (condition.flag && condition.varies) || llvm::any_of(condition.variables, [&](Id name) {
          return llvm::StringRef(program_.names[name]).contains_insensitive("first");
        });
  }
  return program_.conditions.add(std::move(condition));
}

}  // namespace apio::cc
