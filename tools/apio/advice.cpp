#include "advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "console.hpp"

namespace apio::tool {
namespace {

// A stall below this share of the run is not worth a change.
constexpr double notable_share = 0.01;
// A writer that is busy for this share of the run has no time left to catch up in.
constexpr double saturated_share = 0.8;

class Adviser {
 public:
  explicit Adviser(const RunFigures& run) : run_(run) {}

  std::vector<Advice> advise() {
    on_setup();
    if (run_.snapshots + run_.lost == 0) return advice_;
    if (run_.mode == "pipeline") on_windows();
    if (run_.mode == "pipeline" || run_.mode == "copy") on_pool();
    if (run_.mode != "sync") on_disk();
    on_files();
    return advice_;
  }

 private:
  bool notable(double seconds) const { return seconds > notable_share * run_.open; }
  double attempts() const { return static_cast<double>(run_.snapshots + run_.lost); }
  void add(const char* topic, std::string text, std::vector<std::string> fields = {}) {
    advice_.push_back({topic, std::move(fields), std::move(text)});
  }

  void on_setup() {
    if (run_.lost > 0) {
      add("lost", fmt::format("The run lost {}. The job's stderr names the cause; on_error=abort "
                              "stops a job at the first.",
                              counted(run_.lost, "snapshot")));
    }
    if (run_.mode != "pipeline") {
      add("mode", fmt::format("mode={} is for comparison. Remove it to write in the background, "
                              "straight from the solver's memory.",
                              run_.mode));
    } else if (run_.snapshots + run_.lost == 0) {
      add("nothing-written", "No step was written. Check the options every and every_time.");
    }
    if (run_.check) {
      add("check",
          "check=on hashes each queued field several times on the solver's thread. Remove it "
          "once the directives have passed; the guard stays.");
    }
    if (!run_.direct && run_.snapshots > 0) {
      add("direct-io",
          fmt::format("Direct I/O was off or refused, so the writer copied through the page cache, "
                      "and took {} of CPU time. Remove direct=off; or try direct=on, which names a "
                      "refusal, and another file system.",
                      show_seconds(run_.writer_cpu)));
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
        add("wrong-marks",
            fmt::format(
                "'{}' changed between its #LU and its #FU, so it was copied, which cost {}. "
                "The job's stderr says which mark to move.",
                field.name, show_seconds(cost)),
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
      add("no-directives",
          fmt::format("In most steps no LU queued '{}', which cost {} in apio_end_step. Put #FU "
                      "before a field's first update and #LU after its last, and build with "
                      "apio-cc.",
                      fmt::join(bare, "', '"), show_seconds(bare_cost)),
          bare);
    }
    if (!notable(hurried_cost)) return;
    for (const FieldFigures* field : hurried) {
      const double needed = field->writing / attempts();
      add("short-window",
          fmt::format(
              "The window of '{}' is {}, and writing it takes {}{}, which cost {}. Move its "
              "#LU earlier or its #FU later.",
              field->name, show_seconds(field->window), show_seconds(needed),
              field->window < needed ? "" : " once the writer is free",
              show_seconds(field->waiting + field->copying)),
          {field->name});
    }
  }

  // SizeBudget for two snapshots lets one be spilled while the one before drains. More cannot help
  // unless the disk keeps up.
  void on_pool() {
    const double waiting = run_.total(&FieldFigures::waiting);
    const double share = run_.total(&FieldFigures::bytes) / static_cast<double>(run_.ranks);
    if (!notable(waiting) || run_.buffer_bytes >= 2 * share) return;
    add("small-pool",
        fmt::format("The solver waited {} with a pool of {}, and a rank's mean share of a snapshot "
                    "is {}. Try buffer={:.0f}MiB.",
                    show_seconds(waiting), show_size(run_.buffer_bytes), show_size(share),
                    std::ceil(2 * share / (1 << 20))));
  }

  void on_disk() {
    if (run_.busy() > saturated_share * run_.open && notable(run_.stalled())) {
      add("slow-disk",
          fmt::format("The disk does not keep up: a snapshot is due every {}, the writer needs {} "
                      "for its blocks, and the solver waited {} for commits. Write less often "
                      "(every), write less (precision=f32 for pictures), or use a faster disk.",
                      show_seconds(run_.open / attempts()), show_seconds(run_.busy() / attempts()),
                      show_seconds(run_.commit_wait)));
      return;
    }
    if (notable(run_.commit_wait)) {
      add("slow-commit",
          fmt::format("The solver waited {} for commits, though the writers had time to spare for "
                      "their blocks. A commit waits for the slowest rank, and for rank 0 to sync "
                      "the file and its directory. Write less often (every), or balance the ranks.",
                      show_seconds(run_.commit_wait)));
    }
    if (notable(run_.flushing)) {
      add("flush",
          fmt::format("Flush and close took {}. The last snapshot has no later step to "
                      "hide behind; call apio_flush only where a snapshot must be on disk.",
                      show_seconds(run_.flushing)));
    }
  }

  // GPFS is made for one file from many nodes.
  void on_files() {
    const double held_up = run_.total(&FieldFigures::waiting) + run_.commit_wait + run_.flushing;
    if (run_.files >= run_.nodes || run_.file_system == "gpfs" || !notable(held_up)) return;
    add("shared-file",
        fmt::format(
            "{} nodes wrote into {}, and the solver waited {} for the disk. Try files=node, "
            "so that they do not contend for a file's locks. A snapshot then has parts "
            "beside it, which must be copied with it.",
            run_.nodes, counted(run_.files, "file"), show_seconds(held_up)));
  }

  const RunFigures& run_;
  std::vector<Advice> advice_;
};

}  // namespace

double RunFigures::total(double FieldFigures::* figure) const {
  double sum = 0;
  for (const FieldFigures& field : fields) sum += field.*figure;
  return sum;
}

double RunFigures::busy() const {
  return total(&FieldFigures::writing) + syncing;
}

double RunFigures::stalled() const {
  return total(&FieldFigures::waiting) + total(&FieldFigures::copying) +
         total(&FieldFigures::guarding) + commit_wait + flushing;
}

double RunFigures::hidden() const {
  if (mode == "sync") return 0;
  return std::max(busy() - total(&FieldFigures::waiting) - commit_wait - flushing, 0.0);
}

std::vector<Advice> advise(const RunFigures& run) {
  return Adviser(run).advise();
}

std::string show_seconds(double seconds) {
  return seconds < 1 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

}  // namespace apio::tool
