#pragma once

#include "report/charts/chart.h"

#include <QColor>

class QPainter;

namespace tfscope::views {

QColor inkColour(report::Ink ink, bool dark);

/// At the painter's origin, in the family of its font.
void paintChart(QPainter& painter, const report::Chart& chart, bool dark);

} // namespace tfscope::views
