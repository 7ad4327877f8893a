#include "common/source_marks.h"

namespace tfscope::views {

void SourceMarks::setMarks(const QString& layer, std::vector<LineMark> marks) {
    m_layers[layer] = std::move(marks);
    emit marksChanged();
}

void SourceMarks::setHeat(std::vector<LineHeat> heat) {
    m_heat = std::move(heat);
    emit marksChanged();
}

void SourceMarks::setExecutionPoint(const Place& place) {
    m_executionPoint = place;
    emit executionPointChanged();
}

void SourceMarks::setBreakpoints(std::vector<Place> places) {
    if (places == m_breakpoints)
        return;
    m_breakpoints = std::move(places);
    emit breakpointsChanged();
}

void SourceMarks::toggleBreakpoint(const Place& place) {
    if (std::erase(m_breakpoints, place) == 0)
        m_breakpoints.push_back(place);
    emit breakpointsChanged();
}

} // namespace tfscope::views
