// What `apio ls` says of the contents of one snapshot.
#pragma once

#include <string>
#include <vector>

#include "format/reader.hpp"
#include "output.hpp"

namespace apio::tool {

struct Listing {
  Json record;
  std::vector<std::string> lines;  // What seldom changes: fields, vectors and attributes.
  std::string row;                 // What often does: counts of particles and blocks, and values.
};

void add_contents(Listing& listing, format::Reader& reader);

// "'m/s'", "0.1,0.2", or the start of a long one.
std::string show(const format::Attribute& attribute);

}  // namespace apio::tool
