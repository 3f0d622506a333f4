// std::vector, std::valarray and the smart pointers, each as one slot that points to its buffer.
// A vector that grows is taken to write its buffer, and to keep it.
#include "frontend/lower/body.hpp"

namespace apio::cc::lowering {

// The operator() of a unique_ptr's deleter, if the user wrote it.
static const CXXMethodDecl* own_deleter(const RecordDecl& record) {
  if (model_of(&record) != Model::unique) return nullptr;
  const auto& arguments = cast<ClassTemplateSpecializationDecl>(record).getTemplateArgs();
  const auto* deleter = arguments[1].getAsType().getNonReferenceType()->getAsCXXRecordDecl();
  if (deleter == nullptr || is_std(*deleter)) return nullptr;
  for (const CXXMethodDecl* method : deleter->methods()) {
    if (method->getOverloadedOperator() == OO_Call && method->isInstance()) return method;
  }
  return nullptr;
}

// Whether a vector's allocator, or a unique_ptr's deleter, is code that is not followed.
static bool has_unfollowed_policy(const RecordDecl& record) {
  const auto& arguments = cast<ClassTemplateSpecializationDecl>(record).getTemplateArgs();
  if (model_of(&record) == Model::shared || arguments.size() < 2) return false;
  const RecordDecl* policy = arguments[1].getAsType()->getAsRecordDecl();
  const bool usual = policy != nullptr && is_std(*policy) &&
                     is_one_of(name_of(*policy), "allocator default_delete");
  return !usual && own_deleter(record) == nullptr;
}

void drop_buffer(Body& f, Id self, const RecordDecl& record) {
  if (has_unfollowed_policy(record)) f.emit(op::Fence{with_everything});
  const Id buffer = f.load(f.buffer_slot(self));
  const QualType held = first_argument(record);
  if (model_of(&record) == Model::shared) {
    const Id kept = f.temporary();
    f.store(kept, buffer);
    f.store(f.buffer_slot(self), f.number(0));
    f.emit(op::Free{f.load(kept), true});
    // The destructor that the last owner runs is not followed. Nor is a deleter, which has escaped.
    const bool destructs = held.isDestructedType() != QualType::DK_none;
    f.emit(op::Fence{destructs && has_users_special_members(held) ? with_everything : with_output});
  } else {
    if (const CXXMethodDecl* deleter = own_deleter(record)) {
      const Id state =
          holds_pointers(type_of(*deleter->getParent())) ? f.anywhere() : f.temporary();
      f.choose(buffer, [&] { invoke(f, *deleter, {{state, true}, {buffer, true, true}}); });
    }
    delete_object(f, buffer, f.ast.getBaseElementType(held),
                  model_of(&record) == Model::vector || held->isArrayType());
  }
}

void make_element(Body& f, Id element, QualType type, Id original, bool moves) {
  if (!holds_pointers(type)) return;
  const auto* record = type->getAsCXXRecordDecl();
  if (record == nullptr || type.isTriviallyCopyableType(f.ast)) {
    if (original != 0) return copy_pointers(f, element, original, type);
    if (record == nullptr || record->hasTrivialDefaultConstructor()) return;
  }
  const Model model = model_of(record);
  if (model == Model::callable && name_of(*record) == "function") {
    if (original != 0) copy_pointers(f, element, original, type);
    return;
  }
  if (has_buffer(model)) {
    // A new container that takes no buffer here gets an implicit one of its own at its first use.
    if (original != 0 && (moves || model == Model::shared)) {
      f.store(f.buffer_slot(element), f.load(f.buffer_slot(original)));
      if (moves) f.store(f.buffer_slot(original), f.number(0));
    } else if (original != 0 && holds_pointers(first_argument(*record))) {
      f.emit(op::Copy{f.any_in_buffer(element), f.any_in_buffer(original), weak_copy});
    }
    return;
  }
  const CXXConstructorDecl* chosen = nullptr;
  for (const auto* constructor : record->ctors()) {
    if (!constructor->isUsed() && model == Model::none) continue;
    if (original == 0 ? constructor->isDefaultConstructor()
                      : (constructor->isCopyConstructor() && chosen == nullptr) ||
                            (moves && constructor->isMoveConstructor())) {
      chosen = constructor;
    }
  }
  std::vector<Actual> actuals{{element, true}, {original, moves}};
  if (chosen == nullptr) return f.emit(op::Call{0, actuals});
  if (original == 0) actuals.pop_back();
  invoke(f, *chosen, actuals);
}

// Searches what `maker` calls for the function that passes the arguments to a constructor.
void emplace(Body& f, const FunctionDecl& maker, Id element, QualType type, Arguments arguments) {
  std::vector<Actual> actuals{{element, true}};
  for (const Expr* argument : arguments) actuals.push_back(actual(f, argument));
  const auto is_plain = [&](const Expr* argument) {
    const QualType given = argument->getType();
    return (!is_object(given) && !is_pointer(given)) || f.ast.hasSameUnqualifiedType(given, type);
  };
  if (!holds_pointers(type) && model_of(type) == Model::none && llvm::all_of(arguments, is_plain)) {
    for (std::size_t i = 1; i < actuals.size(); ++i) f.emit(op::Read{actuals[i].term});
    return;
  }
  std::set<const FunctionDecl*> seen{&maker};
  std::deque<const FunctionDecl*> work{&maker};
  for (; !work.empty(); work.pop_front()) {
    const FunctionDecl& next = *work.front();
    const auto* method = dyn_cast<CXXMethodDecl>(&next);
    if (is_one_of(name_of(next), "construct _Construct construct_at __construct_at") &&
        next.getNumParams() == actuals.size() && next.getParamDecl(0)->getType()->isPointerType() &&
        f.ast.hasSameUnqualifiedType(next.getParamDecl(0)->getType()->getPointeeType(), type)) {
      if (method != nullptr && method->isInstance()) actuals.insert(actuals.begin(), {f.number(0)});
      invoke(f, next, actuals);
      return;
    }
    std::vector<const Expr*> parts = nodes_in<Expr>(next.getBody());
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&next)) {
      for (const auto* each : constructor->inits()) append(parts, nodes_in<Expr>(each->getInit()));
    }
    for (const Expr* part : parts) {
      const FunctionDecl* callee = nullptr;
      if (const auto* inner = dyn_cast<CallExpr>(part)) callee = inner->getDirectCallee();
      if (const auto* inner = dyn_cast<CXXConstructExpr>(part)) callee = inner->getConstructor();
      if (callee == nullptr || !is_std(*callee) || callee->getDefinition() == nullptr) continue;
      if (seen.insert(callee).second) work.push_back(callee->getDefinition());
    }
  }
  f.emit(op::Call{0, actuals});
}

// Lowers a vector's constructor, or a method that may change its elements.
static void vector_change(Body& f, const CXXMethodDecl& method, Id self, Arguments arguments) {
  const Location location = f.location;
  const std::string name = name_of(method);
  const bool constructs = isa<CXXConstructorDecl>(method);
  const QualType element = first_argument(*method.getParent());
  const Id slot = f.buffer_slot(self);
  const Id each = f.any_element(f.load(slot));
  f.emit(op::Write{slot});
  const auto is_vector = [&](const Expr* argument) {
    return argument->getType()->getAsRecordDecl() == method.getParent();
  };
  if (!arguments.empty() && is_vector(arguments[0]) &&
      (arguments[0]->isXValue() || name == "swap")) {
    const Id other = f.buffer_slot(lvalue(f, arguments[0]));
    const Id kept = f.temporary();
    f.location = location;
    f.emit(op::Write{other});
    f.store(kept, f.load(other));
    if (name == "swap") {
      f.store(other, f.load(slot));
    } else {
      if (!constructs) drop_buffer(f, self, *method.getParent());
      f.emit(op::Allocate{other});
    }
    return f.store(slot, f.load(kept));
  }
  if (constructs) f.emit(op::Allocate{slot});
  // Only the constructors of elements that hold pointers are followed.
  if ((!holds_pointers(element) && has_users_special_members(element)) ||
      has_unfollowed_policy(*method.getParent())) {
    f.emit(op::Fence{with_everything});
  }
  if (is_one_of(name, "clear assign operator= erase pop_back resize")) destroy(f, each, element);

  bool filled = !constructs && name != "resize";
  std::vector<Id> sources;
  if (starts_with(name, "emplace")) {
    emplace(f, method, each, element, name == "emplace" ? arguments.drop_front() : arguments);
    arguments = {};
  }
  for (const Expr* argument : arguments) {
    const auto* braces = dyn_cast<CXXStdInitializerListExpr>(bare(argument));
    const auto* list = braces != nullptr
                           ? dyn_cast<InitListExpr>(braces->getSubExpr()->IgnoreImplicit())
                           : nullptr;
    if (list != nullptr && constructs) {
      initialize_list(f, f.term(Term::whole, f.load(slot)), *list);
      filled = true;
      continue;
    }
    const QualType type = argument->getType();
    const Id given = actual(f, argument).term;
    if (!holds_pointers(type) && !f.ast.hasSameUnqualifiedType(type, element)) continue;
    sources.push_back(type->isPointerType() && !holds_pointers(element) ? f.any_element(given)
                                                                        : given);
    if (!holds_pointers(element)) continue;
    filled = true;
    const auto make = [&](Id original, bool moves) {
      make_element(f, each, element, original, moves);
    };
    if (f.ast.hasSameUnqualifiedType(type, element) && argument->isGLValue()) {
      name == "push_back" ? make(given, argument->isXValue())
                          : f.maybe_often([&] { make(given, false); });
    } else if (is_vector(argument)) {
      f.maybe_often([&] { make(f.any_in_buffer(given), false); });
    } else if (name != "erase") {
      // The elements come from iterators, which the model does not follow.
      f.emit(op::Escape{given});
      point_at(f, each, element, f.anywhere());
    }
  }
  if (!filled && (name == "resize" || !arguments.empty()) && element->isRecordType()) {
    f.maybe_often([&] { make_element(f, each, element, 0, false); });
  }
  // These methods shift the other elements.
  if (is_one_of(name, "erase insert emplace") && holds_pointers(element))
    f.emit(op::Copy{each, each, weak_move});
  f.location = location;
  f.read_deeply(sources);
  if (is_one_of(name, "push_back emplace_back pop_back") || (constructs && arguments.empty())) {
    f.emit(op::Write{each});
  } else {
    // The loop runs once, and gives the write the cost of a loop over the mesh.
    const Id done = f.new_label();
    f.emit(op::Loop{f.add(op::Sequence{{f.add(op::Write{each}), f.add(op::Jump{done})}})});
    f.emit(op::Label{done});
  }
}

static Id vector_call(Body& f, const CXXMethodDecl& method, Id self, Arguments arguments, Id into) {
  const std::string name = name_of(method);
  const Id buffer = f.load(f.buffer_slot(self));
  const QualType result = method.getReturnType();
  f.emit(op::Read{f.buffer_slot(self)});
  if (is_one_of(name, "size empty capacity max_size get_allocator")) return into;
  if (is_one_of(name, "data front")) return buffer;
  if (is_one_of(name, "operator[] at") && result->isReferenceType()) {
    const Id element = f.term(Term::offset, buffer, rvalue(f, arguments[0]));
    if (name == "at") f.choose(0, [&] { f.emit(op::Throw{}); });
    return element;
  }
  if (name == "apply") f.emit(op::Fence{with_everything});  // A valarray calls the user's function.
  const bool first = is_one_of(name, "begin cbegin");
  if (!first && !is_one_of(name, "back end cend rbegin rend crbegin crend")) {
    if (!method.isConst()) {
      vector_change(f, method, self, arguments);
    } else {
      std::vector<Id> sources{self};
      for (const Expr* argument : arguments) sources.push_back(actual(f, argument).term);
      f.read_deeply(sources);
    }
  }
  if (into != 0 && !has_buffer(model_of(result)))
    point_at(f, into, result, first ? buffer : f.any_element(buffer));
  if (result->isReferenceType() && result->getPointeeCXXRecordDecl() == method.getParent())
    return self;
  return is_pointer(result) ? f.any_element(buffer) : into;
}

// Any owner of a shared_ptr may be the one to call its deleter, so the deleter escapes.
static void escape_deleter(Body& f, const Expr& deleter, Id given) {
  if (deleter.getType()->isFunctionPointerType()) {
    f.emit(op::Escape{given});
  } else if (const auto* record = deleter.getType()->getAsCXXRecordDecl()) {
    for (const auto* method : call_operators(*record)) f.emit(op::Escape{f.address_of(*method)});
  }
}

static Id pointer_call(Body& f, const CXXMethodDecl& method, Id self, Arguments arguments) {
  const std::string name = name_of(method);
  const Id slot = f.buffer_slot(self);
  const Location location = f.location;
  const bool constructs = isa<CXXConstructorDecl>(method);
  if (!constructs) f.emit(op::Read{slot});
  if (is_one_of(name, "get operator-> operator*")) return f.load(slot);
  if (name == "operator[]") return f.term(Term::offset, f.load(slot), rvalue(f, arguments[0]));
  if (isa<CXXConversionDecl>(method)) return f.negate(f.negate(f.load(slot)));
  if (is_one_of(name, "use_count unique")) f.emit(op::Fence{with_everything});
  if (!constructs && !is_one_of(name, "release reset operator= swap")) return 0;

  const Id kept = f.temporary();
  f.emit(op::Write{slot});
  f.store(kept, name == "release" ? f.load(slot) : f.number(0));
  for (const Expr* argument : arguments) {
    const Id given = actual(f, argument).term;
    if (model_of(method.getParent()) == Model::shared && argument != arguments.front()) {
      escape_deleter(f, *argument, given);
    }
    if (argument->getType()->isPointerType() && !argument->getType()->isFunctionPointerType()) {
      f.store(kept, argument->isGLValue() ? f.load(given) : given);
    } else if (has_buffer(model_of(argument->getType()))) {
      f.store(kept, f.load(f.buffer_slot(given)));
      const Id other = f.buffer_slot(given);
      argument->isXValue() || name == "swap" ? f.emit(op::Write{other}) : f.emit(op::Read{other});
      if (name == "swap") f.store(other, f.load(slot));
      if (argument->isXValue()) f.store(other, f.number(0));
    } else if (model_of(argument->getType()) == Model::callable) {
      f.store(kept, f.anywhere());
    } else if (const auto* deleter = argument->getType()->getAsRecordDecl();
               deleter != nullptr && !is_std(*deleter) && holds_pointers(argument->getType())) {
      f.emit(op::Escape{given});
      if (model_of(method.getParent()) == Model::shared && !f.map.is_system(*deleter)) {
        f.program.unsupported = "a shared_ptr's deleter that holds pointers is not followed";
      }
    }
  }
  f.location = location;
  if (is_one_of(name, "reset operator=")) drop_buffer(f, self, *method.getParent());
  f.store(slot, name == "release" ? f.number(0) : f.load(kept));
  return name == "release" ? f.load(kept) : self;
}

Id container_call(Body& f, const CXXMethodDecl& method, Id self, Arguments arguments, Id into) {
  if (model_of(method.getParent()) != Model::vector)
    return pointer_call(f, method, self, arguments);
  if (!isa<CXXConstructorDecl>(method)) return vector_call(f, method, self, arguments, into);
  vector_change(f, method, self, arguments);
  return 0;
}

}  // namespace apio::cc::lowering
