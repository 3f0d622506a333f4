// The C API: each function converts its arguments and calls one method.
#include <apio/apio.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "api/handles.hpp"
#include "base/pages.hpp"
#include "fields/marks.hpp"
#include "learn/sites.hpp"
#include "trace/segments.hpp"

namespace {

using apio::base::Code;
using apio::base::Failure;
using apio::runtime::CallKind;
using apio::runtime::check_communicator;
using apio::runtime::give_error;
using apio::runtime::Language;
using apio::runtime::Layout;
using apio::runtime::Marks;
using apio::runtime::Stream;
using apio::runtime::with_stream;
using apio::trace::SegmentPause;

static_assert(APIO_ERR_ARGUMENT == static_cast<int>(Code::argument) &&
              APIO_ERR_EXISTS == static_cast<int>(Code::exists));
static_assert(APIO_LANGUAGE_C == static_cast<int>(Language::c) &&
              APIO_LANGUAGE_CXX == static_cast<int>(Language::cxx) &&
              APIO_LANGUAGE_FORTRAN == static_cast<int>(Language::fortran) &&
              APIO_LANGUAGE_PYTHON == static_cast<int>(Language::python));
static_assert(APIO_LATEST == apio::runtime::latest);
static_assert(APIO_F32 == static_cast<int>(apio::format::Type::f32) &&
              APIO_U8 == static_cast<int>(apio::format::Type::u8));

apio_layout* to_handle(const Layout* layout) {
  return reinterpret_cast<apio_layout*>(const_cast<Layout*>(layout));
}

const Layout* from_handle(const apio_layout* layout) {
  return reinterpret_cast<const Layout*>(layout);
}

// If an FU fails, its array is not released, and the solver is about to change it. So this aborts.
template <class Work>
void or_die(const Work& work) {
  if (const auto failure = apio::base::attempt(work)) {
    apio::base::say("", "fatal error", failure->what());
    std::abort();
  }
}

template <class Restore>
int restore_by(apio_stream* stream, int64_t* step, double* time, const Restore& restore) {
  std::optional<apio::runtime::Moment> moment;
  const int code = with_stream(stream, CallKind::restore, [&](Stream& s) { moment = restore(s); });
  if (!moment) return code == APIO_OK ? APIO_NO_SNAPSHOT : code;
  if (step != nullptr) *step = moment->step;
  if (time != nullptr) *time = moment->time;
  return APIO_OK;
}

constexpr std::size_t huge_page_size = std::size_t{2} << 20;

// Lies just below the memory that apio_alloc returns.
struct Allocation {
  void* block;
  std::size_t size;
};

}  // namespace

int apio_split(MPI_Comm comm, const char* options, MPI_Comm* solver) {
  if (solver != nullptr) *solver = MPI_COMM_NULL;
  const apio::runtime::CallScope scope;
  int code = APIO_OK;
  const auto failure = apio::base::attempt([&] {
    check_communicator(comm, "apio_split");
    code = apio::runtime::split(comm, options, solver);
  });
  return failure ? give_error(*failure, true) : code;
}

int apio_open(MPI_Comm comm, const char* directory, const char* options, apio_stream** stream) {
  if (stream != nullptr) *stream = nullptr;
  const apio::runtime::CallScope scope;
  const auto entered = apio::runtime::Clock::now();
  std::unique_ptr<Stream> made;
  const auto failure = apio::base::attempt([&] {
    check_communicator(comm, "apio_open");
    made = std::make_unique<Stream>(comm, directory, entered);
  });
  if (failure) return give_error(*failure, true);
  const apio::runtime::CallTimer timer(made->call_times(), CallKind::open, entered);
  try {
    made->open(directory, options, stream);
  } catch (...) {
    return apio::runtime::give_current_error(*made);
  }
  *stream = apio::runtime::adopt(std::move(made));
  return APIO_OK;
}

int apio_set_language(apio_stream* stream, int language) {
  if (const int code = apio::runtime::check_usable(stream); code != APIO_OK) return code;
  if (language < APIO_LANGUAGE_C || language > APIO_LANGUAGE_PYTHON) {
    return give_error(Failure(Code::argument, "the language is not an APIO_LANGUAGE_ value"), true);
  }
  stream->stream->set_language(static_cast<Language>(language));
  return APIO_OK;
}

int apio_close(apio_stream* stream) {
  return apio::runtime::close(stream);
}

int apio_abandon(apio_stream* stream) {
  return apio::runtime::abandon(stream);
}

int apio_box_layout(apio_stream* stream, int ndims, const int64_t* global_shape,
                    const int64_t* start, const int64_t* count, const int64_t* memory_shape,
                    const int64_t* memory_start, apio_layout** layout) {
  if (layout != nullptr) *layout = nullptr;
  return with_stream(stream, CallKind::layouts, [&](Stream& s) {
    *layout = to_handle(
        s.box_layout({ndims, global_shape, start, count, memory_shape, memory_start}, layout));
  });
}

int apio_list_layout(apio_stream* stream, int64_t count, const int64_t* global_ids,
                     apio_layout** layout) {
  if (layout != nullptr) *layout = nullptr;
  return with_stream(stream, CallKind::layouts, [&](Stream& s) {
    *layout = to_handle(s.list_layout(count, global_ids, layout));
  });
}

int apio_particle_layout(apio_stream* stream, const int64_t* count, apio_layout** layout) {
  if (layout != nullptr) *layout = nullptr;
  return with_stream(stream, CallKind::layouts,
                     [&](Stream& s) { *layout = to_handle(s.particle_layout(count, layout)); });
}

int apio_block_layout(apio_stream* stream, int ndims, const int64_t* global_shape, int refinement,
                      const int64_t* ghosts, int64_t count, const apio_block* blocks,
                      apio_layout** layout) {
  if (layout != nullptr) *layout = nullptr;
  return with_stream(stream, CallKind::layouts, [&](Stream& s) {
    *layout =
        to_handle(s.block_layout({ndims, global_shape, refinement, ghosts, count, blocks}, layout));
  });
}

int apio_mesh_from_field(apio_stream* stream, const apio_layout* layout, const char* positions) {
  return with_stream(stream, CallKind::meshes,
                     [&](Stream& s) { s.mesh_from_field(from_handle(layout), positions); });
}

int apio_uniform_mesh(apio_stream* stream, const apio_layout* layout, apio_center center,
                      const double* origin, const double* spacing) {
  return with_stream(stream, CallKind::meshes, [&](Stream& s) {
    s.uniform_mesh(from_handle(layout), center, origin, spacing);
  });
}

int apio_rectilinear_mesh(apio_stream* stream, const apio_layout* layout, apio_center center,
                          const double* const* coordinates) {
  return with_stream(stream, CallKind::meshes, [&](Stream& s) {
    s.rectilinear_mesh(from_handle(layout), center, coordinates);
  });
}

int apio_unstructured_mesh(apio_stream* stream, const apio_layout* points, int ndims,
                           const double* coordinates, const apio_layout* cells, const int* shapes,
                           const int64_t* corners) {
  return with_stream(stream, CallKind::meshes, [&](Stream& s) {
    s.unstructured_mesh(
        {from_handle(points), ndims, coordinates, from_handle(cells), shapes, corners});
  });
}

int apio_add_field(apio_stream* stream, const char* name, void* data, apio_type type,
                   int components, const apio_layout* layout) {
  return with_stream(stream, CallKind::layouts, [&](Stream& s) {
    s.add_field("apio_add_field", name, {data, nullptr, nullptr, false}, type, components,
                from_handle(layout));
  });
}

int apio_add_moving_field(apio_stream* stream, const char* name, void* (*locate)(void* context),
                          void* context, apio_type type, int components,
                          const apio_layout* layout) {
  return with_stream(stream, CallKind::layouts, [&](Stream& s) {
    s.add_field("apio_add_field", name, {nullptr, locate, context, true}, type, components,
                from_handle(layout));
  });
}

int apio_add_block_field(apio_stream* stream, const char* name,
                         void* (*locate)(void* context, int64_t block), void* context,
                         apio_type type, int components, const apio_layout* layout) {
  return with_stream(stream, CallKind::layouts, [&](Stream& s) {
    s.add_field("apio_add_block_field", name, {nullptr, nullptr, context, false, locate, true},
                type, components, from_handle(layout));
  });
}

int apio_add_device_field(apio_stream* stream, const char* name, apio_transfer fetch,
                          apio_transfer store, void* context, apio_type type, int components,
                          const apio_layout* layout) {
  apio::runtime::Address address;
  address.device = {fetch, store, context};
  return with_stream(stream, CallKind::layouts, [&](Stream& s) {
    s.add_field("apio_add_device_field", name, address, type, components, from_handle(layout));
  });
}

int apio_set_attribute(apio_stream* stream, const char* field, const char* key, const void* data,
                       apio_type type, int count) {
  return with_stream(stream, CallKind::layouts, [&](Stream& s) {
    s.set_attribute({field, key, data, static_cast<int>(type), count});
  });
}

int apio_set_text(apio_stream* stream, const char* field, const char* key, const char* text) {
  return with_stream(stream, CallKind::layouts,
                     [&](Stream& s) { s.set_attribute({field, key, text, std::nullopt, 0}); });
}

int apio_name_components(apio_stream* stream, const char* field, const char* const* names) {
  return with_stream(stream, CallKind::layouts,
                     [&](Stream& s) { s.name_components(field, names); });
}

int apio_add_vector(apio_stream* stream, const char* name, int count, const char* const* fields) {
  return with_stream(stream, CallKind::layouts,
                     [&](Stream& s) { s.add_vector(name, count, fields); });
}

int apio_add_value(apio_stream* stream, const char* name, void* data, apio_type type, int count) {
  return with_stream(stream, CallKind::layouts,
                     [&](Stream& s) { s.add_value(name, data, type, count); });
}

int apio_add_control(apio_stream* stream, const char* name, double* value) {
  return with_stream(stream, CallKind::layouts, [&](Stream& s) { s.add_control(name, value); });
}

int apio_set_layout(apio_stream* stream, const char* name, void* data, const apio_layout* layout) {
  return with_stream(stream, CallKind::layouts,
                     [&](Stream& s) { s.set_layout(name, data, from_handle(layout)); });
}

int apio_free_layout(apio_stream* stream, apio_layout* layout) {
  return with_stream(stream, CallKind::layouts,
                     [&](Stream& s) { s.free_layout(from_handle(layout)); });
}

int apio_restore(apio_stream* stream, int64_t wanted_step, int64_t* step, double* time) {
  return restore_by(stream, step, time, [&](Stream& s) { return s.restore(wanted_step); });
}

int apio_restore_from(apio_stream* stream, const char* path, int64_t wanted_step, int64_t* step,
                      double* time) {
  return restore_by(stream, step, time,
                    [&](Stream& s) { return s.restore_from(path, wanted_step); });
}

int apio_begin_step(apio_stream* stream, int64_t step, double time) {
  return with_stream(stream, CallKind::steps, [&](Stream& s) {
    s.begin_step(step, time);
    apio::runtime::drive_all();
  });
}

int apio_request_snapshot(apio_stream* stream) {
  return with_stream(stream, CallKind::steps, [](Stream& s) { s.request_snapshot(); });
}

// It is local, so its misuse must not wait for the root's message, as with_stream's errors do.
int apio_snapshot_due(apio_stream* stream, int* due) {
  if (due != nullptr) *due = 0;
  if (const int code = apio::runtime::check_usable(stream); code != APIO_OK) return code;
  const auto failure = apio::base::attempt([&] {
    if (due == nullptr) apio::base::fail(Code::argument, "the pointer for the result is NULL");
    *due = stream->stream->snapshot_due() ? 1 : 0;
  });
  if (!failure) return APIO_OK;
  const apio::mpi::Team& team = stream->stream->team();
  if (stream->stream->options().on_error == apio::OnError::abort) team.abort(*failure);
  return give_error(*failure, true, team.stream_name());
}

int apio_end_step(apio_stream* stream) {
  return with_stream(stream, CallKind::steps, [](Stream& s) {
    s.end_step();
    apio::runtime::drive_all();
  });
}

int apio_stop_requested(apio_stream* stream, int* stop) {
  if (stop == nullptr)
    return give_error(Failure(Code::argument, "the pointer for the result is NULL"), true);
  *stop = 0;
  return with_stream(stream, CallKind::steps,
                     [&](Stream& s) { *stop = s.stop_requested() ? 1 : 0; });
}

int apio_rewind_requested(apio_stream* stream, int64_t* step) {
  if (step == nullptr)
    return give_error(Failure(Code::argument, "the pointer for the result is NULL"), true);
  *step = -1;
  return with_stream(stream, CallKind::steps,
                     [&](Stream& s) { *step = s.rewind_requested().value_or(-1); });
}

int apio_flush(apio_stream* stream) {
  return with_stream(stream, CallKind::flush, [](Stream& s) { s.flush(); });
}

int apio_release(apio_stream* stream) {
  if (apio::runtime::closed(stream)) return APIO_OK;
  return with_stream(stream, CallKind::steps, [](Stream& s) { s.release(); });
}

int apio_iwait(const void* data) {
  or_die([&] {
    const SegmentPause pause;
    Marks::iwait(data);
  });
  return APIO_OK;
}

int apio_iwrite(const void* data) {
  // A field that could not be queued is taken at the end of the step.
  apio::base::attempt([&] { Marks::iwrite(data); });
  return APIO_OK;
}

int apio_segment(const char* name) {
  // If memory runs out, the segment is left out of the report.
  apio::base::attempt([&] {
    apio::learn::segment(name);
    apio::trace::switch_segment(name);
  });
  return APIO_OK;
}

void apio_iwait_field(const char* field) {
  or_die([&] {
    const SegmentPause pause;
    Marks::iwait_field(field);
  });
}

void apio_iwrite_field(const char* field) {
  apio::base::attempt([&] { Marks::iwrite_field(field); });
}

void apio_learned_fu(const char* field, unsigned mark, unsigned nth) {
  or_die([&] { Marks::learned_fu(field, mark, nth); });
}

void apio_learned_lu(const char* field, unsigned mark, unsigned nth, unsigned of) {
  apio::base::attempt([&] { Marks::learned_lu(field, mark, nth, of); });
}

// A record with a gap in it would give wrong marks.
void apio_probe(apio_site* site) {
  or_die([&] { apio::learn::probe(*site); });
}

void apio_measured_source(const char* json) {
  or_die([&] { apio::learn::measured_source(json); });
}

// calloc leaves large blocks untouched, so that the first touch still places them on a NUMA node.
void* apio_alloc(size_t bytes) {
  const std::size_t page = apio::base::memory_page_size();
  const std::size_t extra = page + sizeof(Allocation);
  void* block = bytes <= SIZE_MAX - extra ? std::calloc(1, bytes + extra) : nullptr;
  if (block == nullptr) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(block);
  std::byte* memory = static_cast<std::byte*>(block) +
                      (apio::base::round_up(address + sizeof(Allocation), page) - address);
  // Direct I/O pins and maps each page, so large pages make it cheaper.
  if (bytes >= huge_page_size) madvise(memory, bytes, MADV_HUGEPAGE);
  const Allocation allocation{block, bytes};
  std::memcpy(memory - sizeof allocation, &allocation, sizeof allocation);
  return memory;
}

void apio_free(void* memory) {
  if (memory == nullptr) return;
  Allocation allocation{};
  std::memcpy(&allocation, static_cast<std::byte*>(memory) - sizeof allocation, sizeof allocation);
  or_die([&] {
    const SegmentPause pause;
    Marks::before_change(memory, allocation.size);
  });
  std::free(allocation.block);
}

const char* apio_last_error(void) {
  return apio::runtime::last_error();
}
