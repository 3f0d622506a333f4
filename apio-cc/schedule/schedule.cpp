#include "schedule/schedule.hpp"

namespace apio::cc {

Order choose_order(Analysis& analysis, const Block& block, const std::map<Id, double>& write_times,
                   Order (*method)(const StepModel&)) {
  const Trace& trace = analysis.trace;
  // The rest of the step is two more segments, which stay first and last.
  const std::size_t last = block.segments.size() + 1;
  std::vector<std::size_t> segment_of = segments_of_instances(trace, block);
  bool begun = false;
  for (Id id = 1; id < trace.instances.size(); ++id) {
    begun = begun || (segment_of[id] != 0 && trace.in_time_loop(trace.instances[id].loop));
    if (segment_of[id] == 0 && begun) segment_of[id] = last;
  }
  StepModel step;
  step.segments.resize(last + 1);
  const auto after = dependences(analysis.execution, block);
  for (std::size_t i = 1; i < last; ++i) {
    step.segments[i].after.push_back(0);
    for (const std::size_t earlier : after[i - 1]) step.segments[i].after.push_back(earlier + 1);
  }
  step.segments[last].after.push_back(last - 1);
  for (Id id = 1; id < trace.nodes.size(); ++id)
    step.segments[segment_of[trace.nodes[id].instance]].cost += analysis.profile.of(id);

  for (const auto& [field, time] : write_times) {
    Ids nodes = analysis.windows.updaters(field);
    for (const Mark& mark : analysis.windows.marks()) {
      const auto& named = mark.event.fields;
      if (mark.event.is_directive() &&
          any_of(named, [id = field](auto& entry) { return entry.first == id; })) {
        nodes.push_back(mark.node);
      }
    }
    std::set<std::size_t> updating;
    for (const Id node : nodes) {
      if (trace.in_time_loop(trace.nodes[node].loop))
        updating.insert(segment_of[trace.nodes[node].instance]);
    }
    for (const std::size_t segment : updating)
      step.segments[segment].updates.push_back(step.write_times.size());
    step.write_times.push_back(time);
  }
  Order order;
  for (const std::size_t segment : method(step)) {
    if (segment != 0 && segment != last) order.push_back(segment - 1);
  }
  return order;
}

void reorder(Program& program, const Block& block, const Order& order) {
  Ids& parts = std::get<op::Sequence>(program.statements[block.sequence].operation).parts;
  parts.clear();
  for (const std::size_t segment : order) append(parts, block.segments[segment].statements);
}

void add_moves(const Program& program, const Block& block, const Order& order, TextEdits& edits) {
  for (std::size_t slot = 0; slot < order.size(); ++slot) {
    if (order[slot] == slot) continue;
    const Span text = block.segments[slot].text;
    edits[block.file].push_back({text.begin, text.end, "", block.segments[order[slot]].text});
    add_inlining(program, block.inlined, edits);
  }
}

void add_timers(const Program& program, const Block& block, TextEdits& edits) {
  for (const Segment& segment : block.segments) {
    insert_code(program, {block.file, static_cast<std::uint32_t>(segment.text.begin)},
                "apio_segment(" + (segment.timed ? c_string(segment.name) : "0") + ");", edits);
  }
  add_inlining(program, block.inlined, edits);
}

}  // namespace apio::cc
