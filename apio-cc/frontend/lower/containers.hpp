// std::vector, std::valarray and the smart pointers, each as one slot that points to its buffer.
// A vector that grows is taken to write its buffer, and to keep it.
#pragma once

#include "frontend/lower/lowering.hpp"

namespace apio::cc {

inline void Lowering::read_deeply(const std::vector<Id>& addresses) {
  std::vector<Actual> operands;
  for (const Id each : addresses) {
    if (each != 0) operands.push_back({each, false});
  }
  if (!operands.empty()) program_.statements[emit(S::segment, 0, 0, 0, {0})].arguments = operands;
}

// The operator() of a unique_ptr's deleter, if the user wrote it.
inline const clang::CXXMethodDecl* own_deleter(const clang::RecordDecl& record) {
  if (model_of(&record) != Model::unique) return nullptr;
  const auto& arguments =
      llvm::cast<clang::ClassTemplateSpecializationDecl>(record).getTemplateArgs();
  const auto* deleter = arguments[1].getAsType().getNonReferenceType()->getAsCXXRecordDecl();
  if (deleter == nullptr || is_std(*deleter)) return nullptr;
  for (const clang::CXXMethodDecl* method : deleter->methods()) {
    if (method->getOverloadedOperator() == clang::OO_Call && method->isInstance()) return method;
  }
  return nullptr;
}

// Whether a vector's allocator, or a unique_ptr's deleter, is code that is not followed.
inline bool has_unfollowed_policy(const clang::RecordDecl& record) {
  const auto& arguments =
      llvm::cast<clang::ClassTemplateSpecializationDecl>(record).getTemplateArgs();
  if (model_of(&record) == Model::shared || arguments.size() < 2) return false;
  const clang::RecordDecl* policy = arguments[1].getAsType()->getAsRecordDecl();
  const bool usual = policy != nullptr && is_std(*policy) &&
                     is_one_of(name_of(*policy), "allocator default_delete");
  return !usual && own_deleter(record) == nullptr;
}

inline void Lowering::drop_buffer(Id self, const clang::RecordDecl& record) {
  if (has_unfollowed_policy(record)) keep_order(with_everything);
  const Id buffer = load(buffer_slot(self));
  const QualType held = first_argument(record);
  if (model_of(&record) == Model::shared) {
    const Id kept = temporary();
    store(kept, buffer);
    store(buffer_slot(self), number(0));
    emit(S::release, load(kept), 0, 1);
    // The destructor that the last owner runs is not followed. Nor is a deleter, which has escaped.
    const bool destructs = held.isDestructedType() != QualType::DK_none;
    keep_order(destructs && has_users_special_members(held) ? with_everything : with_output);
  } else {
    if (const clang::CXXMethodDecl* deleter = own_deleter(record)) {
      const Id state = holds_pointers(context_.getRecordType(deleter->getParent()))
                           ? term(T::anywhere)
                           : temporary();
      choose(
          buffer, nullptr, [&] { invoke(*deleter, {{state, true}, {buffer, true, true}}); }, [] {});
    }
    delete_object(buffer, context_.getBaseElementType(held),
                  model_of(&record) == Model::vector || held->isArrayType());
  }
}

// From the object at `original`, or by default if that is 0.
inline void Lowering::make_element(Id element, QualType type, Id original, bool moves) {
  if (!holds_pointers(type)) return;
  const auto* record = type->getAsCXXRecordDecl();
  if (record == nullptr || type.isTriviallyCopyableType(context_)) {
    if (original != 0) return copy(element, original, type);
    if (record == nullptr || record->hasTrivialDefaultConstructor()) return;
  }
  const Model model = model_of(record);
  if (has_buffer(model)) {
    // Otherwise it has the buffer that a container has until it is given one.
    if (original != 0 && (moves || model == Model::shared)) {
      store(buffer_slot(element), load(buffer_slot(original)));
      if (moves) store(buffer_slot(original), number(0));
    } else if (original != 0 && holds_pointers(first_argument(*record))) {
      emit(S::copy, any_of(load(buffer_slot(element))), any_of(load(buffer_slot(original))));
    }
    return;
  }
  const clang::CXXConstructorDecl* chosen = nullptr;
  for (const auto* constructor : record->ctors()) {
    if (!constructor->isUsed() && model == Model::none) continue;
    if (original == 0 ? constructor->isDefaultConstructor()
                      : (constructor->isCopyConstructor() && chosen == nullptr) ||
                            (moves && constructor->isMoveConstructor())) {
      chosen = constructor;
    }
  }
  if (chosen != nullptr) {
    std::vector<Actual> actuals{{element, true}};
    if (original != 0) actuals.push_back({original, moves});
    invoke(*chosen, actuals);
  } else {
    invoke(0, {{element, true}, {original, moves}}, context_.VoidTy, 0);
  }
}

// Somewhere in `maker`, the library has a function that passes the arguments to a constructor.
inline void Lowering::emplace(const clang::FunctionDecl& maker, Id element, QualType type,
                              Arguments arguments) {
  std::vector<Actual> actuals{{element, true}};
  for (const Expr* argument : arguments) actuals.push_back(actual(argument));
  const auto is_number = [](const Expr* argument) {
    return !is_object(argument->getType()) && !is_pointer(argument->getType());
  };
  if (!holds_pointers(type) && model_of(type) == Model::none &&
      llvm::all_of(arguments, [&](const Expr* argument) {
        return is_number(argument) || context_.hasSameUnqualifiedType(argument->getType(), type);
      })) {
    for (std::size_t i = 1; i < actuals.size(); ++i) emit(S::read, actuals[i].term);
    return;
  }
  std::set<const clang::FunctionDecl*> seen{&maker};
  std::deque<const clang::FunctionDecl*> work{&maker};
  for (; !work.empty(); work.pop_front()) {
    const clang::FunctionDecl& next = *work.front();
    const auto* method = dyn_cast<clang::CXXMethodDecl>(&next);
    if (is_one_of(name_of(next), "construct _Construct construct_at __construct_at") &&
        next.getNumParams() == actuals.size() && next.getParamDecl(0)->getType()->isPointerType() &&
        context_.hasSameUnqualifiedType(next.getParamDecl(0)->getType()->getPointeeType(), type)) {
      if (method != nullptr && method->isInstance()) actuals.insert(actuals.begin(), {number(0)});
      invoke(next, actuals);
      return;
    }
    const auto follow = [&](const clang::Stmt& part) {
      const clang::FunctionDecl* callee = nullptr;
      if (const auto* inner = dyn_cast<clang::CallExpr>(&part)) callee = inner->getDirectCallee();
      if (const auto* inner = dyn_cast<clang::CXXConstructExpr>(&part))
        callee = inner->getConstructor();
      if (callee != nullptr && is_std(*callee) && callee->getDefinition() != nullptr &&
          seen.insert(callee).second) {
        work.push_back(callee->getDefinition());
      }
      return true;
    };
    walk(next.getBody(), follow);
    if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&next)) {
      for (const auto* initializer : constructor->inits()) walk(initializer->getInit(), follow);
    }
  }
  invoke(0, actuals, context_.VoidTy, 0);
}

// A constructor, or a method that may change the elements.
inline void Lowering::vector_change(const clang::CXXMethodDecl& method, Id self,
                                    Arguments arguments) {
  const Location location = body_.location;
  const std::string name = name_of(method);
  const bool constructs = isa<clang::CXXConstructorDecl>(method);
  const QualType element = first_argument(*method.getParent());
  const Id slot = buffer_slot(self);
  const Id each = any_of(load(slot));
  emit(S::write, slot);
  const auto is_vector = [&](const Expr* argument) {
    return argument->getType()->getAsRecordDecl() == method.getParent();
  };
  if (!arguments.empty() && is_vector(arguments[0]) &&
      (arguments[0]->isXValue() || name == "swap")) {
    const Id other = buffer_slot(address(arguments[0]));
    const Id kept = temporary();
    body_.location = location;
    emit(S::write, other);
    store(kept, load(other));
    if (name == "swap") {
      store(other, load(slot));
    } else {
      if (!constructs) drop_buffer(self, *method.getParent());
      emit(S::allocate, other);
    }
    return store(slot, load(kept));
  }
  if (constructs) emit(S::allocate, slot);
  // Only the constructors of elements that hold pointers are followed.
  if ((!holds_pointers(element) && has_users_special_members(element)) ||
      has_unfollowed_policy(*method.getParent())) {
    keep_order(with_everything);
  }
  if (is_one_of(name, "clear assign operator= erase pop_back resize")) destroy(each, element);

  bool filled = !constructs && name != "resize";
  std::vector<Id> sources;
  if (starts_with(name, "emplace")) {
    emplace(method, each, element, name == "emplace" ? arguments.drop_front() : arguments);
    arguments = {};
  }
  for (const Expr* argument : arguments) {
    const auto* braces = dyn_cast<clang::CXXStdInitializerListExpr>(bare(argument));
    const auto* list = braces != nullptr
                           ? dyn_cast<clang::InitListExpr>(braces->getSubExpr()->IgnoreImplicit())
                           : nullptr;
    if (list != nullptr && constructs) {
      initialize_list(term(T::whole, load(slot)), *list);
      filled = true;
      continue;
    }
    const QualType type = argument->getType();
    const Id given = actual(argument).term;
    if (!holds_pointers(type) && !context_.hasSameUnqualifiedType(type, element)) continue;
    sources.push_back(type->isPointerType() && !holds_pointers(element) ? any_of(given) : given);
    if (!holds_pointers(element)) continue;
    filled = true;
    const auto make = [&](Id original, bool moves) {
      make_element(each, element, original, moves);
    };
    if (context_.hasSameUnqualifiedType(type, element) && argument->isGLValue()) {
      name == "push_back" ? make(given, argument->isXValue())
                          : maybe_often([&] { make(given, false); });
    } else if (is_vector(argument)) {
      maybe_often([&] { make(any_of(load(buffer_slot(given))), false); });
    } else if (name != "erase") {
      // From iterators, which the model does not follow.
      emit(S::escape, given);
      point_at(each, element, term(T::anywhere));
    }
  }
  if (!filled && (name == "resize" || !arguments.empty()) && element->isRecordType()) {
    maybe_often([&] { make_element(each, element, 0, false); });
  }
  // These move the elements along.
  if (is_one_of(name, "erase insert emplace") && holds_pointers(element))
    emit(S::copy, each, each, weak_move);
  body_.location = location;
  read_deeply(sources);
  if (is_one_of(name, "push_back emplace_back pop_back") || (constructs && arguments.empty())) {
    emit(S::write, each);
  } else {
    emit(S::loop, 0, 0, program_.loops.add({}), {block([&] {
           emit(S::write, each);
           emit(S::jump, 0, 0, body_.next_label);
         })});
    emit(S::label, 0, 0, body_.next_label++);
  }
}

inline Id Lowering::vector_call(const clang::CXXMethodDecl& method, Id self, Arguments arguments,
                                Id into) {
  const std::string name = name_of(method);
  const Id buffer = load(buffer_slot(self));
  const QualType result = method.getReturnType();
  emit(S::read, buffer_slot(self));
  if (is_one_of(name, "size empty capacity max_size get_allocator")) return into;
  if (is_one_of(name, "data front")) return buffer;
  if (is_one_of(name, "operator[] at") && result->isReferenceType()) {
    const Id element = term(T::offset, buffer, value(arguments[0]));
    if (name == "at") choose(0, nullptr, [&] { emit(S::raise); }, [] {});
    return element;
  }
  if (name == "apply") keep_order(with_everything);  // A valarray calls the user's function.
  const bool first = is_one_of(name, "begin cbegin");
  if (!first && !is_one_of(name, "back end cend rbegin rend crbegin crend")) {
    if (!method.isConst()) {
      vector_change(method, self, arguments);
    } else {
      std::vector<Id> sources{self};
      for (const Expr* argument : arguments) sources.push_back(actual(argument).term);
      read_deeply(sources);
    }
  }
  if (into != 0 && !has_buffer(model_of(result)))
    point_at(into, result, first ? buffer : any_of(buffer));
  if (result->isReferenceType() && result->getPointeeCXXRecordDecl() == method.getParent())
    return self;
  return is_pointer(result) ? any_of(buffer) : into;
}

// Any owner of a shared_ptr may be the one to call its deleter.
inline void Lowering::lend_deleter(const Expr& deleter, Id given) {
  if (deleter.getType()->isFunctionPointerType()) {
    emit(S::escape, given);
  } else if (const auto* record = deleter.getType()->getAsCXXRecordDecl()) {
    for (const clang::FunctionDecl* method : call_operators(*record)) {
      emit(S::escape, address_of(*method));
    }
  }
}

inline Id Lowering::pointer_call(const clang::CXXMethodDecl& method, Id self, Arguments arguments) {
  const std::string name = name_of(method);
  const Id slot = buffer_slot(self);
  const Location location = body_.location;
  const bool constructs = isa<clang::CXXConstructorDecl>(method);
  if (!constructs) emit(S::read, slot);
  if (is_one_of(name, "get operator-> operator*")) return load(slot);
  if (name == "operator[]") return term(T::offset, load(slot), value(arguments[0]));
  if (isa<clang::CXXConversionDecl>(method))
    return term(T::negation, term(T::negation, load(slot)));
  if (is_one_of(name, "use_count unique")) keep_order(with_everything);
  if (!constructs && !is_one_of(name, "release reset operator= swap")) return 0;

  const Id kept = temporary();
  emit(S::write, slot);
  store(kept, name == "release" ? load(slot) : number(0));
  for (const Expr* argument : arguments) {
    const Id given = actual(argument).term;
    if (model_of(method.getParent()) == Model::shared && argument != arguments.front()) {
      lend_deleter(*argument, given);
    }
    if (argument->getType()->isPointerType() && !argument->getType()->isFunctionPointerType()) {
      store(kept, argument->isGLValue() ? load(given) : given);
    } else if (has_buffer(model_of(argument->getType()))) {
      store(kept, load(buffer_slot(given)));
      emit(argument->isXValue() || name == "swap" ? S::write : S::read, buffer_slot(given));
      if (name == "swap") store(buffer_slot(given), load(slot));
      if (argument->isXValue()) store(buffer_slot(given), number(0));
    } else if (model_of(argument->getType()) == Model::callable) {
      store(kept, term(T::anywhere));
    } else if (const auto* deleter = argument->getType()->getAsRecordDecl();
               deleter != nullptr && !is_std(*deleter) && holds_pointers(argument->getType())) {
      emit(S::escape, given);
      if (model_of(method.getParent()) == Model::shared && !is_system(*deleter)) {
        program_.unsupported = "a shared_ptr's deleter that holds pointers is not followed";
      }
    }
  }
  body_.location = location;
  if (is_one_of(name, "reset operator=")) drop_buffer(self, *method.getParent());
  store(slot, name == "release" ? number(0) : load(kept));
  return name == "release" ? load(kept) : self;
}

inline Id Lowering::container_call(const clang::CXXMethodDecl& method, Id self, Arguments arguments,
                                   Id into) {
  if (model_of(method.getParent()) != Model::vector) return pointer_call(method, self, arguments);
  if (!isa<clang::CXXConstructorDecl>(method)) return vector_call(method, self, arguments, into);
  vector_change(method, self, arguments);
  return 0;
}

}  // namespace apio::cc
