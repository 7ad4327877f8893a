#pragma once

#include "analysis/timing/call_pair.h"

#include <QWidget>

namespace tfscope::views {

class TimelineCanvas;

/// The strip between the graph's timeline and the eager one, with a ribbon from each op to its match.
class LinkBand : public QWidget {
public:
    LinkBand(const TimelineCanvas& graph, const TimelineCanvas& eager);

    /// Null for no links.
    void setPair(std::shared_ptr<const analysis::CallPair> pair);
    /// The links of this op of the graph's call stand out.
    void mark(std::optional<size_t> graphOp);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    const TimelineCanvas& m_graph;
    const TimelineCanvas& m_eager;
    std::shared_ptr<const analysis::CallPair> m_pair;
    std::optional<size_t> m_marked;
};

} // namespace tfscope::views
