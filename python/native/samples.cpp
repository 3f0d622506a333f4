#include "samples.hpp"

#include <sched.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/threads.hpp"

namespace apio::python {
namespace {

using base::Code;

// A thread for each share of at least this size hides the cost of the checksums.
constexpr std::size_t least_share = std::size_t{2} << 20;
constexpr int most_threads = 8;

std::int64_t count_shares(std::size_t size, std::int64_t rows) {
  cpu_set_t cores;
  const int usable = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return std::max<std::int64_t>(
      1, std::min<std::int64_t>(
             {usable, most_threads, rows, static_cast<std::int64_t>(size / least_share)}));
}

std::size_t find_array(const format::Reader& reader, const Wanted& wanted) {
  const auto field = reader.schema().find_field(wanted.field, wanted.level);
  if (!field) base::fail(Code::mismatch, "'{}' has no field '{}'", reader.path(), wanted.field);
  return wanted.ids ? reader.ids_of(reader.schema().arrays[*field].layout) : *field;
}

bool inside(const format::Samples& samples, const base::Shape& shape) {
  for (const base::Shape* each : {&samples.start, &samples.count, &samples.stride}) {
    if (each->size() != shape.size()) return false;
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (samples.start[axis] < 0 || samples.stride[axis] < 1 || samples.count[axis] < 1 ||
        samples.before(axis, shape[axis]) != samples.count[axis]) {
      return false;
    }
  }
  return true;
}

}  // namespace

format::Reader open_snapshot(const std::string& path, std::optional<std::uint64_t> identity) {
  format::Reader reader(path);
  if (identity && reader.header().identity() != *identity) {
    base::fail(Code::mismatch,
               "'{}' has been replaced since the series was opened; open the series again", path);
  }
  return reader;
}

void read_samples(format::Reader& reader, const Wanted& wanted, std::byte* out, std::size_t size) {
  const std::size_t index = find_array(reader, wanted);
  const format::Array& array = reader.schema().arrays[index];
  const format::Layout& layout = reader.schema().layout_of(index);
  const format::Samples& all = wanted.samples;
  if (!inside(all, layout.shape) || base::volume(all.count) * array.cell_size() != size) {
    base::fail(Code::mismatch, "field '{}' of '{}' has another shape or type than was expected",
               wanted.field, reader.path());
  }
  if (layout.sparse()) format::fill_with_no_data(array.type, out, size / size_of(array.type));

  const std::int64_t rows = all.count[0];
  const std::int64_t shares = count_shares(size, rows);
  const std::uint64_t identity = reader.header().identity();
  const std::string path = reader.path();
  base::share_out(shares, static_cast<int>(shares), [&](std::uint64_t number, int /*thread*/) {
    const auto share = static_cast<std::int64_t>(number);
    const std::int64_t first = rows * share / shares;
    format::Samples part = all;
    part.start[0] += first * all.stride[0];
    part.count[0] = (rows * (share + 1) / shares) - first;
    const format::Destination to{out + (size / rows * first), part.count,
                                 base::Shape(part.count.size())};
    if (share == 0) return reader.read_samples(index, part, to);
    format::Reader own = open_snapshot(path, identity);
    own.read_samples(find_array(own, wanted), part, to);
  });
}

}  // namespace apio::python
