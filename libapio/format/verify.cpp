#include "format/verify.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/error.hpp"
#include "base/pages.hpp"
#include "format/block_reader.hpp"
#include "format/checksum.hpp"
#include "format/chunk_reader.hpp"

namespace apio::format {
namespace {

constexpr std::size_t read_size = granule_size;
constexpr std::size_t checksum_size = sizeof(std::uint64_t);
// Less is not worth starting a thread for.
constexpr std::uint64_t least_shared = std::uint64_t{2} << 20;

// The index of the first byte that is not zero, or `size`.
std::size_t leading_zeros(const std::byte* data, std::size_t size) {
  if (size == 0 || (data[0] == std::byte{0} && std::memcmp(data, data + 1, size - 1) == 0)) {
    return size;
  }
  return std::find_if(data, data + size, [](std::byte byte) { return byte != std::byte{0}; }) -
         data;
}

class Verifier {
 public:
  Verifier(Reader& reader, const VerifyListener& listener) : reader_(reader), listener_(listener) {}

  void run() {
    std::vector<std::vector<std::size_t>> ranks(reader_.data_files());
    for (std::size_t rank = 0; rank < reader_.schema().ranks; ++rank) {
      ranks[reader_.data_file_of(rank)].push_back(rank);
    }
    for (std::size_t file = 0; file < ranks.size(); ++file) {
      if (const auto failure = base::attempt([&] { file_ = reader_.open(file); })) {
        all_read_ = false;
        listener_.fault({failure->what(), {}, failure->code()});
      } else {
        check_pools(reader_.pools(file), sorted_claims(ranks[file]));
      }
    }
    // Damage to either the data or its checksums alone leaves one sum right, and has been named.
    const std::uint64_t digest = reader_.seal().digest;
    if (all_read_ && stored_sum_ != digest && computed_sum_ != digest) {
      listener_.fault({"the blocks are not those that were sealed: their digest is wrong", {}});
    }
  }

 private:
  // The bytes of a pool that a block, with its padding, or the block's checksums take.
  struct Claim {
    Extent extent;
    Fault::Block block;
    bool holds_data;
  };

  void check_pools(const std::vector<Extent>& pools, const std::vector<Claim>& claims) {
    auto claim = claims.begin();
    for (const Extent& pool : pools) {
      std::uint64_t position = pool.offset;
      for (; claim != claims.end() && claim->extent.offset < pool.end(); ++claim) {
        if (claim->extent.offset < position) report(claim->block, "overlaps another block");
        check_zeros(position, claim->extent.offset);
        if (claim->holds_data) check_block(claim->block);
        position = std::max(position, claim->extent.end());
      }
      check_zeros(position, pool.end());
    }
  }

  // Where the offsets in a fault's cause belong.
  std::string place() const {
    return file_->path() == reader_.path() ? "" : fmt::format(", in '{}'", file_->path());
  }

  std::vector<Claim> sorted_claims(const std::vector<std::size_t>& ranks) const {
    const Schema& schema = reader_.schema();
    std::vector<Claim> claims;
    for (const std::size_t rank : ranks) {
      for (std::size_t array = 0; array < schema.arrays.size(); ++array) {
        const std::uint64_t size = schema.block_size(array, rank);
        if (size == 0) continue;
        const Slot slot = reader_.slot(array, rank);
        claims.push_back({{slot.data, base::whole_pages(size)}, {array, rank}, true});
        claims.push_back({{slot.checksums, granules(size) * checksum_size}, {array, rank}, false});
      }
    }
    std::sort(claims.begin(), claims.end(),
              [](const Claim& a, const Claim& b) { return a.extent.offset < b.extent.offset; });
    return claims;
  }

  void report(const Fault::Block& block, std::string_view how,
              base::Code code = base::Code::damaged) const {
    listener_.fault(
        {fmt::format("{} {}{}", reader_.describe_block(block.array, block.rank), how, place()),
         block, code});
  }

  const std::byte* read(const Extent& extent) {
    file_->read(extent, buffers_[0].data());
    listener_.progress(extent.size);
    return buffers_[0].data();
  }

  void check_block(const Fault::Block& block) {
    std::string how;
    if (const auto failure = base::attempt([&] { how = find_damage(block); })) {
      all_read_ = false;
      report(block, fmt::format("is unreadable: {}", failure->what()), failure->code());
    } else if (!how.empty()) {
      report(block, how);
    }
  }

  // Empty for a sound block.
  std::string find_damage(const Fault::Block& block) {
    const Slot slot = reader_.slot(block.array, block.rank);
    const std::uint64_t size = reader_.schema().block_size(block.array, block.rank);
    const std::uint64_t count = granules(size);
    storage::File& file = file_->file_for({slot.data, size});
    std::uint64_t wrong = 0;
    Extent first_wrong;
    for (std::uint64_t at = 0; at < size; at += batch_size) {
      const Extent batch{slot.data + at, std::min(batch_size, size - at)};
      std::vector<std::uint64_t> stored(granules(batch.size));
      file_->read({slot.checksums + granules(at) * checksum_size, stored.size() * checksum_size},
                  stored.data());
      const std::vector<std::uint64_t> computed =
          hash_granules(file, batch, read_size_of(file), batch.size >= least_shared,
                        [&](std::uint64_t, int thread) { return buffers_[thread].data(); });
      listener_.progress(batch.size);
      for (std::size_t i = 0; i < stored.size(); ++i) {
        computed_sum_ += computed[i];
        stored_sum_ += stored[i];
        if (computed[i] == stored[i] || wrong++ > 0) continue;
        const std::uint64_t start = batch.offset + i * granule_size;
        first_wrong = {start, std::min<std::uint64_t>(granule_size, batch.end() - start)};
      }
    }
    const std::size_t padding = base::whole_pages(size) - size;
    const bool padded = leading_zeros(read({slot.data + size, padding}), padding) == padding;
    if (wrong == 0) return padded ? "" : "is intact, but the padding after it is not zero";
    return fmt::format(
        "has a wrong checksum at bytes {} to {}{}", first_wrong.offset, first_wrong.end() - 1,
        wrong > 1 ? fmt::format(", and in {} more of its {} granules", wrong - 1, count) : "");
  }

  void check_zeros(std::uint64_t begin, std::uint64_t end) {
    const auto failure = base::attempt([&] {
      for (std::uint64_t at = begin; at < end; at += read_size) {
        const std::size_t size = std::min<std::uint64_t>(read_size, end - at);
        const std::size_t zeros = leading_zeros(read({at, size}), size);
        if (zeros < size) {
          base::fail(base::Code::damaged, "the padding at byte {} is not zero", at + zeros);
        }
      }
    });
    if (failure) listener_.fault({failure->what() + place(), {}, failure->code()});
  }

  Reader& reader_;
  const VerifyListener& listener_;
  std::shared_ptr<SealedFile> file_;  // That is being checked.
  base::Pages buffers_[2] = {base::Pages(direct_read_size), base::Pages(direct_read_size)};
  std::uint64_t stored_sum_ = 0;
  std::uint64_t computed_sum_ = 0;
  bool all_read_ = true;
};

// The table, and then the chunks in its order, must fill the pools, or some byte has no checksum.
void verify_chunks(Reader& reader, const VerifyListener& listener) {
  const std::vector<Extent>& pools = reader.places().pools;
  auto pool = pools.begin();
  std::uint64_t position = pools.empty() ? 0 : pool->offset;
  bool filled = true;
  const auto claim = [&](const Extent& extent) {
    if (extent.size == 0) return;
    filled = filled && pool != pools.end() && extent.offset == position;
    position = extent.end();
    if (!filled || position != pool->end()) return;
    if (++pool != pools.end()) position = pool->offset;
  };
  claim(reader.places().chunk_table);

  std::uint64_t digest = 0;
  bool sound = true;
  for (std::size_t array = 0; array < reader.schema().arrays.size(); ++array) {
    ChunkReader chunks(reader, array);
    for (std::uint64_t chunk = 0; chunk < chunks.count(); ++chunk) {
      ChunkEntry entry;
      std::optional<std::string> cause;
      base::Code code = base::Code::damaged;
      if (const auto failure =
              base::attempt([&] { cause = chunks.load(chunk, entry = chunks.entry(chunk)); })) {
        code = failure->code();
        cause = fmt::format("{} is unreadable: {}",
                            reader.describe_piece(array, "chunk", chunk, chunks.box(chunk)),
                            failure->what());
      }
      if (cause) listener.fault({*cause, {{array, chunk}}, code});
      if (!cause) listener.progress(entry.stored.size);
      sound &= !cause;
      claim(entry.stored);
      digest += entry.checksum;
    }
  }
  if (sound && !(filled && pool == pools.end() && digest == reader.seal().digest)) {
    listener.fault({"the chunks are not those that were sealed", {}});
  }
}

}  // namespace

void verify(Reader& reader, const VerifyListener& listener) {
  const Schema& schema = reader.schema();
  for (const Array& array : schema.arrays) {
    if (array.holds_ids() || schema.layouts[array.layout].kind != LayoutKind::list) continue;
    if (base::attempt([&] { reader.ids_of(array.layout); })) {
      listener.fault({fmt::format("the list field '{}' has no ids", array.name), {}});
    }
  }
  reader.chunked() ? verify_chunks(reader, listener) : Verifier(reader, listener).run();
}

}  // namespace apio::format
