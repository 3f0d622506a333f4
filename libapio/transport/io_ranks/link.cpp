#include "transport/io_ranks/link.hpp"

#include <algorithm>

namespace apio::io_ranks {

namespace {

void take_off_end(wire::Bytes& bytes, void* out, std::size_t size) {
  std::copy_n(bytes.data() + bytes.size() - size, size, static_cast<std::uint8_t*>(out));
  bytes.resize(bytes.size() - size);
}

}  // namespace

Link::Link(std::unique_ptr<mpi::Comm> comm, int server) : comm_(std::move(comm)), server_(server) {
  MPI_Recv(&welcome_, sizeof welcome_, MPI_BYTE, server_, reply_tag, *comm_, MPI_STATUS_IGNORE);
  credit_ = welcome_.share;
}

void Link::send(Send send) {
  Send& kept = sends_.emplace_back(std::move(send));
  if (std::holds_alternative<Data>(kept.envelope.command))
    credit_ -= base::whole_pages(kept.envelope.payload_size);
  MPI_Isend(&kept.envelope, sizeof(Envelope), MPI_BYTE, server_, envelope_tag, *comm_,
            &kept.requests[0]);
  if (kept.envelope.payload_size == 0) return;
  MPI_Isend(kept.payload, static_cast<int>(kept.envelope.payload_size), MPI_BYTE, server_,
            payload_tag, *comm_, &kept.requests[1]);
}

void Link::await(std::uint64_t id, std::function<void(Answer)> then) {
  awaited_.emplace(id, std::move(then));
}

void Link::poll() {
  if (idle()) return;
  take_replies();
  while (!sends_.empty() && mpi::done(sends_.front().requests[0]) &&
         mpi::done(sends_.front().requests[1])) {
    sends_.pop_front();
  }
}

void Link::take_replies() {
  // It probes twice, since a probe that finds nothing may be what lets MPI take a message in.
  while (mpi::waiting(*comm_, server_, reply_tag) || mpi::waiting(*comm_, server_, reply_tag)) {
    wire::Bytes bytes = mpi::receive(*comm_, server_, reply_tag);
    Reply reply;
    take_off_end(bytes, &reply, sizeof reply);
    std::vector<trace::Event> events(reply.events);
    take_off_end(bytes, events.data(), events.size() * sizeof(trace::Event));
    credit_ += reply.credit;
    if (auto then = awaited_.extract(reply.id)) {
      then.mapped()({wire::unpack<transport::WriteResult>(bytes), std::move(events), reply.sent});
    }
  }
}

}  // namespace apio::io_ranks
