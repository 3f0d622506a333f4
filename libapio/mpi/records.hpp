// Records that ranks merge to learn whether they agree, and whether any has failed.
#pragma once

#include <algorithm>
#include <array>
#include <climits>
#include <optional>
#include <string>

#include "base/error.hpp"

namespace apio::mpi {

// The failure of the lowest rank that has one.
class FirstFailure {
 public:
  FirstFailure() = default;
  FirstFailure(const std::optional<base::Failure>& failure, int rank) {
    if (!failure) return;
    code_ = failure->code();
    rank_ = rank;
    // A long message is shortened in the middle, where its path is. Its end says what went wrong.
    std::string cause = failure->what();
    if (cause.size() >= cause_.size()) {
      cause.replace(cause_.size() / 2, cause.size() - cause_.size() + 4, "...");
    }
    cause.copy(cause_.data(), cause_.size() - 1);
  }

  void merge(const FirstFailure& other) {
    if (other.rank_ < rank_) *this = other;
  }

  std::optional<base::Failure> failure() const {
    if (code_ == base::Code::ok) return std::nullopt;
    if (rank_ == 0) return base::Failure(code_, cause_.data());
    return base::Failure(code_, fmt::format("on rank {}: {}", rank_, cause_.data()));
  }

 private:
  base::Code code_ = base::Code::ok;
  int rank_ = INT_MAX;
  std::array<char, 760> cause_{};
};

// The least and the greatest of something that should be the same on every rank that has it.
template <class T>
class Range {
 public:
  Range() = default;
  explicit Range(T value) : known_(true), least_(value), greatest_(value) {}

  void merge(const Range& other) {
    if (!other.known_) return;
    least_ = known_ ? std::min(least_, other.least_) : other.least_;
    greatest_ = known_ ? std::max(greatest_, other.greatest_) : other.greatest_;
    known_ = true;
  }

  bool known() const { return known_; }
  bool agreed() const { return least_ == greatest_; }
  T least() const { return least_; }
  T greatest() const { return greatest_; }

 private:
  bool known_ = false;
  T least_{};
  T greatest_{};
};

}  // namespace apio::mpi
