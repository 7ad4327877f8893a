#pragma once

// The list of the kinds of finding. docs/findings.md says when each is raised.

#include "analysis/finding.h"

#include <array>

namespace tfscope::analysis::kinds {

extern const FindingKind error;
extern const FindingKind staleCapture;
extern const FindingKind traceTimeEffect;
extern const FindingKind repeatedRandomness;
extern const FindingKind droppedResult;
extern const FindingKind noGradient;
extern const FindingKind unsafeFork;
extern const FindingKind retracing;
extern const FindingKind recompiling;
extern const FindingKind unrolledLoop;
extern const FindingKind largeConstant;
extern const FindingKind callOverhead;
extern const FindingKind inputBound;
extern const FindingKind eagerHotLoop;
extern const FindingKind slowFallback;
extern const FindingKind loopOverhead;
extern const FindingKind slowWorker;
extern const FindingKind memoryGrowth;

/// In the order in which their rules run.
inline constexpr std::array all{&error,         &staleCapture, &traceTimeEffect, &repeatedRandomness, &droppedResult,
                                &noGradient,    &unsafeFork,   &retracing,       &recompiling,        &unrolledLoop,
                                &largeConstant, &callOverhead, &inputBound,      &eagerHotLoop,       &slowFallback,
                                &loopOverhead,  &slowWorker,   &memoryGrowth};

} // namespace tfscope::analysis::kinds
