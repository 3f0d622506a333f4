// How objects are made, copied and destroyed.
#include "frontend/lower/body.hpp"

namespace apio::cc::lowering {

Id member(Body& f, Id object, const FieldDecl* field) {
  if (field == nullptr) return object;
  const RecordDecl& record = *field->getParent();
  if (record.isUnion() || is_std_array(&record)) return object;
  constexpr std::int64_t largest_element = 256;
  const QualType type = type_of(record);
  const bool small =
      !holds_pointers(type) && f.ast.getTypeSizeInChars(type).getQuantity() <= largest_element;
  return f.term(small ? Term::component : Term::member, object, 0, f.layouts.member_name(*field));
}

Ids virtual_slots(Body& f, Id object, const CXXMethodDecl& method) {
  if (isa<CXXDestructorDecl>(method)) return {f.term(Term::member, object, 0, f.program.name("~"))};
  Ids slots;
  for (const auto* base : method.overridden_methods())
    append(slots, virtual_slots(f, object, *base));
  if (!slots.empty()) return slots;
  return {f.term(Term::member, object, 0, f.program.name(f.symbols.mangled(method)))};
}

void copy_pointers(Body& f, Id to, Id from, QualType type) {
  if (!holds_pointers(type)) return;
  const RecordDecl* record = type->getAsRecordDecl();
  if (is_pointer(type)) return f.store(to, f.load(from));
  const auto* derived = dyn_cast_or_null<CXXRecordDecl>(record);
  if (record == nullptr || record->getDefinition() == nullptr || record->isUnion() ||
      model_of(record) != Model::none || (derived != nullptr && derived->isDynamicClass())) {
    f.function.stores_pointers = true;
    f.emit(op::Copy{to, from, strong_copy});
    return;
  }
  for (const auto& [part, field] : parts_of(record)) {
    if (holds_pointers(part)) copy_pointers(f, member(f, to, field), member(f, from, field), part);
  }
}

void copy_object(Body& f, Id to, Id from, QualType type) {
  f.emit(op::Read{from});
  f.emit(op::Write{to});
  copy_pointers(f, to, from, type);
}

void point_at(Body& f, Id object, QualType type, Id address) {
  if (is_pointer(type)) return f.store(object, address);
  for (const auto& [part, field] : parts_of(type->getAsRecordDecl())) {
    if (holds_pointers(part)) point_at(f, member(f, object, field), part, address);
  }
}

// Runs `action` on each element of a short array from `from` on, or on any element of a long one.
static void for_indices(Body& f, Id object, const ArrayType& array, std::int64_t from,
                        const std::function<void(Id)>& action) {
  const auto* fixed = dyn_cast<ConstantArrayType>(&array);
  const Id first = f.term(Term::first, object);
  if (fixed == nullptr || length_of(*fixed) > longest_unrolled)
    return f.maybe_often([&] { action(f.any_element(first)); });
  for (auto i = from; i < length_of(*fixed); ++i) action(f.term(Term::offset, first, f.number(i)));
}

// Runs `action` on the object, or on its innermost elements if it is an array.
static void for_elements(Body& f, Id object, QualType type,
                         const std::function<void(Id, QualType)>& action) {
  const ArrayType* array = f.ast.getAsArrayType(type);
  if (array == nullptr) return action(object, type);
  for_indices(f, object, *array, 0,
              [&](Id at) { for_elements(f, at, array->getElementType(), action); });
}

void initialize_list(Body& f, Id object, const InitListExpr& source) {
  f.emit(op::Write{object});
  if (const auto* array = f.ast.getAsArrayType(source.getType())) {
    const QualType element = array->getElementType();
    const Id first = f.term(Term::first, object);
    for (unsigned i = 0; i < source.getNumInits(); ++i) {
      const Expr* part = source.getInit(i);
      if (part == nullptr ||
          (!holds_pointers(element) && part->isConstantInitializer(f.ast, false)))
        continue;
      initialize(f, f.term(Term::offset, first, f.number(i)),
                 source.isStringLiteralInit() ? source.getType() : element, part);
    }
    if (source.hasArrayFiller() && element.isDestructedType() != QualType::DK_none) {
      const auto fill = [&](Id at) { initialize(f, at, element, source.getArrayFiller()); };
      for_indices(f, object, *array, source.getNumInits(), fill);
    }
    return;
  }
  const RecordDecl* record = source.getType()->getAsRecordDecl();
  unsigned next = 0;
  for (const auto& [type, field] : parts_of(record)) {
    const bool skipped =
        field != nullptr && ((field->isBitField() && field->getName().empty()) ||
                             (record->isUnion() && field != source.getInitializedFieldInUnion()));
    const Expr* part = skipped || next == source.getNumInits() ? nullptr : source.getInit(next++);
    if (part == nullptr) continue;
    const Id self = std::exchange(f.self, isa<CXXDefaultInitExpr>(part) ? object : f.self);
    initialize(f, member(f, object, field), type, part);
    f.self = self;
  }
}

void construct(Body& f, Id object, const CXXConstructExpr& source) {
  const CXXConstructorDecl& constructor = *source.getConstructor();
  const Arguments arguments(source.getArgs(), source.getNumArgs());
  if (source.isElidable() && arguments[0]->isTemporaryObject(f.ast, constructor.getParent())) {
    const auto* made = dyn_cast<MaterializeTemporaryExpr>(arguments[0]->IgnoreParenImpCasts());
    if (const auto* direct = dyn_cast<MaterializeTemporaryExpr>(arguments[0])) made = direct;
    if (made != nullptr) return initialize_object(f, object, made->getSubExpr());
  }
  for_elements(f, object, source.getType(), [&](Id element, QualType type) {
    if (has_buffer(model_of(type))) {
      container_call(f, constructor, element, arguments, 0);
    } else if (function_call(f, constructor, element, arguments, 0)) {
      return;
    } else if (constructor.isTrivial()) {
      if (arguments.empty()) return f.emit(op::Write{element});
      copy_object(f, element, lvalue(f, arguments[0]), type);
    } else {
      std::vector<Actual> actuals{{element, true}};
      add_arguments(f, constructor, arguments, actuals);
      f.move_to(source.getBeginLoc());
      invoke(f, constructor, actuals);
    }
  });
}

void destroy(Body& f, Id object, QualType whole) {
  if (whole.isDestructedType() != QualType::DK_cxx_destructor) return;
  for_elements(f, object, whole, [&](Id element, QualType type) {
    const CXXRecordDecl& record = *type->getAsCXXRecordDecl();
    const Model model = model_of(&record);
    if (has_buffer(model)) return drop_buffer(f, element, record);
    if (model == Model::text || model == Model::callable || record.getDestructor() == nullptr)
      return;
    invoke(f, *record.getDestructor(), {{element, true}});
  });
}

// The user's own operator new or delete is not followed.
static void order_allocation(Body& f, const FunctionDecl* allocator) {
  const FunctionDecl* latest = allocator != nullptr ? allocator->getMostRecentDecl() : nullptr;
  if (latest != nullptr && !latest->isImplicit() && !f.map.is_system(*latest))
    f.emit(op::Fence{with_everything});
}

Id new_expression(Body& f, const CXXNewExpr& source) {
  const Id slot = f.temporary();
  Id given = 0;
  for (const Expr* argument : source.placement_arguments()) {
    const Id each = actual(f, argument).term;
    if (argument->getType()->isPointerType()) given = each;
  }
  if (source.getArraySize()) discard(f, *source.getArraySize());
  given != 0 ? f.store(slot, given) : f.emit(op::Allocate{slot});
  order_allocation(f, source.getOperatorNew());
  const Expr* initializer = source.getInitializer();
  const QualType type = source.getAllocatedType();
  if (initializer == nullptr) return f.load(slot);
  if (!source.isArray()) {
    initialize(f, f.load(slot), type, initializer);
  } else if (holds_pointers(type) || given != 0 || has_users_special_members(type) ||
             isa<InitListExpr>(initializer)) {
    // The slot points to the first element, but the initializer is for the whole array.
    initialize_object(f, f.term(Term::whole, f.load(slot)), initializer);
  }
  return f.load(slot);
}

void delete_object(Body& f, Id pointer, QualType type, bool array,
                   const FunctionDecl* deallocator) {
  order_allocation(f, deallocator);
  const auto* record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
  const auto* destructor =
      record != nullptr && record->hasDefinition() ? record->getDestructor() : nullptr;
  const auto destruction = [&] {
    if (destructor != nullptr && destructor->isVirtual() && !array &&
        !f.map.is_system(*destructor)) {
      f.emit(op::Call{f.load(virtual_slots(f, pointer, *destructor).front()), {{pointer, true}}});
    } else if (destructor != nullptr) {
      destroy(f, array ? f.any_element(pointer) : pointer, type);
    }
  };
  f.choose(pointer, destruction);
  f.emit(op::Free{pointer});
}

}  // namespace apio::cc::lowering
