#include "timeline/timeline_picture.h"

#include "common/text.h"
#include "common/theme.h"

#include <QFontMetrics>
#include <QPainter>

#include <cmath>

namespace tfscope::views {
namespace {

constexpr int lanePadding = 2;
constexpr int mostRowGrowth = 14;

int rowsAbove(const TimelinePicture& picture, int lane) {
    int rows = 0;
    for (int above = 0; above < lane; ++above)
        rows += picture.rowCounts[above] + picture.data->lanes()[above].headings();
    return rows;
}

bool isSelectedSlice(const Slice& slice, Lane::Kind lane, const Selected& selected) {
    if (slice.merged)
        return false;
    if (selected.focus == Selected::Focus::Op)
        return slice.op() && selected.op && slice.op()->startNs == selected.op->startNs &&
               slice.op()->name == selected.op->name && slice.op()->track == selected.op->track;
    if (selected.call)
        return lane == Lane::Kind::Calls && slice.call() && slice.call()->id == selected.call;
    return lane == Lane::Kind::Tracing && slice.trace() == selected.trace;
}

/// Draws one picture once.
class TimelinePainter {
public:
    TimelinePainter(const TimelinePicture& picture, QPainter& painter, const Selected& selected)
        : m_picture(picture), m_painter(painter), m_selected(selected), m_metrics(picture.font),
          m_left(picture.headerWidth()), m_rowHeight(picture.rowHeight()),
          m_scale(picture.plotWidth() / picture.lengthNs),
          m_plot(m_left, picture.rulerHeight(), picture.plotWidth(), picture.size.height() - picture.rulerHeight()) {}

    void paint() {
        m_painter.setFont(m_picture.font);
        m_painter.fillRect(QRect({}, m_picture.size), theme::colour(Colour::Base));
        paintRuler();
        for (int lane = 0; lane < int(m_picture.frame.lanes.size()); ++lane) {
            const int top = topOf(lane);
            if (top < m_plot.bottom() && topOf(lane + 1) > m_plot.top())
                paintLane(lane, top);
        }
        m_painter.setClipRect(m_plot);
        paintLaunches();
        if (const auto chosen = m_picture.selectedSlice(m_selected)) {
            m_painter.setPen(QPen(theme::colour(Colour::Text), 1.5));
            m_painter.setBrush(Qt::NoBrush);
            m_painter.drawRect(m_picture.rectOf(*chosen));
        }
        if (m_selected.range)
            paintRange(*m_selected.range);
    }

private:
    int topOf(int lane) const { return m_plot.top() + m_picture.laneOffset(lane) - m_picture.scroll; }
    int pixelOf(double ns) const {
        return int(std::clamp(m_left + (ns - m_picture.startNs) * m_scale, m_left - 20.0, m_plot.right() + 20.0));
    }

    /// Ticks count from a round origin, which the corner shows, so that their labels stay short at any zoom.
    void paintRuler() {
        const double least = std::max(1.0, 9.0 * m_picture.leastRowHeight() / 2 / m_scale);
        const double decade = std::pow(10, std::floor(std::log10(least)));
        const double step = decade * (least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
        const double coarse = 100 * decade;
        const double start = m_picture.startNs - m_picture.zeroNs;
        const double end = start + m_picture.lengthNs;
        const double origin = end < 100 * coarse ? 0 : std::floor(start / coarse) * coarse;
        const auto spell = [](double ns, double unitOf, double precision) {
            const int power = std::clamp(int(std::log10(unitOf) + 1e-9) / 3, 0, 3);
            const double unit = std::pow(1000, power);
            const int decimals = std::max(0, int(std::lround(std::log10(unit / precision))));
            return QString::number(ns / unit, 'f', decimals) + ' ' + QStringList{"ns", "µs", "ms", "s"}[power];
        };

        const QColor line = theme::colour(Colour::Border);
        m_painter.setPen(theme::colour(Colour::Muted));
        const auto lastTick = int64_t(end / step);
        for (auto tick = int64_t(std::ceil(std::max(0.0, start) / step)); tick <= lastTick; ++tick) {
            const int x = pixelOf(m_picture.zeroNs + double(tick) * step);
            m_painter.fillRect(x, m_plot.top(), 1, m_plot.height(), theme::tint(line, 0.5));
            m_painter.fillRect(x, 5, 1, m_plot.top() - 5, line);
            m_painter.drawText(QRect(x + 4, 0, 200, m_plot.top()), Qt::AlignVCenter,
                               (origin > 0 ? "+" : "") + spell(double(tick) * step - origin,
                                                               std::max(1.0, end - origin),
                                                               std::pow(10, std::floor(std::log10(step) + 1e-9))));
        }
        if (origin > 0)
            m_painter.drawText(QRect(0, 0, m_left - 8, m_plot.top()), Qt::AlignVCenter | Qt::AlignRight,
                               spell(origin, origin, coarse));
        m_painter.fillRect(0, m_plot.top() - 1, m_picture.size.width(), 1, line);
        m_painter.fillRect(m_left - 1, 0, 1, m_picture.size.height(), line);
    }

    void paintLane(int index, int top) {
        const Lane& lane = m_picture.data->lanes()[index];
        const int bottom = topOf(index + 1);
        m_painter.setClipRect(m_plot.adjusted(-m_left, 0, 0, 0));
        for (const QString* heading : {&lane.process, &lane.thread}) {
            if (heading->isEmpty())
                continue;
            m_painter.fillRect(0, top, m_picture.size.width(), m_rowHeight,
                               heading == &lane.process ? theme::tint(Colour::Accent) : theme::colour(Colour::Raised));
            m_painter.setPen(theme::colour(Colour::Text));
            m_painter.drawText(QRect(8, top, m_picture.size.width(), m_rowHeight), Qt::AlignVCenter, *heading);
            top += m_rowHeight;
        }
        top += lanePadding;
        m_painter.setPen(theme::colour(Colour::Muted));
        m_painter.drawText(QRect(8, top, m_left - 12, m_rowHeight), Qt::AlignVCenter,
                           m_metrics.elidedText(lane.title, Qt::ElideMiddle, m_left - 12));
        m_painter.fillRect(0, bottom - 1, m_picture.size.width(), 1, theme::tint(Colour::Border, 0.6));

        m_painter.setClipRect(m_plot);
        if (lane.kind == Lane::Kind::Memory)
            paintMemory(top);
        const FrameLane& content = m_picture.frame.lanes[index];
        for (size_t row = 0; row < content.rows.size(); ++row)
            paintRow(content.rows[row], top + int(row) * m_rowHeight);
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(theme::colour(Colour::Tracing));
        for (const int64_t time : content.retraceTimes) {
            const int x = pixelOf(double(time));
            const QPoint flag[] = {{x, top - lanePadding}, {x + 8, top - lanePadding}, {x, top + 6}};
            m_painter.drawPolygon(flag, 3);
        }
    }

    /// An area from the least to the most that is in view, both of which its label gives.
    void paintMemory(int top) {
        const analysis::MemoryUse& use = m_picture.data->memory();
        const int64_t lastNs = int64_t(m_picture.startNs + m_picture.lengthNs);
        const std::span shown(&use.at(int64_t(m_picture.startNs)), &use.at(lastNs) + 1);
        const auto [lowest, highest] = std::ranges::minmax_element(shown, {}, analysis::usedBytes);
        const int64_t least = analysis::usedBytes(*lowest);
        const int64_t most = analysis::usedBytes(*highest);
        const QColor fill = theme::tint(Colour::Eager, 0.35);
        for (size_t index = 0; index < shown.size(); ++index) {
            const int left = pixelOf(double(shown[index].timeNs));
            const int right =
                pixelOf(double(index + 1 < shown.size() ? shown[index + 1].timeNs : std::min(lastNs, use.endNs)));
            const double share =
                most > least ? double(analysis::usedBytes(shown[index]) - least) / double(most - least) : 0.5;
            const int height = 2 + int(share * (m_rowHeight - 3));
            m_painter.fillRect(left, top + m_rowHeight - 1 - height, right - left, height, fill);
        }
        m_painter.setPen(theme::colour(Colour::Text));
        m_painter.drawText(QRect(m_left + 4, top, m_plot.width(), m_rowHeight), Qt::AlignVCenter,
                           least == most ? bytesText(most)
                                         : QObject::tr("%1 to %2").arg(bytesText(least), bytesText(most)));
    }

    void paintRow(const SliceRow& row, int top) {
        const session::Run& run = m_picture.data->run();
        const std::string node = m_selected.focus == Selected::Focus::Node ? m_selected.node.toStdString() : "";
        m_painter.setPen(theme::colour(Colour::Text));
        for (auto slice = std::ranges::lower_bound(row, int64_t(m_picture.startNs), {}, &Slice::endNs);
             slice != row.end() && double(slice->startNs) <= m_picture.startNs + m_picture.lengthNs; ++slice) {
            const int left = pixelOf(double(slice->startNs));
            const int width = pixelOf(double(slice->endNs)) - left;
            const QRect rect(left, top, width > 3 ? width - 1 : std::max(width, 2), m_rowHeight - 1);
            const QColor fill = fillOf(*slice, run);
            if (slice->kind == Slice::Kind::Idle) {
                m_painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, theme::colour(Colour::Warning));
            } else {
                m_painter.fillRect(rect, fill);
                // A comb along the foot tells many spans from one, with no help from colour.
                if (slice->count > 1 || slice->kind == Slice::Kind::Dropped)
                    m_painter.fillRect(
                        rect.adjusted(0, rect.height() - 4, 0, 0),
                        QBrush(theme::colour(Colour::Base), slice->merged ? Qt::Dense4Pattern : Qt::DiagCrossPattern));
            }
            if (slice->op() && !node.empty() && !slice->mixed) {
                const session::OpName& name = run.opName(slice->op()->name);
                if (name.trace == m_selected.trace && (name.node == node || std::ranges::count(name.nodes, node) > 0))
                    m_painter.fillRect(rect.adjusted(0, rect.height() - 3, 0, 0), theme::colour(Colour::Text));
            }
            if (const QRect room =
                    rect.intersected(m_plot.adjusted(0, -m_rowHeight, 0, m_rowHeight)).adjusted(4, 0, -2, 0);
                room.width() > 30)
                paintLabel(*slice, room);
        }
    }

    void paintLabel(const Slice& slice, const QRect& room) {
        const QString label = labelOf(slice, m_picture.snapshot);
        m_painter.setPen(theme::colour(slice.dimmed || slice.kind == Slice::Kind::Idle ? Colour::Muted : Colour::Text));
        m_painter.drawText(room.left(), room.top() + (room.height() + m_metrics.ascent() - m_metrics.descent()) / 2,
                           m_metrics.elidedText(label, Qt::ElideRight, room.width()));
    }

    /// The lowest edge of what the CPU was doing for this call at the moment of a launch.
    std::optional<double> launchY(const session::Op& kernel) const {
        std::optional<double> y;
        for (int lane = 0; lane < int(m_picture.frame.lanes.size()); ++lane) {
            const std::vector<SliceRow>& rows = m_picture.frame.lanes[lane].rows;
            for (int row = 0; row < int(rows.size()) && m_picture.data->lanes()[lane].kind != Lane::Kind::Gpu; ++row) {
                const auto slice = std::ranges::lower_bound(rows[row], kernel.launchNs, {}, &Slice::endNs);
                if (slice == rows[row].end() || slice->startNs > kernel.launchNs)
                    continue;
                if ((slice->op() && slice->op()->call == kernel.call) ||
                    (slice->call() && slice->call()->id == kernel.call))
                    y = m_picture.rectOf({lane, row, int(slice - rows[row].begin())}).bottom();
            }
        }
        return y;
    }

    void paintLaunches() {
        constexpr size_t mostArrows = 60;
        std::vector<SliceIndex> kernels;
        for (int lane = 0; lane < int(m_picture.frame.lanes.size()); ++lane) {
            const std::vector<SliceRow>& rows = m_picture.frame.lanes[lane].rows;
            for (int row = 0; row < int(rows.size()) && m_picture.data->lanes()[lane].kind == Lane::Kind::Gpu; ++row) {
                for (int index = 0; index < int(rows[row].size()); ++index) {
                    const Slice& slice = rows[row][index];
                    if (!slice.merged && slice.op() && slice.op()->launchNs > 0 &&
                        double(slice.startNs) >= m_picture.startNs &&
                        double(slice.op()->launchNs) <= m_picture.startNs + m_picture.lengthNs)
                        kernels.push_back({lane, row, index});
                }
            }
        }
        m_painter.setRenderHint(QPainter::Antialiasing);
        for (const SliceIndex& at : kernels) {
            const Slice& slice = m_picture.slice(at);
            const bool chosen = isSelectedSlice(slice, Lane::Kind::Gpu, m_selected);
            if (!chosen && kernels.size() > mostArrows)
                continue;
            const QPointF tip(m_picture.xOf(double(slice.startNs)), m_picture.rectOf(at).top());
            const QPointF tail(m_picture.xOf(double(slice.op()->launchNs)),
                               launchY(*slice.op()).value_or(topOf(at.lane) - m_rowHeight / 2));
            const QColor colour = theme::colour(chosen ? Colour::Text : Colour::Muted);
            m_painter.setPen(QPen(colour, chosen ? 1.5 : 1));
            m_painter.drawLine(tail, tip);
            const QPointF back = (tail - tip) / std::max(1.0, QLineF(tail, tip).length());
            const QPointF side(back.y(), -back.x());
            const QPointF head[] = {tip, tip + 6 * back + 2.5 * side, tip + 6 * back - 2.5 * side};
            m_painter.setBrush(colour);
            m_painter.drawPolygon(head, 3);
        }
        m_painter.setRenderHint(QPainter::Antialiasing, false);
    }

    void paintRange(session::TimeRange range) {
        m_painter.setClipRect(m_plot.adjusted(0, -m_plot.top(), 0, 0));
        const int left = pixelOf(double(range.startNs));
        const int right = pixelOf(double(range.endNs));
        if (right < m_plot.left() || left > m_plot.right())
            return;
        const QColor accent = theme::colour(Colour::Accent);
        QColor veil = accent;
        veil.setAlpha(26);
        m_painter.fillRect(left, 0, right - left, m_picture.size.height(), veil);
        for (const int x : {left, right})
            m_painter.fillRect(x, 0, 1, m_picture.size.height(), accent);

        const QString length = durationText(double(range.endNs - range.startNs));
        QRect label(0, 2, m_metrics.horizontalAdvance(length) + 12, m_plot.top() - 5);
        const int centre = (std::max(left, m_plot.left()) + std::min(right, m_plot.right())) / 2;
        label.moveLeft(std::max(m_plot.left(), std::min(centre - label.width() / 2, m_plot.right() - label.width())));
        m_painter.fillRect(label, accent);
        m_painter.setPen(theme::colour(Colour::OnAccent));
        m_painter.drawText(label, Qt::AlignCenter, length);
    }

    const TimelinePicture& m_picture;
    QPainter& m_painter;
    const Selected& m_selected;
    QFontMetrics m_metrics;
    int m_left;
    int m_rowHeight;
    double m_scale;
    QRect m_plot;
};

} // namespace

int TimelinePicture::leastRowHeight() const {
    return QFontMetrics(font).height() + 5;
}

int TimelinePicture::headerWidth() const {
    return 7 * leastRowHeight();
}

int TimelinePicture::laneOffset(int lane) const {
    return rowsAbove(*this, lane) * rowHeight() + lane * 2 * lanePadding;
}

void TimelinePicture::growRows() {
    const int lanes = int(rowCounts.size());
    rowGrowth = 0;
    const int spare = size.height() - rulerHeight() - laneOffset(lanes);
    rowGrowth = std::clamp(spare / std::max(1, rowsAbove(*this, lanes)), 0, mostRowGrowth);
}

int TimelinePicture::greatestHeight() const {
    const int lanes = int(rowCounts.size());
    return rulerHeight() + laneOffset(lanes) + rowsAbove(*this, lanes) * (mostRowGrowth - rowGrowth);
}

QRectF TimelinePicture::rectOf(const SliceIndex& at) const {
    const auto pixel = [this](int64_t ns) { return std::clamp(xOf(double(ns)), 0.0, size.width() + 20.0); };
    const double left = pixel(slice(at).startNs);
    const int top =
        rulerHeight() + laneOffset(at.lane + 1) - scroll - lanePadding - (rowCounts[at.lane] - at.row) * rowHeight();
    return {left, double(top), std::max(2.0, pixel(slice(at).endNs) - left), rowHeight() - 1.0};
}

std::optional<SliceIndex> TimelinePicture::sliceAt(const QPointF& point) const {
    constexpr double reach = 3;
    if (point.x() < headerWidth() || point.y() < rulerHeight())
        return std::nullopt;
    for (int lane = 0; lane < int(frame.lanes.size()); ++lane) {
        for (int row = 0; row < int(frame.lanes[lane].rows.size()); ++row) {
            const SliceRow& slices = frame.lanes[lane].rows[row];
            const QRectF band = rectOf({lane, row, 0});
            if (point.y() < band.top() || point.y() > band.bottom() + 1)
                continue;
            // What lies under the pointer comes first, and then a thin slice beside it.
            for (const double slack : {0.0, reach}) {
                const auto found =
                    std::ranges::lower_bound(slices, int64_t(timeAt(point.x() - slack)), {}, &Slice::endNs);
                if (found != slices.end() && double(found->startNs) <= timeAt(point.x() + slack))
                    return SliceIndex{lane, row, int(found - slices.begin())};
            }
        }
    }
    return std::nullopt;
}

std::optional<SliceIndex> TimelinePicture::selectedSlice(const Selected& selected) const {
    for (int lane = 0; lane < int(frame.lanes.size()); ++lane) {
        for (int row = 0; row < int(frame.lanes[lane].rows.size()); ++row) {
            const SliceRow& slices = frame.lanes[lane].rows[row];
            const auto found = std::ranges::find_if(
                slices, [&](const Slice& one) { return isSelectedSlice(one, data->lanes()[lane].kind, selected); });
            if (found != slices.end())
                return SliceIndex{lane, row, int(found - slices.begin())};
        }
    }
    return std::nullopt;
}

void TimelinePicture::paint(QPainter& painter, const Selected& selected) const {
    TimelinePainter(*this, painter, selected).paint();
}

} // namespace tfscope::views
