// apio._capi: the C API, call for call. An error becomes an exception, and no call holds the GIL.
// The package checks all arguments before they get here.
#include <apio/binding.h>

#include <string>
#include <tuple>
#include <utility>

#include "arguments.hpp"
#include "errors.hpp"

namespace apio::python {
namespace {

// Returns false for APIO_NO_SNAPSHOT.
template <class Call>
bool checked(const Call& call) {
  int code = APIO_OK;
  {
    const nb::gil_scoped_release unlocked;
    code = call();
  }
  if (code == APIO_OK || code == APIO_NO_SNAPSHOT) return code == APIO_OK;
  set_error(code, apio_last_error());
  throw nb::python_error();
}

template <class... Types, std::size_t... Index>
bool call(int (*function)(Types...), const nb::args& given, std::index_sequence<Index...>) {
  if (given.size() != sizeof...(Types)) throw nb::type_error("wrong number of arguments");
  const std::tuple<Argument<Types>...> arguments{Argument<Types>(given[Index])...};
  return checked([&] { return function(std::get<Index>(arguments).get()...); });
}

template <class... Types>
void bind(nb::module_& module, const char* name, int (*function)(Types...)) {
  module.def(name, [function](const nb::args& given) {
    return call(function, given, std::index_sequence_for<Types...>());
  });
}

// Communicators travel as their Fortran handles, which are integers under every MPI.
int open(MPI_Fint comm, const char* directory, const char* options, apio_stream** stream) {
  return apio_open(MPI_Comm_f2c(comm), directory, options, stream);
}

int read_open(MPI_Fint comm, const char* path, int64_t step, apio_reader** reader) {
  return apio_read_open(MPI_Comm_f2c(comm), path, step, reader);
}

int split(MPI_Fint comm, const char* options, MPI_Fint* solver) {
  MPI_Comm made = MPI_COMM_NULL;
  const int code = apio_split(MPI_Comm_f2c(comm), options, &made);
  *solver = MPI_Comm_c2f(made);
  return code == APIO_OK && made == MPI_COMM_NULL ? APIO_NO_SNAPSHOT : code;
}

// `table` points to a pointer to the blocks' addresses, so that AP-IO never calls Python for them.
int add_block_field(apio_stream* stream, const char* name, void* table, apio_type type,
                    int components, const apio_layout* layout) {
  const auto locate = [](void* context, int64_t block) {
    return (*static_cast<void***>(context))[block];
  };
  return apio_add_block_field(stream, name, locate, table, type, components, layout);
}

void bind_mpi(nb::module_& module) {
  const auto flag = [](int (*ask)(int*)) {
    return [ask] {
      int answer = 0;
      ask(&answer);
      return answer != 0;
    };
  };
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  module.def("mpi_initialized", flag(MPI_Initialized));
  module.def("mpi_finalized", flag(MPI_Finalized));
  module.def(
      "mpi_init",
      [] {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
      },
      unlocked);
  module.def("mpi_finalize", [] { MPI_Finalize(); }, unlocked);
  module.def("mpi_world", [] { return MPI_Comm_c2f(MPI_COMM_WORLD); });
  module.def("mpi_rank_and_size", [](MPI_Fint comm) {
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(MPI_Comm_f2c(comm), &rank);
    MPI_Comm_size(MPI_Comm_f2c(comm), &size);
    return nb::make_tuple(rank, size);
  });
  module.def("mpi_version", [] {
    std::string version(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
    int length = 0;
    MPI_Get_library_version(version.data(), &length);
    return text(version.c_str());
  });
}

void bind_all(nb::module_& module) {
  bind_mpi(module);
  module.attr("LANGUAGE") = static_cast<int>(APIO_LANGUAGE_PYTHON);
  bind(module, "open", open);
  bind(module, "read_open", read_open);
  bind(module, "split", split);
  bind(module, "add_block_field", add_block_field);
#define BIND(name) bind(module, #name, apio_##name)
  BIND(set_language);
  BIND(agree);
  BIND(leave);
  BIND(close);
  BIND(abandon);
  BIND(box_layout);
  BIND(list_layout);
  BIND(particle_layout);
  BIND(block_layout);
  BIND(uniform_mesh);
  BIND(rectilinear_mesh);
  BIND(unstructured_mesh);
  BIND(mesh_from_field);
  BIND(add_moving_field);
  BIND(add_device_field);
  BIND(add_value);
  BIND(add_control);
  BIND(set_attribute);
  BIND(set_text);
  BIND(name_components);
  BIND(add_vector);
  BIND(set_layout);
  BIND(free_layout);
  BIND(restore);
  BIND(restore_from);
  BIND(begin_step);
  BIND(request_snapshot);
  BIND(snapshot_due);
  BIND(end_step);
  BIND(stop_requested);
  BIND(rewind_requested);
  BIND(flush);
  BIND(release);
  BIND(iwait);
  BIND(iwrite);
  BIND(segment);
  BIND(read_close);
  BIND(read_set_language);
  BIND(read_step);
  BIND(read_steps);
  BIND(read_names);
  BIND(read_shape);
  BIND(read_box);
  BIND(read_blocks);
  BIND(read_block);
  BIND(read_ids);
  BIND(read_axis);
  BIND(read_value);
  BIND(read_attribute);
  BIND(read_text);
  BIND(read_attribute_shape);
#undef BIND
}

}  // namespace
}  // namespace apio::python

NB_MODULE(_capi, module) {  // NOLINT: the macro's names are Python's
  apio::python::bind_all(module);
}
