// Tells whether the solver is inside runTime.write(), whose end OpenFOAM tells no file handler.
// That call writes the Time's objects in order, so one that writes nothing is put last among them.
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
