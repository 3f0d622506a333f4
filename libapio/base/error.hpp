// How every layer reports a failure. Nothing thrown crosses the C API.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace apio::base {

// The APIO_ERR_* codes, for the layers that cannot include <apio/apio.h> and its <mpi.h>.
enum class Code : std::uint8_t {
  ok = 0,
  argument = 2,
  order,
  mismatch,
  io,
  check,
  system,
  damaged,
  busy,
  exists,
  missing,  // Only in the tool: a sound snapshot lacks its mesh.
};

class Failure : public std::runtime_error {
 public:
  Failure(Code code, const std::string& cause) : std::runtime_error(cause), code_(code) {}
  Code code() const { return code_; }

 private:
  Code code_;
};

template <class... Args>
[[noreturn]] void fail(Code code, fmt::format_string<Args...> cause, Args&&... args) {
  throw Failure(code, fmt::format(cause, std::forward<Args>(args)...));
}

// Prints "apio: <stream>: <kind>: <text>" to stderr, in one write. `stream` may be empty.
inline void say(std::string_view stream, std::string_view kind, std::string_view text) {
  const char* colon = stream.empty() ? "" : ": ";
  std::fputs(fmt::format("apio: {}{}{}: {}\n", stream, colon, kind, text).c_str(), stderr);
}

// Runs `work`, and returns what it threw.
template <class Work>
std::optional<Failure> attempt(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Failure& failure) {
    return failure;
  } catch (const std::bad_alloc&) {
    return Failure(Code::system, "out of memory");
  } catch (const std::exception& error) {
    return Failure(Code::system, error.what());
  }
}

}  // namespace apio::base
