#pragma once

// One steady step, by layer. docs/steps.md explains the method.

#include "analysis/profile/timed_calls.h"
#include "session/facts.h"

namespace tfscope::analysis {

struct LayerFigures {
    double forwardNs = 0;
    double backwardNs = 0;
    double optimizerNs = 0;
    int64_t parameters = 0;
    double flops = 0;        ///< Of the forward pass.
    bool flopsKnown = true;  ///< False if a size that they depend on was open.
    double productBytes = 0; ///< What those products read and write, at the least.

    double ns() const { return forwardNs + backwardNs + optimizerNs; }
    /// Nothing unless both are known.
    std::optional<double> flopsPerSecond() const;
    LayerFigures& operator+=(const LayerFigures& other);
};

struct LayerRow {
    facts::Layer layer;
    int parent = -1; ///< An index into the rows.
    int depth = 0;
    std::string outputShape; ///< Empty if none was found.
    LayerFigures own;
    LayerFigures total; ///< With its children's.
};

/// The layers in the trace in which one tf.function object spent most.
struct ModelStep {
    session::Id trace = 0;
    int64_t steps = 0; ///< That the means are over.
    double stepNs = 0; ///< With op timing on. The layers' own times and the rest add up to it.
    bool onGpu = false;
    std::vector<LayerRow> layers; ///< Each before its children.
    std::vector<std::pair<std::string, double>> rest;

    bool hasEnoughSteps() const { return steps >= 3; }
    /// By their own time, the dearest first.
    std::vector<const LayerRow*> dearest(size_t count) const;
};

/// The dearest first. Only those with a warm call whose ops were timed.
std::vector<ModelStep> profileLayers(const session::Session& session, const session::Run& run);
/// The first step of the function in which a layer has time. Null if there is none.
const ModelStep* timedStepOf(const std::vector<ModelStep>& steps, const session::Run& run, session::Id function);

} // namespace tfscope::analysis
