#include "steer/live_source.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <thread>

#include "format/tiles.hpp"
#include "parallel/plan.hpp"

namespace apio::steer {
namespace {

using Bytes = std::vector<std::uint8_t>;
using nlohmann::json;

constexpr int tag = 0;
// Cells of a device field that are further apart than this are fetched apart.
constexpr std::uint64_t widest_gap = std::uint64_t{64} << 10;

void send(MPI_Comm comm, int rank, const Bytes& bytes) {
  MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, tag, comm);
}

// A level's cells are `scale` times as large as the samples'.
Indices indices_of(const format::Samples& samples, std::int64_t scale) {
  Indices indices(samples.count.size());
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    for (std::int64_t i = 0; i < samples.count[axis]; ++i)
      indices[axis].push_back((samples.start[axis] + i * samples.stride[axis]) / scale);
  }
  return indices;
}

base::Shape counts_of(const Indices& indices) {
  base::Shape counts;
  for (const base::Shape& along : indices)
    counts.push_back(static_cast<std::int64_t>(along.size()));
  return counts;
}

// Calls `visit` with the first cell of each of the box's rows.
template <class Visit>
void for_each_row(const base::Box& box, const Visit& visit) {
  base::Shape row(box.count.size(), 1);
  row.back() = box.count.back();
  format::for_each_tile(format::whole(box.count), row, [&](const base::Box& each) {
    visit(each.start);
    return true;
  });
}

// The number of each cell in the local array.
base::Shape cells_of(const runtime::LocalArray& local, const Indices& indices) {
  base::Shape cells;
  for_each_row(format::whole(counts_of(indices)), [&](const base::Shape& row) {
    std::int64_t first = 0;
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
      first = first * local.shape[axis] + local.box.start[axis] +
              (axis + 1 < indices.size() ? indices[axis][row[axis]] : 0);
    }
    for (const std::int64_t index : indices.back()) cells.push_back(first + index);
  });
  return cells;
}

void fetch_cells(const runtime::Field& field, const base::Shape& cells, std::uint8_t* out) {
  const std::uint64_t size = field.cell_size();
  std::vector<std::byte> span;
  for (std::size_t first = 0, end = 1; first < cells.size(); first = end++) {
    while (end < cells.size() && cells[end] >= cells[end - 1] &&
           (cells[end] - cells[end - 1]) * size <= widest_gap &&
           (cells[end] - cells[first] + 1) * size <= runtime::largest_transfer) {
      ++end;
    }
    span.resize((cells[end - 1] - cells[first] + 1) * size);
    field.address.device->get(field.name, cells[first] * size, span.size(), span.data());
    for (std::size_t i = first; i < end; ++i)
      std::memcpy(out + i * size, &span[(cells[i] - cells[first]) * size], size);
  }
}

// The indices count from the block's start.
void append_cells(const runtime::Field& field, std::size_t block, const Indices& indices,
                  Bytes& out) {
  const runtime::Block& its = field.layout->blocks[block];
  const base::Shape cells =
      field.layout->particles != nullptr ? indices.front() : cells_of(*its.local, indices);
  const std::size_t size = field.cell_size();
  out.resize(out.size() + cells.size() * size);
  std::uint8_t* to = out.data() + out.size() - cells.size() * size;
  if (field.address.device) return fetch_cells(field, cells, to);
  const std::byte* array = field.array(block);
  for (std::size_t i = 0; i < cells.size(); ++i)
    std::memcpy(to + i * size, array + cells[i] * size, size);
}

void append_ids(const runtime::Layout& layout, const base::Shape& entries, Bytes& out) {
  for (const std::int64_t entry : entries) {
    const std::int64_t id = layout.ids.empty() ? layout.box().start[0] + entry : layout.ids[entry];
    out.resize(out.size() + sizeof id);
    std::memcpy(out.data() + out.size() - sizeof id, &id, sizeof id);
  }
}

// Copies a packed piece to its place in an array of that shape, and returns where it ends.
const std::uint8_t* put_piece(const std::uint8_t* from, const base::Box& piece,
                              const base::Shape& shape, std::size_t cell_size, std::byte* out) {
  const std::size_t length = piece.count.back() * cell_size;
  for_each_row(piece, [&](const base::Shape& row) {
    std::int64_t cell = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      cell = cell * shape[axis] + piece.start[axis] + row[axis];
    std::memcpy(out + cell * cell_size, from, length);
    from += length;
  });
  return from;
}

}  // namespace

std::size_t Holder::find_block(const runtime::Layout& layout, int level, const base::Shape& start) {
  if (!layout.global.sparse()) return 0;
  auto& known = blocks_[&layout];
  for (std::size_t i = known.size(); i < layout.blocks.size(); ++i)
    known[{layout.blocks[i].level, layout.blocks[i].box.start}] = i;
  return known.at({level, start});
}

Bytes Holder::reply_to(const Bytes& request) {
  Bytes cells;
  const auto failure = base::attempt([&] {
    const json asked = json::from_cbor(request);
    const runtime::Field& field = contents_.fields()[asked.at("field").get<std::size_t>()];
    for (const json& piece : asked.at("pieces")) {
      const auto indices = piece.at("indices").get<Indices>();
      if (asked.at("ids").get<bool>()) {
        append_ids(*field.layout, indices.front(), cells);
      } else {
        append_cells(field, find_block(*field.layout, asked.at("level"), piece.at("start")),
                     indices, cells);
      }
    }
  });
  return json::to_cbor(failure ? json(failure->what()) : json::binary(cells));
}

void Holder::serve(MPI_Comm comm) {
  MPI_Request end = MPI_REQUEST_NULL;
  MPI_Ibarrier(comm, &end);
  while (!mpi::done(end)) {
    if (mpi::waiting(comm, 0, tag)) send(comm, 0, reply_to(mpi::receive(comm, 0, tag)));
    std::this_thread::yield();
  }
  MPI_Barrier(comm);  // Or this rank might yet answer the next window's request from this step.
}

LiveSource::~LiveSource() {
  MPI_Request end = MPI_REQUEST_NULL;
  MPI_Ibarrier(comm_, &end);
  while (!mpi::done(end)) std::this_thread::yield();
  MPI_Barrier(comm_);
}

void LiveSource::describe(const storage::Path& directory, std::int64_t step, double time,
                          const std::string& name) {
  path_ = (directory / fmt::format("(step {})", step)).text();
  header_.step = step;
  header_.time = time;
  header_.own_checksum = base::checksum(name.data(), name.size()) | 1U;
  schema_ = runtime::schema_of(contents_);
  std::map<std::size_t, std::size_t> field_on;  // By layout.
  std::size_t next = 0;
  for (format::Array& array : schema_.arrays) {
    if (array.holds_ids()) {
      fields_.push_back(field_on.at(array.layout));
      continue;
    }
    fields_.push_back(schema_.layouts[array.layout].level == 0 ? next++ : next - 1);
    field_on[array.layout] = fields_.back();
    array.type = contents_.fields()[fields_.back()].type;
  }
}

std::vector<std::byte> LiveSource::read_value(std::size_t index) {
  const runtime::Value& value = contents_.values()[index];
  const auto* first = static_cast<const std::byte*>(value.data);
  return {first, first + value.stored.size()};
}

std::vector<std::size_t> LiveSource::boxes_near(std::size_t layout, const Indices& indices) {
  const format::Layout& its = schema_.layouts[layout];
  if (!its.sparse()) {
    std::vector<std::size_t> all(its.box_count());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  base::Box hull;
  for (const base::Shape& along : indices) {
    hull.start.push_back(along.front());
    hull.count.push_back(along.back() - along.front() + 1);
  }
  return box_indices_.try_emplace(layout, its).first->second.find(hull);
}

void LiveSource::pick(std::size_t array, const Indices& indices, std::byte* out) {
  const base::Shape shape = counts_of(indices);
  if (base::volume(shape) == 0) return;
  const format::Array& stored = schema_.arrays[array];
  const format::Layout& layout = schema_.layout_of(array);
  std::map<int, json> pieces;  // By rank, as is the next.
  std::map<int, std::vector<base::Box>> places;
  for (const std::size_t number : boxes_near(stored.layout, indices)) {
    const base::Box box = layout.box(number);
    base::Box place;
    Indices inside;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const base::Shape& all = indices[axis];
      const auto first = std::lower_bound(all.begin(), all.end(), box.start[axis]);
      const auto end = std::lower_bound(first, all.end(), box.start[axis] + box.count[axis]);
      place.start.push_back(first - all.begin());
      place.count.push_back(end - first);
      for (std::int64_t& index : inside.emplace_back(first, end)) index -= box.start[axis];
    }
    if (base::volume(place.count) == 0) continue;
    const auto rank = static_cast<int>(layout.owner(number));
    pieces[rank].push_back({{"start", box.start}, {"indices", inside}});
    places[rank].push_back(place);
  }
  std::map<int, Bytes> messages;
  for (auto& [rank, its] : pieces) {
    messages[rank] = json::to_cbor({{"field", fields_[array]},
                                    {"ids", stored.holds_ids()},
                                    {"level", layout.level},
                                    {"pieces", std::move(its)}});
  }
  // Every reply is received before any is looked at, so that a failure leaves no rank waiting.
  for (const auto& [rank, request] : messages) {
    if (rank != 0) send(comm_, rank, request);
  }
  for (auto& [rank, bytes] : messages)
    bytes = rank == 0 ? own_.reply_to(bytes) : mpi::receive(comm_, rank, tag);
  for (const auto& [rank, bytes] : messages) {
    const json reply = json::from_cbor(bytes);
    if (!reply.is_binary())
      base::fail(base::Code::system, "on rank {}: {}", rank, reply.get<std::string>());
    const std::uint8_t* from = reply.get_binary().data();
    for (const base::Box& place : places[rank])
      from = put_piece(from, place, shape, stored.cell_size(), out);
  }
}

void LiveSource::read(std::size_t array, const format::Samples& samples, std::byte* out) {
  pick(array, indices_of(samples, 1), out);
}

void LiveSource::gather(std::size_t array, const std::int64_t* entries, std::size_t count,
                        std::byte* out) {
  pick(array, {base::Shape(entries, entries + count)}, out);
}

void LiveSource::read_finest(std::size_t array, const format::Samples& samples, std::byte* out) {
  const format::Array& stored = schema_.arrays[array];
  format::fill_with_no_data(stored.type, out, base::volume(samples.count) * stored.components);
  const std::size_t end = array + schema_.levels_of(array);
  for (std::size_t level = array; level < end; ++level) {
    const std::int64_t scale =
        schema_.layout_of(end - 1).shape[0] / schema_.layout_of(level).shape[0];
    pick(level, indices_of(samples, scale), out);
  }
}

}  // namespace apio::steer
