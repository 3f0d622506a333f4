#include "run/collate.hpp"

#include "Pstream.H"
#include "UIPstream.H"
#include "UOPstream.H"
#include "format/recorder.hpp"
#include "release.hpp"

namespace apio::foam {

using Foam::UPstream;

bool collate(const Foam::regIOobject& object, Foam::IOstreamOption option, Foam::label communicator,
             const Foam::fileName& path, Destination* file) {
  const ObjectFile own(object, option, file ? Framing::first_block : Framing::later_block);
  StringDestination block(own.style());
  // The buffer is reused, because touching fresh memory costs more than filling it.
  thread_local std::string space;
  block.bytes.swap(space);
  block.bytes.clear();
  const bool written = own.write(block);
  block.bytes.swap(space);

  constexpr auto blocking = UPstream::commsTypes::scheduled;
  const int tag = UPstream::msgType();
  std::uint64_t size = space.size();
  char* const size_bytes = reinterpret_cast<char*>(&size);
  if (file == nullptr) {
    const int master = UPstream::masterNo();
    Foam::UOPstream::write(blocking, master, size_bytes, sizeof size, tag, communicator);
    Foam::UOPstream::write(blocking, master, space.data(), size, tag, communicator);
    return written;
  }

  Recorder out(*file, path, {Foam::IOstreamOption::BINARY, option.version(), option.compression()});
  release::write_collated_header(out, object, option, path);
  for (Foam::label rank = 0; rank < UPstream::nProcs(communicator); ++rank) {
    if (rank != UPstream::masterNo()) {
      Foam::UIPstream::read(blocking, rank, size_bytes, sizeof size, tag, communicator);
      if (space.size() < size) space.resize(size);
      Foam::UIPstream::read(blocking, rank, space.data(), size, tag, communicator);
    }
    release::write_block(out, rank, {space.data(), static_cast<Foam::label>(size)});
  }
  out.pass_on();
  return written;
}

}  // namespace apio::foam
