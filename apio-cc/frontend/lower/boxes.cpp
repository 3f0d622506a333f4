// Works out where a box lies in its array, if its layout is made from constants.
#include "frontend/lower/body.hpp"

namespace apio::cc::lowering {

using Numbers = std::vector<std::int64_t>;

// The numbers in a braced list, or in a variable that nothing but this call can have changed.
static Numbers constants_in(Body& f, const CallExpr& call, const Expr* source) {
  const Expr* named = source->IgnoreParenImpCasts();
  if (const auto* address = dyn_cast<UnaryOperator>(named);
      address && address->getOpcode() == UO_AddrOf)
    named = address->getSubExpr();
  if (const VarDecl* variable = variable_in(named)) {
    const auto uses_in = [&](const Stmt* root) {
      return llvm::count_if(nodes_in<DeclRefExpr>(root),
                            [&](auto* name) { return name->getDecl() == variable; });
    };
    const bool fixed = f.ast.getBaseElementType(variable->getType()).isConstQualified() ||
                       (variable->isLocalVarDecl() && f.decl != nullptr &&
                        uses_in(f.decl->getBody()) == uses_in(&call));
    if (!fixed || variable->getInit() == nullptr || isa<ParmVarDecl>(variable) ||
        variable->getType()->isPointerType() || variable->getType()->isReferenceType()) {
      return {};
    }
    source = variable->getInit();
    if (const auto number = f.constant(source)) return {*number};
  }
  const auto lists = nodes_in<InitListExpr>(source);
  if (lists.size() != 1 || !nodes_in<CallExpr>(source).empty() ||
      !isa<InitListExpr, CompoundLiteralExpr, CXXConstructExpr>(
          source->IgnoreImplicit()->IgnoreParenImpCasts())) {
    return {};
  }
  Numbers numbers;
  for (const Expr* each : lists.front()->inits()) {
    constexpr std::int64_t largest = 1 << 20;  // So that a product of three fits.
    const auto number = f.constant(each);
    if (!number || *number < 0 || (*number > largest && lists.front()->getNumInits() > 1))
      return {};
    numbers.push_back(*number);
  }
  return numbers;
}

void note_box(Body& f, const CallExpr& call, const FunctionDecl& callee) {
  const bool is_c = name_of(callee) == "apio_box_layout" && call.getNumArgs() == 8;
  const bool is_cxx =
      name_of(callee) == "box_layout" && is_in_namespace(callee, "apio") && call.getNumArgs() == 5;
  if (f.function.system || !(is_c || is_cxx)) return;
  const unsigned at = is_c ? 4 : 2;
  const Numbers count = constants_in(f, call, call.getArg(at));
  const Numbers shape = constants_in(f, call, call.getArg(at + 1));
  const Numbers start = constants_in(f, call, call.getArg(at + 2));
  const auto axes = static_cast<std::int64_t>(start.size());
  op::Box box;
  if (axes == 0 || axes > 3 || (is_c && f.constant(call.getArg(1)) != axes) ||
      (axes > 1 && shape.size() != start.size())) {
    return f.emit(box);
  }
  std::int64_t last = 0;
  for (std::size_t axis = 0; axis < start.size(); ++axis) {
    const std::int64_t length = axis > 0 ? shape[axis] : 0;
    box.first = (box.first * length) + start[axis];
    if (count.size() == start.size()) last = (last * length) + start[axis] + count[axis] - 1;
  }
  if (count.size() == start.size()) box.end = last + 1;
  f.emit(box);
}

}  // namespace apio::cc::lowering
