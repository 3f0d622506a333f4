#include "format/recorder.hpp"

#include <charconv>

namespace apio::foam {
namespace {

constexpr std::streamsize buffer_size = 256 << 10;
constexpr int most_digits = 32;

}  // namespace

RecorderBuffer::RecorderBuffer(Destination& destination)
    : destination_(destination), space_(new char[buffer_size]) {
  setp(space_.get(), space_.get() + buffer_size);
  // Otherwise the stream would swallow what the destination throws, and the file would have a gap.
  text.exceptions(std::ios::badbit);
}

void RecorderBuffer::pass_on() {
  if (pptr() != pbase()) destination_.add({pbase(), static_cast<std::size_t>(pptr() - pbase())});
  setp(pbase(), epptr());
}

int RecorderBuffer::overflow(int next) {
  pass_on();
  return next == traits_type::eof() ? 0 : sputc(static_cast<char>(next));
}

std::streamsize RecorderBuffer::xsputn(const char* data, std::streamsize size) {
  if (size < buffer_size) return std::streambuf::xsputn(data, size);
  pass_on();
  destination_.add({data, static_cast<std::size_t>(size)});
  return size;
}

Recorder::Recorder(Destination& destination, const Foam::fileName& name,
                   Foam::IOstreamOption option)
    : RecorderBuffer(destination), Foam::OSstream(text, name) {
  format(option.format());
  version(option.version());
  compression(option.compression());
}

// False if the object has asked for a width, a sign or a notation, which the fast path lacks.
bool Recorder::is_plain() const {
  return text.flags() == (std::ios::dec | std::ios::skipws) && text.width() == 0 &&
         text.precision() >= 0 && text.precision() <= most_digits;
}

Foam::Ostream& Recorder::write(double number) {
  if (!is_plain()) return Foam::OSstream::write(number);
  char digits[longest_number(most_digits)];
  const char* end = format_number(number, static_cast<int>(text.precision()), digits);
  text.rdbuf()->sputn(digits, end - digits);
  return *this;
}

Foam::Ostream& Recorder::write(std::int32_t number) {
  if (!is_plain()) return Foam::OSstream::write(number);
  char digits[longest_number(0)];
  const char* end = std::to_chars(std::begin(digits), std::end(digits), number).ptr;
  text.rdbuf()->sputn(digits, end - digits);
  return *this;
}

}  // namespace apio::foam
