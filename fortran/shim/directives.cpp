// FU and LU. In C they name an address; in Fortran an array, which may hold several fields, or be
// only a part of one.
#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "fields.hpp"
#include "outcome.hpp"
#include "windows/moving_index.hpp"

namespace apio::fortran {
namespace {

struct Shared {
  std::mutex mutex;  // Guards the rest. Never held in libapio.
  std::multimap<const std::byte*, const Array*> fixed;
  std::vector<const Field*> moving;
  std::optional<windows::MovingIndex> places;  // Of `moving`. Made again after that has changed.
  std::set<std::string> segments;
};

// Never destroyed: libapio keeps the names of segments.
Shared& shared() {
  static auto* const instance = new Shared;
  return *instance;
}

// Where fields start inside `array`, each with the end of the longest there. Its own start is
// always one, for fields that were added from C.
std::map<const std::byte*, const std::byte*> fields_inside(const Array& array) {
  std::map<const std::byte*, const std::byte*> found{{array.data, array.data}};
  const auto note = [&](const Array& field) {
    if (field.data < array.begin() || field.data >= array.end()) return;
    const std::byte*& end = found[field.data];
    end = std::max<const std::byte*>(end, field.end());
  };
  const std::lock_guard<std::mutex> lock(shared().mutex);
  const auto last = shared().fixed.lower_bound(array.end());
  for (auto at = shared().fixed.lower_bound(array.begin()); at != last; ++at) {
    note(*at->second);
  }
  const std::vector<const Field*>& moving = shared().moving;
  if (!shared().places) {
    shared().places.emplace(moving.size(), [&moving](std::size_t which) -> const void* {
      return moving[which]->in_use ? moving[which]->locate().data : nullptr;
    });
  }
  std::vector<std::size_t> inside;
  shared().places->find({array.begin(), static_cast<std::uint64_t>(array.end() - array.begin())},
                        inside);
  for (const std::size_t which : inside) note(moving[which]->locate());
  return found;
}

// The mutex must be held.
void forget(const Array& array) {
  for (auto [at, last] = shared().fixed.equal_range(array.data); at != last;) {
    at = at->second == &array ? shared().fixed.erase(at) : std::next(at);
  }
}

}  // namespace

void note_block(Field& field, std::size_t block, const Array& array) {
  Array& known = field.blocks[block];
  if (known.data == array.data) return;
  const std::lock_guard<std::mutex> lock(shared().mutex);
  forget(known);
  known = array;
  shared().fixed.emplace(array.data, &known);
}

void enlist(const std::shared_ptr<Field>& field) {
  const std::lock_guard<std::mutex> lock(shared().mutex);
  if (field->locate) {
    shared().moving.push_back(field.get());
    shared().places.reset();
  } else if (field->layout.blocks) {
    field->blocks.assign(field->layout.blocks->size(), Array{});
  } else if (!field->layout.owns_nothing && field->array.data != nullptr) {
    shared().fixed.emplace(field->array.data, &field->array);
  }
}

void unlist(const std::shared_ptr<Field>& field) {
  const std::lock_guard<std::mutex> lock(shared().mutex);
  auto& moving = shared().moving;
  moving.erase(std::remove(moving.begin(), moving.end(), field.get()), moving.end());
  shared().places.reset();
  forget(field->array);
  for (const Array& block : field->blocks) forget(block);
}

extern "C" {

// It releases even what it refuses, since a caller who takes the code may go on to change it.
int shim_iwait(const Array* array) noexcept {
  if (array->data == nullptr) return APIO_OK;
  for (const auto& [start, end] : fields_inside(*array)) apio_iwait(start);
  return local([&] { require_contiguous(*array, "the array of apio_iwait"); });
}

int shim_iwrite(const Array* array) noexcept {
  if (array->begin() == array->end()) return APIO_OK;
  return local([&] {
    require_contiguous(*array, "the array of apio_iwrite");
    for (const auto& [start, end] : fields_inside(*array)) {
      if (end <= array->end()) apio_iwrite(start);
    }
  });
}

int shim_segment(const char* name) noexcept {
  if (name != nullptr) {
    const std::lock_guard<std::mutex> lock(shared().mutex);
    name = shared().segments.emplace(name).first->c_str();
  }
  return apio_segment(name);
}
}

}  // namespace apio::fortran
