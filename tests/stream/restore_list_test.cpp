// Restoring a list: by position where the layout is unchanged, and otherwise by id.
#include <algorithm>
#include <fstream>

#include "support/random.hpp"
#include "support/restart.hpp"

namespace apio::test {
namespace {

using Entries = std::vector<std::int64_t>;

Entries entries_of(const Axes& ids) {
  Entries entries;
  for (const std::int64_t id : ids) entries.push_back(id ^ 0x5a5a5a5a5a);
  return entries;
}

// The ids from `first` up to `end` that fall to this rank when they are dealt out in turn.
Axes dealt(std::int64_t first, std::int64_t end, int size = ranks()) {
  Axes ids;
  for (std::int64_t id = first + rank(); id < end; id += size) ids.push_back(id);
  return ids;
}

Axes reversed(const Axes& ids) {
  return {ids.rbegin(), ids.rend()};
}

Axes with(Axes ids, std::int64_t id) {
  ids.push_back(id);
  return ids;
}

// Distinct numbers give distinct ids, which are spread over all 64 bits.
std::int64_t sparse_id(std::int64_t number) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(number) * 0x9e3779b97f4a7c15);
}

// This rank's ids in a random order, where the first `size` ranks own `count` ids. Some ids have
// several owners. The last rank may own most entries, and one id may have very many.
Axes random_ids(Random& shared, std::int64_t count, int size) {
  const bool uneven = shared.one_in(3);
  const int shared_one_in = shared.pick<int>({2, 10, 1000});
  Axes ids;
  const auto deal = [&](std::int64_t number) {
    const std::int64_t owner = uneven && !shared.one_in(8) ? size - 1 : shared.between(0, size - 1);
    const std::int64_t place = shared.between(0, 1 << 30);
    if (owner != rank()) return;
    ids.push_back(sparse_id(number));
    std::swap(ids.back(), ids[place % ids.size()]);
  };
  for (std::int64_t number = 0; number < count; ++number) {
    deal(number);
    if (shared.one_in(shared_one_in)) deal(number);
  }
  for (std::int64_t more = shared.one_in(2) ? count : 0; more > 0; --more) deal(0);
  return ids;
}

std::int64_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  std::int64_t peak = 0;
  status >> peak;
  return peak * kib;
}

// Lowers the peak to what is resident now. Some kernels and sandboxes refuse.
bool reset_peak_resident_bytes() {
  return static_cast<bool>(std::ofstream("/proc/self/clear_refs") << "5" << std::flush);
}

class RestoreList : public StreamTest {
 protected:
  // `ids` is null for a list that has none.
  static void add(Output& out, Entries& entries, const std::int64_t* ids) {
    apio_layout* layout = nullptr;
    EXPECT_OK(apio_list_layout(out, static_cast<std::int64_t>(entries.size()), ids, &layout));
    EXPECT_OK(apio_add_field(out, "n", entries.data(), APIO_I64, 1, layout));
  }

  static void write(Entries entries, const std::int64_t* ids, MPI_Comm comm = world()) {
    Output out("", "out", comm);
    add(out, entries, ids);
    out.begin(1);
    out.end();
  }

  static Entries read(std::size_t count, const std::int64_t* ids, MPI_Comm comm = world()) {
    Entries entries(count);
    Output out("mode=off", "out", comm);
    add(out, entries, ids);
    restore(out);
    return entries;
  }

  static void write(const Axes& ids) { write(entries_of(ids), ids.data()); }
  static Entries read(const Axes& ids) { return read(ids.size(), ids.data()); }

  // Gives the entries, which start as zeros.
  static Entries refused(std::size_t count, const std::int64_t* ids, const std::string& cause,
                         int code = APIO_ERR_MISMATCH) {
    Entries entries(count);
    Output out("mode=off");
    add(out, entries, ids);
    EXPECT_ERROR(try_restore(out), code, cause);
    return entries;
  }
};

TEST_F(RestoreList, IdsFindTheirEntriesOnEveryRankCount) {
  const auto ids_in = [](int size) {
    Axes ids = dealt(1, 50, size);
    for (std::int64_t& id : ids) id = (id << 56) + id;
    return ids;
  };
  write(ids_in(ranks()));
  for (int readers = 1; readers <= ranks(); ++readers) {
    in_job_of(readers, [&](const Job& job) {
      const Axes ids = reversed(ids_in(readers));
      EXPECT_EQ(read(ids.size(), ids.data(), job.comm), entries_of(ids));
    });
  }
}

TEST_F(RestoreList, OneRankMayTakeAllAndAnIdMayGoToMany) {
  write(dealt(0, 30));
  Axes all;
  for (std::int64_t id = 0; id < 30; ++id) all.push_back(id * 7 % 30);
  EXPECT_EQ(read(with(all, 4)), entries_of(with(all, 4)));
  if (!last_rank()) all = Axes();
  EXPECT_EQ(read(all), entries_of(all));
}

TEST_F(RestoreList, CopiesThatAgreeRestoreOnAnyLayout) {
  const Axes ids = with(with(dealt(0, 30), 777), 777);
  write(ids);
  EXPECT_EQ(read(reversed(ids)), entries_of(reversed(ids)));
}

TEST_F(RestoreList, CopiesThatDifferRestoreOnlyOnTheSameLayout) {
  Axes ids = with(dealt(0, 30), 777);
  if (ranks() == 1) ids.push_back(777);
  Entries entries = entries_of(ids);
  entries.back() = rank();
  write(entries, ids.data());
  EXPECT_EQ(read(ids), entries);
  if (last_rank()) ids = reversed(ids);
  refused(ids.size(), ids.data(), "777");
}

TEST_F(RestoreList, AMissingOrUnclaimedIdIsNamed) {
  const Axes ids = dealt(0, 30);
  write(with(ids, 777));
  const Axes more = last_rank() ? with(with(ids, 777), 888) : ids;
  EXPECT_EQ(refused(more.size(), more.data(), "888"), Entries(more.size()));
  EXPECT_EQ(refused(ids.size(), ids.data(), "777"), Entries(ids.size()));
  const Axes other = with(ids, 888);
  EXPECT_EQ(refused(other.size(), other.data(), "777|888"), Entries(other.size()));
}

TEST_F(RestoreList, WithoutIdsEachRankNeedsItsOldCount) {
  const Entries entries(70 + rank(), rank() + 1);
  write(entries, nullptr);
  EXPECT_EQ(read(entries.size(), nullptr), entries);
  const std::size_t more = entries.size() + (last_rank() ? 1 : 0);
  EXPECT_EQ(refused(more, nullptr, "'n'"), Entries(more));
  if (ranks() == 1) return;
  const std::size_t same_total = more - (rank() == 0 ? 1 : 0);
  EXPECT_EQ(refused(same_total, nullptr, "'n'"), Entries(same_total));
}

TEST_F(RestoreList, EntriesNumberedInRankOrderCanBeAskedForByNumber) {
  const std::int64_t first = std::int64_t{3} * rank();
  write(entries_of({first, first + 1, first + 2}), nullptr);
  const Axes ids = reversed(dealt(0, std::int64_t{3} * ranks()));
  EXPECT_EQ(read(ids), entries_of(ids));
}

TEST_F(RestoreList, AListThatIsEmptyEverywhere) {
  write(Axes{});
  EXPECT_EQ(read(Axes{}), Entries{});
}

TEST_F(RestoreList, DamagedIdsAndEntriesAreFoundOnAnyLayout) {
  const Axes ids = dealt(1LL << 50, (1LL << 50) + 30);
  write(ids);
  const std::string whole = contents_of(Results().file(1));
  for (const std::int64_t number : {(1LL << 50) + 29, ((1LL << 50) + 29) ^ 0x5a5a5a5a5a}) {
    on_rank_zero([&] { write_file(Results().file(1), whole); });
    flip_bit_in(Results().file(1), {reinterpret_cast<const char*>(&number), sizeof number});
    refused(ids.size(), ids.data(), "damaged|sound", APIO_ERR_DAMAGED);
    refused(ids.size(), reversed(ids).data(), "damaged|sound", APIO_ERR_DAMAGED);
  }
}

TEST_F(RestoreList, NoRankReadsTheWholeList) {
  const Axes ids = dealt(0, 96 * kib * ranks());
  const auto own = static_cast<std::int64_t>(ids.size() * 2 * sizeof ids[0]);
  write(ids);
  disk.forget_calls();
  EXPECT_TRUE(read(ids) == entries_of(ids));
  EXPECT_LE(bytes_read(disk), own + (256 * kib));
  disk.forget_calls();
  EXPECT_TRUE(read(reversed(ids)) == entries_of(reversed(ids)));
  // The ids may be read twice: to compare the layouts, and to deal the entries out.
  EXPECT_LE(bytes_read(disk), (own * 3 / 2) + (256 * kib));
}

TEST_F(RestoreList, AnEmptyListMatchesNoOther) {
  write(Axes{777});
  refused(0, nullptr, "'n'");
  on_rank_zero([] { std::filesystem::remove_all(scratch() / "out"); });
  write(Axes{});
  const Axes ids{777};
  refused(ids.size(), ids.data(), "777 in the program");
}

// These lists are long enough to take several rounds of matching, and several batches in each.
TEST_F(RestoreList, LongListsWithSharedIdsRestoreOrAreRefused) {
  constexpr std::uint64_t cases = 6;
  const std::uint64_t first = GTEST_FLAG_GET(random_seed) * cases;
  for (std::uint64_t seed = first; seed < first + cases; ++seed) {
    SCOPED_TRACE("case " + std::to_string(seed));
    on_rank_zero([] { std::filesystem::remove_all(scratch() / "out"); });
    Random shared(seed);
    const std::int64_t count = shared.between(20000, 40000) * ranks();
    const auto some_ranks = [&] { return static_cast<int>(shared.between(1, ranks())); };
    Axes stored = random_ids(shared, count, some_ranks());
    const std::int64_t victim = sparse_id(shared.between(0, count - 1));
    const bool copies_differ = seed % 3 == 2;
    Entries entries = entries_of(stored);
    if (copies_differ && last_rank()) {
      stored.push_back(victim);
      entries.push_back(1);
    }
    write(entries, stored.data());

    const auto expect_refusal = [&](const Axes& ids, const std::string& cause) {
      EXPECT_TRUE(refused(ids.size(), ids.data(), cause) == Entries(ids.size()));
    };
    Axes ids = random_ids(shared, count, some_ranks());
    if (copies_differ) {
      expect_refusal(ids, "copies of id " + std::to_string(victim));
      continue;
    }
    EXPECT_TRUE(read(ids) == entries_of(ids));
    const std::int64_t unknown = sparse_id(count);
    expect_refusal(last_rank() ? with(ids, unknown) : ids,
                   std::to_string(unknown) + " in the program");
    ids.erase(std::remove(ids.begin(), ids.end(), victim), ids.end());
    expect_refusal(ids, std::to_string(victim) + " in .* on no rank");
  }
}

TEST_F(RestoreList, AnotherLayoutNeedsTwiceOneFieldInMemory) {
  int measurable = reset_peak_resident_bytes() ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &measurable, 1, MPI_INT, MPI_MIN, world());
  if (measurable == 0) GTEST_SKIP() << "the peak of resident memory cannot be reset";

  // The ranks write equal parts, and a tenth of the ids twice. Rank 0 then takes a double part.
  const std::int64_t count = 1000 * kib * ranks();
  Axes stored;
  Axes ids;
  for (const std::int64_t number : dealt(0, count + (count / 10))) {
    stored.push_back(sparse_id(number % count));
  }
  for (std::int64_t i = 0; i < count; ++i) {
    if (i % (ranks() + 1) % ranks() == rank()) ids.push_back(sparse_id(i * 7919 % count));
  }
  const auto add_both = [](Output& out, const Axes& own, Entries& first, Entries& second) {
    apio_layout* layout = nullptr;
    EXPECT_OK(apio_list_layout(out, static_cast<std::int64_t>(own.size()), own.data(), &layout));
    EXPECT_OK(apio_add_field(out, "first", first.data(), APIO_I64, 1, layout));
    EXPECT_OK(apio_add_field(out, "second", second.data(), APIO_I64, 1, layout));
  };
  {
    Entries first = entries_of(stored);
    Entries second = stored;
    Output out;
    add_both(out, stored, first, second);
    out.begin(1);
    out.end();
  }

  Entries first(ids.size());
  Entries second(ids.size());
  // Direct reads would add a buffer of 4 MiB, which hides much at this size.
  Output out("mode=off,direct=off");
  add_both(out, ids, first, second);
  reset_peak_resident_bytes();
  const std::int64_t before = peak_resident_bytes();
  restore(out);
  const auto field_size = static_cast<std::int64_t>(ids.size() * sizeof first[0]);
  EXPECT_LE(peak_resident_bytes() - before, (2 * field_size) + (3 * mib));
  EXPECT_TRUE(first == entries_of(ids));
  EXPECT_TRUE(second == ids);
}

}  // namespace
}  // namespace apio::test
