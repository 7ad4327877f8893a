#include "report/charts/chart.h"

#include "support/utf8.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tfscope::report {

Shape& Chart::box(double x, double y, double boxWidth, double boxHeight, Colour ink, std::string tooltip) {
    return shapes.emplace_back(
        Shape{.points = {{x, y}, {x + boxWidth, y + boxHeight}}, .ink = ink, .text = std::move(tooltip)});
}

Shape& Chart::line(std::vector<Point> points, Colour ink, double weight) {
    return shapes.emplace_back(
        Shape{.kind = Shape::Kind::Line, .points = std::move(points), .ink = ink, .weight = weight});
}

Shape& Chart::ring(Point centre, Colour ink, std::string tooltip) {
    return shapes.emplace_back(
        Shape{.kind = Shape::Kind::Ring, .points = {centre}, .ink = ink, .weight = 4, .text = std::move(tooltip)});
}

Shape& Chart::label(Point at, std::string text, Colour ink, Anchor anchor) {
    return shapes.emplace_back(
        Shape{.kind = Shape::Kind::Label, .points = {at}, .ink = ink, .anchor = anchor, .text = std::move(text)});
}

double Scale::operator()(double value) const {
    if (high <= low)
        return from;
    const double fraction =
        logarithmic ? std::log(std::max(value, low) / low) / std::log(high / low) : (value - low) / (high - low);
    return from + fraction * (to - from);
}

std::vector<double> Scale::ticks(double spacing) const {
    const double room = std::max(1.0, std::abs(to - from) / spacing);
    std::vector<double> values;
    if (!(high > low))
        return values;
    if (logarithmic && high / low >= 5) {
        const double decades = std::log10(high / low);
        const std::vector<double> multiples = room >= 3.3 * decades   ? std::vector{1.0, 2.0, 5.0}
                                              : room >= 2.1 * decades ? std::vector{1.0, 3.0}
                                                                      : std::vector{1.0};
        const int stride = static_cast<int>(std::ceil(decades / room));
        for (int power = static_cast<int>(std::floor(std::log10(low))); std::pow(10, power) <= high; power += stride)
            for (const double multiple : multiples)
                if (const double value = multiple * std::pow(10, power); value >= low && value <= high)
                    values.push_back(value);
        return values;
    }
    const double least = std::max(1.0, (high - low) / room * (logarithmic ? 1.6 : 1));
    const double unit = std::pow(10, std::floor(std::log10(least)));
    const double step = unit * (least <= unit ? 1 : least <= 2 * unit ? 2 : least <= 5 * unit ? 5 : 10);
    for (auto index = static_cast<int64_t>(std::ceil(low / step)); static_cast<double>(index) * step <= high; ++index)
        values.push_back(static_cast<double>(index) * step);
    return values;
}

void addTimeAxis(Chart& chart, const Scale& scale, double top, double bottom) {
    for (const double tick : scale.ticks(70)) {
        const double x = scale(tick);
        chart.line({{x, top}, {x, bottom}}, Colour::Border).opacity = 0.7;
        const Anchor anchor = x > chart.width - 28 ? Anchor::End : x < 20 ? Anchor::Start : Anchor::Middle;
        chart.label({x, bottom + 11}, tickText(tick), Colour::Muted, anchor);
    }
}

std::string tickText(double nanoseconds) {
    if (nanoseconds == 0)
        return "0";
    for (const auto& [size, unit] : {std::pair{1e9, "s"}, {1e6, "ms"}, {1e3, "µs"}})
        if (nanoseconds >= size)
            return fmt::format("{:.6g} {}", nanoseconds / size, unit);
    return fmt::format("{:.3g} ns", nanoseconds);
}

std::string elided(std::string_view text, double width) {
    const auto room = static_cast<size_t>(std::max(0.0, width) / Chart::characterWidth);
    if (support::leadingCharacters(text, room).size() == text.size())
        return std::string(text);
    return room < 4 ? "" : std::string(support::leadingCharacters(text, room - 1)) + "…";
}

} // namespace tfscope::report
