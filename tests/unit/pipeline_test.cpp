#include "pipeline/pipeline.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>
#include <numeric>
#include <random>
#include <vector>

#include "base/free_memory.hpp"

namespace apio::pipeline {
namespace {

using Words = std::vector<std::uint64_t>;
using namespace std::chrono_literals;

constexpr std::size_t piece = smallest_piece;

Words counting(std::size_t bytes, std::uint64_t first = 0) {
  Words words(bytes / 8);
  std::iota(words.begin(), words.end(), first);
  return words;
}

std::unique_ptr<Source> whole(const Words& words) {
  const auto count = static_cast<std::int64_t>(words.size());
  return std::make_unique<BoxSource>(words.data(), base::Shape{count}, base::Box{{0}, {count}}, 8);
}

// A sink of its own, which is shown one piece at a time.
Target each(const std::function<void(const Piece&)>& use) {
  const auto sink = [use](const Batch& batch) { std::for_each(batch.begin(), batch.end(), use); };
  return {std::make_shared<Sink>(sink), 0};
}

void store(const Piece& given, Words& file) {
  std::memcpy(file.data() + given.offset / 8, given.data, given.size);
}

Target into(Words& file) {
  return each([&file](const Piece& given) { store(given, file); });
}

// Holds the writer from construction until open().
class Gate {
 public:
  explicit Gate(Pipeline& pipeline) {
    pipeline.post([opened = opened_.get_future().share()] { opened.wait(); });
  }
  void open() { opened_.set_value(); }

 private:
  std::promise<void> opened_;
};

void drain(Pipeline& pipeline) {
  pipeline.run([] {});
}

template <class Result>
bool blocked(const std::future<Result>& call) {
  return call.wait_for(50ms) == std::future_status::timeout;
}

TEST(Pipeline, ServesInOrderWithUrgentJobsFirst) {
  Pipeline pipeline;
  const Words data = counting(64);
  std::string order;
  Gate gate(pipeline);
  const auto note = [&](char letter) { return [&order, letter](auto&&...) { order += letter; }; };
  pipeline.submit(whole(data), each(note('a')), Route::bounced);
  pipeline.post(note('b'));
  pipeline.submit(whole(data), each(note('c')), Route::in_place);
  pipeline.post_urgent(note('1'));
  pipeline.post_urgent(note('2'));
  gate.open();
  drain(pipeline);
  EXPECT_EQ(order, "12abc");
}

TEST(Pipeline, ATaskWaitsThenWritesThenFinishes) {
  Pipeline pipeline;
  const Words data = counting(64);
  Gate gate(pipeline);
  std::shared_ptr<Task> task;
  State in_sink = State::waiting;
  const auto sink = [&](const Piece&) { in_sink = pipeline.state(*task); };
  task = pipeline.submit(whole(data), each(sink), Route::bounced);
  EXPECT_EQ(pipeline.state(*task), State::waiting);
  gate.open();
  drain(pipeline);
  EXPECT_EQ(in_sink, State::writing);
  EXPECT_EQ(pipeline.state(*task), State::finished);
}

TEST(Pipeline, ReleaseSpillsWhileTheWriterIsHeld) {
  Pipeline pipeline;
  pipeline.set_spill_cap({4 * piece});
  auto data = std::make_unique<Words>(counting(3 * piece + 8));
  Words file(data->size());
  Gate gate(pipeline);
  const auto task = pipeline.submit(whole(*data), into(file), Route::in_place);
  const ReleaseCost cost = pipeline.release(*task, Release::spill);
  data.reset();
  gate.open();
  drain(pipeline);
  EXPECT_EQ(cost.spilled, 3 * piece + 8);
  EXPECT_EQ(cost.waited.count(), 0);
  EXPECT_TRUE(file == counting(3 * piece + 8));
}

TEST(Pipeline, ReleaseBlocksWhenThePoolIsFull) {
  for (const std::uint64_t cap : {std::size_t{0}, 2 * piece}) {
    Pipeline pipeline;
    pipeline.set_spill_cap({cap});
    const Words data = counting(8 * piece);
    Words file(data.size());
    Gate gate(pipeline);
    const auto task = pipeline.submit(whole(data), into(file), Route::bounced);
    auto release = std::async([&] { return pipeline.release(*task, Release::spill); });
    EXPECT_TRUE(blocked(release));
    gate.open();
    EXPECT_LE(release.get().spilled, cap);
    EXPECT_LE(pipeline.spill_memory(), cap);
    drain(pipeline);
    EXPECT_TRUE(file == data);
  }
}

TEST(Pipeline, ReleaseAndWithdrawWaitForAStraightPiece) {
  Pipeline pipeline;
  pipeline.set_spill_cap({4 * piece});
  const Words data = counting(2 * piece);
  std::promise<const void*> entered;
  std::promise<void> leave;
  const auto sink = [&](const Piece& given) {
    entered.set_value(given.data);  // Throws if a second piece comes.
    leave.get_future().wait();
  };
  const auto task = pipeline.submit(whole(data), each(sink), Route::in_place);
  EXPECT_EQ(entered.get_future().get(), data.data());
  const auto release = std::async([&] { pipeline.release(*task, Release::spill); });
  EXPECT_TRUE(blocked(release));
  const auto withdraw = std::async([&] { pipeline.withdraw(*task); });
  EXPECT_TRUE(blocked(withdraw));
  leave.set_value();
  withdraw.wait();
  drain(pipeline);
}

TEST(Pipeline, BouncesAPieceThatMightOutlastItsWindow) {
  Pipeline pipeline;
  const Words data = counting(64);
  std::vector<bool> in_place;
  const auto sink = [&](const Piece& given) {
    in_place.push_back(static_cast<const void*>(given.data) == data.data());
    std::this_thread::sleep_for(100ms);
  };
  pipeline.submit(whole(data), each(sink), Route::in_place, Clock::now() + 1h);
  drain(pipeline);
  pipeline.submit(whole(data), each(sink), Route::in_place, Clock::now() + 100ms);
  pipeline.submit(whole(data), each(sink), Route::in_place, Clock::now() + 1h);
  drain(pipeline);
  EXPECT_EQ(in_place, (std::vector{true, false, true}));
}

TEST(Pipeline, PadsItsOwnBuffersWithZeros) {
  Pipeline pipeline;
  const Words first(1024, ~std::uint64_t{0});
  const Words second(1, 7);
  Words page(512);
  pipeline.submit(whole(first), each([](const Piece&) {}), Route::bounced);
  const auto keep_page = [&](const Piece& given) { std::memcpy(page.data(), given.data, 4096); };
  pipeline.submit(whole(second), each(keep_page), Route::bounced);
  drain(pipeline);
  EXPECT_EQ(std::accumulate(page.begin(), page.end(), std::uint64_t{0}), 7U);
}

TEST(Pipeline, GivesAStraightPieceAPaddedCopyOfItsLastPage) {
  Pipeline pipeline;
  const Words first(1024, ~std::uint64_t{0});
  const Words second = counting(4096 + 16);
  Words page(512);
  pipeline.submit(whole(first), each([](const Piece&) {}), Route::bounced);
  const auto keep = [&](const Piece& given) { std::memcpy(page.data(), given.last_page, 4096); };
  pipeline.submit(whole(second), each(keep), Route::in_place);
  drain(pipeline);
  Words expected{512, 513};
  expected.resize(512);
  EXPECT_EQ(page, expected);
}

TEST(Pipeline, JoinsTasksOfOneSinkUpToAPieceAndNeverAcrossAJob) {
  Pipeline pipeline;
  pipeline.set_spill_cap({4 * piece});
  const Words third = counting(piece / 3 - base::page_size);
  const Words longer = counting(piece + 8);
  std::string order;
  const auto note = [&](const Batch& batch) {
    for (const Piece& given : batch) order += static_cast<char>(given.block);
    order += ' ';
  };
  const auto sink = std::make_shared<Sink>(note);
  Gate gate(pipeline);
  const auto submit = [&](char name, const Words& words) {
    return pipeline.submit(whole(words), {sink, static_cast<std::size_t>(name)}, Route::in_place);
  };
  submit('a', third);
  pipeline.withdraw(*submit('x', third));
  pipeline.release(*submit('b', third), Release::spill);
  submit('c', third);
  submit('d', third);
  submit('e', longer);
  submit('f', third);
  pipeline.post([] {});
  submit('g', third);
  pipeline.submit(whole(third), {std::make_shared<Sink>(note), 'h'}, Route::bounced);
  gate.open();
  drain(pipeline);
  EXPECT_EQ(order, "abc d e ef g h ");
}

TEST(Pipeline, LingersOverASmallTaskUntilThereIsMoreOrItIsReleased) {
  Pipeline pipeline(1h);
  pipeline.set_spill_cap({2 * worth_writing});
  const Words half = counting(worth_writing / 2);
  std::atomic<std::size_t> written = 0;
  const Target count = each([&](const Piece& given) { written += given.size; });
  drain(pipeline);
  const auto task = pipeline.submit(whole(half), count, Route::in_place);
  std::this_thread::sleep_for(50ms);
  EXPECT_EQ(written, 0U);
  pipeline.release(*task, Release::wait);
  EXPECT_EQ(written, worth_writing / 2);

  for (int i = 0; i < 2; ++i) pipeline.submit(whole(half), count, Route::in_place);
  for (int tries = 0; tries < 3000 && written == worth_writing / 2; ++tries) {
    std::this_thread::sleep_for(10ms);
  }
  EXPECT_GT(written, worth_writing / 2);
}

TEST(Pipeline, DoesNotLingerOverMoreThanThePoolCouldTake) {
  Pipeline pipeline(1h);
  pipeline.set_spill_cap({base::page_size});
  const Words data = counting(2 * base::page_size);
  std::promise<void> written;
  pipeline.submit(whole(data), each([&](const Piece&) { written.set_value(); }), Route::bounced);
  EXPECT_EQ(written.get_future().wait_for(30s), std::future_status::ready);
  drain(pipeline);
}

TEST(Pipeline, StartsASmallTaskByItselfAlsoAfterAWithdrawnOne) {
  Pipeline pipeline;
  pipeline.set_spill_cap({4 * piece});
  const Words data = counting(64);
  pipeline.withdraw(*pipeline.submit(whole(data), each([](const Piece&) {}), Route::bounced));
  std::this_thread::sleep_for(2 * usual_linger);
  std::promise<void> written;
  pipeline.submit(whole(data), each([&](const Piece&) { written.set_value(); }), Route::bounced);
  EXPECT_EQ(written.get_future().wait_for(30s), std::future_status::ready);
  drain(pipeline);
}

TEST(Pipeline, NeitherSideSpins) {
  Pipeline pipeline;
  const Words data = counting(64);
  drain(pipeline);
  std::this_thread::sleep_for(20ms);
  const auto idle = pipeline.cpu_time();
  std::this_thread::sleep_for(100ms);
  EXPECT_LT(pipeline.cpu_time() - idle, 20ms);

  const auto slow = [](const Piece&) { std::this_thread::sleep_for(300ms); };
  const auto task = pipeline.submit(whole(data), each(slow), Route::in_place);
  const std::clock_t before = std::clock();
  pipeline.release(*task, Release::wait);
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 10);
}

// The arrays are freed as soon as they are released, so a late read is the sanitizers' to find.
TEST(Pipeline, RandomReleasesFromSeveralThreadsKeepEveryByte) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Pipeline pipeline;
    const std::uint64_t cap = random() % 6 * piece;
    pipeline.set_spill_cap({cap});
    struct Write {
      std::unique_ptr<Words> data;
      Words file;
      std::shared_ptr<Task> task;
      bool withdrawn;
    };
    std::vector<Write> writes(2 + random() % 12);
    const auto sink = [&writes, delay = random() % 500 * 1us](const Batch& batch) {
      std::this_thread::sleep_for(delay);
      for (const Piece& given : batch) store(given, writes[given.block].file);
    };
    const std::shared_ptr<const Sink> sinks[] = {std::make_shared<Sink>(sink),
                                                 std::make_shared<Sink>(sink)};
    for (Write& write : writes) {
      const std::size_t longest = random() % 2 == 0 ? 4 * piece : piece / 4;
      write.data = std::make_unique<Words>(counting(8 + random() % longest, seed));
      write.file.resize(write.data->size());
      write.withdrawn = random() % 4 == 0;
      const Target target{sinks[random() % 4 / 3], static_cast<std::size_t>(&write - &writes[0])};
      const Route route = random() % 2 == 0 ? Route::in_place : Route::bounced;
      write.task = pipeline.submit(whole(*write.data), target, route);
    }
    for (std::size_t i = 0, first = random(); i < writes.size(); ++i) {
      Write& write = writes[(first + i) % writes.size()];
      const Release how = random() % 4 == 0 ? Release::wait : Release::spill;
      std::thread other([&] { pipeline.release(*write.task, Release::spill); });
      write.withdrawn ? pipeline.withdraw(*write.task) : pipeline.release(*write.task, how);
      write.data.reset();
      other.join();
      EXPECT_LE(pipeline.spill_memory(), cap);
    }
    drain(pipeline);
    for (const Write& write : writes) {
      EXPECT_TRUE(write.withdrawn || write.file == counting(write.file.size() * 8, seed));
    }
  }
}

// Zeros, whose first copy calls back.
class SlowSource final : public Source {
 public:
  SlowSource(std::uint64_t size, std::function<void()> in_first_copy)
      : size_(size), in_first_copy_(std::move(in_first_copy)) {}
  std::uint64_t size() const override { return size_; }
  void copy(std::uint64_t /*offset*/, std::size_t size, std::byte* out, Store /*store*/,
            std::uint64_t* /*checksums*/) const override {
    if (!copied_.exchange(true)) in_first_copy_();
    std::memset(out, 0, size);
  }

 private:
  std::uint64_t size_;
  std::function<void()> in_first_copy_;
  mutable std::atomic<bool> copied_{false};
};

// The writer takes three pieces while the first spill touches new memory, and then no more until
// the rest is spilled. Returns how many pieces the pool has once the writer is idle.
std::uint64_t pool_after_slow_spill(std::uint64_t pieces, std::uint64_t cap_in_pieces) {
  Pipeline pipeline;
  pipeline.set_spill_cap({cap_in_pieces * largest_piece});
  Gate gate(pipeline);
  std::promise<void> took_three;
  std::promise<void> spilled;
  const auto sink = [&](const Piece& given) {
    if (given.offset != 2 * largest_piece) return;
    took_three.set_value();
    spilled.get_future().wait();
  };
  auto source = std::make_unique<SlowSource>(pieces * largest_piece, [&] {
    gate.open();
    took_three.get_future().wait();
  });
  const auto task = pipeline.submit(std::move(source), each(sink), Route::bounced);
  EXPECT_EQ(pipeline.release(*task, Release::spill).spilled, (pieces - 3) * largest_piece);
  spilled.set_value();
  std::promise<void> idle;
  pipeline.set_alarm(&idle, Clock::now(), [&] { idle.set_value(); });
  idle.get_future().wait();
  drain(pipeline);
  return pipeline.spill_memory() / largest_piece;
}

TEST(Pipeline, ALargePoolGrowsByWhatWasWrittenDuringItsFirstTouch) {
  EXPECT_EQ(pool_after_slow_spill(20, 64), 20U);
  EXPECT_EQ(pool_after_slow_spill(20, 18), 18U);
  EXPECT_EQ(pool_after_slow_spill(10, 64), 7U);
}

TEST(SpillPool, ReusesBuffersAndTradesSizesUnderItsCap) {
  SpillPool pool;
  pool.set_cap({3 * base::page_size});
  base::Pages two = pool.take(2 * base::page_size).value_or(base::Pages());
  const std::byte* address = two.data();
  ASSERT_NE(address, nullptr);
  EXPECT_FALSE(pool.take(base::page_size + 1));
  pool.give_back(std::move(two));
  two = pool.take(2 * base::page_size).value_or(base::Pages());
  EXPECT_EQ(two.data(), address);
  pool.give_back(std::move(two));
  EXPECT_TRUE(pool.take(3 * base::page_size));
  EXPECT_EQ(pool.allocated(), 3 * base::page_size);
}

TEST(SpillPool, SharesTheFreeMemoryWithTheNodesOtherRanks) {
  SpillPool pool(Idle::offered);
  pool.set_cap(SpillCap::automatic(0, 1));
  pool.give_back(pool.take(piece).value());
  const std::uint64_t usual = pool.cap();
  // So many ranks share the node that each gets a few MiB.
  const auto crowd = static_cast<int>(base::free_memory().shared >> 23);
  pool.set_cap(SpillCap::automatic(0, crowd));
  EXPECT_LT(pool.cap(), 8U << 20);
  EXPECT_FALSE(pool.take(8U << 20));
  pool.set_cap(SpillCap::automatic(0, 1));
  EXPECT_EQ(pool.cap(), usual);
}

TEST(BoxSource, CopiesAndHashesRowsOfAnyLength) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto row = static_cast<std::int64_t>(20 + random() % (seed % 2 == 0 ? 200 : 9000));
    const auto rows = static_cast<std::int64_t>(1 + random() % (3 * piece / row));
    const std::int64_t ghosts = seed % 3;
    const Words array = counting((row + ghosts) * rows + 16, random());
    const auto* bytes = reinterpret_cast<const char*>(array.data()) + random() % 8;
    std::string expected;
    for (std::int64_t i = 0; i < rows; ++i) expected.append(bytes + i * (row + ghosts), row);

    const BoxSource source(bytes, {rows, row + ghosts}, {{0, 0}, {rows, row}}, 1);
    for (const Store store : {Store::cached, Store::streamed}) {
      const base::Pages out(expected.size() + 1);
      Checksums sums;
      source.copy(0, expected.size(), out.data(), store, sums.data());
      ASSERT_EQ(std::memcmp(out.data(), expected.c_str(), expected.size() + 1), 0);
      for_each_granule(expected.size(), [&](std::size_t at, std::size_t size) {
        EXPECT_EQ(sums[at / base::granule_size], base::checksum(&expected[at], size));
        EXPECT_EQ(sums[at / base::granule_size], source.checksum(at, size));
      });
    }
  }
}

TEST(BoxSource, PacksAnyRangeOfARandomBox) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(random()) % end; };
    base::Shape memory(static_cast<std::size_t>(1 + below(4)));
    base::Box box;
    for (std::int64_t& length : memory) {
      box.start.push_back(below(3) / 2);
      box.count.push_back(1 + below(4));
      length = box.start.back() + box.count.back() + below(3) / 2;
    }
    const Words array = counting(base::volume(memory) * 8);
    Words expected;
    for (const std::uint64_t index : array) {
      auto rest = static_cast<std::int64_t>(index);
      bool inside = true;
      for (std::size_t axis = memory.size(); axis-- > 0; rest /= memory[axis]) {
        const std::int64_t within = rest % memory[axis] - box.start[axis];
        inside &= within >= 0 && within < box.count[axis];
      }
      if (inside) expected.push_back(index);
    }

    const BoxSource source(array.data(), memory, box, 8);
    ASSERT_EQ(source.size(), expected.size() * 8);
    EXPECT_EQ(source.contiguous() != nullptr, expected.back() - expected[0] + 1 == expected.size());
    const auto first = static_cast<std::size_t>(below(static_cast<std::int64_t>(expected.size())));
    Words packed(1 + random() % (expected.size() - first));
    std::uint64_t sum = 0;
    source.copy(first * 8, packed.size() * 8, reinterpret_cast<std::byte*>(packed.data()),
                Store::cached, &sum);
    EXPECT_EQ(packed, Words(&expected[first], &expected[first] + packed.size()));
  }
}

}  // namespace
}  // namespace apio::pipeline
