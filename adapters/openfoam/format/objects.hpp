// OpenFOAM's objects as files. Any object can write itself, number by number. A field is split
// instead, so that its list of numbers can be formatted later, by the writer:
//
//     header, dimensions, "(" | the internal field's numbers | ")", boundaryField, divider
//              head                                                     tail
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "format/destination.hpp"
#include "regIOobject.H"

namespace apio::foam {

// What surrounds the object's data. In a collated file, each rank's data is a block.
enum class Framing : std::uint8_t { file, first_block, later_block };

// Returns the numbers of a volume, surface, point or plain field, whether or not it can be split.
std::optional<Numbers> numbers_of(const Foam::regIOobject& object);

class ObjectFile {
 public:
  ObjectFile(const Foam::regIOobject& object, Foam::IOstreamOption option, Framing framing);

  Style style() const;
  // Empty unless the object is a field that can be split. OpenFOAM writes short and uniform lists
  // in other forms, so those are not split.
  const std::optional<Numbers>& numbers() const { return numbers_; }

  // These two require that numbers() is not empty.
  std::string head() const;
  bool write_tail(Destination& destination) const;

  // Returns what the object's own writeData does.
  bool write(Destination& destination) const;

 private:
  bool write_header(Foam::Ostream& out) const;
  void write_divider(Foam::Ostream& out) const;

  const Foam::regIOobject& object_;
  Foam::IOstreamOption option_;
  Framing framing_;
  std::optional<Numbers> numbers_;
};

}  // namespace apio::foam
