// Takes the windows that `apio watch` asks for, on the root.
#pragma once

#include <memory>

#include "orders/inbox.hpp"
#include "sample/extractor.hpp"

namespace apio::steer {

class WindowTaker {
 public:
  // Copies the window out of `source`, and has the inbox's thread write it and answer. Throws if
  // there is no such window, and then nothing is answered.
  void take(sample::Source& source, const orders::Inbox::Letter& letter, orders::Answer answer,
            orders::Inbox& inbox);

 private:
  // They are kept while the window stays, so that a stored mesh is cut only once.
  sample::Selection selection_;
  std::unique_ptr<sample::Extractor> extractor_;
};

}  // namespace apio::steer
