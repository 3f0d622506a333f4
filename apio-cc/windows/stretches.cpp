#include "windows/stretches.hpp"

#include "learn/sites.hpp"

namespace apio::cc {

Stretches::Stretches(const Program& program, const Trace& trace, const LearnedRun& run)
    : program_(program),
      trace_(trace),
      run_(run),
      of_item_(program.items.size()),
      outer_(program.items.size()) {
  std::map<Id, Id> last;  // By block.
  for (Id id = 1; id < program.items.size(); ++id) {
    const BlockItem& item = program.items[id];
    Id& site = last[item.block];
    if (item.has_site || item.is_case || item.block == 0) site = item.has_site ? id : 0;
    of_item_[id] = site;
  }
}

void Stretches::visit(Id id, Id function, Id site) {
  const Statement& statement = program_.statements[id];
  if (const auto* item = statement.as<op::Item>(); item != nullptr && of_item_[item->item] != 0) {
    outer_[of_item_[item->item]] = site;
    site = of_item_[item->item];
  }
  const Ids parts = statement.parts();
  if (parts.empty()) site_at_.try_emplace({function, statement.location}, site);
  for (const Id part : parts) visit(part, function, site);
}

std::vector<std::pair<Id, Id>> Stretches::around(Location location, Id context) {
  std::vector<std::pair<Id, Id>> found;
  for (; context != 0; context = trace_.contexts[context].parent) {
    const Id function = trace_.contexts[context].function;
    if (visited_.insert(function).second) visit(program_.functions[function].body, function, 0);
    for (Id site = site_at_[{function, location}]; site != 0; site = outer_[site]) {
      if (seen(site) == nullptr || !seen(site)->hot) found.emplace_back(site, context);
    }
    location = trace_.contexts[context].call;
  }
  return found;
}

const std::string& Stretches::name(Id site) {
  std::string& known = names_[site];
  if (known.empty()) known = site_name(program_, program_.items[site]);
  return known;
}

const LearnedSite* Stretches::seen(Id site) {
  const auto found = run_.sites.find(name(site));
  return found != run_.sites.end() ? &found->second : nullptr;
}

}  // namespace apio::cc
