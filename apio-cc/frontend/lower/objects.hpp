// How objects are made, copied and destroyed.
#pragma once

#include "frontend/lower/lowering.hpp"

namespace apio::cc {

inline Id Lowering::materialize(const Expr* source, bool extended) {
  const QualType type = source->getType();
  Id object = 0;
  if (extended && body_.initializes_global) {
    object = term(T::global, 0, 0, program_.globals.add({"", false, true, false, false, true}));
  } else {
    object = temporary();
    if (type.isDestructedType() != QualType::DK_none) {
      (extended ? body_.cleanups : body_.temporaries).push_back({object, type, body_.location});
    }
  }
  initialize(object, type, source);
  return object;
}

inline void Lowering::initialize(Id object, QualType type, const Expr* source) {
  if (is_object(type)) return initialize_object(object, source);
  const Id given = type->isReferenceType() ? address(source) : value(source);
  emit(S::write, object);
  if (is_pointer(type)) store(object, given);
}

inline void Lowering::copy(Id to, Id from, QualType type) {
  if (!holds_pointers(type)) return;
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (is_pointer(type)) return store(to, load(from));
  const auto* derived = dyn_cast_or_null<clang::CXXRecordDecl>(record);
  if (record == nullptr || record->getDefinition() == nullptr || record->isUnion() ||
      model_of(record) != Model::none || (derived != nullptr && derived->isDynamicClass())) {
    program_.functions[body_.id].stores_pointers = true;
    emit(S::copy, to, from, strong_copy);
    return;
  }
  for_each_part(*record->getDefinition(), [&](QualType part, const clang::FieldDecl* field) {
    if (!holds_pointers(part)) return;
    field != nullptr ? copy(member(to, *field), member(from, *field), part) : copy(to, from, part);
  });
}

// Makes each pointer in an object, such as an iterator, point at `address`.
inline void Lowering::point_at(Id object, QualType type, Id address) {
  if (is_pointer(type)) return store(object, address);
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr || record->getDefinition() == nullptr) return;
  for_each_part(*record->getDefinition(), [&](QualType part, const clang::FieldDecl* field) {
    if (holds_pointers(part))
      point_at(field != nullptr ? member(object, *field) : object, part, address);
  });
}

inline void Lowering::for_elements(Id object, QualType type,
                                   const std::function<void(Id, QualType)>& action) {
  const clang::ArrayType* array = context_.getAsArrayType(type);
  if (array == nullptr) return action(object, type);
  const auto* fixed = dyn_cast<clang::ConstantArrayType>(array);
  const Id first = term(T::first, object);
  if (fixed == nullptr || fixed->getSExtSize() > longest_unrolled) {
    return maybe_often([&] { for_elements(any_of(first), array->getElementType(), action); });
  }
  for (std::int64_t i = 0; i < fixed->getSExtSize(); ++i) {
    for_elements(term(T::offset, first, number(i)), array->getElementType(), action);
  }
}

inline void Lowering::initialize_list(Id object, const clang::InitListExpr& source) {
  emit(S::write, object);
  if (const auto* array = context_.getAsArrayType(source.getType())) {
    const QualType element = array->getElementType();
    const Id first = term(T::first, object);
    for (unsigned i = 0; i < source.getNumInits(); ++i) {
      const Expr* part = source.getInit(i);
      if (part == nullptr ||
          (!holds_pointers(element) && part->isConstantInitializer(context_, false)))
        continue;
      initialize(term(T::offset, first, number(i)),
                 source.isStringLiteralInit() ? source.getType() : element, part);
    }
    if (source.hasArrayFiller() && element.isDestructedType() != QualType::DK_none) {
      const auto* fixed = dyn_cast<clang::ConstantArrayType>(array);
      const auto fill = [&](Id at) { initialize(at, element, source.getArrayFiller()); };
      if (fixed == nullptr || fixed->getSExtSize() > longest_unrolled) {
        return maybe_often([&] { fill(any_of(first)); });
      }
      for (std::int64_t i = source.getNumInits(); i < fixed->getSExtSize(); ++i) {
        fill(term(T::offset, first, number(i)));
      }
    }
    return;
  }
  const clang::RecordDecl* record = source.getType()->getAsRecordDecl();
  unsigned next = 0;
  for_each_part(*record->getDefinition(), [&](QualType type, const clang::FieldDecl* field) {
    if (field != nullptr && (field->isUnnamedBitField() ||
                             (record->isUnion() && field != source.getInitializedFieldInUnion()))) {
      return;
    }
    if (next == source.getNumInits()) return;
    const Expr* part = source.getInit(next++);
    if (part == nullptr) return;
    const Id self =
        std::exchange(body_.self, isa<clang::CXXDefaultInitExpr>(part) ? object : body_.self);
    initialize(field != nullptr ? member(object, *field) : object, type, part);
    body_.self = self;
  });
}

inline void Lowering::initialize_closure(Id object, const clang::LambdaExpr& source) {
  auto field = source.getLambdaClass()->field_begin();
  for (const Expr* capture : source.capture_inits()) {
    if (capture != nullptr) initialize(member(object, **field), field->getType(), capture);
    ++field;
  }
}

inline void Lowering::construct(Id object, const clang::CXXConstructExpr& source) {
  const clang::CXXConstructorDecl& constructor = *source.getConstructor();
  const Arguments arguments(source.getArgs(), source.getNumArgs());
  if (source.isElidable() && arguments[0]->isTemporaryObject(context_, constructor.getParent())) {
    const auto* made =
        dyn_cast<clang::MaterializeTemporaryExpr>(arguments[0]->IgnoreParenImpCasts());
    if (const auto* direct = dyn_cast<clang::MaterializeTemporaryExpr>(arguments[0])) made = direct;
    if (made != nullptr) return initialize_object(object, made->getSubExpr());
  }
  for_elements(object, source.getType(), [&](Id element, QualType type) {
    if (has_buffer(model_of(type))) {
      container_call(constructor, element, arguments, 0);
    } else if (constructor.isTrivial()) {
      if (arguments.empty()) return static_cast<void>(emit(S::write, element));
      const Id original = address(arguments[0]);
      emit(S::read, original);
      emit(S::write, element);
      copy(element, original, type);
    } else {
      std::vector<Actual> actuals{{element, true}};
      for (const Expr* argument : arguments) actuals.push_back(actual(argument));
      protect_numbers(constructor, arguments, actuals);
      add_callbacks(constructor, arguments, actuals);
      body_.location = location_of(source.getBeginLoc());
      invoke(constructor, actuals);
    }
  });
}

inline void Lowering::initialize_object(Id object, const Expr* given) {
  const Expr* source = bare(given);
  const QualType type = source->getType();
  const auto* cast = dyn_cast<clang::CastExpr>(source);
  const auto* operation = dyn_cast<clang::BinaryOperator>(source);
  if (source->containsErrors()) {
    unfamiliar(*source);
  } else if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(source)) {
    construct(object, *construction);
  } else if (const auto* list = dyn_cast<clang::InitListExpr>(source)) {
    initialize_list(object, *list);
  } else if (const auto* closure = dyn_cast<clang::LambdaExpr>(source)) {
    initialize_closure(object, *closure);
  } else if (const auto* braces = dyn_cast<clang::CXXStdInitializerListExpr>(source)) {
    point_at(object, type, term(T::first, address(braces->getSubExpr())));
  } else if (const auto* inherited = dyn_cast<clang::CXXInheritedCtorInitExpr>(source)) {
    std::vector<Actual> actuals{{object, true}};
    const auto& tracked = program_.functions[body_.id].tracked;
    for (Id i = 1; i < tracked.size(); ++i)
      actuals.push_back({tracked[i] ? load(term(T::local, 0, 0, i + 1)) : 0});
    invoke(*inherited->getConstructor(), actuals);
  } else if (isa<clang::ImplicitValueInitExpr, clang::CXXScalarValueInitExpr, clang::StringLiteral,
                 clang::NoInitExpr>(source)) {
    emit(S::write, object);
    point_at(object, type, number(0));
  } else if (const auto* each = dyn_cast<clang::ArrayInitLoopExpr>(source)) {
    const Id original = address(each->getCommonExpr()->getSourceExpr());
    emit(S::read, original);
    if (type.isDestructedType() == QualType::DK_none) return copy(object, original, type);
    maybe_often([&] {
      make_element(any_of(term(T::first, object)), context_.getAsArrayType(type)->getElementType(),
                   any_of(term(T::first, original)), false);
    });
  } else if (source->isPRValue() && isa<clang::CallExpr>(source)) {
    call(*llvm::cast<clang::CallExpr>(source), object);
  } else if (source->isPRValue() && isa<clang::AbstractConditionalOperator>(source)) {
    conditional(*llvm::cast<clang::AbstractConditionalOperator>(source), object);
  } else if (const auto* inside = dyn_cast<clang::StmtExpr>(source)) {
    statement_expression(*inside, object);
  } else if (operation != nullptr && operation->isCommaOp()) {
    discard(operation->getLHS());
    initialize_object(object, operation->getRHS());
  } else if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(source)) {
    initialize_object(object, literal->getInitializer());
  } else if (cast != nullptr && source->isPRValue() && is_object(cast->getSubExpr()->getType())) {
    initialize_object(object, cast->getSubExpr());
  } else if (source->isGLValue() || isa<clang::MemberExpr, clang::OpaqueValueExpr>(source) ||
             (operation != nullptr && operation->isAssignmentOp())) {
    const auto* opaque = dyn_cast<clang::OpaqueValueExpr>(source);
    const Id original = operation != nullptr && operation->isAssignmentOp() ? assign(*operation)
                        : opaque != nullptr && body_.opaque.count(opaque) != 0
                            ? body_.opaque[opaque]
                        : opaque != nullptr ? term(T::anywhere)
                                            : address(source);
    emit(S::read, original);
    emit(S::write, object);
    copy(object, original, type);
  } else {
    if (const Id somewhere = unfamiliar(*source)) point_at(object, type, somewhere);
  }
}

inline void Lowering::destroy(Id object, QualType whole) {
  if (whole.isDestructedType() != QualType::DK_cxx_destructor) return;
  for_elements(object, whole, [&](Id element, QualType type) {
    const clang::CXXRecordDecl& record = *type->getAsCXXRecordDecl();
    const Model model = model_of(&record);
    if (has_buffer(model)) return drop_buffer(element, record);
    if (model == Model::text || model == Model::callable || record.getDestructor() == nullptr)
      return;
    invoke(*record.getDestructor(), {{element, true}});
  });
}

// The user's own operator new or delete is not followed.
inline void Lowering::order_allocation(const clang::FunctionDecl* allocator) {
  const clang::FunctionDecl* latest =
      allocator != nullptr ? allocator->getMostRecentDecl() : nullptr;
  if (latest != nullptr && !latest->isImplicit() && !is_system(*latest))
    keep_order(with_everything);
}

inline Id Lowering::new_expression(const clang::CXXNewExpr& source) {
  const Id slot = temporary();
  Id given = 0;
  for (const Expr* argument : source.placement_arguments()) {
    const Id each = actual(argument).term;
    if (argument->getType()->isPointerType()) given = each;
  }
  if (source.getArraySize()) discard(*source.getArraySize());
  given != 0 ? store(slot, given) : static_cast<void>(emit(S::allocate, slot));
  order_allocation(source.getOperatorNew());
  const Expr* initializer = source.getInitializer();
  const QualType type = source.getAllocatedType();
  if (initializer == nullptr) return load(slot);
  if (!source.isArray()) {
    initialize(load(slot), type, initializer);
  } else if (holds_pointers(type) || given != 0 || has_users_special_members(type) ||
             isa<clang::InitListExpr>(initializer)) {
    // The array has no name but its first element's.
    initialize_object(term(T::whole, load(slot)), initializer);
  }
  return load(slot);
}

inline void Lowering::delete_object(Id pointer, QualType type, bool array) {
  const auto* record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
  const auto* destructor =
      record != nullptr && record->hasDefinition() ? record->getDestructor() : nullptr;
  const auto destruction = [&] {
    if (destructor != nullptr && destructor->isVirtual() && !array && !is_system(*destructor)) {
      invoke(load(virtual_slots(pointer, *destructor).front()), {{pointer, true}}, context_.VoidTy,
             0);
    } else if (destructor != nullptr) {
      destroy(array ? any_of(pointer) : pointer, type);
    }
  };
  choose(pointer, nullptr, destruction, [] {});
  emit(S::release, pointer);
}

}  // namespace apio::cc
