#include "ir/known_calls.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#include <map>

namespace apio::cc {
namespace {

// A set of arguments, as bits.
struct Positions {
  constexpr Positions(int only) : bits(1U << only) {}
  std::uint32_t bits;
};

constexpr Positions from(int first) {
  Positions rest(first);
  rest.bits = ~0U << first;
  return rest;
}
constexpr Positions all = from(0);

// Makes an item of a row, such as `writes(5, 11)`.
struct Verb {
  template <class... Each>
  constexpr Effect operator()(Each... each) const {
    return {use, (Positions(each).bits | ...)};
  }
  Use use;
};
constexpr Verb reads{Use::read}, writes{Use::write}, zeroes{Use::zero}, frees{Use::free},
    allocates{Use::allocate}, copies_next_to{Use::copy_next}, reads_async{Use::async_read},
    writes_async{Use::async_write}, reads_on_start{Use::persistent_read},
    writes_on_start{Use::persistent_write}, takes_address{Use::take_address}, starts{Use::start},
    waits{Use::wait}, tests{Use::test}, frees_request{Use::free_request};

const std::pair<const char*, KnownCall> rows[] = {
    {"malloc calloc aligned_alloc memalign valloc alloca apio_alloc _mm_malloc omp_alloc "
     "fftw_malloc",
     {returns_new}},
    {"strdup strndup", {reads(all), returns_new}},
    {"free _mm_free omp_free fftw_free MPI_Free_mem", {frees(0)}},
    {"posix_memalign", {allocates(0)}},
    {"MPI_Alloc_mem", {allocates(2)}},
    {"memcpy memmove", {copies_next_to(0), reads(1), returns_first}},
    {"memset bzero", {zeroes(0), returns_first}},
    {"strcpy strncpy strcat strncat sprintf snprintf", {writes(0), reads(from(1)), returns_first}},
    {"strftime vsprintf vsnprintf", {writes(0), reads(from(1)), does_io}},
    {"memcmp strlen strnlen strcmp strncmp strcasecmp strncasecmp strspn strcspn atoi atol atoll "
     "atof nan difftime prefetch _mm_prefetch isnan isinf isfinite",
     {reads(all)}},
    {"assume_aligned launder basename", {reads(all), returns_first}},
    {"strchr strrchr strstr strpbrk memchr", {reads(all), returns_first, or_further, or_null}},
    {"strtol strtoll strtoul strtoull strtod strtof strtold frexp frexpf modf modff sincos sincosf",
     {reads(0), writes(from(1))}},
    {"sscanf", {reads(0, 1), writes(from(2))}},
    {"va_start va_end va_copy rand_r erand48", {writes(all)}},
    {"printf fprintf vprintf vfprintf puts fputs fputc putc putchar fwrite write pwrite fflush "
     "fclose close fseek ftell rewind feof ferror fgetc getc getchar remove rename unlink mkdir "
     "access open system sleep usleep nanosleep rand srand random srandom drand48 srand48 lrand48 "
     "clock omp_get_wtime fsync setenv exit _exit _Exit abort __assert_fail getpid isatty fileno "
     "sysconf",
     {reads(all), does_io}},
    {"fopen fdopen freopen getenv strerror __ctype_b_loc localtime gmtime ctime apio_last_error",
     {reads(all), does_io}},
    {"fread fgets gethostname getcwd",
     {writes(0), reads(from(1)), does_io, returns_first, or_null}},
    {"__errno_location perror", {reads(all), uses_errno}},
    {"lgamma lgammaf lgammal gamma gammaf gammal", {does_io}},
    {"omp_set_num_threads MPI_Type_free fesetround fegetround feclearexcept feraiseexcept "
     "fetestexcept fegetenv fesetenv feholdexcept feupdateenv feenableexcept fedisableexcept "
     "_mm_setcsr _mm_getcsr",
     {writes(all), orders_all}},
    {"read pread scanf stat fstat clock_gettime getrusage", {reads(0), writes(from(1)), does_io}},
    {"fscanf", {reads(0, 1), writes(from(2)), does_io}},
    {"time gettimeofday getopt getopt_long", {writes(all), does_io}},
    {"MPI_Wtime MPI_Wtick MPI_Abort", {does_io}},
    {"MPI_Comm_rank MPI_Comm_size MPI_Type_size MPI_Error_string MPI_Cartdim_get",
     {writes(from(1))}},
    {"MPI_Get_count", {reads(0), writes(2)}},
    {"MPI_Cart_rank", {reads(1), writes(2)}},
    {"MPI_Cart_shift MPI_Cart_coords", {writes(from(3))}},
    {"MPI_Init MPI_Init_thread MPI_Initialized MPI_Finalized MPI_Query_thread "
     "MPI_Get_processor_name MPI_Dims_create MPI_Cart_get MPI_Type_commit MPI_Type_contiguous "
     "MPI_Type_vector MPI_Type_create_hvector MPI_Type_indexed MPI_Type_create_subarray "
     "MPI_Type_create_struct MPI_Type_create_resized MPI_Info_create MPI_Info_free",
     {writes(all), does_io}},
    {"MPI_Request_free", {frees_request(0), does_io}},
    {"MPI_Comm_dup MPI_Cart_create MPI_Cart_sub MPI_Comm_split MPI_Comm_split_type MPI_Probe "
     "MPI_Iprobe",
     {writes(from(1)), communicates}},
    {"MPI_Comm_free", {writes(0), communicates, orders_all}},
    {"MPI_File_close", {writes(0), communicates}},
    {"MPI_Finalize", {communicates, closes_streams}},
    {"MPI_Barrier MPI_Send MPI_Ssend MPI_Rsend MPI_Bsend MPI_File_set_view MPI_File_set_size "
     "MPI_File_sync MPI_File_seek",
     {reads(all), communicates}},
    {"MPI_Recv", {writes(0, 6), communicates}},
    {"MPI_Bcast", {writes(0), communicates}},
    {"MPI_Sendrecv", {reads(0), writes(5, 11), communicates}},
    {"MPI_Sendrecv_replace", {writes(0, 8), communicates}},
    {"MPI_Reduce MPI_Allreduce MPI_Scan MPI_Exscan MPI_Reduce_scatter MPI_Reduce_scatter_block",
     {reads(0, from(2)), writes(1), communicates}},
    {"MPI_Gather MPI_Gatherv MPI_Allgather MPI_Allgatherv MPI_Scatter MPI_Alltoall "
     "MPI_Neighbor_alltoall MPI_Neighbor_allgather MPI_Neighbor_allgatherv",
     {reads(0, from(4)), writes(3), communicates}},
    {"MPI_Scatterv MPI_Alltoallv MPI_Alltoallw MPI_Neighbor_alltoallv MPI_Neighbor_alltoallw",
     {reads(0, 1, 2, 3, from(5)), writes(4), communicates}},
    {"MPI_Isend MPI_Issend MPI_Irsend MPI_Ibsend", {reads_async(0), communicates}},
    {"MPI_Send_init MPI_Ssend_init MPI_Rsend_init MPI_Bsend_init",
     {reads_on_start(0), communicates}},
    {"MPI_Get_address MPI_Address", {takes_address(0), writes(1)}},
    {"MPI_Irecv MPI_Ibcast", {writes_async(0), communicates}},
    {"MPI_Iallreduce MPI_Ireduce", {reads_async(0), writes_async(1), communicates}},
    {"MPI_Iallgather MPI_Iallgatherv MPI_Igather MPI_Igatherv MPI_Iscatter MPI_Ialltoall "
     "MPI_Ineighbor_alltoall",
     {reads_async(0, from(4)), writes_async(3), communicates}},
    {"MPI_Ialltoallv MPI_Ineighbor_alltoallv MPI_Ineighbor_alltoallw",
     {reads_async(0, 1, 2, 3, from(5)), writes_async(4), communicates}},
    {"MPI_Ibarrier", {writes(1), communicates}},
    {"MPI_Recv_init", {writes_on_start(0), communicates}},
    {"MPI_Start", {starts(0), communicates}},
    {"MPI_Startall", {starts(1), communicates}},
    {"MPI_Wait", {waits(0), writes(1), communicates}},
    {"MPI_Waitall", {waits(1), writes(2), communicates}},
    {"MPI_Test", {tests(0), writes(from(1)), communicates}},
    {"MPI_Waitany MPI_Waitsome MPI_Testall MPI_Testany MPI_Testsome",
     {tests(1), writes(from(2)), communicates}},
    {"MPI_Pack", {reads(0), writes(3, 5), does_io, uses_datatypes}},
    {"MPI_Unpack", {reads(0), writes(2, 3), does_io, uses_datatypes}},
    {"MPI_File_open MPI_File_write MPI_File_write_all", {reads(1), writes(4), communicates}},
    {"MPI_File_write_at MPI_File_write_at_all", {reads(2), writes(5), communicates}},
    {"MPI_File_read MPI_File_read_all", {writes(1, 4), communicates}},
    {"MPI_File_read_at MPI_File_read_at_all", {writes(2, 5), communicates}},
    {"H5Dwrite H5Awrite", {reads(all), communicates}},
    {"apio_request_snapshot apio_free_layout apio_uniform_mesh apio_rectilinear_mesh "
     "apio_unstructured_mesh apio_set_language apio_mesh_from_field apio_set_attribute "
     "apio_set_text "
     "apio_name_components apio_add_vector apio_read_close apio_read_set_language",
     {reads(all), does_io}},
    {"apio_stop_requested apio_rewind_requested apio_snapshot_due apio_read_step apio_read_steps",
     {writes(from(1)), does_io}},
    {"apio_add_block_field apio_add_device_field", {reads(1), does_io}},
    {"apio_particle_layout", {writes(2), does_io}},
    {"apio_block_layout", {reads(2, 4, 6), writes(7), does_io}},
    {"apio_read_shape apio_read_blocks apio_read_value", {reads(1), writes(from(2)), does_io}},
    {"apio_read_open apio_read_names apio_read_block apio_read_axis apio_read_attribute "
     "apio_read_text apio_read_attribute_shape",
     {reads(1, 2), writes(from(3)), does_io}},
    {"apio_read_box apio_read_ids", {reads(1, 2, 3), writes(4), does_io}},
    {"apio_box_layout", {reads(0, 1, 2, 3, 4, 5, 6), does_io}},
    {"apio_list_layout", {reads(1, 2), does_io}},
    {"apio_segment omp_get_thread_num omp_get_num_threads omp_get_max_threads omp_get_num_procs "
     "omp_in_parallel toupper tolower isalpha isalnum isdigit isspace isupper islower",
     {}},
};

Length bytes(std::size_t buffer, std::size_t count) {
  return {buffer, {count}};
}

Length items(std::size_t buffer, std::size_t size, std::size_t count) {
  return {buffer, {size, count}};
}

// The datatype follows the count.
Length message(std::size_t buffer, std::size_t count) {
  return {buffer, {count, count + 1}, true};
}

const std::pair<const char*, Lengths> length_rows[] = {
    {"memset", {bytes(0, 2)}},
    {"bzero", {bytes(0, 1)}},
    {"memchr", {bytes(0, 2)}},
    {"memcpy memmove memcmp strncpy", {bytes(0, 2), bytes(1, 2)}},
    {"fread fwrite", {items(0, 1, 2)}},
    {"read pread write pwrite", {bytes(1, 2)}},
    {"fgets", {bytes(0, 1)}},
    {"MPI_Send MPI_Ssend MPI_Rsend MPI_Bsend MPI_Recv MPI_Bcast MPI_Sendrecv_replace MPI_Isend "
     "MPI_Issend MPI_Irsend MPI_Ibsend MPI_Irecv MPI_Ibcast MPI_Send_init MPI_Ssend_init "
     "MPI_Rsend_init MPI_Bsend_init MPI_Recv_init",
     {message(0, 1)}},
    {"MPI_Sendrecv", {message(0, 1), message(5, 6)}},
    {"MPI_Reduce MPI_Allreduce MPI_Scan MPI_Exscan MPI_Ireduce MPI_Iallreduce",
     {message(0, 2), message(1, 2)}},
    {"MPI_Gather MPI_Allgather MPI_Igather MPI_Iallgather", {message(0, 1)}},
    {"MPI_Scatter MPI_Iscatter", {message(3, 4)}},
    {"MPI_Pack", {message(0, 1), bytes(3, 4)}},
    {"MPI_Unpack", {bytes(0, 1), message(3, 4)}},
    {"MPI_File_read MPI_File_read_all MPI_File_write MPI_File_write_all", {message(1, 2)}},
    {"MPI_File_read_at MPI_File_read_at_all MPI_File_write_at MPI_File_write_at_all",
     {message(2, 3)}},
    {"MPI_Waitall", {Length{2}}},
    {"MPI_Testall", {Length{3}}},
    {"MPI_Wait MPI_Test MPI_Waitany MPI_Testany MPI_Start MPI_Startall MPI_Ibarrier MPI_Probe "
     "MPI_Iprobe MPI_Get_count MPI_Comm_rank MPI_Comm_size MPI_Cart_shift MPI_Type_size frexp "
     "frexpf modf modff sincos sincosf rand_r time clock_gettime gettimeofday",
     {}},
};

// Finds a function's row. There is one index for each type of table.
template <class Facts, std::size_t size>
const Facts* look_up(const std::pair<const char*, Facts> (&table)[size], const std::string& name) {
  static const auto index = [&] {
    std::map<std::string, const Facts*> made;
    for (const auto& [functions, facts] : table) {
      for (const std::string& function : split(functions, ' ')) made[function] = &facts;
    }
    return made;
  }();
  const auto found = index.find(name);
  return found != index.end() ? found->second : nullptr;
}

}  // namespace

Use use_of(const KnownCall& call, std::size_t argument) {
  for (const Effect& effect : call) {
    if ((effect.arguments >> std::min<std::size_t>(argument, 31) & 1) != 0) return effect.use;
  }
  return Use::none;
}

// For example, __builtin___memcpy_chk gives memcpy.
std::string plain_name(std::string name) {
  if (starts_with(name, "__builtin_")) name.erase(0, std::string_view("__builtin_").size());
  if (starts_with(name, "__") && ends_with(name, "_chk")) name = name.substr(2, name.size() - 6);
  if (starts_with(name, "PMPI_")) name.erase(0, 1);
  return name;
}

const KnownCall* known_call(const std::string& function) {
  const std::string name = plain_name(function);
  // NetCDF has hundreds of functions that write, and each acts as HDF5's does.
  const bool netcdf = starts_with(name, "nc_put_") || starts_with(name, "ncmpi_put_");
  return look_up(rows, netcdf ? "H5Dwrite" : name);
}

const Lengths* lengths_of(const std::string& function) {
  // A _FORTIFY_SOURCE variant may number its arguments differently.
  if (ends_with(function, "_chk") && !includes(function, "mem")) return nullptr;
  return look_up(length_rows, plain_name(function));
}

int datatype_size(std::string_view name) {
  constexpr std::pair<int, const char*> sizes[] = {
      {1,
       "MPI_BYTE MPI_PACKED MPI_CHAR MPI_SIGNED_CHAR MPI_UNSIGNED_CHAR MPI_INT8_T MPI_UINT8_T "
       "MPI_C_BOOL MPI_CXX_BOOL"},
      {2, "MPI_SHORT MPI_UNSIGNED_SHORT MPI_INT16_T MPI_UINT16_T"},
      {4, "MPI_INT MPI_UNSIGNED MPI_FLOAT MPI_INT32_T MPI_UINT32_T"},
      {8,
       "MPI_DOUBLE MPI_LONG MPI_UNSIGNED_LONG MPI_LONG_LONG MPI_LONG_LONG_INT "
       "MPI_UNSIGNED_LONG_LONG MPI_INT64_T MPI_UINT64_T MPI_2INT MPI_FLOAT_INT "
       "MPI_C_FLOAT_COMPLEX"},
      {16, "MPI_LONG_DOUBLE MPI_DOUBLE_INT MPI_LONG_INT MPI_C_DOUBLE_COMPLEX"},
  };
  for (const auto& [size, names] : sizes) {
    if (is_one_of(name, names)) return size;
  }
  return 0;
}

bool is_in_libc(const std::string& function) {
  static void* const libc = dlopen(LIBC_SO, RTLD_LAZY);
  return dlsym(libc, function.c_str()) != nullptr;
}

}  // namespace apio::cc
