#pragma once

// The words and the colour of a slice.

#include "common/document.h"
#include "timeline/frame.h"

#include <QColor>

namespace tfscope::views {

QString labelOf(const Slice& slice, const Snapshot& snapshot);
/// Plain text.
QString tooltipOf(const Slice& slice, const Snapshot& snapshot);
QColor fillOf(const Slice& slice, const session::Run& run);

} // namespace tfscope::views
