#pragma once

// The steps of tracing, as the worker recorded them or as a finished graph implies them.

#include "layout/graph.h"
#include "session/facts.h"

#include <set>

namespace tfscope::views {

struct Local {
    std::string name;
    std::string kind; ///< "symbolic", "variable", "eager", "python" or "container".
    std::string text;
    std::string node;
};

struct Step {
    enum class Kind { Trace, Body, Line, Node, Effect, End };

    Kind kind = Kind::Line;
    session::Id trace = 0;
    session::Id site = 0;
    int graph = 0;  ///< Numbers the graphs of traces and bodies.
    int parent = 0; ///< For a Trace or Body: the graph that it is in.
    int root = 0;   ///< The graph of the outermost trace.
    int depth = 0;  ///< Calls of the user's functions, and bodies, that it is inside.
    bool paused = false;
    bool retrace = false;
    bool failed = false;
    /// A Trace's or End's function, a Body's label, a Node's name, or whether an Effect "printed" or "changed".
    std::string name;
    std::string text; ///< An Effect's text, or a constant Node's value.

    std::string op;
    std::string dtype;
    std::string shape;
    std::vector<std::string> inputs;
    std::vector<std::string> after;

    int pass = 0; ///< Of the Python loop that a Line is in, or 0.
    int code = 0;
    int codeLine = 0;
    std::vector<Local> locals;
};

struct GeneratedCode {
    std::string function;
    std::string text;
};

struct StepLog {
    std::vector<Step> steps;
    std::map<int, GeneratedCode> codes;
    std::map<int, int> rootOfGraph;
    session::Id lastObservation = 0;

    void add(Step step);
    /// Skips those that it has had.
    void read(const std::vector<facts::Step>& recorded);
};

/// The steps that would have built the graph, for a run that was not stepped. They have no locals or effects.
StepLog impliedSteps(const layout::Graph& graph, const session::Run& run, session::Id trace);

/// Where to stop. The worker gets the same as JSON, and applies it to the steps still to come.
struct Until {
    std::set<Step::Kind> kinds;
    int depth = std::numeric_limits<int>::max(); ///< The deepest that those kinds count at.
    std::set<std::pair<std::string, int>> lines;
    std::set<std::string> retraces; ///< Functions, or "*".

    bool matches(const Step& step, const session::Run& run) const;
    std::string json() const;
};

/// One sentence on what the step does.
std::string narrate(const Step& step);

} // namespace tfscope::views
