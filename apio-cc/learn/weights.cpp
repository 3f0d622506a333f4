#include "learn/weights.hpp"

#include "ir/known_calls.hpp"

namespace apio::cc {
namespace {

bool has_trait(const KnownCall& known, Trait trait) {
  return any_of(known, [&](Effect effect) { return effect.trait == trait; });
}

const KnownCall* known_call_of(const Function& callee) {
  const bool listed = callee.global_name && callee.kind == Function::Kind::library;
  return listed ? known_call(callee.name) : nullptr;
}

bool is_modelled(const Function& callee) {
  return callee.kind == Function::Kind::standard || callee.kind == Function::Kind::standard_io;
}

}  // namespace

bool Weights::may_be_in_array(Id address) const {
  const Term* term = &program_.terms[address];
  while (term->kind == Term::component || term->kind == Term::cast || term->kind == Term::interior)
    term = &program_.terms[term->left];
  return term->kind != Term::local && term->kind != Term::global && term->kind != Term::member &&
         term->kind != Term::number && term->kind != Term::text;
}

// A function in a header must be as heavy in the source that defines its callee as in the others.
bool Weights::is_heavy(const op::Call& call, const Function& caller) {
  if (program_.terms[call.callee].kind != Term::function) return true;
  const Function& callee = program_.functions[static_cast<Id>(program_.terms[call.callee].value)];
  if (callee.body != 0)
    return (callee.exported && caller.in_header) || is_heavy(callee.body, callee);
  const KnownCall* known = known_call_of(callee);
  if (known == nullptr) return !is_modelled(callee);
  return has_trait(*known, communicates) || (!has_trait(*known, does_io) && may_write(call));
}

bool Weights::is_heavy(Id id, const Function& caller) {
  const auto [known, fresh] = heavy_.try_emplace(id);
  if (!fresh) return known->second;
  const Statement& statement = program_.statements[id];
  const auto* call = statement.as<op::Call>();
  const auto* loop = statement.as<op::Loop>();
  return known->second = (call != nullptr && is_heavy(*call, caller)) ||
                         (loop != nullptr && (loop->parallel || program_.loop_depth(id) > 0)) ||
                         any_of(statement.parts(), [&](Id part) { return is_heavy(part, caller); });
}

bool Weights::may_write(const op::Call& call) {
  if (program_.terms[call.callee].kind != Term::function) return true;
  const Function& callee = program_.functions[static_cast<Id>(program_.terms[call.callee].value)];
  if (starts_with(callee.name, "apio_")) return false;
  if (callee.body != 0) {
    const auto [known, fresh] = writing_.try_emplace(callee.body);
    if (fresh) known->second = may_write(callee.body, false);
    return known->second;
  }
  if (is_modelled(callee)) {
    return callee.owner != "basic_string" &&
           is_one_of(callee.name, "read assign operator= swap resize clear erase insert");
  }
  const KnownCall* known = known_call_of(callee);
  if (known == nullptr) return true;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Use use = use_of(*known, i);
    if (use == Use::start || use == Use::wait || use == Use::test) return true;
    const bool writes = use == Use::write || use == Use::zero || use == Use::free ||
                        use == Use::copy_next || use == Use::async_write;
    if (writes && may_be_in_array(call.arguments[i].term)) return true;
  }
  return false;
}

bool Weights::may_write(Id id, bool is_cleanup) {
  const Statement& statement = program_.statements[id];
  if (const auto* write = statement.as<op::Write>()) {
    // A function gives its result through its local 0.
    const Term& address = program_.terms[write->address];
    const Term& slot = program_.terms[address.left];
    const bool is_result =
        address.kind == Term::load && slot.kind == Term::local && slot.value == 0;
    return is_cleanup || (!is_result && may_be_in_array(write->address));
  }
  if (const auto* call = statement.as<op::Call>()) return may_write(*call);
  return statement.as<op::Free>() || statement.as<op::Havoc>() ||
         any_of(statement.parts(), [&](Id part) { return may_write(part, is_cleanup); });
}

}  // namespace apio::cc
