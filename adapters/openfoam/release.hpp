// All that differs between the releases of openfoam.com. wmake defines OPENFOAM as the release.
//
// The adapter writes what these functions of OpenFOAM would, so compare them before adding a
// release: writeObject of Time, objectRegistry, fileOperation and collatedFileOperation, writeData
// of the field classes, UList::writeList, and OFstreamCollator::writeFile.
#pragma once

// Allwmake reads these two lines.
#define APIO_FOAM_OLDEST 1912
#define APIO_FOAM_NEWEST 2506

// Any other month is a development version, which may be on either side of a boundary below.
#if OPENFOAM < APIO_FOAM_OLDEST || OPENFOAM > APIO_FOAM_NEWEST || \
    (OPENFOAM % 100 != 6 && OPENFOAM % 100 != 12)
#error "The adapter does not support this OpenFOAM. Allwmake names the releases that it does."
#endif

#include <cstdint>
#include <memory>

#include "OSstream.H"
#include "Pstream.H"
#include "PstreamReduceOps.H"
#include "decomposedBlockData.H"
#include "dictionary.H"
#include "fileOperation.H"
#include "orientedType.H"
#if OPENFOAM < 2306
#include "PstreamCombineReduceOps.H"
#endif

// The parameters of writeObject that give the format, and the same as arguments.
#if OPENFOAM >= 2006
#define APIO_FOAM_FORMAT_PARAMETERS Foam::IOstreamOption option
#define APIO_FOAM_FORMAT_ARGUMENTS option
#else
#define APIO_FOAM_FORMAT_PARAMETERS                                           \
  Foam::IOstream::streamFormat format, Foam::IOstream::versionNumber version, \
      Foam::IOstream::compressionType compression
#define APIO_FOAM_FORMAT_ARGUMENTS format, version, compression
#endif

// v2212 gave filePath and rmDir more parameters.
#if OPENFOAM >= 2212
#define APIO_FOAM_SINCE_2212(...) __VA_ARGS__
#else
#define APIO_FOAM_SINCE_2212(...)
#endif

// v2306 gave each file handler a constructor for given ranks, with a selection table of its own.
#if OPENFOAM >= 2306
#define APIO_FOAM_SINCE_2306(...) __VA_ARGS__
#else
#define APIO_FOAM_SINCE_2306(...)
#endif

namespace apio::foam::release {

using HandlerPointer = decltype(Foam::fileOperation::fileHandlerPtr_);

// Collective. Returns a handler that works on the same ranks as `stock`.
template <class Handler>
std::unique_ptr<Handler> handler_like(const Foam::fileOperation& stock, bool verbose) {
#if OPENFOAM >= 2306
  const Foam::Tuple2<Foam::label, Foam::labelList> ranks(stock.comm(), stock.ioRanks());
  auto handler = std::make_unique<Handler>(ranks, stock.distributed(), verbose);
  handler->nProcs(stock.nProcs());
#else
  auto handler = std::make_unique<Handler>(verbose);
#if OPENFOAM >= 2012
  handler->distributed(stock.distributed());
#endif
#endif
  return handler;
}

// Collective. Leaves on every rank what `combine(value, other)` makes of all ranks' values.
template <class Value, class Combine>
void combine_all(Value& value, const Combine& combine) {
#if OPENFOAM >= 2306
  Foam::Pstream::combineReduce(value, combine);
#else
  Foam::combineReduce(value, combine);
#endif
}

// Collective. Replaces each count by its minimum over the ranks.
inline void reduce_to_least(std::int64_t (&counts)[2], Foam::label communicator) {
  const Foam::minOp<std::int64_t> least;
#if OPENFOAM >= 2306
  Foam::reduce(counts, 2, least, Foam::UPstream::msgType(), communicator);
#else
  for (auto& count : counts) Foam::reduce(count, least, Foam::UPstream::msgType(), communicator);
#endif
}

inline void update_metadata([[maybe_unused]] const Foam::regIOobject& object) {
#if OPENFOAM >= 2106
  const_cast<Foam::regIOobject&>(object).updateMetaData();
#endif
}

// Writes what stands between a field's dimensions and its values.
inline void write_orientation(const Foam::orientedType& oriented, Foam::Ostream& out) {
#if OPENFOAM >= 2106
  out << '\n';
  if (oriented.writeEntry(out)) out << '\n';
#else
  oriented.writeEntry(out);
  out << "\n\n";
#endif
}

// Whether the collated handler writes the object once, as a plain file.
inline bool is_global(const Foam::regIOobject& object) {
  return object.global() || (OPENFOAM >= 2306 && object.globalObject());
}

// Before v2106, the first block of a collated file has a banner and an end divider, as a file does.
constexpr bool divides_first_block = OPENFOAM < 2106;

inline bool write_first_block_header(const Foam::regIOobject& object, Foam::Ostream& out) {
#if OPENFOAM >= 2106
  const bool banner = Foam::IOobject::bannerEnabled(false);
  const bool written = object.writeHeader(out);
  Foam::IOobject::bannerEnabled(banner);
  return written;
#else
  return object.writeHeader(out);
#endif
}

// `option` is that of the blocks, and `path` is where the file will be once it is published.
inline void write_collated_header(Foam::Ostream& out, const Foam::regIOobject& object,
                                  [[maybe_unused]] Foam::IOstreamOption option,
                                  [[maybe_unused]] const Foam::fileName& path) {
  using Blocks = Foam::decomposedBlockData;
#if OPENFOAM >= 2106
  Foam::dictionary entries;
  Blocks::writeExtraHeaderContent(entries, option, object);
  const Foam::IOstreamOption container(out.format(), out.version());
#if OPENFOAM >= 2112
  Blocks::writeHeader(out, container, Blocks::typeName, "", "", object.name(), entries);
#else
  Blocks::writeHeader(out, container, Blocks::typeName, "", "", object.name(), &entries);
#endif
#else
  Blocks::writeHeader(out, out.version(), out.format(), Blocks::typeName, "", path, object.name());
#endif
}

inline void write_block(Foam::OSstream& out, Foam::label rank, const Foam::UList<char>& block) {
#if OPENFOAM >= 2106
  Foam::decomposedBlockData::writeBlockEntry(out, rank, block);
#else
  out << (rank == 0 ? "\n" : "\n\n") << "// Processor" << rank << '\n' << block;
#endif
}

}  // namespace apio::foam::release
