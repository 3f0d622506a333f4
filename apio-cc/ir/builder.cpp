#include "ir/builder.hpp"

namespace apio::cc {

Id Builder::add(Operation operation) {
  Statement made{std::move(operation), location};
  made.has_label = made.as<op::Label>() || any_of(made.parts(), [&](Id part) {
                     return program.statements[part].has_label;
                   });
  return program.statements.add(std::move(made));
}

Ids Builder::collect(const Action& action) {
  Ids outer = std::exchange(open_, {});
  action();
  return std::exchange(open_, std::move(outer));
}

Id Builder::block(const Action& action) {
  const Ids parts = collect(action);
  return parts.size() > 1 ? add(op::Sequence{parts}) : parts.empty() ? 0 : parts.front();
}

void Builder::store(Id slot, Id value) {
  const Term* base = &program.terms[slot];
  while (base->kind >= Term::member && base->kind <= Term::cast) base = &program.terms[base->left];
  if (base->kind != Term::local) function.stores_pointers = true;
  emit(op::Store{slot, value});
}

void Builder::read_deeply(const Ids& addresses) {
  std::vector<Actual> operands;
  for (const Id each : addresses) {
    if (each != 0) operands.push_back({each, false});
  }
  if (!operands.empty()) emit(op::Effects{operands, 0});
}

void Builder::choose(Id test, const Action& then, const Action& otherwise, Id condition,
                     std::optional<Location> at) {
  const Location start = at.value_or(location);
  const op::If branch{test, condition, block(then), block(otherwise)};
  if (branch.then == 0 && branch.otherwise == 0) return;
  location = start;
  emit(branch);
}

void Builder::maybe_often(const Action& action, bool parallel) {
  const Id done = new_label();
  const Id body = block([&] {
    choose(0, [&] { emit(op::Jump{done}); });
    action();
  });
  emit(op::Loop{body, 1, false, parallel});
  emit(op::Label{done});
}

}  // namespace apio::cc
