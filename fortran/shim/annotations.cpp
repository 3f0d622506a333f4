// Attributes, the names of components, vectors and positions. A blank field is the snapshot.
#include "fields.hpp"
#include "outcome.hpp"

namespace apio::fortran {
namespace {

// Fortran's array of strings, as C's.
class Names {
 public:
  Names(const char* padded, int length, int count) {
    for (int i = 0; i < count; ++i, padded += length) {
      const std::string_view name(padded, length);
      names_.emplace_back(name.substr(0, name.find_last_not_of(' ') + 1));
    }
    for (const std::string& name : names_) pointers_.push_back(name.c_str());
  }

  const char* const* data() const { return pointers_.data(); }

 private:
  std::vector<std::string> names_;
  std::vector<const char*> pointers_;
};

const char* owner(const char* field) {
  return *field != '\0' ? field : nullptr;
}

int outcome(apio_stream* const* handle, int code) {
  return passed_on(code, stream_of(handle).rank != 0);
}

}  // namespace

extern "C" {

int shim_set_attribute(apio_stream* const* handle, const char* field, const char* key,
                       const void* data, int type, std::int64_t size) noexcept {
  return outcome(handle, apio_set_attribute(*handle, owner(field), key, data,
                                            static_cast<apio_type>(type), as_int(size)));
}

int shim_set_text(apio_stream* const* handle, const char* field, const char* key,
                  const char* text) noexcept {
  return outcome(handle, apio_set_text(*handle, owner(field), key, text));
}

int shim_name_components(apio_stream* const* handle, const char* field, const char* names,
                         int length, int count) noexcept {
  Stream& stream = stream_of(handle);
  const auto check = [&] {
    const auto found = stream.fields.find(field);
    if (found == stream.fields.end() || found->second->components == count) return;
    refuse("there are {} names, but field '{}' has {} components", count, field,
           found->second->components);
  };
  return stream.collective(check, [&](bool sound) {
    return apio_name_components(*handle, field,
                                sound ? Names(names, length, count).data() : nullptr);
  });
}

int shim_add_vector(apio_stream* const* handle, const char* name, const char* fields, int length,
                    int count) noexcept {
  return outcome(handle,
                 apio_add_vector(*handle, name, count, Names(fields, length, count).data()));
}

int shim_mesh_from_field(apio_stream* const* handle, apio_layout* const* layout,
                         const char* positions) noexcept {
  return outcome(handle, apio_mesh_from_field(*handle, *layout, positions));
}
}

}  // namespace apio::fortran
