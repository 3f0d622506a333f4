// The solver's side of one file: queues its contents, in order, for a FileWriter on the writer.
#pragma once

#include <memory>
#include <string>

#include "disk/field_stats.hpp"
#include "disk/writer.hpp"
#include "format/destination.hpp"

namespace apio::foam {

std::unique_ptr<pipeline::BoxSource> source_of(const void* data, std::size_t size);

// add() copies long data into the spill pool. If the pool is full, it waits for the writer.
class QueuedFile final : public Destination {
 public:
  // `path` is without .gz. The writer and the stats must outlive all that is queued.
  QueuedFile(Writer& writer, const std::string& path, Style style, FieldStats& stats);
  // Removes the file, unless it was closed.
  ~QueuedFile() override;
  QueuedFile(const QueuedFile&) = delete;
  QueuedFile& operator=(const QueuedFile&) = delete;

  void add(std::string_view bytes) override;
  void add(const Numbers& numbers) override;
  // Queues a list without copying it. The caller must release or withdraw the returned task.
  std::shared_ptr<pipeline::Task> lend(std::unique_ptr<pipeline::Source> list, int components);
  void close();

 private:
  struct Shared;

  void copy(pipeline::Task& task);

  std::shared_ptr<Shared> shared_;
  bool closed_ = false;
};

}  // namespace apio::foam
