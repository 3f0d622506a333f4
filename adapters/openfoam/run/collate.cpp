#include "run/collate.hpp"

#include "Pstream.H"
#include "UIPstream.H"
#include "UOPstream.H"
#include "decomposedBlockData.H"
#include "dictionary.H"
#include "format/recorder.hpp"

namespace apio::foam {

using Foam::decomposedBlockData;
using Foam::UPstream;

bool collate(const Foam::regIOobject& object, Foam::IOstreamOption option, Foam::label communicator,
             Destination* file) {
  const ObjectFile own(object, option, file ? Framing::first_block : Framing::later_block);
  StringDestination block(own.style());
  // The buffer is reused, because touching fresh memory costs more than filling it.
  thread_local std::string space;
  block.bytes.swap(space);
  block.bytes.clear();
  const bool written = own.write(block);
  block.bytes.swap(space);

  const Foam::List<std::uint64_t> sizes =
      UPstream::listGatherValues<std::uint64_t>(space.size(), communicator);
  constexpr auto blocking = UPstream::commsTypes::scheduled;
  if (file == nullptr) {
    Foam::UOPstream::write(blocking, UPstream::masterNo(), space.data(), space.size(),
                           UPstream::msgType(), communicator);
    return written;
  }

  const Foam::IOstreamOption container(Foam::IOstreamOption::BINARY, option.version());
  Recorder out(*file, object.objectPath(), container);
  Foam::dictionary entries;
  decomposedBlockData::writeExtraHeaderContent(entries, option, object);
  decomposedBlockData::writeHeader(out, container, decomposedBlockData::typeName, "", "",
                                   object.name(), entries);
  for (Foam::label rank = 0; rank < sizes.size(); ++rank) {
    if (rank != UPstream::masterNo()) {
      if (space.size() < sizes[rank]) space.resize(sizes[rank]);
      Foam::UIPstream::read(blocking, rank, space.data(), sizes[rank], UPstream::msgType(),
                            communicator);
    }
    decomposedBlockData::writeBlockEntry(out, rank, space.data(), sizes[rank]);
  }
  out.pass_on();
  return written;
}

}  // namespace apio::foam
