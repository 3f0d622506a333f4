#include "stream/report.hpp"

#include <nlohmann/json.hpp>

#include <cmath>
#include <vector>

#include "fields/marks.hpp"
#include "trace/segments.hpp"
#include "transport/io_ranks/split.hpp"

namespace apio::runtime {
namespace {

using Json = nlohmann::ordered_json;

double seconds(Clock::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

// Collects figures that each rank has its own of, and merges them into the root's JSON.
class Figures {
 public:
  enum Merge : std::uint8_t { greatest, least, sum };

  void add(const std::string& pointer, double mine, Merge merge, bool whole = false) {
    places_.push_back({pointer, merge, whole});
    mine_.push_back(merge == least ? -mine : mine);
  }

  void merge_into(Json& report, const Team& team) const {
    std::vector<double> maxima(mine_.size());
    std::vector<double> sums(mine_.size());
    const int count = static_cast<int>(mine_.size());
    MPI_Reduce(mine_.data(), maxima.data(), count, MPI_DOUBLE, MPI_MAX, 0, team.comm());
    MPI_Reduce(mine_.data(), sums.data(), count, MPI_DOUBLE, MPI_SUM, 0, team.comm());
    for (std::size_t i = 0; team.root() && i < places_.size(); ++i) {
      const Place& place = places_[i];
      double figure = place.merge == sum ? sums[i] : std::abs(maxima[i]);
      if (std::isinf(figure)) figure = 0;  // No rank had one.
      report[Json::json_pointer(place.pointer)] =
          place.whole ? Json(std::llround(figure)) : Json(figure);
    }
  }

 private:
  struct Place {
    std::string pointer;
    Merge merge;
    bool whole;
  };
  std::vector<Place> places_;
  std::vector<double> mine_;
};

void add_field(Figures& figures, const std::string& at, const Field& field) {
  const windows::Costs& costs = field.history.costs;
  const auto count = [&](const char* key, auto mine, Figures::Merge merge) {
    figures.add(at + key, static_cast<double>(mine), merge, true);
  };
  count("bytes", field.layout->cells() * field.stored_cell_size(), Figures::sum);
  count("queued_at_lu", costs.queued_at_lu, Figures::greatest);
  count("taken_at_end", costs.taken_at_end, Figures::greatest);
  const auto windows = static_cast<double>(costs.windows);
  figures.add(at + "window_seconds", windows > 0 ? seconds(costs.in_windows) / windows : HUGE_VAL,
              Figures::least);
  figures.add(at + "write_seconds", seconds(costs.writing), Figures::greatest);
  figures.add(at + "waited_seconds", seconds(costs.waited), Figures::greatest);
  figures.add(at + "copy_seconds", seconds(costs.copying), Figures::greatest);
  figures.add(at + "guard_seconds", seconds(costs.hashing), Figures::greatest);
  count("wrong_marks", field.history.distrusted(), Figures::greatest);
  count("spilled_bytes", costs.spilled, Figures::sum);
}

// All times come from the rank with the largest total. The greatest of each kind would not add up,
// since one rank's wait in a collective call may be another's work in a different call.
void add_calls(Figures& figures, const Team& team, const CallTimes& calls) {
  struct {
    double total;
    int rank;
  } slowest = {seconds(calls.total()), team.rank()};
  MPI_Allreduce(MPI_IN_PLACE, &slowest, 1, MPI_DOUBLE_INT, MPI_MAXLOC, team.comm());
  const auto add = [&](const std::string& pointer, double mine, bool whole) {
    figures.add(pointer, slowest.rank == team.rank() ? mine : 0, Figures::sum, whole);
  };
  for (std::size_t index = 0; index < call_kind_names.size(); ++index) {
    const auto kind = static_cast<CallKind>(index);
    const std::string at = fmt::format("/calls/{}/", call_kind_names[index]);
    add(at + "seconds", seconds(calls.time(kind)), false);
    add(at + "count", static_cast<double>(calls.calls(kind)), true);
    if (kind == CallKind::layouts || kind == CallKind::meshes) {
      add(at + "changes", static_cast<double>(calls.changes(kind)), true);
    }
  }
  figures.add("/other_streams_seconds", seconds(calls.in_other_streams()), Figures::greatest);
}

const char* cadence_of(const Options& options) {
  if (options.every_time != 0) return "every_time";
  return options.every > 0 ? "every" : "request";
}

const char* direct_option(const Options& options) {
  if (options.direct == storage::Direct::automatic) return "auto";
  return options.direct == storage::Direct::off ? "off" : "on";
}

Json describe(const transport::Tuner& tuner) {
  Json settings = Json::array();
  for (const auto& [its, trials, cost, writing] : tuner.candidates()) {
    settings.push_back({{"direct", its.direct != storage::Direct::off},
                        {"piece_bytes", its.pace.piece},
                        {"writes", its.pace.writes},
                        {"trials", trials},
                        {"cost_seconds", cost}});
  }
  return {{"searches", tuner.searches()}, {"chosen", tuner.chosen()}, {"settings", settings}};
}

std::string make_table(const Json& report) {
  std::string table = fmt::format(
      "apio: {}: {} snapshots, {} lost, mode={}, direct={}\n  {:<20} {:>12} {:>12} {:>14}\n",
      report["stream"].get<std::string>(), report["snapshots"].dump(), report["lost"].dump(),
      report["mode"].get<std::string>(), report["direct"].get<bool>() ? "on" : "off", "field",
      "window (ms)", "waited (ms)", "spilled (MiB)");
  for (const Json& field : report["fields"]) {
    table += fmt::format(
        "  {:<20} {:>12.2f} {:>12.2f} {:>14.2f}\n", field["name"].get<std::string>(),
        field["window_seconds"].get<double>() * 1e3, field["waited_seconds"].get<double>() * 1e3,
        field["spilled_bytes"].get<double>() / (1 << 20));
  }
  return table + fmt::format("  file system: {}, nodes: {}, files: {}, I/O ranks: {}, staged: {}\n",
                             report["file_system"].get<std::string>(), report["nodes"].dump(),
                             report["files"].dump(), report["io_ranks"].dump(),
                             report["staged"].get<bool>() ? "yes" : "no");
}

}  // namespace

Report make_report(const Team& team, const Options& options, const transport::Sharing& sharing,
                   const transport::Tuner& tuner, const std::deque<Field>& fields,
                   const CommitStats& stats, const RunTimes& times, const Usage& usage,
                   const std::string& learned) {
  CallTimer::update();
  const Clock::duration open = Clock::now() - usage.calls.opened();
  Json report = {{"stream", team.stream_name()},
                 {"ranks", team.size()},
                 {"language", wording(usage.language).language},
                 {"cadence", cadence_of(options)},
                 {"direct_option", direct_option(options)},
                 {"mode", name_of(options.mode)},
                 {"buffer_bytes", options.buffer.value_or(times.spill_cap)},
                 {"buffer_auto", !options.buffer},
                 {"check", options.check == Check::on},
                 {"guard", options.check == Check::guard},
                 {"nodes", sharing.node_count},
                 {"file_system", name_of(sharing.kind)},
                 {"files", sharing.files},
                 {"boundary_bytes", sharing.nodes.boundary},
                 {"io_ranks", io_ranks::count()},
                 {"steps", usage.calls.steps()},
                 {"requested", usage.requested},
                 {"snapshots", stats.committed},
                 {"lost", stats.lost},
                 {"compress", options.compresses()},
                 {"rounded", options.bounds.lossy()},
                 {"tuning", describe(tuner)},
                 {"fields", Json::array()}};
  Figures figures;
  const bool cached = tuner.candidates()[tuner.chosen()].settings.direct == storage::Direct::off;
  figures.add("/raw_bytes", static_cast<double>(stats.raw_bytes), Figures::sum, true);
  figures.add("/stored_bytes", static_cast<double>(stats.stored_bytes), Figures::sum, true);
  figures.add("/direct", stats.direct && !cached ? 1 : 0, Figures::least, true);
  figures.add("/staged", stats.staged ? 1 : 0, Figures::least, true);
  figures.add("/open_seconds", seconds(open), Figures::greatest);
  figures.add("/writer_cpu_seconds", seconds(times.writer_cpu + stats.helpers_cpu),
              Figures::greatest);
  figures.add("/sync_seconds", seconds(stats.syncing), Figures::greatest);
  figures.add("/commit_wait_seconds", seconds(times.held_back), Figures::greatest);
  figures.add("/flush_seconds", seconds(times.flushing), Figures::greatest);
  figures.add("/has_fu", Marks::has_fu() ? 1 : 0, Figures::greatest, true);
  figures.add("/has_lu", Marks::has_lu() ? 1 : 0, Figures::greatest, true);
  add_calls(figures, team, usage.calls);
  for (const Field& field : fields) {
    add_field(figures, fmt::format("/fields/{}/", report["fields"].size()), field);
    report["fields"].push_back(
        {{"name", field.name}, {"doubles", field.stored_type == format::Type::f64}});
  }
  figures.merge_into(report, team);
  if (!team.root()) return {};
  for (const char* key : {"direct", "staged", "has_fu", "has_lu"}) report[key] = report[key] == 1;
  for (Json& field : report["fields"]) field["wrong_marks"] = field["wrong_marks"] == 1;
  if (const auto segments = trace::segment_means(); !segments.empty())
    report["segments"] = segments;
  if (!learned.empty()) report["learned"] = Json::parse(learned);
  // A directory's name need not be UTF-8.
  return {report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n", make_table(report)};
}

}  // namespace apio::runtime
