#include "base/fields.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

template <class Use>
void for_each_row(const Field& field, const Use& use) {
  const Shape& first = field.memory_start;
  for (std::int64_t k = first[0]; k < first[0] + field.count[0]; ++k) {
    for (std::int64_t j = first[1]; j < first[1] + field.count[1]; ++j) {
      const std::int64_t cell = (k * field.memory_shape[1] + j) * field.memory_shape[2] + first[2];
      use(field.data + cell * field.components, field.count[2] * field.components);
    }
  }
}

}  // namespace

std::int64_t packed_size(const Field& field) {
  return field.count[0] * field.count[1] * field.count[2] * field.components;
}

void pack(const Field& field, double* to) {
  for_each_row(field,
               [&](const double* row, std::int64_t size) { to = std::copy_n(row, size, to); });
}

Field packed_at(const Field& field, const double* data) {
  Field packed = field;
  packed.data = data;
  packed.memory_shape = field.count;
  packed.memory_start = {};
  return packed;
}

std::uint64_t digest(const Field& field) {
  constexpr std::int64_t most_hashed = std::int64_t{2} << 20;
  const std::int64_t stride = packed_size(field) / most_hashed | 1;
  std::uint64_t sum = 0;
  std::int64_t rows = 0;
  for_each_row(field, [&](const double* row, std::int64_t size) {
    if (rows++ % stride == 0) sum = 3 * sum + XXH3_64bits(row, size * sizeof(double));
  });
  return sum;
}

std::vector<std::uint64_t> digests(const std::vector<Field>& fields) {
  std::vector<std::uint64_t> sums(fields.size());
  std::transform(fields.begin(), fields.end(), sums.begin(), digest);
  return sums;
}

double error_of_ten_bits(const Field& field) {
  std::vector<double> numbers(packed_size(field));
  pack(field, numbers.data());
  double greatest = 1e-100;
  for (const double number : numbers) greatest = std::max(greatest, std::abs(number));
  return std::ldexp(1, std::ilogb(greatest) - 11);
}

}  // namespace bench
