// --apio-auto: each LU as early, and each FU as late, as can be proved safe.
//
// All the directives of a field go in one source. Each source is compiled alone and makes only its
// own edits, so whichever of them are built with the flag, no LU lacks its FUs.
#pragma once

#include "windows/insertion_points.hpp"
#include "windows/profile.hpp"

namespace apio::cc {

// Adds marks to `windows` for the fields that have no LU, and edits for those in own units.
// Returns, by field, why each of the rest is left to be copied.
std::map<Id, std::string> place_directives(Interpreter& interpreter, Windows& windows,
                                           InsertionPoints& points, const Profile& profile,
                                           TextEdits& edits);

}  // namespace apio::cc
