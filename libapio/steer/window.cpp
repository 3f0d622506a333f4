#include "steer/window.hpp"

namespace apio::steer {

void WindowTaker::take(sample::Source& source, const orders::Inbox::Letter& letter,
                       orders::Answer answer, orders::Inbox& inbox) {
  if (!extractor_ || selection_.describe() != letter.order.selection.describe()) {
    selection_ = letter.order.selection;
    extractor_ = std::make_unique<sample::Extractor>(selection_, false);
  }
  const sample::Extract extract = extractor_->plan(source);
  if (extract.snapshot.size() > orders::largest_window) {
    base::fail(base::Code::argument,
               "the window would have {} MiB, and may have {}; give fewer --points, or --field",
               extract.snapshot.size() >> 20, orders::largest_window >> 20);
  }
  std::vector<std::pair<storage::Path, std::shared_ptr<sample::CompressedFile>>> files;
  const auto add = [&](const storage::Path& path, const sample::NewSnapshot& snapshot) {
    files.emplace_back(path, std::make_shared<sample::CompressedFile>(snapshot));
    files.back().second->read_ahead();
  };
  for (const auto& [id, mesh] : extract.meshes()) {
    answer.meshes.push_back(id);
    add(inbox.channel().mesh(letter.id, id), mesh);
  }
  add(inbox.channel().window(letter.id), extract.snapshot);
  inbox.answer(letter.id, std::move(answer), [files] {
    for (const auto& [path, file] : files) file->write(path, [](std::uint64_t) {});
  });
}

}  // namespace apio::steer
