#include "history.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "catalog.hpp"
#include "console.hpp"
#include "format/tiles.hpp"
#include "output.hpp"

namespace apio::tool {
namespace {

// Of what one layout gives for one step, all of which is held in memory.
constexpr std::uint64_t most_numbers = std::uint64_t{1} << 25;

// A spreadsheet would run a cell that starts like a formula.
std::string as_text(std::string name) {
  if (std::string_view("=+-@").find(name[0]) != std::string_view::npos) name.insert(0, "'");
  if (name.find_first_of(",\" ") == std::string::npos) return name;
  std::string quoted = "\"";
  for (const char letter : name) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

// The fields of layouts that have the same places share their rows.
struct Rows {
  const format::Layout* layout;
  const sample::Cut* cut;
  std::vector<std::size_t> arrays;
};

std::vector<Rows> group_rows(const sample::Extract& extract) {
  const format::Schema& schema = extract.snapshot.schema;
  std::vector<Rows> groups;
  for (std::size_t array = 0; array < schema.arrays.size(); ++array) {
    const format::Layout& layout = schema.layout_of(array);
    const sample::Cut& cut = *extract.cuts[schema.arrays[array].layout];
    auto group = std::find_if(groups.begin(), groups.end(), [&](const Rows& rows) {
      return rows.cut == &cut ||
             (layout.kind == format::LayoutKind::box && rows.layout->kind == layout.kind &&
              rows.cut->places == cut.places && rows.cut->samples.start == cut.samples.start &&
              rows.cut->samples.count == cut.samples.count &&
              rows.cut->samples.stride == cut.samples.stride);
    });
    if (group == groups.end()) group = groups.insert(group, {&layout, &cut, {}});
    group->arrays.push_back(array);
  }
  return groups;
}

// Every snapshot is seen twice: for the columns that it needs, and then for its rows.
class Table {
 public:
  void add_columns(const sample::Extract& extract) {
    for (const Rows& rows : group_rows(extract)) {
      const std::size_t axes = rows.layout->shape.size();
      indices_ = std::max(indices_, axes);
      if (!rows.cut->places.empty())
        coordinates_ = std::max(coordinates_, rows.cut->mesh->has_axes() ? axes : 3);
      for (const std::size_t index : rows.arrays) {
        const format::Array& array = extract.snapshot.schema.arrays[index];
        if (base::volume(rows.layout->shape) * array.components > most_numbers) {
          base::fail(
              base::Code::argument,
              "field '{}' gives over {} numbers a step, too many for a CSV file; lower --points",
              array.name, most_numbers);
        }
        for (int i = 0; i < array.components; ++i) {
          const std::string label = label_of(array, i);
          if (columns_.try_emplace({array.name, label}, labels_.size()).second)
            labels_.push_back(label);
        }
      }
    }
  }

  // A field may be called x or time. It then gets an underscore, so that no name is repeated.
  std::string header() const {
    std::vector<std::string> names{"step", "time"};
    for (std::size_t axis = 0; axis < indices_; ++axis)
      names.push_back(fmt::format("index{}", axis));
    for (std::size_t axis = 0; axis < coordinates_; ++axis) names.emplace_back(1, "xyz"[axis]);
    for (std::string label : labels_) {
      while (std::count(names.begin(), names.end(), as_text(label)) != 0) label += '_';
      names.push_back(as_text(label));
    }
    return fmt::format("{}\n", fmt::join(names, ","));
  }

  // Returns how many rows it has added.
  std::uint64_t add_rows(const sample::Extract& extract, std::string& text) const {
    std::uint64_t count = 0;
    for (const Rows& rows : group_rows(extract)) count += add_group(extract.snapshot, rows, text);
    return count;
  }

 private:
  static std::string label_of(const format::Array& array, int component) {
    if (array.holds_ids()) return "id";
    if (array.components == 1) return array.name;
    return fmt::format("{}[{}]", array.name,
                       array.component_names.empty() ? std::to_string(component)
                                                     : array.component_names[component]);
  }

  std::uint64_t add_group(const sample::NewSnapshot& snapshot, const Rows& rows,
                          std::string& text) const {
    const base::Box all = format::whole(rows.layout->shape);
    if (base::volume(all.count) == 0) return 0;
    std::vector<std::vector<std::byte>> data;
    std::vector<std::size_t> columns;
    for (const std::size_t index : rows.arrays) {
      const format::Array& array = snapshot.schema.arrays[index];
      snapshot.read(index, all,
                    data.emplace_back(base::volume(all.count) * array.cell_size()).data());
      for (int i = 0; i < array.components; ++i)
        columns.push_back(columns_.at({array.name, label_of(array, i)}));
    }
    const sample::Cut& cut = *rows.cut;
    std::uint64_t row = 0;
    format::for_each_tile(all, base::Shape(all.count.size(), 1), [&](const base::Box& entry) {
      std::vector<std::string> cells(indices_ + coordinates_ + labels_.size());
      for (std::size_t axis = 0; axis < entry.start.size(); ++axis) {
        cells[axis] =
            std::to_string(cut.entries.empty() ? cut.samples.start[axis] +
                                                     entry.start[axis] * cut.samples.stride[axis]
                                               : cut.entries[row]);
      }
      for (std::size_t axis = 0; axis < coordinates_ && !cut.places.empty(); ++axis) {
        cells[indices_ + axis] = fmt::format("{}", cut.places[3 * row + axis]);
      }
      auto column = columns.begin();
      for (std::size_t i = 0; i < rows.arrays.size(); ++i) {
        const format::Array& array = snapshot.schema.arrays[rows.arrays[i]];
        for (std::size_t at = 0; at < array.cell_size(); at += size_of(array.type)) {
          cells[indices_ + coordinates_ + *column++] =
              show(load(array.type, &data[i][row * array.cell_size() + at]));
        }
      }
      text += fmt::format("{},{},{}\n", snapshot.header.step, snapshot.header.time,
                          fmt::join(cells, ","));
      ++row;
      return true;
    });
    return row;
  }

  std::size_t indices_ = 0;
  std::size_t coordinates_ = 0;
  std::map<std::pair<std::string, std::string>, std::size_t>
      columns_;  // By the field and the label.
  std::vector<std::string> labels_;
};

}  // namespace

bool is_csv(const std::string& destination) {
  std::error_code ignored;
  return strcasecmp(std::filesystem::path(destination).extension().c_str(), ".csv") == 0 &&
         !std::filesystem::is_directory(destination, ignored);
}

bool write_history(const std::vector<std::string>& paths, sample::Extractor& extractor,
                   const std::string& destination, bool json) {
  Table table;
  for (const std::string& path : paths) {
    std::optional<format::Reader> source;
    std::optional<sample::StoredSource> stored;
    std::optional<sample::Extract> extract;
    base::attempt(
        [&] { extract = extractor.plan(stored.emplace(source.emplace(open_snapshot(path)))); });
    if (extract) table.add_columns(*extract);
  }

  const std::string temporary =
      fmt::format("{}/.apio-{}-history.tmp", directory_of(destination), getpid());
  storage::File file(temporary, O_WRONLY | O_CREAT | O_EXCL);
  Output output(json, "snapshots");
  Progress progress("reading", paths.size());
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  bool good = true;
  const auto write = [&](const std::string& text) {
    file.write(text.data(), text.size(), std::exchange(bytes, bytes + text.size()));
  };
  output.attempt([&] {
    write(table.header());
    for (const std::string& path : paths) {
      std::string text;
      Json record = {{"source", path}, {"status", "written"}};
      const auto failure = base::attempt([&] {
        format::Reader reader = open_snapshot(path);
        sample::StoredSource source(reader);
        rows += table.add_rows(extractor.plan(source), text);
      });
      if (failure) {
        const bool excused = vanished(path) || failure->code() == base::Code::argument;
        record.update(
            {{"status", excused ? "skipped" : write_status(*failure)}, {"cause", failure->what()}});
        output.line(fmt::format("not extracted: {}", failure->what()));
        good = good && excused;
      } else {
        write(text);
      }
      output.item(record);
      progress.advance(1);
    }
    file.sync();
    file.close();
    storage::rename(temporary, destination);
    output.line(fmt::format("'{}': {}, {}", destination, counted(rows, "row"), show_size(bytes)));
  });
  storage::remove(temporary);
  good = good && output.problems().empty();
  output.finish({{"path", destination},
                 {"rows", rows},
                 {"problems", output.problems()},
                 {"extracted", good}});
  return good;
}

}  // namespace apio::tool
