#include "learn/sites.hpp"

#include "base/files.hpp"
#include "learn/weights.hpp"

namespace apio::cc {
namespace {

// Signal handlers and allocators run at moments when AP-IO must not be entered.
std::set<Id> unsafe_functions(const Program& program) {
  std::set<Id> found;
  for (Id id = 1; id < program.functions.size(); ++id) {
    const Function& function = program.functions[id];
    if (starts_with(function.name, "operator new") ||
        starts_with(function.name, "operator delete") ||
        is_one_of(function.name, "malloc calloc realloc free posix_memalign aligned_alloc")) {
      found.insert(id);
    }
    if (!any_of(function.functions, [&](Id callee) {
          return is_one_of(program.functions[callee].name, "signal sigaction");
        })) {
      continue;
    }
    std::set<Id> named = function.functions;
    for (const Statement* statement : program.flatten({function.body})) {
      const auto* call = statement->as<op::Call>();
      if (call != nullptr && program.terms[call->callee].kind == Term::function)
        named.erase(static_cast<Id>(program.terms[call->callee].value));
    }
    found.merge(named);
  }
  return found;
}

class SiteFinder {
 public:
  explicit SiteFinder(Program& program) : program_(program) {}

  std::vector<ProbeSite> run() {
    const std::set<Id> unsafe = unsafe_functions(program_);
    for (function_ = 1; function_ < program_.functions.size(); ++function_) {
      const Function& function = program_.functions[function_];
      if (function.body == 0 || function.system || unsafe.count(function_) != 0 ||
          !weights_.is_heavy(function.body, function)) {
        continue;
      }
      frees_on_return_ = any_of(program_.flatten({function.body}), [&](const Statement* each) {
        const auto* scope = each->as<op::Scope>();
        return scope != nullptr && scope->body != 0 && weights_.may_write(scope->cleanup, true);
      });
      depth_ = 0;
      visit(function.body, false);
    }
    return std::move(sites_);
  }

 private:
  bool is_heavy(Id statement) {
    return weights_.is_heavy(statement, program_.functions[function_]);
  }

  bool returns(Id statement) const {
    return any_of(program_.flatten({statement}), [](const Statement* each) {
      const auto* jump = each->as<op::Jump>();
      return jump != nullptr && jump->label == return_label;
    });
  }

  // Whether what follows the statement is never reached from it.
  bool jumps(Id id) const {
    const Statement& statement = program_.statements[id];
    if (statement.as<op::Jump>() || statement.as<op::Throw>() || statement.as<op::Exit>())
      return true;
    if (const auto* scope = statement.as<op::Scope>())
      return scope->body != 0 && jumps(scope->body);
    const Ids parts =
        statement.as<op::Item>() || statement.as<op::Sequence>() ? statement.parts() : Ids{};
    return !parts.empty() && jumps(parts.back());
  }

  // Returns 1 + the site's index. The instances of a template have their sites in common.
  std::size_t add_site(BlockItem& item) {
    item.has_site = true;
    const auto [known, fresh] = numbers_.try_emplace(item.probe_point, sites_.size() + 1);
    if (fresh) {
      sites_.push_back({site_name(program_, item), item.probe_point.file - 1U,
                        item.probe_point.offset, item.arm_end.offset});
    }
    return known->second;
  }

  // A site at the start of a loop's body would only part a nest of loops.
  void visit_items(const Ids& items, bool is_loop_body) {
    const bool is_nest = is_loop_body && items.size() <= 2;
    std::size_t site = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const op::Item& part = *program_.statements[items[i]].as<op::Item>();
      BlockItem& item = program_.items[part.item];
      const bool wanted = item.is_case || (i == 0 && !is_loop_body) || is_heavy(part.body) ||
                          (i > 0 && (is_heavy(items[i - 1]) || returns(items[i - 1])));
      if (item.is_case) site = 0;
      if (wanted && !is_nest && item.probe_point.file != 0 &&
          (i == 0 || item.is_case || !jumps(items[i - 1]))) {
        site = add_site(item);
      }
      if (site != 0) {
        ProbeSite& stretch = sites_[site - 1];
        const bool leaves = returns(part.body) || (depth_ == 0 && i + 1 == items.size());
        stretch.may_write = stretch.may_write || weights_.may_write(part.body, false);
        stretch.frees_on_return = stretch.frees_on_return || (leaves && frees_on_return_);
      }
      ++depth_;
      visit(part.body, is_nest);
      --depth_;
    }
  }

  void visit(Id id, bool is_loop_body) {
    const Statement& statement = program_.statements[id];
    const Ids parts = statement.parts();
    const auto is_item = [&](Id part) {
      const auto* item = program_.statements[part].as<op::Item>();
      return item != nullptr && program_.items[item->item].block == id;
    };
    if (statement.as<op::Item>()) return visit_items({id}, false);
    if (!parts.empty() && all_of(parts, is_item)) return visit_items(parts, is_loop_body);
    const auto* loop = statement.as<op::Loop>();
    if (loop != nullptr && loop->trips != 1 && !is_heavy(loop->body)) return;
    const auto* choice = statement.as<op::If>();
    if (choice != nullptr && !program_.conditions[choice->condition].guards_loop)
      is_loop_body = false;
    for (const Id part : parts) visit(part, is_loop_body || loop != nullptr);
  }

  Program& program_;
  Weights weights_{program_};
  std::vector<ProbeSite> sites_;
  std::map<Location, std::size_t> numbers_;
  Id function_ = 0;
  int depth_ = 0;  // Of blocks, in that function.
  bool frees_on_return_ = false;
};

}  // namespace

std::vector<ProbeSite> find_sites(Program& program) {
  return SiteFinder(program).run();
}

std::string site_name(const Program& program, const BlockItem& item) {
  const SourceFile& file = program.files[item.start.file];
  const Source& source = program.source_of(item.start);
  std::string name = base_name(file.path);
  std::replace_if(name.begin(), name.end(), [](char c) { return c < ' ' || c == '?'; }, '_');
  return name + ":" + std::to_string(source.line_of(item.start.offset)) + ":" +
         std::to_string(source.column_of(item.start.offset)) + "@" +
         file.digest.substr(0, site_digits);
}

std::string site_line(const std::string& name) {
  return name.substr(0, name.rfind(':'));
}

}  // namespace apio::cc
