// An OpenFOAM output stream that sends to a Destination the bytes that an OFstream would write.
#pragma once

#include <memory>
#include <ostream>
#include <streambuf>

#include "OSstream.H"
#include "format/destination.hpp"

namespace apio::foam {

// A base of Recorder, since OSstream's constructor needs the std::ostream.
class RecorderBuffer : private std::streambuf {
 protected:
  explicit RecorderBuffer(Destination& destination);
  void pass_on();

  std::ostream text{this};

 private:
  int overflow(int next) override;
  std::streamsize xsputn(const char* data, std::streamsize size) override;

  Destination& destination_;
  std::unique_ptr<char[]> space_;
};

class Recorder final : private RecorderBuffer, public Foam::OSstream {
 public:
  Recorder(Destination& destination, const Foam::fileName& name, Foam::IOstreamOption option);

  // Gives the destination all that was written so far. The destructor does not.
  using RecorderBuffer::pass_on;

  using Foam::OSstream::write;
  Foam::Ostream& write(double number) override;
  Foam::Ostream& write(std::int32_t number) override;

 private:
  bool is_plain() const;
};

}  // namespace apio::foam
