#include "timeline/timeline_canvas.h"

#include "analysis/xla/compile_causes.h"
#include "common/text.h"

#include <QApplication>
#include <QHelpEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QToolTip>

#include <cmath>

namespace tfscope::views {
namespace {

constexpr double shortestWindowNs = 100;
constexpr double fitMargin = 0.02;
constexpr int timeBarSteps = 1'000'000'000;

} // namespace

TimelineCanvas::TimelineCanvas(Selection& selection, QWidget* parent)
    : QAbstractScrollArea(parent), m_selection(selection) {
    setFrameShape(QFrame::NoFrame);
    setAccessibleName(tr("Timeline"));
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    m_picture.font = font();
    m_picture.font.setPointSizeF(font().pointSizeF() * 0.92);
    connect(&selection, &Selection::changed, this, &TimelineCanvas::followSelection);
    connect(&m_frames, &Job::failed, this, &TimelineCanvas::failed);
}

void TimelineCanvas::setData(const Snapshot& snapshot, std::shared_ptr<const TimelineData> data) {
    m_snapshot = snapshot;
    m_data = std::move(data);
    if (!m_data) {
        m_frames.cancel();
        m_callLookup.cancel();
        m_picture = {.size = m_picture.size, .font = m_picture.font};
        m_fitsAll = true;
        viewport()->update();
        return;
    }
    m_requestedScale = 0;
    if (m_fitsAll)
        fitAll();
    requestFrame(false);
}

void TimelineCanvas::setMatches(std::shared_ptr<const Matches> matches) {
    m_matches = std::move(matches);
    requestFrame(true);
}

void TimelineCanvas::requestFrame(bool always) {
    if (!m_data)
        return;
    const double start = m_picture.startNs;
    const double length = m_picture.lengthNs;
    const double scale = length / m_picture.plotWidth();
    const bool covered =
        double(m_requested.startNs) <= start - 0.1 * length && double(m_requested.endNs) >= start + 1.1 * length;
    if (!always && covered && std::abs(m_requestedScale / scale - 1) < 0.05)
        return;
    m_requested = {int64_t(start - 0.4 * length), int64_t(start + 1.4 * length)};
    m_requestedScale = scale;
    m_frames.refresh(
        [data = m_data, range = m_requested, scale, matches = m_matches](const Cancelled& cancelled) {
            return buildFrame(*data, range, scale, matches.get(), cancelled);
        },
        [this, snapshot = m_snapshot, data = m_data](Frame frame) { showFrame(snapshot, data, std::move(frame)); });
}

void TimelineCanvas::showFrame(const Snapshot& snapshot, std::shared_ptr<const TimelineData> data, Frame frame) {
    if (m_picture.rowCounts.size() != frame.lanes.size())
        m_picture.rowCounts.assign(frame.lanes.size(), 1);
    for (size_t lane = 0; lane < frame.lanes.size(); ++lane)
        m_picture.rowCounts[lane] = std::max(m_picture.rowCounts[lane], int(frame.lanes[lane].rows.size()));
    m_picture.snapshot = snapshot;
    m_picture.data = std::move(data);
    m_picture.frame = std::move(frame);
    updateScrollBars();
    emit frameShown();
    viewport()->update();
}

void TimelineCanvas::setWindow(double startNs, double lengthNs) {
    if (!m_data)
        return;
    const auto end = double(std::max(m_data->endNs(), m_home ? m_home->endNs : 0));
    const double margin = fitMargin * end;
    const double whole = std::max(shortestWindowNs, end + 2 * margin);
    lengthNs = std::clamp(lengthNs, shortestWindowNs, whole);
    followWindow(std::clamp(startNs, -margin, std::max(-margin, whole - lengthNs - margin)), lengthNs);
    emit windowChanged();
}

void TimelineCanvas::setHome(session::TimeRange range) {
    m_home = range;
    m_picture.zeroNs = double(range.startNs);
}

void TimelineCanvas::followWindow(double startNs, double lengthNs) {
    m_picture.startNs = startNs;
    m_picture.lengthNs = lengthNs;
    m_fitsAll = false;
    updateScrollBars();
    requestFrame(false);
    viewport()->update();
}

void TimelineCanvas::fit(session::TimeRange range) {
    const double length = double(range.endNs - range.startNs);
    setWindow(double(range.startNs) - fitMargin * length, (1 + 2 * fitMargin) * length);
}

void TimelineCanvas::fitAll() {
    if (m_data)
        fit(m_home.value_or(m_data->activity()));
    m_fitsAll = true;
}

void TimelineCanvas::fitSelection() {
    const Selected& selected = m_selection.current();
    const auto span = selected.focus == Selected::Focus::Range || !m_selectedSpan ? selected.range : m_selectedSpan;
    const std::pair before(m_picture.startNs, m_picture.lengthNs);
    if (span)
        fit(*span);
    if (before == std::pair(m_picture.startNs, m_picture.lengthNs))
        fitAll();
}

void TimelineCanvas::zoom(double factor) {
    // As in Perfetto, the keys zoom about the pointer.
    const double pointer = viewport()->mapFromGlobal(QCursor::pos()).x();
    double x = m_picture.headerWidth() + m_picture.plotWidth() / 2.0;
    if (viewport()->underMouse() && pointer >= m_picture.headerWidth()) {
        x = pointer;
    } else if (m_selectedSpan) {
        const double centre = m_picture.xOf((double(m_selectedSpan->startNs) + double(m_selectedSpan->endNs)) / 2);
        x = centre >= m_picture.headerWidth() && centre <= viewport()->width() ? centre : x;
    }
    zoomAt(factor, x);
}

void TimelineCanvas::zoomAt(double factor, double x) {
    const double anchor = m_picture.timeAt(x);
    const double length = std::max(shortestWindowNs, m_picture.lengthNs / factor);
    setWindow(anchor - (anchor - m_picture.startNs) * length / m_picture.lengthNs, length);
}

void TimelineCanvas::pan(double pixels) {
    setWindow(m_picture.startNs + pixels * m_picture.lengthNs / m_picture.plotWidth(), m_picture.lengthNs);
}

void TimelineCanvas::reveal(session::TimeRange span) {
    constexpr double leastPixels = 4;
    const double length = double(span.endNs - span.startNs);
    const bool tooThin = length > 0 && length / m_picture.lengthNs * m_picture.plotWidth() < leastPixels;
    const double window = tooThin ? 20 * length : m_picture.lengthNs;
    if (tooThin || double(span.endNs) <= m_picture.startNs || double(span.startNs) >= m_picture.startNs + window)
        setWindow(double(span.startNs) - std::max(0.1 * window, (window - length) / 2), window);
}

void TimelineCanvas::measure() {
    const std::optional<session::TimeRange> range = m_selection.current().range;
    const bool measured =
        range && m_selectedSpan && range->startNs == m_selectedSpan->startNs && range->endNs == m_selectedSpan->endNs;
    m_selection.selectRange(measured ? std::nullopt : m_selectedSpan);
}

void TimelineCanvas::choose(const Slice& slice) {
    const QScopedValueRollback choosing(m_choosing, true);
    m_selectedSpan = {slice.startNs, slice.endNs};
    if (slice.kind == Slice::Kind::Call && slice.call())
        m_selection.selectCall(*slice.call());
    else if (slice.op())
        m_selection.selectOp(*slice.op());
    else if (slice.trace())
        m_selection.selectTrace(slice.trace());
    else if (const Id compilation = slice.phase() ? analysis::compilationOf(*m_snapshot.run, *slice.phase()) : 0)
        m_selection.selectCompilation(compilation);
    else if (slice.call())
        choose({.startNs = slice.call()->startNs, .endNs = slice.call()->endNs, .source = *slice.call()});
    else
        m_selection.selectRange(m_selectedSpan);
}

void TimelineCanvas::followSelection(const Selected& now, const Selected& before) {
    viewport()->update();
    if (m_choosing || now.focus == Selected::Focus::Range || before.range.has_value() != now.range.has_value())
        return;
    m_callLookup.cancel();
    m_selectedSpan.reset();
    if (!m_data)
        return;
    if (now.op) {
        revealSpanOfSelection({now.op->startNs, now.op->endNs});
    } else if (now.call) {
        m_callLookup.start(
            [data = m_data, id = now.call](const Cancelled&) { return data->session().call(data->run().id, id); },
            [this](const std::optional<session::Call>& call) {
                if (call)
                    revealSpanOfSelection({call->startNs, call->endNs});
            });
    } else if (const session::Trace& trace = m_data->run().trace(now.trace); trace.id) {
        revealSpanOfSelection({trace.startNs, m_data->endOf(trace)});
    }
}

void TimelineCanvas::revealSpanOfSelection(session::TimeRange span) {
    m_selectedSpan = span;
    // A trace is also selected on the way to its graph, which is no reason to give up the view of the whole run.
    const Selected::Focus focus = m_selection.current().focus;
    if (focus == Selected::Focus::Call || focus == Selected::Focus::Op ||
        (focus == Selected::Focus::Trace && !m_fitsAll))
        reveal(span);
}

void TimelineCanvas::walk(int key) {
    const bool sideways = key == Qt::Key_Left || key == Qt::Key_Right;
    const int step = key == Qt::Key_Left || key == Qt::Key_Up ? -1 : 1;
    const std::optional<SliceIndex> from = m_picture.selectedSlice(m_selection.current());

    // The rows whose slices can be selected, from the top.
    std::vector<SliceIndex> rows;
    int current = -1;
    for (int lane = 0; lane < int(m_picture.frame.lanes.size()); ++lane) {
        const Lane::Kind kind = m_picture.data->lanes()[lane].kind;
        for (int row = 0; row < int(m_picture.frame.lanes[lane].rows.size()); ++row) {
            if (from && from->lane == lane && from->row == row)
                current = int(rows.size());
            if (kind != Lane::Kind::Sampling && kind != Lane::Kind::Stages)
                rows.push_back({lane, row});
        }
    }
    const int target = !from ? 0 : sideways ? current : current + step;
    if (target < 0 || target >= int(rows.size()))
        return;
    SliceIndex to = rows[target];
    const SliceRow& slices = m_picture.frame.lanes[to.lane].rows[to.row];
    if (from && sideways) {
        to.index = from->index + step;
    } else {
        const int64_t time = from ? m_picture.slice(*from).startNs : int64_t(m_picture.startNs);
        to.index =
            int(std::min(std::ranges::upper_bound(slices, time, {}, &Slice::endNs), slices.end() - 1) - slices.begin());
    }
    while (to.index >= 0 && to.index < int(slices.size()) && slices[to.index].kind == Slice::Kind::Idle)
        to.index += sideways ? step : 1;
    if (to.index < 0 || to.index >= int(slices.size())) {
        pan(step * m_picture.plotWidth() / 4.0);
        return;
    }

    const QRectF rect = m_picture.rectOf(to);
    const double hidden =
        std::min(0.0, rect.top() - m_picture.rulerHeight()) + std::max(0.0, rect.bottom() - viewport()->height());
    verticalScrollBar()->setValue(verticalScrollBar()->value() + int(hidden));
    const Slice slice = slices[to.index];
    if (!slice.call() && !slice.op() && !slice.trace()) {
        fit({slice.startNs, slice.startNs + (slice.endNs - slice.startNs) / 4});
        return;
    }
    choose(slice);
    if (slice.call())
        m_selectedSpan = {slice.call()->startNs, slice.call()->endNs};
    else if (slice.op())
        m_selectedSpan = {slice.op()->startNs, slice.op()->endNs};
    reveal(*m_selectedSpan);
}

void TimelineCanvas::updateScrollBars() {
    if (!m_data)
        return;
    const QScopedValueRollback setting(m_settingBars, true);
    m_picture.growRows();
    const int room = viewport()->height() - m_picture.rulerHeight();
    verticalScrollBar()->setRange(0, std::max(0, m_picture.laneOffset(int(m_picture.rowCounts.size())) - room));
    verticalScrollBar()->setPageStep(room);
    verticalScrollBar()->setSingleStep(m_picture.rowHeight());
    m_picture.scroll = verticalScrollBar()->value();

    const auto steps = [this](double ns) {
        return int(std::clamp(ns / double(m_data->endNs()), 0.0, 1.0) * timeBarSteps);
    };
    const int page = std::max(1, steps(m_picture.lengthNs));
    horizontalScrollBar()->setRange(0, timeBarSteps - page);
    horizontalScrollBar()->setPageStep(page);
    horizontalScrollBar()->setSingleStep(std::max(1, page / 20));
    horizontalScrollBar()->setValue(steps(m_picture.startNs));
}

void TimelineCanvas::scrollContentsBy(int dx, int) {
    m_picture.scroll = verticalScrollBar()->value();
    if (dx != 0 && !m_settingBars && m_data)
        setWindow(double(horizontalScrollBar()->value()) / timeBarSteps * double(m_data->endNs()), m_picture.lengthNs);
    viewport()->update();
}

void TimelineCanvas::paintEvent(QPaintEvent*) {
    QPainter painter(viewport());
    Selected selected = m_selection.current();
    if (m_draggedRange)
        selected.range = m_draggedRange;
    m_picture.paint(painter, selected);
}

void TimelineCanvas::resizeEvent(QResizeEvent*) {
    m_picture.size = viewport()->size();
    updateScrollBars();
    requestFrame(false);
}

void TimelineCanvas::keyPressEvent(QKeyEvent* event) {
    constexpr double keyZoom = 1.4;
    switch (event->modifiers() & (Qt::ControlModifier | Qt::AltModifier) ? 0 : event->key()) {
    case Qt::Key_W: zoom(keyZoom); break;
    case Qt::Key_S: zoom(1 / keyZoom); break;
    case Qt::Key_A: pan(-m_picture.plotWidth() / 10.0); break;
    case Qt::Key_D: pan(m_picture.plotWidth() / 10.0); break;
    case Qt::Key_F: fitSelection(); break;
    case Qt::Key_Home: fitAll(); break;
    case Qt::Key_M: measure(); break;
    case Qt::Key_Escape:
        m_selection.current().range ? m_selection.selectRange(std::nullopt) : m_selection.clear();
        break;
    case Qt::Key_Left:
    case Qt::Key_Right:
    case Qt::Key_Up:
    case Qt::Key_Down: walk(event->key()); break;
    default: QAbstractScrollArea::keyPressEvent(event);
    }
}

void TimelineCanvas::wheelEvent(QWheelEvent* event) {
    const QPoint turn = event->angleDelta();
    if (event->modifiers() & Qt::ControlModifier)
        zoomAt(std::pow(1.3, turn.y() / 120.0), std::max<double>(event->position().x(), m_picture.headerWidth()));
    else if ((event->modifiers() & Qt::ShiftModifier) || std::abs(turn.x()) > std::abs(turn.y()))
        pan(-(turn.x() + turn.y()) * 0.7);
    else
        QAbstractScrollArea::wheelEvent(event);
}

void TimelineCanvas::mousePressEvent(QMouseEvent* event) {
    m_pressed = event->position();
    m_pressedNs = m_picture.timeAt(m_pressed.x());
    if (event->button() == Qt::MiddleButton || (event->modifiers() & Qt::ShiftModifier))
        m_drag = Drag::Pan;
    else if (event->button() == Qt::LeftButton && m_pressed.x() >= m_picture.headerWidth())
        m_drag = Drag::Undecided;
}

session::TimeRange TimelineCanvas::draggedRange(double x) const {
    const double now = m_picture.timeAt(std::clamp<double>(x, m_picture.headerWidth(), viewport()->width()));
    return {int64_t(std::min(now, m_pressedNs)), int64_t(std::max(now, m_pressedNs))};
}

void TimelineCanvas::mouseMoveEvent(QMouseEvent* event) {
    const double x = event->position().x();
    if (m_drag == Drag::Undecided && std::abs(x - m_pressed.x()) >= QApplication::startDragDistance() / 2.0)
        m_drag = Drag::Range;
    if (m_drag == Drag::Pan) {
        pan(m_picture.xOf(m_pressedNs) - x);
    } else if (m_drag == Drag::Range) {
        m_draggedRange = draggedRange(x);
        viewport()->update();
    }
}

void TimelineCanvas::mouseReleaseEvent(QMouseEvent* event) {
    const Drag drag = std::exchange(m_drag, Drag::None);
    m_draggedRange.reset();
    if (drag == Drag::Range)
        m_selection.selectRange(draggedRange(event->position().x()));
    if (drag != Drag::Undecided)
        return;
    const std::optional<SliceIndex> at = m_picture.sliceAt(event->position());
    if (!at)
        m_selection.selectRange(std::nullopt);
    else if (m_picture.slice(*at).merged)
        zoomAt(5, event->position().x());
    else
        choose(Slice(m_picture.slice(*at)));
}

void TimelineCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
    if (const auto at = m_picture.sliceAt(event->position()); at && !m_picture.slice(*at).merged)
        fit({m_picture.slice(*at).startNs, m_picture.slice(*at).endNs});
    else
        mousePressEvent(event);
}

bool TimelineCanvas::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    if (const auto at = m_picture.sliceAt(help->pos()))
        QToolTip::showText(help->globalPos(), plainTooltip(tooltipOf(m_picture.slice(*at), m_picture.snapshot)),
                           viewport(), m_picture.rectOf(*at).toAlignedRect().adjusted(-3, 0, 3, 1));
    else
        QToolTip::hideText();
    return true;
}

} // namespace tfscope::views
