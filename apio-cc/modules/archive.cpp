#include "modules/archive.hpp"

#include <cstdio>

#include "modules/sections.hpp"

// A structured binding names every member, so a struct that has gained one does not compile until
// its line here has too.
#define APIO_STORED(Type, ...)                        \
  template <class Archive>                            \
  static void serialize(Archive& archive, Type& it) { \
    auto& [__VA_ARGS__] = it;                         \
    archive(__VA_ARGS__);                             \
  }

namespace apio::cc {

// What has no pointers is stored as it lies in memory.
template <class Plain>
constexpr bool is_plain =
    std::is_class_v<Plain> && std::is_trivially_copyable_v<Plain> && std::is_aggregate_v<Plain>;

template <class Archive, class Plain, class = std::enable_if_t<is_plain<Plain>>>
static void serialize(Archive& archive, Plain& it) {
  archive(cereal::binary_data(&it, sizeof it));
}

namespace op {
using cc::serialize;  // NOLINT(misc-unused-using-decls): cereal finds it by its argument
APIO_STORED(Sequence, parts)
APIO_STORED(Try, body, handlers, catches_all)
APIO_STORED(Ghosts, arrays, body)
APIO_STORED(Effects, operands, body)
APIO_STORED(Call, callee, arguments, result, returns)
}  // namespace op

APIO_STORED(Statement, operation, location, has_label)
APIO_STORED(Condition, variables, varies, tests_first_step, flag, clause, guards_loop, chance)
APIO_STORED(BlockItem, start, point, probe_point, arm_end, is_case, has_site, scope, function,
            block, pinned, ordered, declares, mentions)
APIO_STORED(Projection, kind, key, next, prefix, suffix)
APIO_STORED(Variable, name, address, projections, outer)
APIO_STORED(Function, kind, name, owner, location, unit, body, other_definition, locals, tracked,
            method, system, global_name, exported, has_directive, stores_pointers, globals,
            functions, keeps_pointers, owns, is_view, takes_elements, returns_string,
            has_hidden_effects, throws, openfoam_cost, in_header, is_inline, attribute)
APIO_STORED(Global, name, exported, defined, constant, system, holds_pointers)
APIO_STORED(MemberLayout, record, offset, sizes)
APIO_STORED(TranslationUnit, path, initializer, cxx, own)
APIO_STORED(Site, file, index, met, checked, follows_openmp_pragma, errors)
APIO_STORED(Wanted, word, owner, is_function)
APIO_STORED(ProbeSite, name, file, offset, arm_end, may_write, frees_on_return)
APIO_STORED(LoweringOrder, include_directory, sources)
APIO_STORED(SourceCommand, directory, words, path, text)

template <class Archive>
static void serialize(Archive& archive, SourceFile& it) {
  archive(it.path, it.digest, it.unit, it.system, it.entries, it.includes);
}

template <class Archive>
static void serialize(Archive& archive, Program& it) {
  archive(it.names, it.terms, it.statements, it.conditions, it.items, it.projections, it.variables,
          it.functions, it.globals, it.files, it.units, it.unsupported, it.members, it.related,
          it.function_symbols, it.global_symbols);
}

template <class Archive>
static void serialize(Archive& archive, File& it) {
  archive(it.source.name, it.path, it.digest, it.system, it.inclusions);
}

template <class Archive>
static void serialize(Archive& archive, Module& it) {
  archive(it.stamps, it.unit.files, it.unit.sites, it.unit.forced, it.unit.first_clang_error,
          it.cxx, it.clang, it.has_main, it.has_steps, it.has_directive, it.defines, it.wants,
          it.sites);
}

void save_module(const std::string& path, const Module& module, const Program& program) {
  replace_file(path, section(module) + section(program));
}

std::optional<Module> load_module(const std::string& path) {
  Module module;
  if (!read_section(path, 0, module)) return std::nullopt;
  module.stored_at = path;
  return module;
}

Program load_program(const std::string& path) {
  Program program;
  if (read_section(path, 1, program)) return program;
  std::remove(path.c_str());
  throw Failure("'" + path + "' was damaged, and is now removed; build again");
}

std::string pack_order(const LoweringOrder& order) {
  return pack(order);
}

LoweringOrder unpack_order(const std::string& packed) {
  LoweringOrder order;
  unpack(packed, order);
  return order;
}

}  // namespace apio::cc
