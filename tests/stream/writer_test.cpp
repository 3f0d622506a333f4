// The writer thread: when it starts, and which calls it makes.
#include <deque>
#include <set>

#include "support/stream_test.hpp"

namespace apio::test {
namespace {

using Writer = UnguardedTest;

TEST_F(Writer, StartsAtLuAndWritesInThatOrder) {
  Array a(Cells::each(3 * mib), APIO_U8);
  Array b(Cells::each(3 * mib), APIO_U8);
  Array c(Cells::each(3 * mib), APIO_U8);
  Output out;
  out.add("a", a);
  out.add("b", b);
  out.add("c", c);
  HeldWriter held(disk);
  out.begin(1);
  for (Array* array : {&b, &c, &a}) update(*array, 1);
  held.release();
  disk.await([&](const Call& call) { return writes_from(call, a); });
  out.end();
  out.close();

  std::string order;
  for (const Call& call : disk.calls()) {
    for (const auto& [name, array] : {std::pair{'a', &a}, {'b', &b}, {'c', &c}}) {
      if (writes_from(call, *array) && (order.empty() || order.back() != name)) order += name;
    }
  }
  EXPECT_EQ(order, "bca");
}

TEST_F(Writer, JoinsSmallFieldsIntoOneWrite) {
  // In place, with a partial last page; too small for that; and with ghosts.
  std::deque<Array> arrays;
  for (int i = 0; i < 10; ++i) {
    arrays.emplace_back(Cells::each(5001));
    arrays.emplace_back(Cells::each(3));
    arrays.emplace_back(Cells::slab({std::int64_t{6} * ranks(), 100}).with_ghosts(1, 1));
  }
  Output out;
  for (std::size_t i = 0; i < arrays.size(); ++i) out.add(std::to_string(i), arrays[i]);
  HeldWriter held(disk);
  disk.forget_calls();
  out.begin(1);
  for (auto array = arrays.rbegin(); array != arrays.rend(); ++array) update(*array, 1);
  out.end();
  held.release();
  out.close();
  const std::vector<Call> writes = disk.calls([&](const Call& call) {
    return call.writer_does(Op::write) && call.direct && !call.joined &&
           call.path.rfind(out.directory().string() + "/", 0) == 0;
  });
  EXPECT_EQ(writes.size(), 2) << "the blocks, and their checksums";
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    EXPECT_TRUE(out.holds(1, std::to_string(i), arrays[i], 1));
  }
}

TEST_F(Writer, IsOneThreadForAllStreams) {
  const int threads = thread_count();
  Array p;
  Output restart("every=2", "restart");
  Output movie("every=3", "movie");
  restart.add("p", p);
  movie.add("pressure", p);
  for (int step = 1; step <= 6; ++step) {
    restart.begin(step);
    movie.step(step, p);
    restart.end();
  }
  // One writes and one syncs. The root also has its committer, and a thread for each directory's
  // lock.
  EXPECT_LE(thread_count(), threads + (rank() == 0 ? 5 : 2));
  restart.close();
  movie.step(9, p);
  movie.close();

  std::set<std::thread::id> writers;
  for (const Call& call : disk.calls()) {
    if (call.on_writer) writers.insert(call.thread);
  }
  EXPECT_EQ(writers.size(), rank() == 0 ? 3 : 2);
  EXPECT_EQ(restart.steps(), (Axes{2, 4, 6}));
  EXPECT_EQ(movie.steps(), (Axes{3, 6, 9}));
  for (const int step : {2, 4, 6}) EXPECT_TRUE(restart.holds(step, "p", p, step));
  for (const int step : {3, 6, 9}) EXPECT_TRUE(movie.holds(step, "pressure", p, step));
}

TEST_F(Writer, MakesTheFileSystemCallsOfAStepAndNoOthers) {
  const LibraryCalls at_start = library_calls();
  Array p;
  Output out;
  out.add("p", p);
  out.step(1, p);
  out.flush();
  const LibraryCalls laid_out = library_calls();
  EXPECT_GT(laid_out.mpi, at_start.mpi);
  if (rank() == 0) {
    EXPECT_GT(laid_out.hdf5, at_start.hdf5);
  }

  disk.forget_calls();
  for (int step = 2; step <= 8; ++step) out.step(step, p);
  EXPECT_EQ(disk.count([](const Call& call) { return !call.on_writer; }), 0);
  out.close();
  EXPECT_EQ(library_calls().hdf5, laid_out.hdf5) << "the file is laid out once";
  EXPECT_EQ(library_calls().off_main_thread, 0);
}

TEST_F(Writer, AStepThatIsNotWrittenCallsNothing) {
  Array p;
  Output out("every=100");
  out.add("p", p);
  out.step(0, p);
  out.flush();
  disk.forget_calls();
  const long mpi_calls = library_calls().mpi;
  for (int step = 1; step < 100; ++step) out.step(step, p);
  EXPECT_EQ(library_calls().mpi, mpi_calls);
  EXPECT_EQ(disk.count([](const Call& call) { return call.op == Op::write; }), 0);
}

}  // namespace
}  // namespace apio::test
