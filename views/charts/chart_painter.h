#pragma once

#include "report/charts/chart.h"

class QPainter;

namespace tfscope::views {

/// At the painter's origin, in the family of its font.
void paintChart(QPainter& painter, const report::Chart& chart, bool dark);

} // namespace tfscope::views
