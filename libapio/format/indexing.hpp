// Completes a compressed snapshot from the file alone, so that a commit and a recovery do the same.
#pragma once

#include "format/header.hpp"
#include "storage/file.hpp"

namespace apio::format {

// Gives the file HDF5's index of its chunks, from the ranks' records, and returns the header to
// sign. `header` is that of Metadata::write_unsigned(), or one that this has returned. The file
// must be open for reading too. It does nothing to a file whose chunks were indexed by its plan.
Header index_chunks(storage::File& file, Header header);

}  // namespace apio::format
