#include "fields.hpp"

#include <algorithm>

#include "outcome.hpp"

namespace apio::fortran {
namespace {

thread_local bool reading = false;

// An array has any axes of components, and then those of its layout. Gives the components.
int fit(const std::string& name, const Array& array, const Layout& layout) {
  const Axes shape = array.shape();
  const int leading = array.rank - static_cast<int>(layout.memory_shape.size());
  if (layout.particles != nullptr && leading >= 0) {
    require_contiguous(array, fmt::format("the array of field '{}'", name));
    return as_int(product({shape.begin(), shape.end() - 1}));
  }
  if (layout.owns_nothing && leading == 0) return 1;
  if (!layout.owns_nothing || array.data == nullptr) {
    require_contiguous(array, fmt::format("the array of field '{}'", name));
  }
  if (leading < 0 ||
      (!layout.owns_nothing && Axes(shape.begin() + leading, shape.end()) != layout.memory_shape)) {
    refuse(
        "the array of field '{}' has shape {}, but its layout has {}, with any ghost cells; axes "
        "of components come before those",
        name, describe(shape), describe(layout.memory_shape));
  }
  return as_int(product({shape.begin(), shape.begin() + leading}));
}

void require_like(const Field& field, const Array& array, const Layout& layout) {
  const int components = fit(field.name, array, layout);
  if (array.type != field.array.type) {
    refuse("the array of field '{}' has another type than it was added with", field.name);
  }
  if (components != field.components) {
    refuse("the array of field '{}' has {} components, but was added with {}", field.name,
           components, field.components);
  }
}

// The array of a field of particles may have room for more.
void require_room(const Field& field, const Array& array) {
  const Count* count = field.layout.particles;
  if (count == nullptr || *count->wide <= array.extents[array.rank - 1]) return;
  refuse("the array of field '{}' has shape {}, but the count of particles is {}", field.name,
         describe(array.shape()), *count->wide);
}

// libapio takes a null array as an error.
void* locate(void* context) noexcept {
  const Field& field = *static_cast<const Field*>(context);
  const Array array = field.locate();
  const std::string cause = refusal_of([&] {
    require_like(field, array, field.layout);
    require_room(field, array);
  });
  if (cause.empty()) return array.data;
  const bool empty = field.layout.owns_nothing ||
                     (field.layout.particles != nullptr && *field.layout.particles->wide == 0);
  if (reading && !empty) say("error", cause);
  return nullptr;
}

void* locate_block(void* context, std::int64_t block) noexcept {
  Field& field = *static_cast<Field*>(context);
  const Array array = field.locate_block(static_cast<int>(block + 1));
  const std::string cause =
      refusal_of([&] { require_like(field, array, {{}, (*field.layout.blocks)[block]}); });
  if (cause.empty()) {
    note_block(field, block, array);
    return array.data;
  }
  if (reading) say("error", fmt::format("block {}: {}", block + 1, cause));
  return nullptr;
}

using Ask = void (*)(void* context, int block, Array* array);

std::function<Array(int)> asking(Ask ask, void (*forget)(void*), void* context) {
  return [ask, owned = std::shared_ptr<void>(context, forget)](int block) {
    Array array{};
    ask(owned.get(), block, &array);
    return array;
  };
}

// `array` is null for a field that has none to give.
int set_layout(Stream& stream, const char* name, const Array* array, const apio_layout* layout) {
  const auto found = stream.fields.find(name);
  const Layout* known = stream.find(layout);
  const int code = stream.collective(
      [&] {
        if (found == stream.fields.end() || known == nullptr) return;
        const Field& field = *found->second;
        if (array != nullptr && !known->blocks) require_like(field, *array, *known);
        if (array == nullptr && !field.moves && field.array.data != nullptr)
          refuse("field '{}' needs its array too", name);
        if (!field.locate && field.array.data != nullptr && known->particles != nullptr)
          refuse("field '{}' was not added with particles", name);
      },
      [&](bool sound) {
        return apio_set_layout(stream.handle, name, array != nullptr ? array->data : nullptr,
                               sound ? layout : nullptr);
      });
  if (code != APIO_OK) return code;
  const std::shared_ptr<Field>& field = found->second;
  unlist(field);
  if (array != nullptr) field->array = *array;
  field->layout = *known;
  enlist(field);
  return code;
}

int add(Stream& stream, const std::shared_ptr<Field>& field, const apio_layout* layout) {
  const int code = stream.collective(
      [&] {
        const Layout* known = stream.find(layout);
        if (known != nullptr) field->layout = *known;
        if (field->layout.blocks)
          refuse("the layout of field '{}' has blocks, and needs apio_add_block_field",
                 field->name);
        if (field->layout.particles != nullptr && !field->locate)
          field->locate = [&array = field->array] { return array; };
        field->components = known != nullptr ? fit(field->name, field->array, *known) : 1;
      },
      [&](bool sound) {
        const auto type = static_cast<apio_type>(field->array.type);
        const char* name = field->name.c_str();
        if (!sound) {
          return apio_add_field(
              stream.handle, name, nullptr, APIO_U8,
              field->layout.owns_nothing || field->layout.particles != nullptr ? 0 : 1, layout);
        }
        return field->locate ? apio_add_moving_field(stream.handle, name, locate, field.get(), type,
                                                     field->components, layout)
                             : apio_add_field(stream.handle, name, field->array.data, type,
                                              field->components, layout);
      });
  if (code == APIO_OK) enlist(stream.fields[field->name] = field);
  return code;
}

// For a field with no array to check, once libapio has returned `code` for it.
int keep(Stream& stream, const std::shared_ptr<Field>& field, const char* name, int type,
         int components, const apio_layout* layout, int code) {
  if (code != APIO_OK) return passed_on(code, stream.rank != 0);
  field->name = name;
  field->array.type = type;
  field->components = components;
  field->layout = *stream.find(layout);
  enlist(stream.fields[name] = field);
  return code;
}

}  // namespace

Reading::Reading() {
  reading = true;
}

Reading::~Reading() {
  reading = false;
}

extern "C" {

int shim_add_field(apio_stream* const* handle, const char* name, const Array* array,
                   apio_layout* const* layout) noexcept {
  const auto field = std::make_shared<Field>();
  field->name = name;
  field->array = *array;
  return add(stream_of(handle), field, *layout);
}

int shim_add_moving_field(apio_stream* const* handle, const char* name, Ask ask,
                          void (*forget)(void*), void* context,
                          apio_layout* const* layout) noexcept {
  const auto field = std::make_shared<Field>();
  field->name = name;
  field->moves = true;
  field->locate = [find = asking(ask, forget, context)] { return find(0); };
  field->array = field->locate();
  return add(stream_of(handle), field, *layout);
}

int shim_add_block_field(apio_stream* const* handle, const char* name, Ask ask,
                         void (*forget)(void*), void* context, int type, int components,
                         apio_layout* const* layout) noexcept {
  const auto field = std::make_shared<Field>();
  field->locate_block = asking(ask, forget, context);
  return keep(stream_of(handle), field, name, type, components, *layout,
              apio_add_block_field(*handle, name, locate_block, field.get(),
                                   static_cast<apio_type>(type), components, *layout));
}

int shim_add_device_field(apio_stream* const* handle, const char* name, apio_transfer fetch,
                          apio_transfer store, void* context, int type, int components,
                          apio_layout* const* layout) noexcept {
  return keep(stream_of(handle), std::make_shared<Field>(), name, type, components, *layout,
              apio_add_device_field(*handle, name, fetch, store, context,
                                    static_cast<apio_type>(type), components, *layout));
}

int shim_add_value(apio_stream* const* handle, const char* name, const Array* array) noexcept {
  return stream_of(handle).collective(
      [&] { require_contiguous(*array, fmt::format("the array of value '{}'", name)); },
      [&](bool sound) {
        return apio_add_value(*handle, name, sound ? array->data : nullptr,
                              static_cast<apio_type>(array->type),
                              sound ? as_int(product(array->shape())) : 1);
      });
}

int shim_set_layout(apio_stream* const* handle, const char* name, const Array* array,
                    apio_layout* const* layout) noexcept {
  return set_layout(stream_of(handle), name, array, *layout);
}

int shim_set_layout_alone(apio_stream* const* handle, const char* name,
                          apio_layout* const* layout) noexcept {
  return set_layout(stream_of(handle), name, nullptr, *layout);
}
}

}  // namespace apio::fortran
