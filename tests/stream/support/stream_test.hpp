// What every test of a stream starts from.
#pragma once

#include <apio/apio.h>
#include <gtest/gtest.h>

#include <cerrno>
#include <cstdlib>
#include <functional>
#include <memory>
#include <string>

#include "support/array.hpp"
#include "support/results.hpp"
#include "support/watched_disk.hpp"
#include "support/world.hpp"

#define EXPECT_OK(call) EXPECT_EQ((call), APIO_OK) << apio_last_error()

// Each rank checks for itself, so this also requires the same code and cause on all of them.
#define EXPECT_ERROR(call, code, cause) EXPECT_TRUE(apio::test::is_error((call), (code), (cause)))

namespace apio::test {

// `cause` is a POSIX extended regular expression; letter case is ignored.
testing::AssertionResult mentions(const std::string& message, const std::string& cause);
testing::AssertionResult is_error(int code, int wanted, const std::string& cause);

// Whether the call is a write straight from the array's memory.
bool writes_from(const Call& call, const Array& array);

// An open stream, whose methods expect success. It converts to the handle for other calls.
class Output : public Results {
 public:
  explicit Output(const std::string& options = "", const std::string& name = "out",
                  MPI_Comm comm = world());
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  operator apio_stream*() const { return stream_; }

  apio_layout* layout(const Cells& cells);
  void add(const std::string& name, Array& array);
  // Adds a field shaped like `array`, that is wherever `pointer` points.
  void add_moving(const std::string& name, const Array& array, char*& pointer);

  void begin(std::int64_t step) { begin(step, static_cast<double>(step) / 8); }
  void begin(std::int64_t step, double time);
  void end();
  // A whole step, which updates `array` to the version with the step's number.
  void step(int step, Array& array);
  void flush();
  void close();

  // Gives up the handle, for a test that closes it itself.
  apio_stream* take();

 private:
  apio_stream* stream_ = nullptr;
};

// Keeps the rank's writer inside a write of a stream of its own, so that nothing queued later is
// read until release(). Making and destroying it are collective. It sets the disk's rule.
class HeldWriter {
 public:
  explicit HeldWriter(WatchedDisk& disk, const std::string& name = "held");
  HeldWriter(const HeldWriter&) = delete;
  HeldWriter& operator=(const HeldWriter&) = delete;
  ~HeldWriter() { release(); }

  void release() { gate_->open(); }
  Gate& gate() { return *gate_; }

 private:
  std::shared_ptr<Gate> gate_ = std::make_shared<Gate>();
  Array array_;
  Output output_;
};

// Whether `call` sleeps until the gate opens. The gate is opened once the main thread has gone to
// sleep, just after `while_asleep` has run. A call that spins fails the test.
bool sleeps_until_open(Gate& gate, const std::function<void()>& call,
                       const std::function<void()>& while_asleep = nullptr);

class StreamTest : public testing::Test {
 protected:
  void TearDown() override;

  WatchedDisk disk;
};

// Its streams have check=off. So a field is lent from its first step on, and is written straight
// from its array, where the test can see the writer reach it.
class UnguardedTest : public StreamTest {
 protected:
  UnguardedTest() { setenv("APIO_OPTIONS", "check=off", 1); }
  ~UnguardedTest() override { unsetenv("APIO_OPTIONS"); }
};

}  // namespace apio::test
