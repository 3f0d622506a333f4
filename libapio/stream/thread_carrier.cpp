#include <fcntl.h>

#include "stream/carrier.hpp"
#include "stream/sharing.hpp"
#include "stream/trace/logged_writer.hpp"

namespace apio::stream {
namespace {

using pipeline::Pipeline;

// What the background threads have of a shipment.
struct Writing {
  std::shared_ptr<Snapshot> snapshot;
  trace::LoggedWriter blocks{snapshot->assignment, snapshot->log, snapshot->stamp.step};

  explicit Writing(std::shared_ptr<Snapshot> of) : snapshot(std::move(of)) {}

  void finish() {
    snapshot->receipt = blocks.finish(snapshot->vote());
    snapshot->synced = true;
  }
};

class ThreadShipment final : public Shipment {
 public:
  ThreadShipment(Pipeline& writer, Pipeline& finisher, std::shared_ptr<Writing> writing)
      : writer_(writer),
        finisher_(finisher),
        writing_(std::move(writing)),
        sink_(std::make_shared<pipeline::Sink>([writing = writing_](const pipeline::Batch& batch) {
          writing->blocks.write(batch);
        })) {}

  std::shared_ptr<windows::Transfer> submit(std::unique_ptr<pipeline::Source> source,
                                            std::size_t array, pipeline::Route route,
                                            Clock::time_point expected) override {
    const format::Assignment& assignment = writing_->snapshot->assignment;
    const bool cached = assignment.direct == storage::Direct::off && assignment.stage.empty();
    if (!cached && !base::page_aligned(source->contiguous())) route = pipeline::Route::bounced;
    auto transfer = std::make_shared<windows::PipelineTransfer>(writer_);
    transfer->task = writer_.submit(std::move(source), {sink_, array}, route, expected);
    return transfer;
  }

  void finish() override {
    const pipeline::Job job = [writing = writing_] { writing->finish(); };
    if (&finisher_ == &writer_) return writer_.post(job);
    writer_.post([&finisher = finisher_, job] { finisher.post(job); });
  }

  // Each rank removes the file after its own last write, which may have made it again.
  void drop() override {
    writer_.post([writing = writing_] { writing->blocks.drop(); });
  }

 private:
  Pipeline& writer_;
  Pipeline& finisher_;
  std::shared_ptr<Writing> writing_;
  std::shared_ptr<const pipeline::Sink> sink_;
};

class ThreadCarrier final : public Carrier {
 public:
  ThreadCarrier(Pipeline& writer, Pipeline& finisher) : writer_(writer), finisher_(finisher) {}

  std::uint64_t node() const override { return node_id(); }

  std::optional<std::uint64_t> probe(const storage::Path& path, const std::string& stage) override {
    return probe_files(path, stage);
  }

  std::unique_ptr<Shipment> open(std::shared_ptr<Snapshot> snapshot) override {
    return std::make_unique<ThreadShipment>(writer_, finisher_,
                                            std::make_shared<Writing>(std::move(snapshot)));
  }

 private:
  Pipeline& writer_;
  Pipeline& finisher_;
};

}  // namespace

storage::Path pin_if_present(const storage::Path& directory) {
  return storage::exists(directory) ? storage::pin(directory) : directory;
}

std::optional<std::uint64_t> probe_files(const storage::Path& path, const std::string& stage) {
  if (const auto failure = base::attempt([&] {
        if (!stage.empty()) format::make_nameless_file(stage);
      })) {
    base::fail(failure->code(), "the stage cannot be used: {}", failure->what());
  }
  const auto file = storage::File::open_if_present(path, O_WRONLY);
  return file ? std::optional(file->status().inode) : std::nullopt;
}

std::unique_ptr<Carrier> make_thread_carrier(Pipeline& writer, Pipeline& finisher) {
  return std::make_unique<ThreadCarrier>(writer, finisher);
}

}  // namespace apio::stream
