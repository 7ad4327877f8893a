#pragma once

#include "layout/graph.h"
#include "session/session.h"

#include <optional>

namespace tfscope::layout {

/// The graph of a trace, with its source sites and captures. With `fusions`, it also has the nodes that ran as one
/// op. Empty if the session has no such graph. Throws FormatError or SessionError for a damaged one.
std::optional<Graph> loadTraceGraph(const session::Session& session, const session::Run& run, session::Id trace,
                                    session::GraphVariant variant = session::GraphVariant::Traced,
                                    bool fusions = false);

} // namespace tfscope::layout
