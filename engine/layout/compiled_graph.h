#pragma once

// The graph as compiled: a program of XLA's, tied to the trace that it came from.

#include "layout/graph.h"
#include "session/session.h"

namespace tfscope::layout {

/// The compilations of a trace, and those that its calls waited for, in order.
std::vector<session::Id> compilationsOf(const session::Run& run, session::Id trace);

/// What to tell a user who looks for a graph as compiled where there is none.
std::string_view whyNotCompiled(const session::Run& run);

/// Of those whose programs the session holds, the first that ran most often. There must be at least one compilation.
session::Id busiestCompilation(const session::Session& session, const session::Run& run,
                               const std::vector<session::Id>& compilations);

/// The compilation that made a program, or 0.
session::Id compilationOfProgram(const session::Session& session, const session::Run& run, session::Id program);

/// With its instructions tied to the nodes of `trace`, which must have the compilation.
/// Throws std::runtime_error, in words for the user, if the program is not in the session or is damaged.
Graph loadCompiledGraph(const session::Session& session, const session::Run& run, session::Id trace,
                        session::Id compilation);

/// The traced nodes that an instruction stands for, those fused into it too, each by the first instruction from it.
std::vector<int> instructionsWithOrigins(const Graph& graph, int instruction);

/// The instructions that a traced node became: a fusion rather than its parts. Failing that, the one of this name.
std::vector<int> instructionsFrom(const Graph& graph, const std::string& address);

/// "12 fusions · arguments 4.1 kB, results 64 B, temporary 1.2 MB".
std::string programSummary(const Graph& graph);

} // namespace tfscope::layout
