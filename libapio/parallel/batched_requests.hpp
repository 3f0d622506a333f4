// An all-to-all exchange of requests and replies, through buffers of a fixed size. Collective.
#pragma once

#include <algorithm>
#include <climits>
#include <cstring>
#include <numeric>
#include <vector>

#include "base/pages.hpp"
#include "mpi/team.hpp"

namespace apio::runtime {

using mpi::Team;

// A batch of messages covers this fraction of a rank's entries, and this many bytes more.
constexpr std::size_t batches_in_a_list = 32;
constexpr std::size_t least_batch_bytes = std::size_t{256} << 10;

// Large arrays are base::Pages, because the heap may keep freed memory resident.
template <class Element>
Element* as(const base::Pages& pages) {
  return reinterpret_cast<Element*>(pages.data());
}

template <class Request>
class BatchedRequests {
 public:
  static constexpr int no_rank = -1;

  // The buffers hold a fraction of `entries`, whatever the ranks later ask of each other.
  BatchedRequests(Team& team, std::size_t entries, std::size_t reply_size)
      : team_(team),
        ranks_(static_cast<std::size_t>(team.size())),
        reply_size_(reply_size),
        batch_size_(entries / batches_in_a_list +
                    base::divide_up(least_batch_bytes, sizeof(Request) + reply_size)),
        request_type_(sizeof(Request)),
        reply_type_(reply_size) {
    team.together([&] {
      // A slice may be rounded up by one request from each rank.
      const std::size_t room = slice_size() + ranks_;
      batch_ = base::Pages(batch_size_ * sizeof(Asker));
      requests_ = base::Pages(batch_size_ * sizeof(Request));
      replies_ = base::Pages(batch_size_ * reply_size);
      arrived_ = base::Pages(room * sizeof(Request));
      answers_ = base::Pages(room * reply_size);
      for (auto* numbers : {&sent_counts_, &sent_starts_, &arrived_counts_, &out_counts_,
                            &out_starts_, &in_counts_, &in_starts_}) {
        numbers->resize(ranks_);
      }
    });
  }

  // For each `i` below `count`, sends ask(i) to rank_of(i), unless that is no_rank. That rank calls
  // answer(request, reply), and this one then calls take(i, reply). If either of those two throws,
  // all ranks fail at the end. An answer() that throws leaves wrong replies, which take() must
  // bear.
  template <class RankOf, class Ask, class Answer, class Take>
  void run(std::size_t count, const RankOf& rank_of, const Ask& ask, const Answer& answer,
           const Take& take) {
    std::optional<base::Failure> failure;
    // A rank that has failed goes on answering, or else others would fail for a false reason.
    const auto attempt = [&](const auto& work) {
      std::optional<base::Failure> latest = base::attempt(work);
      if (!failure) failure = std::move(latest);
    };
    auto* const batch = as<Asker>(batch_);
    // Ranks start at different entries. In a cyclic layout they would all wait for one rank.
    std::size_t next = count * static_cast<std::size_t>(team_.rank()) / ranks_;
    std::size_t left = count;
    for (bool more = true; more;) {
      std::size_t size = 0;
      for (; left > 0 && size < batch_size_; --left, next = next + 1 == count ? 0 : next + 1) {
        const int rank = rank_of(next);
        if (rank != no_rank) batch[size++] = {static_cast<std::uint32_t>(next), rank};
      }
      sort_by_rank(size);
      for (std::size_t i = 0; i < size; ++i) {
        as<Request>(requests_)[batch[i].place] = ask(batch[i].entry);
      }

      const Plan plan = agree_on_plan(left > 0);
      for (std::int64_t slice = 0; slice < plan.slices; ++slice) {
        const std::size_t arrivals = send_requests(slice, plan.slices);
        attempt([&] {
          for (std::size_t i = 0; i < arrivals; ++i) {
            answer(as<Request>(arrived_)[i], answers_.data() + i * reply_size_);
          }
        });
        MPI_Alltoallv(answers_.data(), in_counts_.data(), in_starts_.data(), reply_type_,
                      replies_.data(), out_counts_.data(), out_starts_.data(), reply_type_,
                      team_.comm());
      }
      attempt([&] {
        for (std::size_t i = 0; i < size; ++i) {
          take(batch[i].entry, replies_.data() + batch[i].place * reply_size_);
        }
      });
      more = plan.more;
    }
    team_.agree(failure);
  }

 private:
  struct Asker {
    std::uint32_t entry;
    int place;  // The rank that is asked, until sort_by_rank() makes it an index into `requests_`.
  };
  // If too many requests go to one rank, the batch travels in several slices.
  struct Plan {
    std::int64_t slices;
    bool more;  // Whether any rank has another batch.
  };

  // With a margin over a batch, so that an even exchange takes one slice.
  std::size_t slice_size() const { return batch_size_ + batch_size_ / 4; }

  void sort_by_rank(std::size_t size) {
    auto* const batch = as<Asker>(batch_);
    std::fill(sent_counts_.begin(), sent_counts_.end(), 0);
    for (std::size_t i = 0; i < size; ++i) ++sent_counts_[batch[i].place];
    std::inclusive_scan(sent_counts_.begin(), sent_counts_.end(), sent_starts_.begin());
    for (std::size_t i = size; i-- > 0;) batch[i].place = --sent_starts_[batch[i].place];
  }

  Plan agree_on_plan(bool more) {
    MPI_Alltoall(sent_counts_.data(), 1, MPI_INT, arrived_counts_.data(), 1, MPI_INT, team_.comm());
    const std::uint64_t arrivals =
        std::accumulate(arrived_counts_.begin(), arrived_counts_.end(), std::uint64_t{0});
    std::uint64_t most[] = {base::divide_up(arrivals, slice_size()), more ? 1U : 0U};
    MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_UINT64_T, MPI_MAX, team_.comm());
    return {static_cast<std::int64_t>(most[0]), most[1] != 0};
  }

  // Sends that slice of the requests for each rank, and returns how many have arrived here.
  std::size_t send_requests(std::int64_t slice, std::int64_t slices) {
    const auto start = [&](int count) { return static_cast<int>(count * slice / slices); };
    const auto end = [&](int count) { return static_cast<int>(count * (slice + 1) / slices); };
    int arrivals = 0;
    for (std::size_t rank = 0; rank < ranks_; ++rank) {
      out_starts_[rank] = sent_starts_[rank] + start(sent_counts_[rank]);
      out_counts_[rank] = end(sent_counts_[rank]) - start(sent_counts_[rank]);
      in_starts_[rank] = arrivals;
      in_counts_[rank] = end(arrived_counts_[rank]) - start(arrived_counts_[rank]);
      arrivals += in_counts_[rank];
    }
    MPI_Alltoallv(requests_.data(), out_counts_.data(), out_starts_.data(), request_type_,
                  arrived_.data(), in_counts_.data(), in_starts_.data(), request_type_,
                  team_.comm());
    return static_cast<std::size_t>(arrivals);
  }

  Team& team_;
  std::size_t ranks_;
  std::size_t reply_size_;
  std::size_t batch_size_;
  mpi::Bytes request_type_;
  mpi::Bytes reply_type_;
  base::Pages batch_, requests_, replies_;                            // Of the rank that asks.
  base::Pages arrived_, answers_;                                     // Of the rank that answers.
  std::vector<int> sent_counts_, sent_starts_, arrived_counts_;       // By rank, for a batch.
  std::vector<int> out_counts_, out_starts_, in_counts_, in_starts_;  // By rank, for a slice.
};

}  // namespace apio::runtime
