#include "stream/wire.hpp"

#include <nlohmann/json.hpp>

#include <cstring>

namespace apio::format {
namespace {

using nlohmann::json;

template <class Plain>
json binary(const std::vector<Plain>& things) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(things.data());
  return json::binary({first, first + things.size() * sizeof(Plain)});
}

template <class Plain>
std::vector<Plain> things_in(const json& given) {
  const auto& bytes = given.get_binary();
  std::vector<Plain> things(bytes.size() / sizeof(Plain));
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<std::uint8_t*>(things.data()));
  return things;
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): the JSON library finds these by their namespace
void to_json(json& out, const Patch& patch) {
  out = {patch.offset, binary(patch.bytes)};
}

void from_json(const json& in, Patch& patch) {
  patch = {in.at(0), things_in<std::byte>(in.at(1))};
}

void to_json(json& out, const Frame& frame) {
  out = {frame.patches, binary(std::vector{frame.seal})};
}

void from_json(const json& in, Frame& frame) {
  in.at(0).get_to(frame.patches);
  frame.seal = things_in<Seal>(in.at(1)).at(0);
}

void to_json(json& out, const Assignment& what) {
  out = {what.path.relative(), what.is_part,          what.direct,
         what.stage,           binary(what.blocks),   what.frame,
         what.made_by_root,    what.votes.relative(), what.vote_offset};
}

void from_json(const json& in, Assignment& what) {
  what = {in.at(0).get<std::string>(),
          in.at(1),
          in.at(2),
          in.at(3),
          things_in<Block>(in.at(4)),
          in.at(5),
          in.at(6),
          in.at(7).get<std::string>(),
          in.at(8)};
}

void to_json(json& out, const Receipt& receipt) {
  out = {{"digest", receipt.digest},
         {"direct", receipt.direct},
         {"staged", receipt.staged},
         {"writing", binary(receipt.writing)},
         {"syncing", receipt.syncing.count()}};
  if (receipt.inode) out["inode"] = *receipt.inode;
  if (receipt.failure) out["failure"] = {receipt.failure->code(), receipt.failure->what()};
}

void from_json(const json& in, Receipt& receipt) {
  receipt.digest = in.at("digest");
  receipt.direct = in.at("direct");
  receipt.staged = in.at("staged");
  receipt.writing = things_in<std::chrono::nanoseconds>(in.at("writing"));
  receipt.syncing = std::chrono::nanoseconds(in.at("syncing").get<std::int64_t>());
  if (in.contains("inode")) receipt.inode = in["inode"].get<std::uint64_t>();
  if (in.contains("failure")) {
    receipt.failure.emplace(in["failure"].at(0).get<base::Code>(),
                            in["failure"].at(1).get<std::string>());
  }
}
// NOLINTEND(misc-use-internal-linkage)

}  // namespace apio::format

namespace apio::stream::wire {

template <class Record>
Bytes pack(const Record& record) {
  return nlohmann::json::to_cbor(record);
}

template <class Record>
Record unpack(const Bytes& bytes) {
  return nlohmann::json::from_cbor(bytes).get<Record>();
}

template Bytes pack(const format::Assignment&);
template Bytes pack(const format::Receipt&);
template Bytes pack(const format::Frame&);
template format::Assignment unpack(const Bytes&);
template format::Receipt unpack(const Bytes&);
template format::Frame unpack(const Bytes&);

}  // namespace apio::stream::wire
