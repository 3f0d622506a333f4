// Tells whether the solver is inside runTime.write(), because OpenFOAM does not tell a file handler
// when that call ends. The call writes the Time's objects in order, so a sentinel object, which
// writes nothing, is registered last.
#pragma once

#include "Time.H"

namespace apio::foam {

// For the solver's thread, when runTime.write() has begun and has yet to reach the objects.
void watch_for_write_end(const Foam::Time& time);
// The solver has gone on, so the write is over, even if an exception has cut it short.
void note_write_end();

// For any thread.
bool may_be_writing_a_time();

}  // namespace apio::foam
