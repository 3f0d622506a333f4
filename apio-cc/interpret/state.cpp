// A state is a trie over the digits of a root's id. Branches are copied on write.
#include "interpret/state.hpp"

#include <algorithm>

namespace apio::cc {
namespace {

constexpr int digit_bits = 3;
constexpr Id digits = 1U << digit_bits;
constexpr int levels = 5;
constexpr int leaf_bits = 4;  // The roots in a leaf differ in so many bits, except in the last one.
constexpr Id last_leaf = (1U << (levels * digit_bits)) - 1;

Id leaf_of(Id root) {
  return std::min(root >> leaf_bits, last_leaf);
}

Id digit(Id root, int level) {
  return (leaf_of(root) >> ((levels - 1 - level) * digit_bits)) % digits;
}

bool before(const Cell& a, const Cell& b) {
  return a.root != b.root ? a.root < b.root : a.place < b.place;
}

template <class Cells>
auto first_from(Cells& cells, Id root, Id place = 0) {
  return std::lower_bound(cells.begin(), cells.end(), Cell{root, place, 0}, before);
}

}  // namespace

struct State::Branch {
  std::array<Link, digits> branches;
  std::vector<Cell> cells;  // In a leaf.
};

const State::Branch* State::leaf(Id root) const {
  const Branch* at = top_.get();
  for (int level = 0; level < levels && at != nullptr; ++level) {
    at = at->branches[digit(root, level)].get();
  }
  return at;
}

std::vector<Cell>& State::leaf_to_edit(Id root) {
  Link* at = &top_;
  for (int level = 0;; ++level) {
    if (at->use_count() != 1) *at = std::make_shared<Branch>(*at ? **at : Branch());
    if (level == levels) return (*at)->cells;
    at = &(*at)->branches[digit(root, level)];
  }
}

State::Range State::of(Id root) const {
  const Branch* at = leaf(root);
  if (at == nullptr) return {};
  const auto address = [&](Id from) {
    return at->cells.data() + (first_from(at->cells, from) - at->cells.begin());
  };
  return {address(root), address(root + 1)};
}

const Cell* State::find(Id root, Id place) const {
  const Branch* at = leaf(root);
  if (at == nullptr) return nullptr;
  const auto found = first_from(at->cells, root, place);
  return found != at->cells.end() && found->place == place ? &*found : nullptr;
}

bool State::any(const Branch* branch, const std::function<bool(const Cell&)>& test) {
  return branch != nullptr &&
         (any_of(branch->cells, std::cref(test)) || any_of(branch->branches, [&](const Link& link) {
            return link && any(link.get(), test);
          }));
}

bool State::any(const std::function<bool(const Cell&)>& test) const {
  return any(top_.get(), test);
}

std::vector<Cell> State::cells() const {
  std::vector<Cell> all;
  any([&](const Cell& cell) {
    all.push_back(cell);
    return false;
  });
  return all;
}

bool State::differ(const Branch* a, const Branch* b, const PairTest& test) {
  if (a == b) return false;
  static const Branch empty;
  const Branch& left = a != nullptr ? *a : empty;
  const Branch& right = b != nullptr ? *b : empty;
  for (Id i = 0; i < digits; ++i) {
    const Branch* x = left.branches[i].get();
    const Branch* y = right.branches[i].get();
    if (x != y && differ(x, y, test)) return true;
  }
  auto x = left.cells.begin();
  auto y = right.cells.begin();
  while (x != left.cells.end() || y != right.cells.end()) {
    const bool in_a = y == right.cells.end() || (x != left.cells.end() && !before(*y, *x));
    const bool in_b = x == left.cells.end() || (y != right.cells.end() && !before(*x, *y));
    const bool same = in_a && in_b && x->value == y->value;
    if (!same && test(in_a ? &*x : nullptr, in_b ? &*y : nullptr)) return true;
    if (in_a) ++x;
    if (in_b) ++y;
  }
  return false;
}

bool State::differs(const State& other, const PairTest& test) const {
  return differ(top_.get(), other.top_.get(), test);
}

void State::put(const Cell& cell) {
  const Cell* old = find(cell.root, cell.place);
  if (old != nullptr && old->value == cell.value) return;
  std::vector<Cell>& cells = leaf_to_edit(cell.root);
  const auto at = first_from(cells, cell.root, cell.place);
  if (old != nullptr) {
    *at = cell;
  } else {
    cells.insert(at, cell);
  }
}

void State::erase(Id root, Id place) {
  if (find(root, place) == nullptr) return;
  std::vector<Cell>& cells = leaf_to_edit(root);
  cells.erase(first_from(cells, root, place));
}

void State::erase_roots(Id first, Id last) {
  if (first >= last) return;
  for (Id index = leaf_of(first); index <= leaf_of(last - 1); ++index) {
    const Branch* at = leaf(index << leaf_bits);
    if (at == nullptr || first_from(at->cells, first) == first_from(at->cells, last)) continue;
    std::vector<Cell>& cells = leaf_to_edit(index << leaf_bits);
    cells.erase(first_from(cells, first), first_from(cells, last));
  }
}

}  // namespace apio::cc
