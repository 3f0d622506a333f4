// What a client, which is a rank of the solver, and its server, an I/O rank, say to each other.
//
// A client's share of one snapshot is an Open, any number of Data, and then a Finish or a Drop, all
// with one id. The server's memory is divided equally among its clients, and a client sends data
// only against credit for its own share. So a send never waits for the disk, nor for another
// client, and a piece that has no credit yet can still be spilled.
#pragma once

#include <chrono>
#include <cstdint>
#include <type_traits>
#include <variant>

#include "series/votes.hpp"

namespace apio::io_ranks {

constexpr int envelope_tag = 1;
constexpr int payload_tag = 2;
constexpr int reply_tag = 3;

// A client names a pinned directory by its own descriptor of it. The paths in a WriteRequest are
// relative to that. The payload is the directory's absolute path.
struct Pin {
  int directory;
};
struct Unpin {
  int directory;
};
// The payload is a WriteRequest, for its path and stage. It is answered.
struct Probe {
  int directory;
};
// The payload is a WriteRequest.
struct Open {
  int directory;
  std::int64_t step;
  bool traced;
};
// The payload is a piece. Its credit comes back, in whole pages, once it is written.
struct Data {
  std::uint64_t block;
  std::uint64_t offset;
};
// These three are answered.
struct Finish {
  series::Vote vote;
};
struct Drop {};
struct AskTime {};
struct IgnoreSignal {
  int signal;
};
struct Leave {};

// What a client sends. The payload, if there is one, follows in a message of its own.
struct Envelope {
  std::variant<Leave, Pin, Unpin, Probe, Open, Data, Finish, Drop, AskTime, IgnoreSignal> command;
  std::uint64_t id = 0;
  std::uint64_t payload_size = 0;
};
static_assert(std::is_trivially_copyable_v<Envelope>);

// Ends each reply. If it answers an id, a WriteResult and so many trace events come before it.
struct Reply {
  std::uint64_t id = 0;
  std::uint64_t credit = 0;
  std::uint64_t events = 0;
  std::chrono::steady_clock::time_point sent;
};

// The server's first message.
struct Welcome {
  std::uint64_t node;
  std::uint64_t share;  // Of its memory, in bytes.
};

}  // namespace apio::io_ranks
