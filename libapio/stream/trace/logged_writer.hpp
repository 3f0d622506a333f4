// A format::BlockWriter that tells a log, if there is one, what it does.
#pragma once

#include <memory>

#include "format/block_writer.hpp"
#include "stream/trace/events.hpp"

namespace apio::stream::trace {

class LoggedWriter {
 public:
  LoggedWriter(const format::Assignment& assignment, std::shared_ptr<Log> log, std::int64_t step)
      : blocks_(assignment), log_(std::move(log)), step_(step) {}

  // Pieces that are written together share the time by size, as in report.json.
  void write(const pipeline::Batch& batch) {
    if (!log_) return blocks_.write(batch);
    const Clock::time_point start = Clock::now();
    blocks_.write(batch);
    const Clock::duration time = Clock::now() - start;
    double total = 0;
    for (const pipeline::Piece& piece : batch) total += static_cast<double>(piece.size);
    double done = 0;
    Clock::time_point end = start;
    for (const pipeline::Piece& piece : batch) {
      const Clock::time_point from = end;
      done += static_cast<double>(piece.size);
      end = start + std::chrono::duration_cast<Clock::duration>(time * (done / total));
      log_->add({Kind::write, step_, from, end, piece.array, piece.size});
    }
  }

  format::Receipt finish(const format::Vote& vote) {
    if (!log_) return blocks_.finish(vote);
    const Clock::time_point start = Clock::now();
    format::Receipt receipt = blocks_.finish(vote);
    log_->add(Kind::sync, step_, start);
    return receipt;
  }

  void drop() { blocks_.drop(); }

 private:
  format::BlockWriter blocks_;
  std::shared_ptr<Log> log_;
  std::int64_t step_;
};

}  // namespace apio::stream::trace
