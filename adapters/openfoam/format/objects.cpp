#include "format/objects.hpp"

#include <typeindex>
#include <unordered_map>

#include "IOField.H"
#include "format/recorder.hpp"
#include "pointFields.H"
#include "release.hpp"
#include "surfaceFields.H"
#include "volFields.H"

namespace apio::foam {
namespace {

using Foam::Ostream;
using Foam::regIOobject;

// Well above the ten items that OpenFOAM puts on one line.
constexpr Foam::label shortest_list = 64;

// How one of OpenFOAM's field classes is written: its list, and the text before and after that.
struct FieldClass {
  Numbers (*numbers)(const regIOobject&);
  bool (*splits)(const regIOobject&);
  void (*before)(const regIOobject&, Ostream&);
  void (*after)(const regIOobject&, Ostream&);
};

template <class Type, class Mesh>
void begin_entry(const Foam::DimensionedField<Type, Mesh>& field, const char* key, Ostream& out) {
  out.writeEntry("dimensions", field.dimensions());
  release::write_orientation(field.oriented(), out);
  out.writeKeyword(key) << "nonuniform List<" << Foam::pTraits<Type>::typeName << "> ";
}

template <class Type>
void before(const Foam::IOField<Type>&, Ostream&) {}
template <class Type>
void after(const Foam::IOField<Type>&, Ostream&) {}

template <class Type, class Mesh>
void before(const Foam::DimensionedField<Type, Mesh>& field, Ostream& out) {
  begin_entry(field, "value", out);
}
template <class Type, class Mesh>
void after(const Foam::DimensionedField<Type, Mesh>&, Ostream& out) {
  out.endEntry();
}

template <class Type, template <class> class Patch, class Mesh>
void before(const Foam::GeometricField<Type, Patch, Mesh>& field, Ostream& out) {
  begin_entry(field, "internalField", out);
}
template <class Type, template <class> class Patch, class Mesh>
void after(const Foam::GeometricField<Type, Patch, Mesh>& field, Ostream& out) {
  out.endEntry() << '\n';
  field.boundaryField().writeEntry("boundaryField", out);
}

template <class Type, class Field>
std::pair<std::type_index, FieldClass> field_class() {
  static constexpr auto list = [](const regIOobject& object) -> const Foam::UList<Type>& {
    return static_cast<const Field&>(object);
  };
  const auto numbers = [](const regIOobject& object) {
    constexpr int components = Foam::pTraits<Type>::nComponents;
    return Numbers{reinterpret_cast<const Foam::scalar*>(list(object).cdata()),
                   static_cast<std::size_t>(list(object).size()) * components,
                   std::is_same_v<Type, Foam::scalar> ? 0 : components};
  };
  return {typeid(Field),
          {numbers,
           [](const regIOobject& object) {
             return list(object).size() >= shortest_list && !list(object).uniform();
           },
           [](const regIOobject& object, Ostream& out) {
             before(static_cast<const Field&>(object), out);
             out << '\n' << list(object).size() << "\n(";
           },
           [](const regIOobject& object, Ostream& out) {
             out << (out.format() == Foam::IOstreamOption::ASCII ? "\n)\n" : ")");
             after(static_cast<const Field&>(object), out);
           }}};
}

template <class... Types>
std::unordered_map<std::type_index, FieldClass> field_classes() {
  using namespace Foam;
  return {field_class<Types, GeometricField<Types, fvPatchField, volMesh>>()...,
          field_class<Types, GeometricField<Types, fvsPatchField, surfaceMesh>>()...,
          field_class<Types, GeometricField<Types, pointPatchField, pointMesh>>()...,
          field_class<Types, DimensionedField<Types, volMesh>>()...,
          field_class<Types, IOField<Types>>()...};
}

// Matches the exact class, because a derived one may write something else.
const FieldClass* class_of(const regIOobject& object) {
  using namespace Foam;
  static const auto all = field_classes<scalar, vector, sphericalTensor, symmTensor, tensor>();
  const auto found = all.find(typeid(object));
  return found == all.end() ? nullptr : &found->second;
}

}  // namespace

std::optional<Numbers> numbers_of(const regIOobject& object) {
  const FieldClass* field_class = class_of(object);
  return field_class == nullptr ? std::nullopt : std::optional(field_class->numbers(object));
}

ObjectFile::ObjectFile(const regIOobject& object, Foam::IOstreamOption option, Framing framing)
    : object_(object), option_(option), framing_(framing) {
  release::update_metadata(object);
  const FieldClass* field_class = class_of(object);
  if (field_class != nullptr && field_class->splits(object))
    numbers_ = field_class->numbers(object);
}

Style ObjectFile::style() const {
  return {option_.format() == Foam::IOstreamOption::ASCII,
          option_.compression() == Foam::IOstreamOption::COMPRESSED,
          static_cast<int>(Foam::IOstream::defaultPrecision())};
}

bool ObjectFile::write_header(Ostream& out) const {
  if (framing_ == Framing::later_block) return true;
  return framing_ == Framing::file ? object_.writeHeader(out)
                                   : release::write_first_block_header(object_, out);
}

void ObjectFile::write_divider(Ostream& out) const {
  if (framing_ == Framing::file ||
      (framing_ == Framing::first_block && release::divides_first_block))
    Foam::IOobject::writeEndDivider(out);
}

std::string ObjectFile::head() const {
  StringDestination head(style());
  Recorder out(head, object_.objectPath(), option_);
  write_header(out);
  class_of(object_)->before(object_, out);
  out.pass_on();
  return std::move(head.bytes);
}

bool ObjectFile::write_tail(Destination& destination) const {
  Recorder out(destination, object_.objectPath(), option_);
  class_of(object_)->after(object_, out);
  write_divider(out);
  out.pass_on();
  return out.good();
}

bool ObjectFile::write(Destination& destination) const {
  if (numbers_) {
    destination.add(head());
    destination.add(*numbers_);
    return write_tail(destination);
  }
  Recorder out(destination, object_.objectPath(), option_);
  const bool written = write_header(out) && object_.writeData(out);
  if (written) write_divider(out);
  out.pass_on();
  return written;
}

}  // namespace apio::foam
