#include "ir/known_calls.hpp"

#include <map>

#include "base/strings.hpp"

namespace apio::cc {
namespace {

struct Row {
  const char* effects;
  const char* functions;
};

constexpr Row rows[] = {
    {"- n",
     "malloc calloc aligned_alloc memalign valloc alloca apio_alloc _mm_malloc omp_alloc "
     "fftw_malloc"},
    {"r n", "strdup strndup"},
    {"f-", "free _mm_free omp_free fftw_free MPI_Free_mem"},
    {"a-", "posix_memalign"},
    {"--a", "MPI_Alloc_mem"},
    {"cr- 0", "memcpy memmove"},
    {"z- 0", "memset bzero"},
    {"wr 0", "strcpy strncpy strcat strncat sprintf snprintf"},
    {"wr o", "strftime vsprintf vsnprintf"},
    {"r",
     "memcmp strlen strnlen strcmp strncmp strcasecmp strncasecmp strspn strcspn atoi atol "
     "atoll atof nan difftime prefetch _mm_prefetch isnan isinf isfinite"},
    {"r 0", "assume_aligned launder basename"},
    {"r 0+?", "strchr strrchr strstr strpbrk memchr"},
    {"rw",
     "strtol strtoll strtoul strtoull strtod strtof strtold frexp frexpf modf modff sincos "
     "sincosf"},
    {"rrw", "sscanf"},
    {"w", "va_start va_end va_copy rand_r erand48"},
    {"r o",
     "printf fprintf vprintf vfprintf puts fputs fputc putc putchar fwrite write pwrite "
     "fflush fclose close fseek ftell rewind feof ferror fgetc getc getchar remove "
     "rename unlink mkdir access open system sleep usleep nanosleep rand srand random "
     "srandom drand48 srand48 lrand48 clock omp_get_wtime fsync "
     "setenv exit _exit _Exit abort __assert_fail getpid isatty fileno sysconf"},
    {"r o",
     "fopen fdopen freopen getenv strerror __ctype_b_loc localtime "
     "gmtime ctime apio_last_error"},
    {"wr o0?", "fread fgets gethostname getcwd"},
    {"r E", "__errno_location perror"},
    {"- o", "lgamma lgammaf lgammal gamma gammaf gammal"},
    {"w b",
     "omp_set_num_threads MPI_Type_free fesetround fegetround feclearexcept feraiseexcept "
     "fetestexcept fegetenv fesetenv feholdexcept feupdateenv feenableexcept fedisableexcept "
     "_mm_setcsr _mm_getcsr"},
    {"rw o", "read pread scanf stat fstat clock_gettime getrusage"},
    {"rrw o", "fscanf"},
    {"w o", "time gettimeofday getopt getopt_long"},
    {"- o", "MPI_Wtime MPI_Wtick MPI_Abort"},
    {"-w", "MPI_Comm_rank MPI_Comm_size MPI_Type_size MPI_Error_string MPI_Cartdim_get"},
    {"r-w", "MPI_Get_count"},
    {"-rw", "MPI_Cart_rank"},
    {"---w", "MPI_Cart_shift MPI_Cart_coords"},
    {"w o",
     "MPI_Init MPI_Init_thread MPI_Initialized MPI_Finalized MPI_Query_thread "
     "MPI_Get_processor_name MPI_Dims_create MPI_Cart_get MPI_Type_commit "
     "MPI_Type_contiguous MPI_Type_vector MPI_Type_create_hvector MPI_Type_indexed "
     "MPI_Type_create_subarray MPI_Type_create_struct MPI_Type_create_resized "
     "MPI_Info_create MPI_Info_free"},
    {"x o", "MPI_Request_free"},
    {"-w m",
     "MPI_Comm_dup MPI_Cart_create MPI_Cart_sub MPI_Comm_split MPI_Comm_split_type "
     "MPI_Probe MPI_Iprobe"},
    {"w mb", "MPI_Comm_free"},
    {"w m", "MPI_File_close"},
    {"- me", "MPI_Finalize"},
    {"r m",
     "MPI_Barrier MPI_Send MPI_Ssend MPI_Rsend MPI_Bsend MPI_File_set_view "
     "MPI_File_set_size MPI_File_sync MPI_File_seek"},
    {"w-----w m", "MPI_Recv"},
    {"w- m", "MPI_Bcast"},
    {"r----w-----w m", "MPI_Sendrecv"},
    {"w-------w m", "MPI_Sendrecv_replace"},
    {"rwr m",
     "MPI_Reduce MPI_Allreduce MPI_Scan MPI_Exscan MPI_Reduce_scatter "
     "MPI_Reduce_scatter_block"},
    {"r--wr m",
     "MPI_Gather MPI_Gatherv MPI_Allgather MPI_Allgatherv MPI_Scatter MPI_Alltoall "
     "MPI_Neighbor_alltoall MPI_Neighbor_allgather MPI_Neighbor_allgatherv"},
    {"rrrrwr m",
     "MPI_Scatterv MPI_Alltoallv MPI_Alltoallw MPI_Neighbor_alltoallv "
     "MPI_Neighbor_alltoallw"},
    {"R- m", "MPI_Isend MPI_Issend MPI_Irsend MPI_Ibsend"},
    {"S- m", "MPI_Send_init MPI_Ssend_init MPI_Rsend_init MPI_Bsend_init"},
    {"@w", "MPI_Get_address MPI_Address"},
    {"W- m", "MPI_Irecv MPI_Ibcast"},
    {"RW- m", "MPI_Iallreduce MPI_Ireduce"},
    {"R--WR m",
     "MPI_Iallgather MPI_Iallgatherv MPI_Igather MPI_Igatherv MPI_Iscatter MPI_Ialltoall "
     "MPI_Ineighbor_alltoall"},
    {"RRRRWR m", "MPI_Ialltoallv MPI_Ineighbor_alltoallv MPI_Ineighbor_alltoallw"},
    {"-w m", "MPI_Ibarrier"},
    {"P- m", "MPI_Recv_init"},
    {"s m", "MPI_Start"},
    {"-s m", "MPI_Startall"},
    {"qw m", "MPI_Wait"},
    {"-Qw m", "MPI_Waitall"},
    {"tw m", "MPI_Test"},
    {"-Tw m", "MPI_Waitany MPI_Waitsome MPI_Testall MPI_Testany MPI_Testsome"},
    {"r--w-w- od", "MPI_Pack"},
    {"r-ww- od", "MPI_Unpack"},
    {"-r--w m", "MPI_File_open MPI_File_write MPI_File_write_all"},
    {"--r--w m", "MPI_File_write_at MPI_File_write_at_all"},
    {"-w--w m", "MPI_File_read MPI_File_read_all"},
    {"--w--w m", "MPI_File_read_at MPI_File_read_at_all"},
    {"r m", "H5Dwrite H5Awrite"},
    {"r o",
     "apio_request_snapshot apio_free_layout apio_uniform_mesh apio_rectilinear_mesh "
     "apio_unstructured_mesh"},
    {"-w o", "apio_stop_requested"},
    {"rrrrrrrw o", "apio_box_layout"},
    {"-",
     "apio_segment omp_get_thread_num omp_get_num_threads omp_get_max_threads omp_get_num_procs "
     "omp_in_parallel toupper tolower isalpha isalnum isdigit isspace isupper islower"},
};

}  // namespace

// Such as __builtin___memcpy_chk and __printf_chk.
std::string plain_name(std::string function) {
  std::string name = std::move(function);
  if (starts_with(name, "__builtin_")) name.erase(0, std::string_view("__builtin_").size());
  if (starts_with(name, "__") && ends_with(name, "_chk")) name = name.substr(2, name.size() - 6);
  if (starts_with(name, "PMPI_")) name.erase(0, 1);
  return name;
}

std::optional<std::string_view> effects_of(const std::string& function) {
  static const auto table = [] {
    std::map<std::string, std::string_view> made;
    for (const Row& row : rows) {
      for (const std::string& name : split(row.functions, ' ')) made[name] = row.effects;
    }
    return made;
  }();
  const std::string name = plain_name(function);
  if (const auto found = table.find(name); found != table.end()) return found->second;
  if ((starts_with(name, "nc_put_") || starts_with(name, "ncmpi_put_"))) return "r m";
  return std::nullopt;
}

}  // namespace apio::cc
