#include "advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "console.hpp"

namespace apio::tool {
namespace {

// A stall below this share of the run is not worth a change.
constexpr double notable_share = 0.01;
// A writer that is busy for this share of the run has no time left to catch up in.
constexpr double saturated_share = 0.8;

// What the programmer calls things. In C and C++ a mark that is there may be a directive or a call,
// so it goes by the manual's word for both.
struct Names {
  const char* fu;
  const char* lu;
  const char* iwait;
  const char* iwrite;
  const char* end_step;
  const char* flush;
  bool directives;  // apio-cc reads the language.
};

Names names_in(const std::string& language) {
  Names names{"FU", "LU", "apio_iwait", "apio_iwrite", "apio_end_step", "apio_flush", true};
  if (language == "c++") {
    names = {"FU", "LU", "apio::iwait", "apio::iwrite", "Loop::end_step", "Stream::flush", true};
  } else if (language == "python") {
    names = {"apio.iwait",      "apio.iwrite",  "apio.iwait", "apio.iwrite",
             "Stream.end_step", "Stream.flush", false};
  } else if (language == "fortran") {
    names.fu = names.iwait;
    names.lu = names.iwrite;
    names.directives = false;
  }
  return names;
}

class Adviser {
 public:
  explicit Adviser(const RunFigures& run) : run_(run), names_(names_in(run.language)) {}

  std::vector<Advice> advise() {
    on_setup();
    if (!run_.direct && run_.snapshots > 0) on_direct_io();
    const std::size_t before_costs = advice_.size();
    if (run_.snapshots + run_.lost > 0) {
      if (run_.mode == "pipeline") on_windows();
      if (run_.mode == "pipeline" || run_.mode == "copy") on_pool();
      if (run_.mode != "sync") on_disk();
      on_guard();
      on_files();
    }
    if (run_.calls) {
      on_steps(*run_.calls, advice_.size() > before_costs || run_.mode != "pipeline");
      on_layouts(run_.calls->layouts);
      on_meshes(run_.calls->meshes);
      on_start(*run_.calls);
    }
    on_flush();
    on_other_streams();
    if (advice_.size() == before_costs && run_.mode == "pipeline") on_small_causes();
    std::stable_sort(advice_.begin() + before_costs, advice_.end(),
                     [](const Advice& a, const Advice& b) { return a.seconds > b.seconds; });
    return advice_;
  }

 private:
  bool notable(double seconds) const { return seconds > notable_share * run_.open; }
  double attempts() const { return static_cast<double>(run_.snapshots + run_.lost); }
  void add(const char* topic, std::string text) { add(topic, 0, std::move(text)); }
  void add(const char* topic, double seconds, std::string text,
           std::vector<std::string> fields = {}) {
    advice_.push_back({topic, std::move(fields), std::move(text), seconds});
  }

  std::string cost(double seconds) const {
    return fmt::format("{} ({} of the run)", show_seconds(seconds), show_share(seconds, run_.open));
  }

  std::string write_less_often() const {
    if (run_.cadence == "request" || 2 * static_cast<double>(run_.requested) > attempts()) {
      return "Request fewer snapshots";
    }
    if (run_.cadence.empty()) return "Write less often";
    return fmt::format("Write less often (raise {})", run_.cadence);
  }

  // A collective call lasts until the last rank has come to it.
  const char* late_ranks() const {
    return run_.ranks > 1 ? " The time includes any wait for a late rank." : "";
  }

  void on_setup() {
    if (run_.lost > 0) {
      add("lost", fmt::format("The run lost {}. The job's stderr names the cause; on_error=abort "
                              "stops a job at the first.",
                              counted(run_.lost, "snapshot")));
    }
    if (run_.mode != "pipeline") {
      add("mode",
          fmt::format("mode={} is for comparison. Remove it to hide the most writing behind the "
                      "solver's work.",
                      run_.mode));
    }
    if (run_.snapshots + run_.lost == 0) add("nothing-written", why_nothing_is_written());
    if (run_.check && run_.total(&FieldFigures::queued_at_lu) > 0) {
      add("check",
          "check=on hashes each queued field several times on the solver's thread. Remove it "
          "once the marks have passed; the guard stays.");
    } else if (run_.check) {
      add("check", "check=on has tested nothing, since every field was taken at its step's end.");
    }
  }

  std::string why_nothing_is_written() const {
    if (!run_.calls) return "No step was written. Check how often the stream is told to write.";
    if (run_.steps == 0) return "Nothing was written, since the program began no step.";
    if (run_.cadence == "request") {
      return "No step was written. With every=0, only a step that is requested is.";
    }
    return fmt::format("No step was written, of {}. Check the option {}.",
                       counted(run_.steps, "step"), run_.cadence);
  }

  // The page cache may also be AP-IO's own choice.
  void on_direct_io() {
    const std::string effect =
        fmt::format("so the writer copied through the page cache, and took {} of CPU time",
                    show_seconds(run_.writer_cpu));
    if (run_.direct_option == "off") {
      add("direct-io", fmt::format("Direct I/O was off, {}. Remove direct=off.", effect));
    } else if (run_.file_system != "gpfs" &&
               (run_.tried.empty() || run_.tried[run_.chosen].direct)) {
      add("direct-io",
          fmt::format("Direct I/O was {}, {}. Try direct=on, which names a refusal, or another "
                      "file system.",
                      run_.calls ? "refused" : "off or refused", effect));
    }
  }

  void on_windows() {
    std::vector<std::string> bare;
    std::vector<const FieldFigures*> hurried;
    double bare_cost = 0;
    double hurried_cost = 0;
    for (const FieldFigures& field : run_.fields) {
      const double cost = field.waiting + field.copying;
      if (field.wrong_marks) {
        add("wrong-marks", cost,
            fmt::format("'{}' changed between its {} and its next {}, so it was copied, which "
                        "cost {}. The job's stderr says which mark to move.",
                        field.name, names_.lu, names_.fu, show_seconds(cost)),
            {field.name});
      } else if (field.taken_at_end > field.queued_at_lu) {
        bare.push_back(field.name);
        bare_cost += cost;
      } else if (field.queued_at_lu > 0 && notable(cost * run_.fields.size())) {
        hurried.push_back(&field);
        hurried_cost += cost;
      }
    }
    if (notable(bare_cost)) {
      add("no-directives", bare_cost,
          fmt::format("In most snapshots {} had to copy '{}', which cost {}. {}", names_.end_step,
                      fmt::join(bare, "', '"), show_seconds(bare_cost), how_to_mark()),
          bare);
    }
    if (!notable(hurried_cost)) return;
    for (const FieldFigures* field : hurried) {
      const double needed = field->writing / attempts();
      add("short-window", field->waiting + field->copying,
          fmt::format("The window of '{}' is {}, and writing it takes {}{}, which cost {}. Move "
                      "its {} earlier or its {} later.",
                      field->name, show_seconds(field->window), show_seconds(needed),
                      field->window < needed ? "" : " once the writer is free",
                      show_seconds(field->waiting + field->copying), names_.lu, names_.fu),
          {field->name});
    }
  }

  // The calls work in any build. Directives are offered only to a program that has no marks yet,
  // which is also how one looks whose pragmas a plain compiler has ignored.
  std::string how_to_mark() const {
    if (run_.has_lu && !run_.has_fu) {
      return fmt::format(
          "An {} queues a field only after an {}, and the program has none. Call {} "
          "before a field's first update in each step.",
          names_.lu, names_.fu, names_.iwait);
    }
    std::string text = fmt::format(
        "To save the copy, call {} before a field's first update in each step, and {} after its "
        "last.",
        names_.iwait, names_.iwrite);
    if (run_.calls && names_.directives && !run_.has_fu) {
      text += " Or put #FU and #LU there, and build with apio-cc.";
    }
    if (run_.has_lu && run_.requested > 0) {
      text += fmt::format(" Request a snapshot before the step's first {}.", names_.lu);
    }
    return text;
  }

  // Room for two snapshots lets one be spilled while the one before drains. More cannot help unless
  // the disk keeps up.
  void on_pool() {
    const double waiting = run_.total(&FieldFigures::waiting);
    const double share = run_.total(&FieldFigures::bytes) / static_cast<double>(run_.ranks);
    if (!notable(waiting) || run_.buffer_bytes >= 2 * share) return;
    const std::string remedy =
        run_.buffer_auto
            ? "The job's memory limited the pool. Give the job more memory for each rank."
            : fmt::format("Try buffer={:.0f}MiB.", std::ceil(2 * share / (1 << 20)));
    add("small-pool", waiting,
        fmt::format("The solver waited {} with a pool of {}, and a rank's mean share of a snapshot "
                    "is {}. {}",
                    show_seconds(waiting), show_size(run_.buffer_bytes), show_size(share), remedy));
  }

  void on_disk() {
    if (run_.busy() > saturated_share * run_.open && notable(run_.in_snapshots() + run_.flushing)) {
      // A stream with precision=f32 does not restore.
      const bool can_narrow = run_.calls && run_.calls->restore.count == 0 &&
                              std::any_of(run_.fields.begin(), run_.fields.end(),
                                          [](const FieldFigures& field) { return field.doubles; });
      add("slow-disk", run_.in_snapshots() + run_.flushing,
          fmt::format("The disk does not keep up: a snapshot is due every {}, the writer needs {} "
                      "for its blocks, and the solver waited {} for commits. {}, write less{}, or "
                      "use a faster disk.",
                      show_seconds(run_.open / attempts()), show_seconds(run_.busy() / attempts()),
                      show_seconds(run_.commit_wait), write_less_often(),
                      can_narrow ? " (precision=f32, if these are only pictures)" : ""));
      on_compression(can_narrow);
    } else if (notable(run_.commit_wait)) {
      const bool several = run_.ranks > 1;
      add("slow-commit", run_.commit_wait,
          fmt::format("The solver waited {} for commits, though the blocks were written with time "
                      "to spare. A commit waits {}for the file and its directory to be synced. "
                      "{}{}.",
                      show_seconds(run_.commit_wait), several ? "for the slowest rank, and " : "",
                      write_less_often(), several ? ", or balance the ranks" : ""));
    }
  }

  // It pays where a rank writes more slowly than one core compresses. The ratios are those of
  // docs/performance.md.
  void on_compression(bool may_round) {
    constexpr double codec_bytes_per_second = 1e9;
    const double speed = run_.raw_bytes / static_cast<double>(run_.ranks) / run_.busy();
    if (speed == 0 || speed > codec_bytes_per_second / 2 || run_.rounded ||
        (run_.compress && !may_round))
      return;
    add("compression", 0,
        fmt::format(
            "Compression would pay: a rank wrote {} a second, and a core compresses about 1 "
            "GB.{}{}",
            show_size(speed),
            run_.compress
                ? ""
                : " compress=on typically saves 15% of the bytes of doubles, and still restores.",
            may_round ? " If these are only pictures, bits=10 saves about 80%." : ""));
  }

  // With check=on the hashes have their own advice.
  void on_guard() {
    const double guarding = run_.total(&FieldFigures::guarding);
    if (run_.check || !notable(guarding)) return;
    add("guard", guarding,
        fmt::format("The guard's hashes took {}. {}, or set check=off if you trust the "
                    "marks: a wrong one can then give a wrong snapshot.",
                    cost(guarding), write_less_often()));
  }

  // GPFS is made for one file from many nodes.
  void on_files() {
    const double held_up = run_.total(&FieldFigures::waiting) + run_.commit_wait + run_.flushing;
    if (run_.files >= run_.nodes || run_.file_system == "gpfs" || !notable(held_up)) return;
    add("shared-file", held_up,
        fmt::format(
            "{} nodes wrote into {}, and the solver waited {} for the disk. Try files=node, "
            "so that they do not contend for a file's locks. A snapshot then has parts "
            "beside it, which must be copied with it.",
            run_.nodes, counted(run_.files, "file"), show_seconds(held_up)));
  }

  // `explained` says whether there is advice on the waits, copies and hashes of these calls.
  void on_steps(const CallFigures& calls, bool explained) {
    const double all = calls.steps.seconds + calls.marks.seconds;
    const double rest = std::max(all - run_.in_snapshots(), 0.0);
    if (!notable(explained ? rest : all)) return;
    std::string text = fmt::format(
        "Step calls{} took {} in {}. Of that, {} was bookkeeping{}, and not waiting for the "
        "writer, copying or hashing.",
        calls.marks.count > 0 ? " and marks" : "", cost(all), counted(run_.steps, "step"),
        show_seconds(rest), run_.ranks > 1 ? " and waiting for other ranks" : "");
    if (run_.snapshots + run_.lost > 1) {
      text += fmt::format(" Each snapshot adds to it. {}.", write_less_often());
    } else {
      text += " A step has too little work to outweigh that.";
    }
    add("steps", explained ? rest : all, text);
  }

  // A change between two steps that are not written is work for nothing.
  std::string how_to_change_less(const KindFigures& kind, const char* change) const {
    if (kind.changes <= 1) return "That is paid once, so it shrinks beside a longer run.";
    if (static_cast<double>(kind.changes) > attempts() + 1) {
      return fmt::format("There were {} for {}. {} only before a step that is written.",
                         counted(kind.changes, "change"),
                         counted(run_.snapshots + run_.lost, "snapshot"), change);
    }
    return fmt::format("There were {}. {} only when it has changed, or change it less often.",
                       counted(kind.changes, "change"), change);
  }

  void on_layouts(const KindFigures& layouts) {
    if (!notable(layouts.seconds)) return;
    add("layouts", layouts.seconds,
        fmt::format("Layouts and fields took {} in {}, with the planning of the file that each "
                    "change causes. {}{}",
                    cost(layouts.seconds), counted(layouts.count, "call"),
                    how_to_change_less(layouts, "Describe a layout"), late_ranks()));
  }

  void on_meshes(const KindFigures& meshes) {
    if (!notable(meshes.seconds)) return;
    add("meshes", meshes.seconds,
        fmt::format("Meshes took {} in {}, with the planning and storing that each new mesh "
                    "causes. {}{}",
                    cost(meshes.seconds), counted(meshes.count, "call"),
                    how_to_change_less(meshes, "Describe a mesh"), late_ranks()));
  }

  void on_start(const CallFigures& calls) {
    if (notable(calls.open.seconds)) {
      add("open", calls.open.seconds,
          fmt::format("Opening the stream took {}. That is paid once, so it shrinks beside "
                      "a longer run.{}",
                      cost(calls.open.seconds), late_ranks()));
    }
    if (!notable(calls.restore.seconds)) return;
    add("restore", calls.restore.seconds,
        fmt::format("Restoring took {} in {}. {}", cost(calls.restore.seconds),
                    counted(calls.restore.count, "call"),
                    calls.restore.count > 1
                        ? "Each waits for the snapshots in flight, and reads from disk. Restore "
                          "less often."
                        : "That is paid once, so it shrinks beside a longer run."));
  }

  void on_flush() {
    if (run_.calls && notable(run_.calls->flush.seconds)) {
      add("flush", run_.calls->flush.seconds,
          fmt::format("{} took {} in {}. Call it only where a snapshot must be on disk; "
                      "closing the stream waits for the last ones anyway.",
                      names_.flush, cost(run_.calls->flush.seconds),
                      counted(run_.calls->flush.count, "call")));
    }
    // The first release had one figure for both, and no record of whether the program flushed.
    const double closing = run_.calls ? run_.calls->close.seconds : run_.flushing;
    if (!notable(closing)) return;
    add("close", closing,
        fmt::format("Closing the stream{} took {}. It waits for any snapshots in flight, "
                    "which have no later step to hide behind.{}",
                    run_.calls ? "" : ", with any flushes,", cost(closing), late_ranks()));
  }

  void on_other_streams() {
    if (!notable(run_.other_streams)) return;
    add("other-streams", run_.other_streams,
        fmt::format("Calls on the program's other streams took {}. Their own "
                    "reports say why.",
                    cost(run_.other_streams)));
  }

  void on_small_causes() {
    if (!notable(run_.stalled())) return;
    add("small-causes", run_.stalled(),
        fmt::format("AP-IO took {}, from several causes that are each small.",
                    cost(run_.stalled())));
  }

  const RunFigures& run_;
  Names names_;
  std::vector<Advice> advice_;
};

}  // namespace

std::vector<Advice> advise(const RunFigures& run) {
  return Adviser(run).advise();
}

}  // namespace apio::tool
