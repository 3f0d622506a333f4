// The C API of the reader.
#include <apio/apio.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "api/handles.hpp"
#include "base/process_wide.hpp"
#include "parallel/snapshot_reader.hpp"

struct apio_reader {
  std::unique_ptr<apio::runtime::SnapshotReader> snapshot;
  bool fortran = false;
};

namespace {

using apio::base::Code;
using apio::base::Failure;
using apio::runtime::give_error;
using apio::runtime::SnapshotReader;

struct OpenReaders {
  std::mutex mutex;  // Guards `all`.
  std::set<const apio_reader*> all;
};

OpenReaders& open_readers() {
  return apio::base::process_wide<OpenReaders>();
}

template <class Work>
int with_reader(apio_reader* reader, const Work& work) noexcept {
  const apio::runtime::CallScope scope;
  const auto failure = apio::base::attempt([&] {
    if (const std::lock_guard lock(open_readers().mutex); open_readers().all.count(reader) == 0) {
      apio::base::fail(Code::argument, "the reader is NULL, or is closed");
    }
    const apio::format::AxisOrder order(reader->fortran);
    work(*reader->snapshot);
  });
  return failure ? give_error(*failure, true) : APIO_OK;
}

// The caller may pass NULL for any result that it does not want.
template <class Result, class Value>
void give(Result* result, const Value& value) {
  if (result != nullptr) *result = static_cast<Result>(value);
}

apio_type type_of(const SnapshotReader::Shape& found) {
  return found.type ? static_cast<apio_type>(*found.type) : APIO_TEXT;
}

}  // namespace

int apio_read_open(MPI_Comm comm, const char* path, int64_t step, apio_reader** reader) {
  give(reader, nullptr);
  const apio::runtime::CallScope scope;
  if (const auto failure =
          apio::base::attempt([&] { apio::runtime::check_communicator(comm, "apio_read_open"); })) {
    return give_error(*failure, true);
  }
  apio::mpi::Team team(comm, "");
  const auto failure = apio::base::attempt([&] {
    team.enter("apio_read_open");
    team.together([&] {
      if (reader == nullptr) apio::base::fail(Code::argument, "the pointer for the result is NULL");
    });
    auto made = std::make_unique<apio_reader>(apio_reader{SnapshotReader::open(team, path, step)});
    if (!made->snapshot) return;
    const std::lock_guard lock(open_readers().mutex);
    open_readers().all.insert(made.get());
    *reader = made.release();
  });
  if (failure) return apio::runtime::give_team_error(team, *failure);
  if (*reader != nullptr) return APIO_OK;
  give_error(Failure(Code::argument, fmt::format("'{}' has no snapshot", path)), false);
  return APIO_NO_SNAPSHOT;
}

int apio_read_close(apio_reader* reader) {
  if (reader == nullptr) return APIO_OK;
  return with_reader(reader, [&](SnapshotReader&) {
    const std::lock_guard lock(open_readers().mutex);
    open_readers().all.erase(reader);
    delete reader;
  });
}

int apio_read_set_language(apio_reader* reader, int language) {
  return with_reader(reader,
                     [&](SnapshotReader&) { reader->fortran = language == APIO_LANGUAGE_FORTRAN; });
}

int apio_read_step(apio_reader* reader, int64_t* step, double* time) {
  return with_reader(reader, [&](SnapshotReader& r) {
    give(step, r.header().step);
    give(time, r.header().time);
  });
}

int apio_read_steps(apio_reader* reader, int64_t* count, const int64_t** steps) {
  return with_reader(reader, [&](SnapshotReader& r) {
    give(count, r.steps().size());
    give(steps, r.steps().data());
  });
}

int apio_read_names(apio_reader* reader, apio_names kind, const char* of, int* count,
                    const char* const** names) {
  return with_reader(reader, [&](SnapshotReader& r) {
    const std::vector<const char*>& found = r.names(kind, of);
    give(count, found.size());
    give(names, found.data());
  });
}

int apio_read_shape(apio_reader* reader, const char* field, int* ndims, int64_t shape[8],
                    apio_type* type, int* components) {
  return with_reader(reader, [&](SnapshotReader& r) {
    const SnapshotReader::Shape found = r.shape(field);
    give(ndims, found.shape.size());
    if (shape != nullptr) std::copy(found.shape.begin(), found.shape.end(), shape);
    give(type, type_of(found));
    give(components, found.components);
  });
}

int apio_read_box(apio_reader* reader, const char* field, const int64_t* start,
                  const int64_t* count, void* data) {
  return with_reader(reader, [&](SnapshotReader& r) { r.box(field, 0, start, count, data); });
}

int apio_read_blocks(apio_reader* reader, const char* field, int* refinement, int64_t* count,
                     const apio_block** blocks) {
  return with_reader(reader, [&](SnapshotReader& r) {
    int factor = 0;
    const std::vector<apio_block>& found = r.blocks(field, factor);
    give(refinement, factor);
    give(count, found.size());
    give(blocks, found.data());
  });
}

int apio_read_block(apio_reader* reader, const char* field, const apio_block* block, void* data) {
  return with_reader(reader, [&](SnapshotReader& r) {
    if (block == nullptr) apio::base::fail(Code::argument, "the block is NULL");
    if (r.shape(field).shape.size() > std::size(block->start)) {
      apio::base::fail(Code::argument, "field '{}' has more axes than a block", field);
    }
    r.box(field, block->level, block->start, block->count, data);
  });
}

int apio_read_ids(apio_reader* reader, const char* field, int64_t start, int64_t count,
                  int64_t* ids) {
  return with_reader(reader, [&](SnapshotReader& r) { r.ids(field, start, count, ids); });
}

int apio_read_axis(apio_reader* reader, const char* field, int axis, double* coordinates) {
  return with_reader(reader, [&](SnapshotReader& r) { r.axis(field, axis, coordinates); });
}

int apio_read_value(apio_reader* reader, const char* name, void* data, apio_type type, int count) {
  return with_reader(reader, [&](SnapshotReader& r) { r.value(name, data, type, count); });
}

int apio_read_attribute_shape(apio_reader* reader, const char* field, const char* key,
                              apio_type* type, int* count) {
  return with_reader(reader, [&](SnapshotReader& r) {
    const SnapshotReader::Shape found = r.attribute_shape(field, key);
    give(type, type_of(found));
    give(count, found.shape[0]);
  });
}

int apio_read_attribute(apio_reader* reader, const char* field, const char* key, void* data,
                        apio_type type, int count) {
  return with_reader(reader,
                     [&](SnapshotReader& r) { r.attribute(field, key, data, type, count); });
}

int apio_read_text(apio_reader* reader, const char* field, const char* key, const char** text) {
  return with_reader(reader, [&](SnapshotReader& r) { give(text, r.text(field, key)); });
}
