// The reader, in Fortran's order and bounds. After a failure, every list is empty.
#include <algorithm>

#include "outcome.hpp"
#include "streams.hpp"

namespace apio::fortran {
namespace {

// A failure of libapio's, which has printed it.
struct Failed {
  int code;
};

void check(int code) {
  if (code != APIO_OK) throw Failed{code};
}

template <class Work>
int reading(const Work& work) {
  try {
    return local(work);
  } catch (const Failed& failure) {
    return passed_on(failure.code, false);
  }
}

void require_at_most(std::int64_t largest, std::int64_t number) {
  if (number > largest || number < -largest - 1)
    refuse("{} needs a 64-bit integer to be returned in", number);
}

struct Stored {
  Stored(apio_reader* reader, const char* field) {
    check(apio_read_shape(reader, field, &ndims, shape.data(), &type, &components));
    shape.resize(ndims);
  }

  Axes shape = Axes(8);  // In C's order.
  int ndims = 0;
  apio_type type = APIO_F64;
  int components = 0;
};

}  // namespace

extern "C" {

int shim_read_open(int comm, const char* path, std::int64_t step, apio_reader** reader) noexcept {
  const int code = apio_read_open(to_c(comm), path, step, reader);
  if (code == APIO_OK) apio_read_set_language(*reader, APIO_LANGUAGE_FORTRAN);
  return passed_on(code, rank_in(to_c(comm)) != 0);
}

int shim_read_close(apio_reader** reader) noexcept {
  return passed_on(apio_read_close(std::exchange(*reader, nullptr)), false);
}

int shim_read_step(apio_reader* const* reader, std::int64_t largest, std::int64_t* step,
                   double* time) noexcept {
  *step = 0;
  return reading([&] {
    check(apio_read_step(*reader, step, time));
    require_at_most(largest, *step);
  });
}

int shim_read_steps(apio_reader* const* reader, std::int64_t largest, std::int64_t* count,
                    std::int64_t* steps) noexcept {
  *count = 0;
  return reading([&] {
    std::int64_t found = 0;
    const std::int64_t* all = nullptr;
    check(apio_read_steps(*reader, &found, &all));
    if (found > 0) require_at_most(largest, all[found - 1]);
    *count = found;
    if (steps != nullptr) std::copy_n(all, found, steps);
  });
}

int shim_read_names(apio_reader* const* reader, int kind, const char* of, int* length, int* count,
                    char* padded) noexcept {
  *length = *count = 0;
  return reading([&] {
    const char* const* names = nullptr;
    check(apio_read_names(*reader, static_cast<apio_names>(kind), of, count, &names));
    for (int i = 0; i < *count; ++i)
      *length = std::max(*length, static_cast<int>(std::strlen(names[i])));
    for (int i = 0; padded != nullptr && i < *count; ++i, padded += *length) {
      std::fill(std::copy_n(names[i], std::strlen(names[i]), padded), padded + *length, ' ');
    }
  });
}

int shim_read_shape(apio_reader* const* reader, const char* field, std::int64_t largest, int* ndims,
                    std::int64_t* shape, int* type, int* components) noexcept {
  *ndims = *type = *components = 0;
  return reading([&] {
    const Stored stored(*reader, field);
    for (const std::int64_t length : stored.shape) require_at_most(largest, length);
    std::reverse_copy(stored.shape.begin(), stored.shape.end(), shape);
    *ndims = stored.ndims;
    *type = stored.type;
    *components = stored.components;
  });
}

int shim_read_block(apio_reader* const* reader, const char* field, int level,
                    const CFI_cdesc_t* start, const CFI_cdesc_t* count, void* data, int type,
                    std::int64_t size) noexcept {
  return reading([&] {
    const Stored stored(*reader, field);
    Axes first = in_c_order(copy_of<std::int64_t>(start));
    const Axes counts = in_c_order(copy_of<std::int64_t>(count));
    if (first.size() != stored.shape.size() || counts.size() != first.size()) {
      refuse("start and count each need {} numbers for field '{}'", stored.ndims, field);
    }
    if (type != stored.type)
      refuse("the array has another type than field '{}' is stored with", field);
    if (product({product(counts), stored.components}) != size) {
      refuse("the array has {} elements, but count is {}, and field '{}' has {} components", size,
             describe(in_c_order(counts)), field, stored.components);
    }
    require_sane(first, "start");
    for (std::int64_t& index : first) --index;
    if (level == 0) return check(apio_read_box(*reader, field, first.data(), counts.data(), data));
    apio_block block{level, {}, {}};
    std::copy_n(first.begin(), std::min(first.size(), std::size(block.start)), block.start);
    std::copy_n(counts.begin(), std::min(first.size(), std::size(block.count)), block.count);
    check(apio_read_block(*reader, field, &block, data));
  });
}

int shim_read_blocks(apio_reader* const* reader, const char* field, std::int64_t largest,
                     int* ndims, std::int64_t* count, int* refinement, int* levels,
                     std::int64_t* starts, std::int64_t* counts) noexcept {
  *count = *ndims = *refinement = 0;
  return reading([&] {
    const int axes = Stored(*reader, field).ndims;
    std::int64_t found = 0;
    const apio_block* blocks = nullptr;
    check(apio_read_blocks(*reader, field, refinement, &found, &blocks));
    for (const apio_block* block = blocks; block != blocks + found; ++block) {
      if (levels != nullptr) *levels++ = block->level;
      for (int axis = axes; axis-- > 0;) {
        require_at_most(largest, block->start[axis] + block->count[axis]);
        if (starts != nullptr) *starts++ = block->start[axis] + 1;
        if (counts != nullptr) *counts++ = block->count[axis];
      }
    }
    *ndims = axes;
    *count = found;
  });
}

int shim_read_ids(apio_reader* const* reader, const char* field, std::int64_t largest,
                  std::int64_t start, std::int64_t count, std::int64_t* ids) noexcept {
  return reading([&] {
    require_sane({start}, "start");
    check(apio_read_ids(*reader, field, start - 1, count, ids));
    std::for_each_n(ids, count, [&](std::int64_t id) { require_at_most(largest, id); });
  });
}

int shim_read_axis(apio_reader* const* reader, const char* field, int dimension,
                   std::int64_t* count, double* coordinates) noexcept {
  *count = 0;
  return reading([&] {
    const Stored stored(*reader, field);
    if (dimension < 1 || dimension > stored.ndims)
      refuse("field '{}' has the dimensions 1 to {}, and not {}", field, stored.ndims, dimension);
    *count = stored.shape[stored.ndims - dimension];
    if (coordinates != nullptr)
      check(apio_read_axis(*reader, field, stored.ndims - dimension, coordinates));
  });
}

int shim_read_value(apio_reader* const* reader, const char* name, void* data, int type,
                    std::int64_t size) noexcept {
  return passed_on(apio_read_value(*reader, name, data, static_cast<apio_type>(type), as_int(size)),
                   false);
}

int shim_read_attribute(apio_reader* const* reader, const char* field, const char* key, void* data,
                        int type, std::int64_t size) noexcept {
  return passed_on(
      apio_read_attribute(*reader, field, key, data, static_cast<apio_type>(type), as_int(size)),
      false);
}

int shim_read_attribute_shape(apio_reader* const* reader, const char* field, const char* key,
                              int* type, int* count) noexcept {
  apio_type found = APIO_TEXT;
  *count = 0;
  const int code = apio_read_attribute_shape(*reader, field, key, &found, count);
  *type = found;
  return passed_on(code, false);
}

int shim_read_text(apio_reader* const* reader, const char* field, const char* key, int* length,
                   char* out) noexcept {
  *length = 0;
  return reading([&] {
    const char* text = nullptr;
    check(apio_read_text(*reader, field, key, &text));
    *length = static_cast<int>(std::strlen(text));
    if (out != nullptr) std::copy_n(text, *length, out);
  });
}
}

}  // namespace apio::fortran
