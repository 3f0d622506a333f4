#include "modules/link.hpp"

#include "modules/archive.hpp"

namespace apio::cc {
namespace {

// Moves one module's tables to the end of the program's, and renumbers all that refers to them.
class Linker {
 public:
  Linker(Program& whole, Program& part) : whole_(whole), part_(part) {}

  void run() {
    for (const std::string& text : part_.names) names_.push_back(whole_.name(text));
    number_functions();
    number_globals();
    move(part_.terms, whole_.terms);
    move(part_.statements, whole_.statements);
    move(part_.conditions, whole_.conditions);
    move(part_.items, whole_.items);
    move(part_.projections, whole_.projections);
    move(part_.variables, whole_.variables);
    move(part_.files, whole_.files);
    move(part_.units, whole_.units);
    for (Id id = 1; id < part_.functions.size(); ++id) {
      Function& target = whole_.functions[functions_[id]];
      if (target.body != 0) continue;
      const Id other = target.other_definition;
      renumber(target = std::move(part_.functions[id]));
      target.other_definition = other;
    }
    for (auto& [name, layout] : part_.members) {
      layout.record = names_[layout.record];
      whole_.members.emplace(names_[name], std::move(layout));
    }
    for (const auto& [a, b] : part_.related) whole_.related.emplace(names_[a], names_[b]);
    if (!part_.unsupported.empty()) whole_.unsupported = part_.unsupported;
  }

 private:
  // A second definition of a symbol gets an entry of its own, in a chain from the first.
  void number_functions() {
    functions_.resize(part_.functions.size());
    for (const auto& [symbol, id] : part_.function_symbols) {
      Id& known = whole_.function_symbols[symbol];
      if (known == 0) known = whole_.functions.add({});
      functions_[id] = known;
      if (whole_.functions[known].body == 0 || part_.functions[id].body == 0) continue;
      functions_[id] = whole_.functions.add({});
      whole_.functions[functions_[id]].other_definition =
          std::exchange(whole_.functions[known].other_definition, functions_[id]);
    }
    for (Id id = 1; id < functions_.size(); ++id) {
      if (functions_[id] == 0) functions_[id] = whole_.functions.add({});
    }
  }

  void number_globals() {
    globals_.resize(part_.globals.size());
    for (const auto& [symbol, id] : part_.global_symbols) {
      Id& known = whole_.global_symbols[symbol];
      if (known == 0) known = whole_.globals.add(part_.globals[id]);
      Global& global = whole_.globals[globals_[id] = known];
      if (!global.defined && part_.globals[id].defined) global = part_.globals[id];
    }
    for (Id id = 1; id < globals_.size(); ++id) {
      if (globals_[id] == 0) globals_[id] = whole_.globals.add(part_.globals[id]);
    }
  }

  template <class Entry>
  void move(Table<Entry>& from, Table<Entry>& to) {
    for (Id id = 1; id < from.size(); ++id) renumber(to[to.add(std::move(from[id]))]);
  }

  template <class... Each>
  static void shift(Id by, Each&... ids) {
    ((ids += ids != 0 ? by : 0), ...);
  }
  void terms(Id& id) const { shift(terms_, id); }
  void name(Id& id) const { id = names_[id]; }
  void names(Ids& ids) const {
    for (Id& id : ids) name(id);
  }
  void statements(Ids& ids) const {
    for (Id& id : ids) shift(statements_, id);
  }
  void actuals(std::vector<Actual>& all) const {
    for (Actual& actual : all) terms(actual.term);
  }
  static std::set<Id> mapped(const std::set<Id>& ids, const Ids& map) {
    std::set<Id> result;
    for (const Id id : ids) result.insert(map[id]);
    return result;
  }

  void renumber(Term& it) const {
    shift(terms_, it.left, it.right);
    const auto value = static_cast<std::size_t>(it.value);
    if (it.kind == Term::global) it.value = globals_[value];
    if (it.kind == Term::function) it.value = functions_[value];
    if (it.kind == Term::text || it.kind == Term::selector || it.kind == Term::member ||
        it.kind == Term::component) {
      it.value = names_[value];
    }
  }
  void renumber(Statement& it) const {
    shift(files_, it.location.file);
    std::visit([this](auto& operation) { renumber(operation); }, it.operation);
  }
  void renumber(Condition& it) const { names(it.variables); }
  void renumber(BlockItem& it) const {
    shift(files_, it.start.file, it.point.file, it.probe_point.file, it.arm_end.file);
    shift(variables_, it.scope);
    shift(statements_, it.block);
    it.function = functions_[it.function];
    names(it.declares);
    names(it.mentions);
    std::sort(it.mentions.begin(), it.mentions.end());
  }
  void renumber(Projections& all) const {
    for (Projection& it : all) {
      shift(projections_, it.next);
      if (it.kind == Projection::member) name(it.key);
      if (it.kind == Projection::accessor) it.key = functions_[it.key];
    }
  }
  void renumber(Variable& it) const {
    terms(it.address);
    shift(projections_, it.projections);
    shift(variables_, it.outer);
  }
  void renumber(Function& it) const {
    shift(files_, it.location.file, it.attribute.file);
    shift(units_, it.unit);
    shift(statements_, it.body);
    it.globals = mapped(it.globals, globals_);
    it.functions = mapped(it.functions, functions_);
  }
  void renumber(SourceFile& it) const {
    shift(units_, it.unit);
    for (auto& [offset, file] : it.includes) shift(files_, file);
  }
  void renumber(TranslationUnit& it) const { it.initializer = functions_[it.initializer]; }

  void renumber(op::Sequence& it) const { statements(it.parts); }
  void renumber(op::Item& it) const {
    shift(items_, it.item);
    shift(statements_, it.body);
  }
  void renumber(op::Scope& it) const { shift(statements_, it.body, it.cleanup); }
  void renumber(op::If& it) const {
    terms(it.test);
    shift(conditions_, it.condition);
    shift(statements_, it.then, it.otherwise);
  }
  void renumber(op::Loop& it) const { shift(statements_, it.body); }
  void renumber(op::Iteration& it) const { shift(statements_, it.body); }
  void renumber(op::Unrolled& it) const { shift(statements_, it.iterations, it.rolled); }
  void renumber(op::Try& it) const {
    shift(statements_, it.body);
    statements(it.handlers);
  }
  void renumber(op::Ghosts& it) const {
    actuals(it.arrays);
    shift(statements_, it.body);
  }
  void renumber(op::Effects& it) const {
    actuals(it.operands);
    shift(statements_, it.body);
  }
  void renumber(op::Call& it) const {
    shift(terms_, it.callee, it.result);
    actuals(it.arguments);
  }
  void renumber(op::Read& it) const { terms(it.address); }
  void renumber(op::Write& it) const { terms(it.address); }
  void renumber(op::Free& it) const { terms(it.address); }
  void renumber(op::Store& it) const { shift(terms_, it.slot, it.value); }
  void renumber(op::Copy& it) const { shift(terms_, it.to, it.from); }
  void renumber(op::Allocate& it) const { terms(it.slot); }
  void renumber(op::Escape& it) const { terms(it.address); }
  void renumber(op::TypePun& it) const { terms(it.address); }
  void renumber(op::PointerDifference& it) const { shift(terms_, it.left, it.right); }
  void renumber(op::Havoc& it) const { name(it.reason); }
  void renumber(op::Mark& it) const {
    terms(it.array);
    name(it.spelling);
  }
  static void renumber(op::Jump& /*it*/) {}
  static void renumber(op::Label& /*it*/) {}
  static void renumber(op::Throw& /*it*/) {}
  static void renumber(op::Exit& /*it*/) {}
  static void renumber(op::Fence& /*it*/) {}
  static void renumber(op::Box& /*it*/) {}

  Program& whole_;
  Program& part_;
  // By the module's ids.
  Ids names_{0};
  Ids functions_;
  Ids globals_;
  // What is added to those of the other tables.
  const Id terms_ = whole_.terms.size() - 1;
  const Id statements_ = whole_.statements.size() - 1;
  const Id conditions_ = whole_.conditions.size() - 1;
  const Id items_ = whole_.items.size() - 1;
  const Id projections_ = whole_.projections.size() - 1;
  const Id variables_ = whole_.variables.size() - 1;
  const Id files_ = whole_.files.size() - 1;
  const Id units_ = whole_.units.size() - 1;
};

}  // namespace

Program link(const std::vector<Module*>& modules) {
  Program whole;
  for (const Module* module : modules) {
    Program part = load_program(module->stored_at);
    for (Id file = 1; file < part.files.size() && file <= module->unit.files.size(); ++file) {
      const Source& source = module->unit.files[file - 1].source;
      if (!source.text.empty())
        part.files[file].source = {std::shared_ptr<const Source>(), &source};
    }
    Linker(whole, part).run();
  }
  return whole;
}

}  // namespace apio::cc
