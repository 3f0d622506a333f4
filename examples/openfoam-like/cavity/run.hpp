// A run's two streams of snapshots, where it starts, and when it ends.
#pragma once

#include <apio/apio.hpp>

#include <cstdint>

#include "cavity/settings.hpp"
#include "core/job.hpp"

// All of it is collective.
class Run {
 public:
  // Of the parameters, only the cells are settled before start().
  Run(const Settings& settings, fv::Job& job);

  // With --restart, fills the fields of `full`, but not their ghosts. Settles the parameters.
  void start();
  void close();

  Parameters parameters;
  apio::Stream full;      // Rare and exact: all that a restart needs.
  apio::Stream pictures;  // Frequent, in single precision.

 private:
  friend class TimeLoop;
  const Settings& settings_;
  fv::Job& job_;
  apio::Moment now_;
  bool changes_course_ = false;
};

// Steps both streams together. Like an apio::Loop, it is made after the fields.
class TimeLoop {
 public:
  explicit TimeLoop(Run& run) : run_(run), full_(run.full), pictures_(run.pictures) {}

  // Begins the next step, unless the last is done or a signal has asked for a stop.
  bool begin_step();
  void end_step(int pressure_iterations);

  // The time that the step arrives at.
  double time() const { return run_.now_.time; }

 private:
  Run& run_;
  apio::Loop full_;
  apio::Loop pictures_;
};
