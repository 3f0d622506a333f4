#include "disk/queued_file.hpp"

#include <filesystem>

#include "disk/file_writer.hpp"

namespace apio::foam {
namespace {

constexpr std::size_t worth_a_task = std::size_t{64} << 10;

}  // namespace

std::unique_ptr<pipeline::BoxSource> source_of(const void* data, std::size_t size) {
  return std::make_unique<pipeline::BoxSource>(data, base::Shape{1}, base::Box{{0}, {1}}, size);
}

// The state that the queued jobs use, which may outlive the QueuedFile.
struct QueuedFile::Shared : std::enable_shared_from_this<Shared> {
  Shared(Writer& its_writer, std::string its_path, FieldStats& its_stats)
      : writer(its_writer), path(std::move(its_path)), stats(its_stats) {}

  template <class Work>
  void post(Work work, std::size_t bytes = 0) {
    writer.post(
        [self = shared_from_this(), work = std::move(work)] {
          const Stopwatch stopwatch(self->stats.writer);
          work(*self);
        },
        bytes);
  }

  template <class Work>
  std::shared_ptr<pipeline::Task> submit(std::unique_ptr<pipeline::Source> source, Work work) {
    // A batch has one piece, since no other task has this sink.
    auto sink = std::make_shared<const pipeline::Sink>(
        [self = shared_from_this(), work](const pipeline::Batch& batch) {
          const Stopwatch stopwatch(self->stats.writer);
          self->writer.attempt([&] { work(*self->file, batch.front()); });
        });
    writer.add_to_time(source->size());
    return writer.pipeline().submit(std::move(source), {std::move(sink), 0},
                                    pipeline::Route::bounced);
  }

  Writer& writer;
  const std::string path;
  FieldStats& stats;
  std::optional<FileWriter> file;  // Used only on the writer's thread.
};

QueuedFile::QueuedFile(Writer& writer, const std::string& path, Style style, FieldStats& stats)
    : shared_(std::make_shared<Shared>(writer, style.compressed ? path + ".gz" : path, stats)) {
  shared_->post([style](Shared& shared) {
    const std::string directory = std::filesystem::path(shared.path).parent_path();
    if (!storage::exists(directory)) storage::make_unsynced_directories(directory);
    storage::remove(other_variant(shared.path));
    shared.file.emplace(shared.path, style, shared.writer.workspace());
  });
}

QueuedFile::~QueuedFile() {
  if (closed_) return;
  shared_->post([](Shared& shared) {
    shared.file.reset();
    storage::remove(shared.path);
  });
}

void QueuedFile::add(std::string_view bytes) {
  if (bytes.size() < worth_a_task) {
    return shared_->post([text = std::string(bytes)](Shared& shared) { shared.file->add(text); },
                         bytes.size());
  }
  copy(*shared_->submit(source_of(bytes.data(), bytes.size()),
                        [](FileWriter& file, const pipeline::Piece& piece) {
                          file.add({reinterpret_cast<const char*>(piece.data), piece.size});
                        }));
}

void QueuedFile::add(const Numbers& numbers) {
  copy(*lend(source_of(numbers.data, numbers.bytes()), numbers.components));
}

std::shared_ptr<pipeline::Task> QueuedFile::lend(std::unique_ptr<pipeline::Source> list,
                                                 int components) {
  return shared_->submit(std::move(list), [=](FileWriter& file, const pipeline::Piece& piece) {
    const auto* data = reinterpret_cast<const Foam::scalar*>(piece.data);
    file.add({data, piece.size / sizeof *data, components}, piece.offset / sizeof *data);
  });
}

void QueuedFile::copy(pipeline::Task& task) {
  shared_->stats.history.costs.spilled +=
      shared_->writer.pipeline().release(task, pipeline::Release::spill).spilled;
}

void QueuedFile::close() {
  closed_ = true;
  shared_->post([](Shared& shared) {
    shared.stats.stored += shared.file->close();
    shared.file.reset();
  });
}

}  // namespace apio::foam
