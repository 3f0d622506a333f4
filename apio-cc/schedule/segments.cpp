// Finds the blocks of the step, and cuts each into segments.
#include "schedule/schedule.hpp"

namespace apio::cc {
namespace {

constexpr double smallest_block = 0.25;  // Of a step.

// The first word of each line that starts with '#', and where that line starts.
std::vector<std::pair<std::string_view, std::size_t>> hash_lines(const Source& source, Span span) {
  std::vector<std::pair<std::string_view, std::size_t>> lines;
  const std::string_view text = std::string_view(source.text).substr(0, span.end);
  for (std::size_t at = text.find('#', span.begin); at != std::string_view::npos;
       at = text.find('#', at + 1)) {
    const std::size_t word = std::min(text.find_first_not_of(" \t", at + 1), text.size());
    const std::size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", word);
    lines.emplace_back(text.substr(word, end - word), at);
  }
  return lines;
}

// The number of #if lines in the span, less that of #endif lines.
int open_conditions(const Source& source, Span span) {
  int open = 0;
  for (const auto& [word, at] : hash_lines(source, span)) {
    open += starts_with(word, "if") ? 1 : word == "endif" ? -1 : 0;
  }
  return open;
}

// Whether the text, with what it includes, leaves the preprocessor and the compiler as they were.
bool is_self_contained(const Program& program, Id id, Span span, int depth) {
  const SourceFile& file = program.files[id];
  const Source& source = program.source_of({id, 0});
  int open = 0;
  for (const auto& [word, at] : hash_lines(source, span)) {
    open += starts_with(word, "if") ? 1 : word == "endif" ? -1 : 0;
    if (is_one_of(word, "define undef line") || open < 0 || (open == 0 && starts_with(word, "el")))
      return false;
    if (word == "pragma") {
      const Lexed line = lex(std::string_view(source.text).substr(at, 64));
      const auto& tokens = line.lines.front().tokens;
      if (tokens.size() < 2 || !is_one_of(tokens[1].text, "omp apio ivdep simd vector unroll")) {
        if (tokens.size() < 3 || !is_one_of(tokens[2].text, "ivdep unroll loop")) return false;
      }
    }
    for (auto [each, end] = file.includes.equal_range(at); each != end; ++each) {
      const std::size_t size = program.source_of({each->second, 0}).text.size();
      if (depth == 0 || !is_self_contained(program, each->second, {0, size}, depth - 1))
        return false;
    }
  }
  return open == 0;
}

// Whether a break, a continue or a goto leads out of the statements.
bool jumps_out(const Program& program, const Ids& statements) {
  std::set<Id> targets;
  std::set<Id> labels;
  for (const Statement* statement : program.flatten(statements)) {
    if (const auto* jump = statement->as<op::Jump>()) targets.insert(jump->label);
    if (const auto* label = statement->as<op::Label>()) labels.insert(label->label);
  }
  return !std::includes(labels.begin(), labels.end(), targets.begin(), targets.end());
}

bool is_directive(const Program& program, Location start, Directive::Kind kind) {
  if (start.file == 0) return false;
  const auto& all = program.source_of(start).directives;
  const auto found = std::partition_point(all.begin(), all.end(),
                                          [&](auto& each) { return each.begin < start.offset; });
  return found != all.end() && found->begin == start.offset && found->kind == kind;
}

std::optional<Block> cut(const Program& program, const InsertionPoints& points, Id sequence) {
  Block block{sequence, 0, {}, {}};
  bool after_fu = false;
  const Ids parts = program.statements[sequence].parts();
  for (const Id part : parts) {
    if (!program.statements[part].as<op::Item>()) return std::nullopt;
    const Id id = program.statements[part].as<op::Item>()->item;
    const BlockItem& item = program.items[id];
    if (block.segments.empty()) {
      const InsertionPoint* point = points.before(id);
      if (point == nullptr || point->items.size() != 1) return std::nullopt;
      block.file = point->location.file;
      block.inlined = point->inlined;
    }
    const Source& source = program.source_of({block.file, 0});
    const bool is_last = part == parts.back();
    // An FU goes with the next statement, and an LU with the one before.
    if (block.segments.empty() ||
        (item.point.file == block.file && (!after_fu || is_last) &&
         !is_directive(program, item.start, Directive::Kind::lu) &&
         open_conditions(source, {block.segments.back().text.begin, item.point.offset}) <= 0)) {
      if (!block.segments.empty()) block.segments.back().text.end = item.point.offset;
      Segment& segment = block.segments.emplace_back();
      segment.text = {item.point.offset, item.point.offset};
      segment.name = program.file_and_line(item.start) + ":" +
                     std::to_string(program.source_of(item.start).column_of(item.start.offset));
    }
    block.segments.back().statements.push_back(part);
    block.segments.back().items.push_back(id);
    block.segments.back().pinned |= item.pinned || is_last;
    block.segments.back().timed = !is_last;
    after_fu = is_directive(program, item.start, Directive::Kind::fu);
  }
  constexpr int deepest_include = 8;
  for (Segment& segment : block.segments) {
    segment.pinned = segment.pinned || jumps_out(program, segment.statements) ||
                     !is_self_contained(program, block.file, segment.text, deepest_include);
  }
  return block;
}

}  // namespace

std::vector<std::size_t> segments_of_instances(const Trace& trace, const Block& block) {
  std::vector<Ids> groups(block.segments.size());
  for (std::size_t i = 0; i < groups.size(); ++i) groups[i] = block.segments[i].items;
  return trace.group_instances(groups);
}

std::vector<Block> find_blocks(const Analysis& analysis) {
  const Program& program = analysis.program;
  const Trace& trace = analysis.trace;
  const Id time_loop = analysis.profile.time_loop();
  std::vector<double> cost(trace.instances.size());
  std::vector<bool> untimed(trace.instances.size());
  for (Id id = 1; id < trace.nodes.size(); ++id) {
    cost[trace.nodes[id].instance] += analysis.profile.of(id);
    if (trace.nodes[id].kind > Node::Kind::lu) untimed[trace.nodes[id].instance] = true;
  }
  std::map<std::pair<Id, Id>, double> runs;  // By block and enclosing instance.
  for (Id id = trace.instances.size(); id-- > 1;) {
    const Instance& instance = trace.instances[id];
    cost[instance.parent] += cost[id];
    if (analysis.windows.guarded() ? trace.in_time_loop(instance.loop)
                                   : trace.loops[instance.loop].steps)
      runs[{program.items[instance.item].block, instance.parent}] += cost[id];
  }
  std::vector<Block> blocks;
  for (const auto& [run, fraction] : runs) {
    if (fraction < smallest_block && run.second != time_loop) continue;
    if (blocks.empty() || blocks.back().sequence != run.first) {
      auto block = cut(program, analysis.points, run.first);
      if (!block || (block->segments.size() < 3 && run.second != time_loop)) continue;
      blocks.push_back(std::move(*block));
    }
    untimed[run.second] = true;
  }
  std::set<Id> holding;
  for (Id id = trace.instances.size(); id-- > 1;) {
    if (!untimed[id]) continue;
    untimed[trace.instances[id].parent] = true;
    holding.insert(trace.instances[id].item);
  }
  for (Block& block : blocks) {
    for (Segment& segment : block.segments) {
      for (const Id item : segment.items) segment.timed = segment.timed && holding.count(item) == 0;
    }
  }
  return blocks;
}

}  // namespace apio::cc
