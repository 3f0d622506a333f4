// RAII over MPI. A Comm aborts the job on an MPI error, so no call on one needs checking.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

namespace apio::mpi {

// A private duplicate, whose messages cannot meet the solver's.
class Comm {
 public:
  explicit Comm(MPI_Comm original) {
    MPI_Comm_dup(original, &comm_);
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
  }
  Comm(const Comm&) = delete;
  Comm& operator=(const Comm&) = delete;
  ~Comm() { MPI_Comm_free(&comm_); }
  operator MPI_Comm() const { return comm_; }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

// A datatype whose one element is `size` bytes.
class Bytes {
 public:
  explicit Bytes(std::size_t size) {
    MPI_Type_contiguous(static_cast<int>(size), MPI_BYTE, &type_);
    MPI_Type_commit(&type_);
  }
  Bytes(const Bytes&) = delete;
  Bytes& operator=(const Bytes&) = delete;
  ~Bytes() { MPI_Type_free(&type_); }
  operator MPI_Datatype() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

// Reduces one record by its merge(), whose result must not depend on the order.
template <class Record>
class Reduction {
  static_assert(std::is_trivially_copyable_v<Record>);

 public:
  Reduction() { MPI_Op_create(merge, 1, &op_); }
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;
  ~Reduction() { MPI_Op_free(&op_); }

  MPI_Datatype type() const { return type_; }
  MPI_Op op() const { return op_; }

 private:
  // MPI's buffers need not be aligned for a Record.
  static void merge(void* in, void* in_out, int* count, MPI_Datatype* /*type*/) {
    for (std::size_t at = 0; at < *count * sizeof(Record); at += sizeof(Record)) {
      Record other;
      Record merged;
      std::memcpy(&other, static_cast<char*>(in) + at, sizeof(Record));
      std::memcpy(&merged, static_cast<char*>(in_out) + at, sizeof(Record));
      merged.merge(other);
      std::memcpy(static_cast<char*>(in_out) + at, &merged, sizeof(Record));
    }
  }

  Bytes type_{sizeof(Record)};
  MPI_Op op_ = MPI_OP_NULL;
};

inline bool waiting(MPI_Comm comm, int source, int tag, MPI_Status* status = MPI_STATUS_IGNORE) {
  int flag = 0;
  MPI_Iprobe(source, tag, comm, &flag, status);
  return flag != 0;
}

// A message of any length.
inline std::vector<std::uint8_t> receive(MPI_Comm comm, int source, int tag) {
  MPI_Status status;
  MPI_Probe(source, tag, comm, &status);
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  std::vector<std::uint8_t> bytes(static_cast<std::size_t>(size));
  MPI_Recv(bytes.data(), size, MPI_BYTE, source, tag, comm, MPI_STATUS_IGNORE);
  return bytes;
}

inline bool done(MPI_Request& request) {
  int flag = 0;
  MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
  return flag != 0;
}

}  // namespace apio::mpi
