// What a client, which is a rank of the solver, and its server, an I/O rank, say to each other.
//
// A job is one client's share of one snapshot: `open`, its pieces, then `finish` or `drop`. Each
// note may be followed by a payload. The server's memory is divided equally among its clients, and
// a client sends a piece only against credit for its own share. So a send never waits for the
// disk, nor for another client, and a piece that has no credit yet can still be spilled.
#pragma once

#include <chrono>
#include <cstdint>

namespace apio::stream::io_ranks {

constexpr int note_tag = 1;
constexpr int payload_tag = 2;
constexpr int reply_tag = 3;

enum class Kind : std::uint8_t {
  pin,  // With an Assignment, whose path is the absolute one of `directory`.
  unpin,
  probe,   // With an Assignment, for its path and stage. Gets a Receipt.
  open,    // With an Assignment. The step is `offset`, and `array` is 1 if it is traced.
  piece,   // Gets its credit back, in whole pages, once it is written.
  finish,  // With a format::Vote. Gets a Receipt.
  drop,    // Gets an empty one.
  time,    // So does this.
  shield,  // Has the server ignore the signal `offset`.
  leave,
};

struct Note {
  Kind kind;
  std::uint64_t job = 0;
  std::uint64_t array = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;  // Of the payload.
  int directory = -1;  // The client's descriptor of the one that the Assignment's path starts at.
};

// Ends each reply. If it names a job, that job's Receipt and trace events come before it.
struct Reply {
  std::uint64_t job = 0;
  std::uint64_t credit = 0;
  std::uint64_t events = 0;
  std::chrono::steady_clock::time_point sent;
};

// The server's first message.
struct Welcome {
  std::uint64_t node;
  std::uint64_t share;
};

}  // namespace apio::stream::io_ranks
