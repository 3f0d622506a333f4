#include "analysis/program.hpp"

#include <algorithm>

#include "text/files.hpp"

namespace apio::cc {

Program::Program() {
  for (const char* member :
       {" buffer", " receiving", " sending", " persistent", " ghost", " threaded"}) {
    name(member);
  }
}

Id Program::name(const std::string& text) {
  Id& id = name_ids[text];
  return id != 0 ? id : id = names.add(text);
}

Id Program::main() const {
  const auto found = function_symbols.find("main");
  const bool seen = found != function_symbols.end() && functions[found->second].body != 0;
  return seen ? found->second : 0;
}

bool Program::moves_pointers(Id function) const {
  std::set<Id> seen{function};
  for (Ids work{function}; !work.empty();) {
    const Function& next = functions[work.back()];
    work.pop_back();
    if (next.stores_pointers) return true;
    for (const Id callee : next.functions) {
      if (seen.insert(callee).second) work.push_back(callee);
    }
  }
  return false;
}

std::string Program::spell(Spot spot) const {
  if (spot.file == 0) return "?";
  const Source& source = *files[spot.file].source;
  return base_name(source.name) + ":" + std::to_string(source.line_of(spot.offset));
}

std::string Program::diagnostic(Spot spot, const std::string& severity,
                                const std::string& message) const {
  if (spot.file == 0) return "apio-cc: " + severity + ": " + message + "\n";
  return files[spot.file].source->diagnostic_at(spot.offset, severity, message);
}

}  // namespace apio::cc
