// A disk that keeps no more through a power cut than it must.
//
// - A write is safe once the rank that made it has synced the file, since each node has a cache of
//   its own. Until then any of its sectors may be lost.
// - A change to a name is safe once its directory is synced. A rename is atomic, and between two
//   directories needs both synced.
// - What is not safe is kept or lost with no regard to order.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "image.hpp"
#include "trace.hpp"

namespace apio::test {

class DiskModel {
 public:
  // All of `image` is safe.
  explicit DiskModel(const Image& image);

  // Says whether the event changes what a crash can leave.
  bool apply(const Event& event);

  // What programs see, and so what a killed job leaves.
  Image view() const;
  // Choice 0 loses all that it may, and 1 keeps the names but loses the data. The others are seeds.
  Image after_power_cut(unsigned choice) const;

 private:
  using Node = std::size_t;  // An index into files_. The root is 0.
  using Name = std::pair<Node, std::string>;
  using Names = std::map<Name, Node>;
  using Keeps = std::function<bool()>;

  struct Write {
    int rank;
    std::size_t offset;
    std::string data;
    bool truncates = false;
    bool safe = false;
  };
  struct File {
    Bytes safe;  // None for a directory.
    std::vector<Write> later;
  };
  struct NameChange {
    Node node;
    std::optional<Name> from;
    std::optional<Name> to;
    std::set<Node> unsynced = {};
  };

  static void change(Names& names, const NameChange& change);
  static Bytes contents(const File& file, const Keeps& keeps);

  Name name_of(const std::string& path) const;
  Node add_file(Bytes bytes);
  void change(NameChange change);
  bool open(const Event& event);
  void sync(Node node, int rank);
  Image image(const Keeps& keeps_name, const Keeps& keeps_data) const;

  std::vector<File> files_{1};
  Names first_names_;
  std::vector<NameChange> changes_;
  Names names_;
  std::map<std::pair<int, int>, Node> descriptors_;  // By rank and number.
};

}  // namespace apio::test
