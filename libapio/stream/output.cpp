#include "stream/output.hpp"

#include <fcntl.h>

#include <cstdio>
#include <random>
#include <thread>
#include <utility>

#include "format/parts.hpp"
#include "format/series.hpp"
#include "storage/file.hpp"
#include "stream/io_ranks/split.hpp"

namespace apio::stream {

using base::Code;
using base::Failure;

namespace {

std::string random_run_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

// A rank ends a step only once all but in_flight + 1 of the snapshots before it are decided.
std::size_t votes_in_ring(const Options& options) {
  return options.snapshots_in_flight() + 2;
}

}  // namespace

template <class Work>
void Output::on_committer(const Work& work) {
  std::optional<Failure> failure;
  share_->committer().run([&] { failure = base::attempt(work); });
  if (failure) throw Failure(*failure);
}

Output::Output(Team& team, const Options& options, Contents& contents,
               const storage::Path& directory, Role role)
    : team_(team), options_(options), contents_(contents) {
  paths_ = {directory, team.broadcast(team.root() ? random_run_name() : "")};
  SystemFacts system;
  team.together([&] {
    share_ = std::make_unique<PipelineShare>(options, team.root());
    carrier_ = io_ranks::make_carrier();
    if (!carrier_) carrier_ = make_thread_carrier(share_->writer(), share_->finisher());
    marks_ = std::make_unique<Marks>(options, *carrier_, contents.fields());
    if (!team.root()) return;
    storage::make_directories(directory);
    if (!directory.pinned()) paths_.directory = storage::pin(directory);
    on_committer([&] {
      directory_ = std::make_unique<Directory>(paths_, options, team.stream_name(), role);
    });
    const SystemKind kind = prepare_directory(directory, options);
    storage::File(paths_.votes(), O_WRONLY | O_CREAT).close();
    system = examine(kind, paths_.votes());
  });
  const bool same_inodes = probe();
  share_files(system);
  share_votes(same_inodes);
  commits_ = std::make_unique<Commits>(team, options, *carrier_, *share_, publisher_.get(),
                                       contents.fields());
  team.before_falling_out([this] { commits_->finish_snapshots(); });
  if (directory_) {  // A job that died may have left series.xmf behind the snapshots.
    share_->committer().post([this] {
      directory_->refresh_series_file();
      directory_->list_branches_for_viewers();
    });
  }
  if (options.trace) trace_.emplace(team, *carrier_);
  at_open_ = {Clock::now().time_since_epoch(), share_->cpu_time(), {}, {}};
}

// Shows that all who write can write a file that the root made, and says whether they and the root
// see one inode number for it. With a directory on each node's own disk, snapshots would have
// holes. It also shows that all have pinned the same directory.
bool Output::probe() {
  const auto path = [&] { return paths_.votes(); };
  std::uint64_t bits[2] = {};
  const auto see = [&](std::optional<std::uint64_t> inode) {
    if (!inode) {
      base::fail(Code::io,
                 "'{}' is not the directory that rank 0 sees; it must be on a shared file "
                 "system",
                 paths_.directory);
    }
    bits[0] |= *inode;
    bits[1] |= ~*inode;
  };
  team_.together([&] {
    if (!paths_.directory.pinned()) paths_.directory = pin_if_present(paths_.directory);
    see(carrier_->probe(path(), options_.stage));
    if (team_.root() && io_ranks::count() > 0) see(probe_files(path(), ""));
  });
  MPI_Allreduce(MPI_IN_PLACE, bits, 2, MPI_UINT64_T, MPI_BOR, team_.comm());
  return bits[0] == ~bits[1];
}

void Output::share_files(const SystemFacts& system) {
  const auto nodes = team_.gather({static_cast<std::int64_t>(carrier_->node())});
  if (team_.root()) sharing_ = choose_sharing(options_, system, nodes);
  std::uint64_t chosen[] = {sharing_.files, static_cast<std::uint64_t>(sharing_.direct),
                            sharing_.made_by_root ? 1U : 0U};
  MPI_Bcast(chosen, 3, MPI_UINT64_T, 0, team_.comm());
  sharing_.files = chosen[0];
  sharing_.direct = static_cast<storage::Direct>(chosen[1]);
  sharing_.made_by_root = chosen[2] != 0;
  if (team_.root() && options_.stripe_count != 0 && system.kind != SystemKind::lustre) {
    say(team_.stream_name(), "warning",
        fmt::format("stripe_count has no effect, since '{}' is not on Lustre", paths_.directory));
  }
}

void Output::share_votes(bool same_inodes) {
  format::VotePlaces places;
  if (team_.root()) {
    places = format::VotePlaces(sharing_.nodes, votes_in_ring(options_));
    publisher_ =
        std::make_unique<Publisher>(*directory_, *share_, sharing_, places.of_node, same_inodes);
  }
  MPI_Scatter(places.of_rank.data(), 1, MPI_UINT64_T, &votes_offset_, 1, MPI_UINT64_T, 0,
              team_.comm());
}

Output::~Output() {
  marks_.reset();
  share_->wait();  // Queued work points into this stream.
}

void Output::start_series(const SeriesStart& start) {
  team_.together([&] {
    if (directory_) directory_->start_series(start);
  });
}

void Output::begin_step(std::int64_t step) {
  if (trace_) trace_->begin_step(step);
  contents_.plan(team_, sharing_);
  marks_->enter_loop();
}

// A snapshot restores without its mesh, so it goes ahead. The next one tries again.
void Output::store_meshes(std::int64_t step) {
  for (const std::shared_ptr<DescribedMesh>& mesh : contents_.plan(team_, sharing_)->meshes) {
    if (mesh->fields.empty()) continue;
    if (directory_) directory_->pruner().meshes().hold(mesh->mesh.id, mesh);
    if (const auto failure =
            base::attempt([&] { store_mesh(team_, options_, directory(), *mesh); })) {
      late_.emplace(failure->code(),
                    fmt::format("the mesh of step {} is not stored: {}", step, failure->what()));
    } else {
      mesh->fields = {};
    }
  }
}

void Output::prepare_restore() {
  flush(false);
  team_.together([&] {
    if (directory_) directory_->settle();
  });
}

void Output::open_step(std::int64_t step, double time) {
  store_meshes(step);
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->plan = contents_.plan(team_, sharing_);
  snapshot->serial = ++opened_;
  if (trace_) snapshot->log = trace_->log();
  snapshot->stamp.step = step;
  snapshot->stamp.time = time;
  snapshot->temporary = paths_.unfinished(opened_, step, "");
  const RankPlan& plan = *snapshot->plan;
  format::Assignment& mine = snapshot->assignment;
  mine = {snapshot->temporary, plan.part.has_value(), sharing_.direct,
          options_.stage,      plan.blocks,           {}};
  mine.made_by_root = sharing_.made_by_root;
  mine.votes = paths_.votes();
  mine.vote_offset = votes_offset_ + ended_ % votes_in_ring(options_) * sizeof(format::Vote);
  if (plan.part) {
    const std::uint64_t tag = format::checksum(paths_.run.data(), paths_.run.size(), opened_);
    snapshot->stamp.tag = tag;
    snapshot->temporary = paths_.unfinished(opened_, step, format::parts_name(step, tag));
    snapshot->temporary_parts = paths_.unfinished_parts(opened_, step);
    mine.path = format::part_path(snapshot->temporary_parts, *plan.part);
    if (plan.part_frame) mine.frame = plan.part_frame->for_part(tag);
  }
  if (publisher_) publisher_->open(snapshot);
  marks_->open_step(snapshot);
  snapshot_ = std::move(snapshot);
}

void Output::end_step() {
  const bool written = writing();
  if (written) end_snapshot();
  if (trace_) trace_->end_step(trace::Kind::step);
  if (written) commits_->retire(options_.snapshots_in_flight());
}

std::optional<Failure> Output::take_late_failure() {
  return late_ ? std::exchange(late_, std::nullopt) : marks_->take_late_breach();
}

void Output::end_snapshot() {
  const std::int64_t step = snapshot_->stamp.step;
  snapshot_->stamp.values = contents_.read_values();
  if (publisher_) publisher_->add(snapshot_);
  marks_->end_step();
  ++ended_;
  team_.count_snapshot();
  commits_->add(std::move(snapshot_), take_late_failure());
  const Clock::time_point start = Clock::now();
  commits_->wait_until_left(options_.snapshots_in_flight());
  held_back_ += Clock::now() - start;
  if (trace_) trace_->log()->add(trace::Kind::commit_wait, step, start);
}

void Output::abandon_step() {
  if (const auto snapshot = std::exchange(snapshot_, nullptr)) {
    marks_->abandon_step();
    if (publisher_) publisher_->drop(snapshot);
  }
  if (trace_) trace_->end_step(trace::Kind::abandoned_step);
}

void Output::release() {
  abandon_step();
  marks_->release_all();
}

void Output::flush(bool step_open, bool arrays_alive) {
  const Clock::time_point start = Clock::now();
  if (!step_open) marks_->wait_for_all(arrays_alive);
  commits_->add(nullptr, take_late_failure());
  // A rank that has made some other call is found by the agreement, or by that last round.
  team_.agree(std::nullopt, [&] { commits_->idle(); });
  commits_->wait_until_left(0);
  flushing_ += Clock::now() - start;
  if (trace_) trace_->log()->add(trace::Kind::flush, -1, start);
  commits_->retire(0);
}

void Output::close(bool arrays_alive) {
  abandon_step();
  // What fails here is in the tally, or has put the ranks out of step.
  base::attempt([&] { flush(false, arrays_alive); });
  carrier_->settle();
  team_.require_in_step();

  const RunTimes times{Clock::now().time_since_epoch() - at_open_.open,
                       share_->cpu_time() - at_open_.writer_cpu, held_back_, flushing_};
  const Tally& tally = commits_->tally();
  const Report report = make_report(team_, options_, sharing_, contents_.fields(), tally, times);
  const auto unreported = base::attempt([&] {
    if (!team_.root()) return;
    on_committer([&] {
      directory_->require_lock();
      directory_->refresh_series_file();
      storage::replace_file(paths_.file("report.json"), paths_.temporary("report"), report.json);
    });
  });
  if (unreported) say(team_.stream_name(), "warning", unreported->what());
  if (options_.report) std::fputs(report.table.c_str(), stderr);
  if (trace_) {
    trace_->write(paths_, contents_.fields(), !options_.stage.empty(),
                  [&](const std::function<void()>& work) { on_committer(work); });
  }
  publisher_.reset();
  directory_.reset();
  team_.agree(std::nullopt);  // No rank returns while the directory is still changing.
  if (tally.first_failure) throw Announced(*tally.first_failure);
}

// Off the root, only a file's name shows that the root has done its part. Names are given in order,
// and `keep` may have taken this one's away again.
bool Output::is_settled(const Snapshot& snapshot) const {
  if (snapshot.decided || snapshot.refused || (snapshot.synced && local_failure(snapshot))) {
    return true;
  }
  bool named = false;
  base::attempt([&] {
    for (const auto& later : commits_->in_flight()) {
      if (team_.root() || named || later->serial < snapshot.serial) continue;
      named = !storage::exists(later->temporary) &&
              storage::exists(paths_.file(format::snapshot_name(later->stamp.step)));
    }
  });
  return named;
}

// A launcher ends all ranks when one has gone, so each waits until the root has named the files.
void Output::finish_alone(std::string_view why) {
  const auto snapshots = commits_->in_flight();
  if (snapshots.empty()) return;
  const Clock::time_point start = Clock::now();
  carrier_->settle();
  share_->wait();
  // The other ranks have about as much to write, if they have ended those steps at all.
  const std::chrono::seconds patience{team_.root() ? 10 : 12};
  const Clock::time_point deadline = Clock::now() + (Clock::now() - start) + patience;
  for (const auto& snapshot : snapshots) {
    bool settled = false;
    while (!(settled = is_settled(*snapshot)) && Clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    const std::int64_t step = snapshot->stamp.step;
    const auto complain = [&](const std::string& text) { say(team_.stream_name(), "error", text); };
    if (snapshot->decided) {
      if (snapshot->lost) complain(snapshot->lost->what());
    } else if (!settled) {
      complain(
          fmt::format("the snapshot of step {} is not committed: {}, and not every rank has "
                      "written it; it is lost, unless they do before the job ends",
                      step, why));
      if (directory_) directory_->leave_unfinished();
    } else if (const auto failure = snapshot->synced ? local_failure(*snapshot) : std::nullopt) {
      complain(fmt::format("the snapshot of step {} is lost: {}", step, failure->what()));
    } else if (snapshot->refused) {
      complain(
          fmt::format("the snapshot of step {} is lost: a rank has failed, or disagrees", step));
    }
  }
}

void Output::abandon() {
  release();
  finish_alone("the stream is abandoned");
  publisher_.reset();
  commits_.release()->abandon();
}

}  // namespace apio::stream
