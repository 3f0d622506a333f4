#include "hdf5/xdmf.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "format/names.hpp"

namespace apio::xdmf {
namespace {

constexpr std::string_view collection = R"(GridType="Collection" CollectionType="Spatial")";

std::string with_file(std::string_view text, std::int64_t step) {
  const std::string name = format::snapshot_name(step);
  std::string result;
  for (std::size_t at = 0; (at = text.find(own_file)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(name);
    text.remove_prefix(at + 1);
  }
  return result.append(text);
}

}  // namespace

// The second mode of reader 3 shares out the top-level collections. A rank that gets none learns of
// no times, and then the ranks wait for each other for ever. So 16 x 16 collections follow the
// series, which list its times and show nothing. Reader 2 sees none of this, since "include" means
// nothing to it without a namespace.
std::string tail() {
  std::string outer;
  std::string inner;
  for (int i = 0; i < 16; ++i) {
    outer += R"x(<include xpointer="xpointer(id('many')/*)"/>)x";
    inner += R"(<include xpointer="idle"/>)";
  }
  return fmt::format(R"x(</Grid>
{0}
</Domain>
<Domain xml:id="many">{1}</Domain>
<Domain><Grid Name="" xml:id="idle" {2}><Time Value="-1.7e308"/>
<Grid GridType="Collection" CollectionType="Temporal">
<include xpointer="xpointer(/Xdmf/Domain/Grid/Grid/Information/Grid|id('idle')/Time)"/>
</Grid></Grid></Domain>
</Xdmf>
)x",
                     outer, inner, collection);
}

std::int64_t EntryTemplate::vertices() const {
  std::int64_t most = 0;
  for (const Grid& grid : grids_) most = std::max(most, grid.vertices);
  return most;
}

std::string EntryTemplate::entry(std::int64_t step, double time, bool one_data_set) const {
  const std::string when = fmt::format(R"(<Time Value="{}"/>)", time);
  const std::string for_tail =
      fmt::format(R"(<Information Name="time" Value=""><Grid Name="" {}>{}</Grid></Information>)",
                  collection, when);
  const bool whole = one_data_set && grids_.size() == 1;
  std::string text =
      whole ? "" : fmt::format("<Grid Name=\"snapshot\" {}>{}{}\n", collection, when, for_tail);
  for (std::size_t i = 0; i < grids_.size(); ++i) {
    const Grid& grid = grids_[i];
    if (grid.pieces.size() > 1) {
      text += fmt::format("<Grid Name=\"{}\" {}>\n", grid.name, collection);
      for (std::size_t piece = 0; piece < grid.pieces.size(); ++piece) {
        text += fmt::format("<Grid Name=\"box {}\">{}</Grid>\n", piece,
                            with_file(grid.pieces[piece], step));
      }
      text += "</Grid>";
      continue;
    }
    // Reader 3 has two modes. The first shares out the grids of one kind in a collection among the
    // ranks, but every rank reads a lone one. So it sees an empty partner beside the grid. Reader 2
    // follows the reference to the grid.
    text += fmt::format(
        "<Grid Name=\"{0}\" {1} Reference=\"id('s{2}-{3}')\">{4}{5}\n"
        "<Grid Name=\"{0}\" xml:id=\"s{2}-{3}\">{4}\n{6}</Grid>\n<Grid "
        "Name=\"empty\">{7}</Grid></Grid>",
        whole ? "snapshot" : grid.name, collection, step, i, whole ? when : "",
        whole ? for_tail : "", with_file(grid.pieces[0], step), grid.empty);
  }
  return whole ? text : text + "</Grid>";
}

}  // namespace apio::xdmf
