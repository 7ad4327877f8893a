#include "compare/call_pair_widget.h"

#include <QKeyEvent>

#include <algorithm>
#include <cmath>

namespace tfscope::views {

CallPairWidget::CallPairWidget(QWidget* parent) : ChartWidget(parent) {
    setFocusPolicy(Qt::StrongFocus);
    setDrawing(
        [this](double width) { return m_pair ? callPairChart(*m_pair, width, m_window, m_marked) : report::Chart(); });
    connect(this, &ChartWidget::itemClicked, this, &CallPairWidget::choose);
}

void CallPairWidget::setPair(std::shared_ptr<const analysis::CallPair> pair) {
    m_pair = std::move(pair);
    m_window = m_pair ? report::wholeWindow(*m_pair) : report::CallWindow();
    m_marked = -1;
    redraw();
}

void CallPairWidget::markNode(const session::Run& graphRun, const std::string& node) {
    if (!m_pair)
        return;
    const auto& ops = m_pair->graph.ops;
    const auto found = std::ranges::find_if(ops, [&](const analysis::PlacedOp& placed) {
        return std::ranges::count(graphRun.opName(placed.op.name).nodes, node) > 0;
    });
    m_marked = found == ops.end() ? -1 : int(found - ops.begin());
    redraw();
}

void CallPairWidget::choose(int item) {
    m_marked = item;
    redraw();
    if (!m_pair || item < 0)
        return;
    const size_t graphOps = m_pair->graph.ops.size();
    const bool inGraph = size_t(item) < graphOps;
    const session::Op* graphOp = inGraph ? &m_pair->graph.ops[item].op : nullptr;
    const session::Op* eagerOp = inGraph ? nullptr : &m_pair->eager.ops[item - graphOps].op;
    for (const auto& [above, below] : m_pair->links) {
        if (above == size_t(item) || below + graphOps == size_t(item)) {
            graphOp = &m_pair->graph.ops[above].op;
            eagerOp = &m_pair->eager.ops[below].op;
        }
    }
    emit opChosen(graphOp, eagerOp);
}

void CallPairWidget::setWindow(double startNs, double lengthNs) {
    const double wholeNs = report::wholeWindow(*m_pair).endNs;
    lengthNs = std::min(std::max(lengthNs, 100.0), wholeNs);
    startNs = std::clamp(startNs, 0.0, wholeNs - lengthNs);
    m_window = {startNs, startNs + lengthNs};
    redraw();
}

void CallPairWidget::zoom(double factor, double fraction) {
    const double lengthNs = m_window.endNs - m_window.startNs;
    setWindow(m_window.startNs + lengthNs * fraction * (1 - factor), lengthNs * factor);
}

void CallPairWidget::pan(double fraction) {
    const double lengthNs = m_window.endNs - m_window.startNs;
    setWindow(m_window.startNs + lengthNs * fraction, lengthNs);
}

void CallPairWidget::wheelEvent(QWheelEvent* event) {
    const double fraction = (event->position().x() - report::callChartMargin) / (width() - report::callChartMargin);
    if (m_pair && event->modifiers() & Qt::ControlModifier)
        zoom(std::pow(0.998, event->angleDelta().y()), std::clamp(fraction, 0.0, 1.0));
    else if (m_pair && std::abs(event->angleDelta().x()) > std::abs(event->angleDelta().y()))
        pan(-event->angleDelta().x() / 1200.0);
    else
        event->ignore();
}

void CallPairWidget::keyPressEvent(QKeyEvent* event) {
    if (!m_pair)
        return ChartWidget::keyPressEvent(event);
    const int last = int(m_pair->graph.ops.size() + m_pair->eager.ops.size()) - 1;
    // Both calls start at the left edge, so that is where zooming stays until the user has moved away from it.
    const double pivot = m_window.startNs == 0 ? 0 : 0.5;
    switch (event->key()) {
    case Qt::Key_W: return zoom(0.7, pivot);
    case Qt::Key_S: return zoom(1 / 0.7, pivot);
    case Qt::Key_A: return pan(-0.2);
    case Qt::Key_D: return pan(0.2);
    case Qt::Key_F: return setWindow(0, report::wholeWindow(*m_pair).endNs);
    case Qt::Key_Left: return choose(std::min(last, std::max(0, m_marked - 1)));
    case Qt::Key_Right: return choose(std::min(last, m_marked + 1));
    default: ChartWidget::keyPressEvent(event);
    }
}

} // namespace tfscope::views
