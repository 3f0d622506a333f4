#include "interpret/trace.hpp"

namespace apio::cc {

bool Trace::in_time_loop(Id loop) const {
  while (loop != 0 && !loops[loop].steps) loop = loops[loop].parent;
  return loop != 0;
}

std::vector<std::size_t> Trace::group_instances(const std::vector<Ids>& groups) const {
  std::map<Id, std::size_t> by_item;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (const Id item : groups[i]) by_item[item] = i + 1;
  }
  std::vector<std::size_t> found(instances.size());
  for (Id id = 1; id < instances.size(); ++id) {
    const auto own = by_item.find(instances[id].item);
    found[id] = own != by_item.end() ? own->second : found[instances[id].parent];
  }
  return found;
}

std::vector<bool> Trace::search(Ids from, Ids Node::* edges, const Test& passes) const {
  std::vector<bool> reached(nodes.size());
  while (!from.empty()) {
    const Id node = from.back();
    from.pop_back();
    if (reached[node]) continue;
    reached[node] = true;
    if (!passes || passes(node)) append(from, nodes[node].*edges);
  }
  return reached;
}

}  // namespace apio::cc
