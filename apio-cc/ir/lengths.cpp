#include "ir/lengths.hpp"

#include <map>

#include "base/strings.hpp"
#include "ir/known_calls.hpp"

namespace apio::cc {
namespace {

Length bytes(std::size_t buffer, std::size_t count) {
  return {buffer, {count}, false};
}

Length items(std::size_t buffer, std::size_t size, std::size_t count) {
  return {buffer, {size, count}, false};
}

// The datatype follows the count.
Length message(std::size_t buffer, std::size_t count) {
  return {buffer, {count, count + 1}, true};
}

Length unknown(std::size_t buffer) {
  return {buffer, {}, false};
}

std::map<std::string, Lengths> make_table() {
  const std::pair<const char*, Lengths> rows[] = {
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
      {"MPI_Waitall", {unknown(2)}},
      {"MPI_Testall", {unknown(3)}},
      {"MPI_Wait MPI_Test MPI_Waitany MPI_Testany MPI_Start MPI_Startall MPI_Ibarrier MPI_Probe "
       "MPI_Iprobe MPI_Get_count MPI_Comm_rank MPI_Comm_size MPI_Cart_shift MPI_Type_size frexp "
       "frexpf modf modff sincos sincosf rand_r time clock_gettime gettimeofday",
       {}},
  };
  std::map<std::string, Lengths> table;
  for (const auto& [functions, lengths] : rows) {
    for (const std::string& name : split(functions, ' ')) table[name] = lengths;
  }
  return table;
}

}  // namespace

const Lengths* lengths_of(const std::string& function) {
  static const auto table = make_table();
  // A _FORTIFY_SOURCE variant may number its arguments differently.
  if (ends_with(function, "_chk") && function.find("mem") == std::string::npos) return nullptr;
  const auto found = table.find(plain_name(function));
  return found != table.end() ? &found->second : nullptr;
}

int datatype_size(std::string_view name) {
  constexpr std::pair<int, const char*> rows[] = {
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
  for (const auto& [size, names] : rows) {
    if (is_one_of(name, names)) return size;
  }
  return 0;
}

}  // namespace apio::cc
