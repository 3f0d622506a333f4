#include "stream/recovery.hpp"

#include <fcntl.h>

#include <algorithm>
#include <tuple>

#include "format/frame.hpp"
#include "format/parts.hpp"
#include "format/verify.hpp"
#include "format/votes.hpp"
#include "stream/file_set.hpp"

namespace apio::stream {
namespace {

using base::Code;

// A file is found to be incomplete in many ways, all of which end here.
[[noreturn]] void incomplete() {
  base::fail(Code::damaged, "it is incomplete");
}

// A power cut may have torn the seal while it was signed, so its own checksum is not required.
std::optional<format::Seal> seal_of(const storage::Path& path) {
  if (!storage::File(path, O_PATH | O_NOFOLLOW).status().regular) return std::nullopt;
  storage::File file(path, O_RDONLY);
  format::Seal seal;
  const bool read = file.read(&seal, sizeof seal, format::seal_extent.offset) == sizeof seal;
  if (!read || seal.magic != format::Seal().magic || seal.file_size != file.status().size) {
    return std::nullopt;
  }
  return seal;
}

// Gives the number of ranks that are known to have synced their blocks.
std::size_t require_agreement(const Unfinished& snapshot) {
  auto file = storage::File::open_if_present(snapshot.paths.votes(), O_RDONLY | O_NONBLOCK);
  if (!file) return 0;
  std::size_t synced = 0;
  std::optional<format::Vote> first;
  format::read_votes(*file, {0, file->status().size}, [&](const format::Vote& vote) {
    if (vote.serial != snapshot.serial) return;
    if (!first) first = vote;
    if (!vote.agrees_with(*first)) incomplete();
    if (vote.state == format::Vote::State::synced) ++synced;
  });
  return synced;
}

// Blocks that another node wrote and never synced can be read, but a sync here need not cover them.
void write_again(storage::File& file) {
  std::vector<std::byte> piece(std::min<std::uint64_t>(file.status().size + 1, 4U << 20));
  for (std::uint64_t at = 0;; at += piece.size()) {
    const std::size_t size = file.read(piece.data(), piece.size(), at);
    if (size > 0) file.write(piece.data(), size, at);
    if (size < piece.size()) return;
  }
}

// A rank that did not finish has left zeros, which spares reading the others' blocks.
std::uint64_t digest_of(format::Reader& reader) {
  const format::Schema& schema = reader.schema();
  std::uint64_t digest = 0;
  std::vector<std::uint64_t> sums;
  for (std::size_t rank = 0; rank < schema.ranks; ++rank) {
    const auto file = reader.open(reader.data_file_of(rank));
    for (std::size_t array = 0; array < schema.arrays.size(); ++array) {
      sums.resize(format::granules(schema.block_size(array, rank)));
      file->read({reader.slot(array, rank).checksums, sums.size() * sizeof sums[0]}, sums.data());
      for (const std::uint64_t sum : sums) {
        if (sum == 0) incomplete();
        digest += sum;
      }
    }
  }
  return digest;
}

format::Seal sign_and_verify(const Unfinished& snapshot) {
  const std::size_t synced = require_agreement(snapshot);
  const format::Seal& framed = snapshot.seal;
  const storage::Path hidden = snapshot.paths.unfinished_parts(snapshot.serial, framed.step);
  if (storage::pin_unless_link(hidden)) name_parts(snapshot.paths, hidden, framed);

  // A reader needs the signature, and the digest needs a reader.
  storage::File file(snapshot.file, O_RDWR | O_NOFOLLOW);
  format::sign(file, framed, framed.digest);
  format::Reader tables(snapshot.file);
  const format::Seal seal = format::sign(file, framed, digest_of(tables));
  format::Reader reader(snapshot.file);
  format::verify(reader,
                 {[](const format::Fault& fault) { throw base::Failure(fault.code, fault.cause); },
                  [](std::uint64_t) {}});

  // The dead job may have left all this in the page cache alone.
  const bool unsynced = synced != reader.schema().ranks;
  const storage::Path parts = snapshot.paths.file(format::parts_name(seal.step, seal.tag));
  for (std::size_t part = 0; part < reader.places().parts.size(); ++part) {
    storage::File its(format::part_path(parts, part), O_RDWR | O_NOFOLLOW);
    if (unsynced) write_again(its);
    its.sync();
    its.close();
  }
  if (!reader.places().parts.empty()) {
    storage::sync_directory(parts);
    storage::sync_directory(snapshot.paths.directory);
  }
  if (unsynced) write_again(file);
  file.sync();
  file.close();
  return seal;
}

}  // namespace

std::vector<Unfinished> find_unfinished(const storage::Path& directory) {
  std::vector<Unfinished> found;
  for (const std::string& name : storage::list(directory)) {
    const std::optional<HiddenName> hidden = HiddenName::parse(name);
    if (!hidden || !hidden->serial) continue;
    if (const auto seal = seal_of(directory / name)) {
      found.push_back({{directory, hidden->run}, *hidden->serial, directory / name, *seal});
    }
  }
  std::sort(found.begin(), found.end(), [](const Unfinished& a, const Unfinished& b) {
    return std::tie(a.paths.run, a.serial) < std::tie(b.paths.run, b.serial);
  });
  return found;
}

std::optional<format::Seal> finish(const Unfinished& snapshot) {
  try {
    return sign_and_verify(snapshot);
  } catch (const base::Failure& failure) {
    if (failure.code() == Code::damaged) return std::nullopt;
    base::fail(failure.code(),
               "cannot finish the snapshot of step {} that an earlier job left in '{}': {}; to go "
               "on without it, remove that file",
               snapshot.seal.step, snapshot.file, failure.what());
  }
}

}  // namespace apio::stream
