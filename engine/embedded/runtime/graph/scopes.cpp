#include "runtime/core/environment.h"
#include "runtime/graph/graph.h"

namespace tfscope::runtime {

Graph* currentGraph() {
    return threadState().graph;
}

GraphPtr currentGraphPtr() {
    Graph* graph = currentGraph();
    return graph ? graph->shared_from_this() : nullptr;
}

struct GraphScope::Saved {
    GraphPtr entered;
    Graph* graph;
    std::vector<std::shared_ptr<OpRecorder>>* tapes;
};

GraphScope::GraphScope(GraphPtr graph) {
    ThreadState& state = threadState();
    m_saved = std::make_unique<Saved>(Saved{std::move(graph), state.graph, state.tapes});
    state.graph = m_saved->entered.get();
    state.tapes = nullptr;
}

GraphScope::~GraphScope() {
    ThreadState& state = threadState();
    state.graph = m_saved->graph;
    delete std::exchange(state.tapes, m_saved->tapes);
}

NameScope::NameScope(std::string_view name) : m_graph(currentGraphPtr()) {
    if (m_graph) {
        m_saved = m_graph->nameScope();
        m_graph->setNameScope(name.empty() || name.ends_with('/') ? std::string(name)
                                                                  : m_graph->uniqueName(name) + '/');
    }
}

NameScope::~NameScope() {
    if (m_graph)
        m_graph->setNameScope(std::move(m_saved));
}

} // namespace tfscope::runtime
