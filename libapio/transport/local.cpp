// The transport of a rank that writes its own blocks, on its writer thread.
#include <fcntl.h>

#include "base/node.hpp"
#include "storage/client_cache.hpp"
#include "transport/rank_writer.hpp"
#include "transport/transport.hpp"

namespace apio::transport {
namespace {

using pipeline::Pipeline;

// What the background threads share of one snapshot.
struct Writing {
  std::shared_ptr<RankSnapshot> snapshot;
  RankWriter blocks{snapshot->request, snapshot->log, snapshot->info.step};

  explicit Writing(std::shared_ptr<RankSnapshot> of) : snapshot(std::move(of)) {}

  // MPI usually brings the vote to the root first, and the snapshot is then gone when its alarm
  // rings. That saves a write, which on busy storage would queue behind other ranks' data.
  void finish(Pipeline& sync_thread) {
    constexpr std::chrono::milliseconds time_for_mpi{100};
    snapshot->result = blocks.finish(snapshot->vote());
    sync_thread.set_alarm(snapshot.get(), Clock::now() + time_for_mpi,
                          [undecided = std::weak_ptr(snapshot), vote = blocks.last_vote()] {
                            if (const auto still = undecided.lock())
                              cast_vote(still->request, vote);
                          });
    snapshot->synced = true;
  }
};

class LocalWriter final : public SnapshotWriter {
 public:
  LocalWriter(Pipeline& writer, Pipeline& sync_thread, std::shared_ptr<Writing> writing)
      : writer_(writer),
        sync_thread_(sync_thread),
        writing_(std::move(writing)),
        sink_(std::make_shared<pipeline::Sink>(
            [writing = writing_](const pipeline::Batch& batch) { writing->blocks.write(batch); })) {
    if (!writing_->snapshot->request.makes_ahead) return;
    writer_.post_urgent([writing = writing_] { writing->blocks.open(); });
  }

  std::shared_ptr<pipeline::Transfer> submit(std::unique_ptr<pipeline::Source> source,
                                             std::size_t block, pipeline::Route route,
                                             Clock::time_point expected) override {
    const WriteRequest& request = writing_->snapshot->request;
    const bool cached = request.direct == storage::Direct::off && request.stage.empty();
    if (route == pipeline::Route::in_place && !cached && !base::page_aligned(source->contiguous()))
      route = pipeline::Route::bounced;
    auto transfer = std::make_shared<pipeline::Transfer>(writer_);
    transfer->task = writer_.submit(std::move(source), {sink_, block}, route, expected);
    return transfer;
  }

  // The records follow the data at once, or they would wait behind that of the next snapshot. A
  // stage is drained first, and that takes too long for the writer.
  void finish() override {
    writer_.post([&sync_thread = sync_thread_, writing = writing_] {
      const RankSnapshot& snapshot = *writing->snapshot;
      if (snapshot.request.stage.empty()) writing->blocks.write_records(snapshot.vote());
      sync_thread.post([&sync_thread, writing] { writing->finish(sync_thread); });
    });
  }

  // Each rank removes the file after its own last write, which may have made it again.
  void drop() override {
    writer_.post([writing = writing_] { writing->blocks.drop(); });
  }

 private:
  Pipeline& writer_;
  Pipeline& sync_thread_;
  std::shared_ptr<Writing> writing_;
  std::shared_ptr<const pipeline::Sink> sink_;
};

class LocalTransport final : public Transport {
 public:
  LocalTransport(Pipeline& writer, Pipeline& sync_thread)
      : writer_(writer), sync_thread_(sync_thread) {}

  std::uint64_t node() const override { return base::node_id(); }

  WriteResult probe(const WriteRequest& request) override { return probe_files(request); }

  std::unique_ptr<SnapshotWriter> open(std::shared_ptr<RankSnapshot> snapshot) override {
    return std::make_unique<LocalWriter>(writer_, sync_thread_,
                                         std::make_shared<Writing>(std::move(snapshot)));
  }

 private:
  Pipeline& writer_;
  Pipeline& sync_thread_;
};

}  // namespace

WriteResult probe_files(const WriteRequest& request) {
  WriteResult result;
  result.failure = base::attempt([&] {
    if (const auto failure = base::attempt([&] {
          if (!request.stage.empty()) make_nameless_file(request.stage);
        })) {
      base::fail(failure->code(), "the stage cannot be used: {}", failure->what());
    }
    if (!storage::is_visible(request.path)) return;
    storage::File file(request.path, O_WRONLY);
    result.inode = file.status().inode;
    result.locked = request.appending.on && file.lock() == storage::Lock::busy;
  });
  return result;
}

std::unique_ptr<Transport> make_local_transport(Pipeline& writer, Pipeline& sync_thread) {
  return std::make_unique<LocalTransport>(writer, sync_thread);
}

}  // namespace apio::transport
