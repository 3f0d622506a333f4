// Chooses the sites: the places between statements where a measured run looks at the fields, and
// where a learned mark may go. They depend on nothing but their own source, so that they need no
// compilation database, and no analysis that could fail.
//
// A statement is heavy if it has a loop, or a call that may have one. There is a site on each side
// of a heavy statement, and at the start of each branch, but none inside an innermost loop or in a
// function with nothing heavy. A site's stretch is the statements up to the block's next site.
#pragma once

#include "ir/program.hpp"

namespace apio::cc {

struct ProbeSite {
  std::string name;      // The same wherever the file is, and different once it has changed.
  std::size_t file = 0;  // Among those of its unit.
  std::size_t offset = 0;
  std::size_t arm_end = 0;       // If it needs braces: the last character that they must enclose.
  bool may_write = false;        // Its stretch may change or free an array.
  bool frees_on_return = false;  // It leaves a function whose own arrays then die.
};

// For the program of one module. Sets BlockItem::has_site.
std::vector<ProbeSite> find_sites(Program& program);

// "file:line:column@digest", of the item's start, with so many digits of its file's digest.
constexpr std::size_t site_digits = 8;
std::string site_name(const Program& program, const BlockItem& item);
// "file:line"
std::string site_line(const std::string& name);

}  // namespace apio::cc
