// The hidden directory through which one job and the tool talk. Only the job's owner can enter it.
//
// The tool gives an order its name, `ID.order`, once it is whole, and touches it while it waits.
// Whoever removes that file has decided: the job to take the order, or the tool to withdraw it. The
// job then writes `ID.answer`, after the files of a window, and the tool removes those.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "series/paths.hpp"
#include "storage/file.hpp"

namespace apio::orders {

// An order that has not been touched for this long has lost its sender.
constexpr std::chrono::seconds stale_after{10};

class Channel {
 public:
  // For the job. It also removes the channels that dead jobs have left.
  static Channel make(const series::Paths& paths);
  // For the tool. Throws Code::argument unless a job of this user's with steer=on is there.
  static Channel find(const std::string& directory);

  const std::string& run() const { return run_; }
  const storage::Path& path() const { return path_; }
  storage::Path order(std::string_view id) const { return file(id, "order"); }
  storage::Path answer(std::string_view id) const { return file(id, "answer"); }
  storage::Path window(std::string_view id) const { return file(id, "window"); }
  storage::Path mesh(std::string_view id, std::uint64_t mesh) const {
    return file(id, fmt::format("mesh-{:016x}", mesh));
  }
  // Nothing if that is no order's name.
  static std::optional<std::string> id_of_order(std::string_view name);

  // Gives a file its content in one step. Nothing here need outlive a crash, so nothing is synced.
  static void put(const storage::Path& path, std::string_view text);
  // Nothing if there is no such file. Throws unless it is a plain one of the owner's, within `most`
  // bytes.
  static std::optional<std::string> read(const storage::Path& path, std::uint64_t most);
  // Returns whether this call has removed the order.
  bool claim(std::string_view id) const;
  void touch(std::string_view id) const;
  // Whether the job has closed it.
  bool is_gone() const;
  // Slower than is_gone, but a network client answers it from no cache.
  bool is_listed() const;
  // An NFS 3 client misses a change that came in the same tick of the server's clock as the one
  // before, until the directory's time changes again.
  void announce() const;
  // `directory` is the stream's.
  void remove(const storage::Path& directory) const;

 private:
  Channel(storage::Path path, std::string run) : path_(std::move(path)), run_(std::move(run)) {}
  static Channel open(const storage::Path& directory, const std::string& run);
  storage::Path file(std::string_view id, std::string_view kind) const {
    return path_ / fmt::format("{}.{}", id, kind);
  }

  storage::Path path_;  // Pinned.
  std::string run_;
};

}  // namespace apio::orders
