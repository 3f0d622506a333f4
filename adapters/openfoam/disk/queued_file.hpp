// One file, on the solver's thread: hands its parts to the writer.
#pragma once

#include <memory>
#include <string>

#include "disk/tally.hpp"
#include "disk/writer.hpp"
#include "format/destination.hpp"

namespace apio::foam {

std::unique_ptr<pipeline::BoxSource> source_of(const void* data, std::size_t size);

// Long parts are copied into the spill pool, and wait for the writer while that is full.
class QueuedFile final : public Destination {
 public:
  // `path` is without .gz. The writer and the tally must outlive all that is queued.
  QueuedFile(Writer& writer, const std::string& path, Style style, Tally& tally);
  // Removes the file, unless it was closed.
  ~QueuedFile() override;
  QueuedFile(const QueuedFile&) = delete;
  QueuedFile& operator=(const QueuedFile&) = delete;

  void add(std::string_view bytes) override;
  void add(const Numbers& numbers) override;
  // Adds a list that the caller must release or withdraw.
  std::shared_ptr<pipeline::Task> lend(std::unique_ptr<pipeline::Source> list, int components);
  void close();

 private:
  struct Shared;

  void copy(pipeline::Task& task);

  std::shared_ptr<Shared> shared_;
  bool closed_ = false;
};

}  // namespace apio::foam
