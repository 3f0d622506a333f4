#include "support/stream_test.hpp"

#include <regex.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

namespace apio::test {

testing::AssertionResult mentions(const std::string& message, const std::string& cause) {
  regex_t pattern;
  if (regcomp(&pattern, cause.c_str(), REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0) {
    return testing::AssertionFailure() << "bad pattern " << cause;
  }
  const bool found = regexec(&pattern, message.c_str(), 0, nullptr, 0) == 0;
  regfree(&pattern);
  if (found) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << message << "\" does not mention " << cause;
}

testing::AssertionResult is_error(int code, int wanted, const std::string& cause) {
  if (code == wanted) return mentions(apio_last_error(), cause);
  return testing::AssertionFailure()
         << "code " << code << ", not " << wanted << ": " << (code != 0 ? apio_last_error() : "");
}

bool writes_from(const Call& call, const Array& array) {
  const auto* data = static_cast<const char*>(call.data);
  return call.op == Op::write && data >= array.data() && data < array.data() + array.size();
}

Output::Output(const std::string& options, const std::string& name, MPI_Comm comm) : Results(name) {
  EXPECT_OK(apio_open(comm, directory().c_str(), options.c_str(), &stream_));
}

Output::~Output() {
  if (stream_ != nullptr) close();
}

apio_layout* Output::layout(const Cells& cells) {
  apio_layout* layout = nullptr;
  EXPECT_OK(cells.make_layout(stream_, &layout));
  return layout;
}

void Output::add(const std::string& name, Array& array) {
  EXPECT_OK(apio_add_field(stream_, name.c_str(), array.data(), array.type(), array.components(),
                           layout(array.cells())));
}

void Output::add_moving(const std::string& name, const Array& array, char*& pointer) {
  EXPECT_OK(apio_add_moving_field(stream_, name.c_str(), nullptr, static_cast<void*>(&pointer),
                                  array.type(), array.components(), layout(array.cells())));
}

void Output::begin(std::int64_t step, double time) {
  EXPECT_OK(apio_begin_step(stream_, step, time));
}

void Output::end() {
  EXPECT_OK(apio_end_step(stream_));
}

void Output::step(int step, Array& array) {
  begin(step);
  update(array, step);
  end();
}

void Output::flush() {
  EXPECT_OK(apio_flush(stream_));
}

void Output::close() {
  EXPECT_OK(apio_close(take()));
}

apio_stream* Output::take() {
  return std::exchange(stream_, nullptr);
}

// The stream asks for no pool, so that the test's own `buffer` is the rank's cap.
HeldWriter::HeldWriter(WatchedDisk& disk, const std::string& name)
    : output_("buffer=0,check=off", name) {
  output_.add("held", array_);
  disk.set_rule([gate = gate_, directory = output_.directory().string()](const Call& call) {
    if (call.writer_does(Op::write) && call.path.rfind(directory, 0) == 0) gate->pass();
    return 0;
  });
  output_.step(1, array_);
  gate_->await_arrival();
}

bool sleeps_until_open(Gate& gate, const std::function<void()>& call,
                       const std::function<void()>& while_asleep) {
  std::atomic<bool> returned = false;
  std::thread watcher([&] {
    // It must be asleep at most looks, so that a brief wait for a mutex does not count.
    for (int looks = 0; looks < 20 && !returned;
         looks = main_thread_sleeps() ? looks + 1 : std::max(looks - 1, 0)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    if (while_asleep) while_asleep();
    gate.open();
  });
  call();
  const bool waited = gate.is_open();
  returned = true;
  watcher.join();
  return waited;
}

void StreamTest::TearDown() {
  EXPECT_EQ(disk.open_files(), 0) << "a descriptor leaked";
  EXPECT_EQ(library_calls().off_main_thread, 0) << "the writer called MPI or HDF5";
  barrier();
  if (rank() != 0) return;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch())) {
    EXPECT_NE(entry.path().filename().string().rfind(".apio-", 0), 0) << entry << " was left";
  }
}

}  // namespace apio::test
