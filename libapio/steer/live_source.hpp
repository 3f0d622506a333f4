// The solver's arrays as the source of an extract. The root knows every rank's boxes, and asks only
// the ranks that hold what it reads.
#pragma once

#include <map>

#include "fields/contents.hpp"
#include "format/levels.hpp"
#include "sample/source.hpp"

namespace apio::steer {

// For each axis, indices that do not fall. They stand for all their combinations.
using Indices = std::vector<base::Shape>;

// One rank's arrays, in the step that is ending.
class Holder {
 public:
  explicit Holder(runtime::Contents& contents) : contents_(contents) {}

  // Both are CBOR. A failure is part of the reply.
  std::vector<std::uint8_t> reply_to(const std::vector<std::uint8_t>& request);
  // Off the root: replies until the root's LiveSource has gone.
  void serve(MPI_Comm comm);

 private:
  std::size_t find_block(const runtime::Layout& layout, int level, const base::Shape& start);

  runtime::Contents& contents_;
  std::map<const runtime::Layout*, std::map<std::pair<int, base::Shape>, std::size_t>> blocks_;
};

// On the root.
class LiveSource final : public sample::Source {
 public:
  LiveSource(MPI_Comm comm, runtime::Contents& contents) : comm_(comm), contents_(contents) {}
  LiveSource(const LiveSource&) = delete;
  LiveSource& operator=(const LiveSource&) = delete;
  ~LiveSource() override;

  // Before anything is read. `name` tells this window from any other.
  void describe(const storage::Path& directory, std::int64_t step, double time,
                const std::string& name);

  const std::string& path() const override { return path_; }
  const format::Header& header() const override { return header_; }
  const format::Schema& schema() const override { return schema_; }

  std::vector<std::byte> read_value(std::size_t index) override;
  void read(std::size_t array, const format::Samples& samples, std::byte* out) override;
  void gather(std::size_t array, const std::int64_t* entries, std::size_t count,
              std::byte* out) override;
  void read_finest(std::size_t array, const format::Samples& samples, std::byte* out) override;

 private:
  std::vector<std::size_t> boxes_near(std::size_t layout, const Indices& indices);
  void pick(std::size_t array, const Indices& indices, std::byte* out);

  MPI_Comm comm_;
  runtime::Contents& contents_;
  Holder own_{contents_};
  std::string path_;
  format::Header header_;
  format::Schema schema_;
  std::vector<std::size_t> fields_;  // Of each array. For ids, any field on their layout.
  std::map<std::size_t, format::BoxIndex> box_indices_;  // By layout.
};

}  // namespace apio::steer
