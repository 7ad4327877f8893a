#pragma once

#include "common/selection.h"
#include "timeline/slice_style.h"

#include <QFont>
#include <QRectF>

class QPainter;

namespace tfscope::views {

/// Where a slice is in a frame.
struct SliceIndex {
    int lane = 0;
    int row = 0;
    int index = 0;
};

/// A frame placed in a rectangle of pixels: the geometry and the drawing of a timeline, free of any widget. The frame
/// may have been built for another window of time, and is then stretched until the right one is there.
struct TimelinePicture {
    Snapshot snapshot;
    std::shared_ptr<const TimelineData> data;
    Frame frame;
    std::vector<int> rowCounts; ///< By lane. They only grow, so that lanes do not jump about as the user pans.
    double zeroNs = 0;          ///< What the ruler counts from.
    double startNs = 0;
    double lengthNs = 1;
    QSize size;
    QFont font;
    int scroll = 0;
    int rowGrowth = 0; ///< Rows are this much taller than their text needs.

    int headerWidth() const;
    int rulerHeight() const { return leastRowHeight() + 3; }
    int leastRowHeight() const;
    int rowHeight() const { return leastRowHeight() + rowGrowth; }
    /// Lets the rows grow into the height that is to spare, up to a limit.
    void growRows();
    /// Of the ruler and all lanes, with the rows at that limit.
    int greatestHeight() const;
    int plotWidth() const { return std::max(1, size.width() - headerWidth()); }
    /// From the top of the first lane. The lane after the last gives the height of all.
    int laneOffset(int lane) const;
    double xOf(double ns) const { return headerWidth() + (ns - startNs) * plotWidth() / lengthNs; }
    double timeAt(double x) const { return startNs + (x - headerWidth()) * lengthNs / plotWidth(); }

    const Slice& slice(const SliceIndex& at) const { return frame.lanes[at.lane].rows[at.row][at.index]; }
    QRectF rectOf(const SliceIndex& at) const;
    std::optional<SliceIndex> sliceAt(const QPointF& point) const;
    std::optional<SliceIndex> selectedSlice(const Selected& selected) const;

    void paint(QPainter& painter, const Selected& selected) const;
};

} // namespace tfscope::views
