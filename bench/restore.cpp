// apio_restore against plain reads of the same bytes into the same arrays.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "contender.hpp"
#include "machine.hpp"
#include "measure.hpp"
#include "read_back.hpp"

namespace bench {
namespace {

class OpenFile {
 public:
  OpenFile(const std::filesystem::path& path, int flags) : fd_(open(path.c_str(), flags)) {
    if (fd_ < 0) throw std::system_error(errno, std::generic_category(), path);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(fd_); }
  operator int() const { return fd_; }

 private:
  int fd_;
};

std::int64_t field_bytes(const Stencil& stencil) {
  return stencil.count()[0] * Stencil::plane_cells * 8;
}

// Each rank reads its own equal part of the file, a whole field at a time.
void read_raw(const Stencil& stencil, const std::filesystem::path& path, int flags) {
  const OpenFile file(path, O_RDONLY | flags);
  const std::int64_t size = field_bytes(stencil);
  for (int field = 0; field < Stencil::field_count; ++field) {
    const std::int64_t offset = (this_rank() * Stencil::field_count + field) * size;
    if (pread(file, stencil.data(field), size, offset) != size) {
      throw std::system_error(errno, std::generic_category(), "reading " + path.string());
    }
  }
}

}  // namespace

std::vector<Read> time_reads(Stencil& stencil, int rounds, const std::filesystem::path& directory) {
  const Job job{stencil, directory};
  const auto writer = make_apio_writer("", job);
  run_step(stencil, *writer, 1);
  writer->close();
  const std::filesystem::path path = snapshot_path(job, 1);
  apio::Stream stream(MPI_COMM_WORLD, directory);
  add_fields(stream, stencil);

  std::vector<Read> reads;
  const std::string ways[] = {"buffered", "direct", "restore"};
  for (int round = 0; round < rounds; ++round) {
    for (const bool cached : {false, true}) {
      for (const int way : order_in_round(std::size(ways), round)) {
        MPI_Barrier(MPI_COMM_WORLD);
        posix_fadvise(OpenFile(path, O_RDONLY), 0, 0, POSIX_FADV_DONTNEED);
        MPI_Barrier(MPI_COMM_WORLD);
        if (cached) read_raw(stencil, path, 0);
        const double seconds = seconds_of([&] {
          if (ways[way] == "restore") {
            stream.restore(1);
          } else {
            read_raw(stencil, path, ways[way] == "direct" ? O_DIRECT : 0);
          }
        });
        reads.push_back({ways[way], cached, seconds});
      }
    }
  }
  read_raw(stencil, path, 0);  // Shifts every field, since the file starts with metadata.
  stream.restore(1);
  stream.close();
  verify_snapshots(job, 1);
  return reads;
}

}  // namespace bench
