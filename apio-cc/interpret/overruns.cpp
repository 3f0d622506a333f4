// How far a call whose body is not followed reaches from the address of a data member.
#include <algorithm>

#include "interpret/interpreter.hpp"
#include "ir/lengths.hpp"

namespace apio::cc {

using Certainty = Access::Certainty;

Interpreter::Overrun Interpreter::overrun_of(Value address, std::optional<Range> bytes,
                                             Certainty if_unknown) {
  Overrun found;
  const Ids& ghosts = places_.members(now_.ghosts);
  for (const Id place : places_.members(address)) {
    if (places_[place].layout == nullptr) continue;
    const Bounds bounds = places_.bounds(place, bytes);
    if (bounds == Bounds::inside) continue;
    found.whole_object =
        places_.unite(found.whole_object, places_.only(places_.whole_object(place)));
    if (bounds == Bounds::outside) {
      found.known = true;
      found.certainty = Certainty::possible;
    } else if (!bytes && !contains(ghosts, places_.array_of(place))) {
      found.certainty = std::max(found.certainty, if_unknown);
    }
  }
  return found;
}

Interpreter::Overrun Interpreter::overrun_of(const Call& call, std::size_t argument,
                                             const State& state) {
  const std::vector<Actual>& actuals = call.statement.arguments;
  const Actual& actual = actuals[argument];
  if (!actual.by_value) return {};
  const Function& function = program_.functions[call.function];
  const Lengths* lengths = function.global_name ? lengths_of(function.name) : nullptr;
  std::optional<Range> bytes;
  bool has_length = actual.untyped || function.kind == Function::Kind::standard_io;
  if (lengths != nullptr) {
    const auto length = std::find_if(lengths->begin(), lengths->end(),
                                     [&](const Length& each) { return each.buffer == argument; });
    if (length == lengths->end() && !actual.untyped) return {};
    if (length != lengths->end() && !length->factors.empty()) {
      has_length = true;
      bytes = Range{1, 1};
      for (const std::size_t index : length->factors) {
        const Actual factor = index < actuals.size() ? actuals[index] : Actual{};
        // MPICH's datatypes are numbers, but not sizes.
        const bool is_datatype = length->counts_datatypes && index == length->factors.back();
        if (is_datatype && factor.datatype_size == 0) bytes.reset();
        bytes = product(bytes, is_datatype ? Range{factor.datatype_size, factor.datatype_size}
                                           : range_of(state, factor.term));
      }
      if (bytes && bytes->high <= 0) return {};
      if (bytes) bytes = Range{0, bytes->high - 1};
    }
  }
  // The standard library works its lengths out from two pointers, which are as good as indices.
  const bool from_library = program_.functions[trace_.contexts[now_.context].function].system;
  return overrun_of(call.arguments[argument], bytes,
                    has_length && !from_library ? Certainty::possible : Certainty::unchecked);
}

void Interpreter::add_overrun(const Call& call, Access::Kind kind, const Overrun& overrun,
                              Path& path) {
  for (const Id place : places_.members(overrun.whole_object)) {
    record(path, {kind, overrun.certainty, place, memory_.epoch(), now_.context, call.function, 0,
                  call.statement.location});
  }
}

}  // namespace apio::cc
