#pragma once

// The arithmetic of one mode against another. The sentences are in verdict.cpp and xla_verdict.cpp.

#include "analysis/timing/comparison.h"

namespace tfscope::analysis {

/// Two processes differ by about this much for no reason that an interval from within them can see.
inline constexpr double clearMargin = 1.1;
/// With fewer warm-up calls than this, a function is not taken to go on tracing or compiling.
inline constexpr int64_t retracingFrom = 5;

/// Works out each mode's distribution and time per call from its samples.
void summarizeModes(FunctionComparison& comparison);

/// Eager over graph, if the heavy ops that take most of both took the same time in each. Their share of one call does
/// not depend on how fast the machine was then. None if the runs differ by more than a machine's speed does.
std::optional<double> speedupAtOneSpeed(const FunctionComparison& comparison);

/// Fills in the contest from its two modes' times. Returns the winner's verdict, or a tie.
Verdict decide(Contest& contest, const ModeTimes& challenger, const ModeTimes& baseline, Center center,
               bool wasCutShort);

/// What the first `calls` calls took beyond warm ones, for each of them.
double warmUpPerCallNs(const ModeTimes& times, int64_t calls);

/// Whether the challenger lost, and at least half of what it lost by was compiling again and again.
bool lostByRecompiling(const Contest& contest, Verdict verdict, const ModeTimes& challenger, const ModeTimes& baseline,
                       bool wasCutShort);

} // namespace tfscope::analysis
