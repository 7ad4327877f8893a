#include "graph/painter_canvas.h"

#include "common/text.h"
#include "layout/card.h"

#include <QGlyphRun>
#include <QGuiApplication>
#include <QPainter>
#include <QPainterPath>
#include <QTextLayout>

#include <unordered_map>

namespace tfscope::views {

constexpr int referenceSize = 100;
constexpr size_t maxCached = 20000;
constexpr double farAway = 1e8; ///< Keeps pixel coordinates within an int.

/// Glyphs at the reference size, with their baseline at y = 0.
struct ShapedText {
    struct Run {
        size_t font = 0;
        QList<quint32> glyphs;
        QList<QPointF> positions;
    };
    std::vector<Run> runs;
    double width = 0;
    double fit = 1; ///< Below 1 if the font is wider than the layout allowed for.
};

namespace {

QPen penOf(const layout::Stroke& stroke, double width) {
    QPen pen(QColor(stroke.colour), width, Qt::SolidLine, Qt::FlatCap);
    if (stroke.dashed)
        pen.setDashPattern({4, 3});
    return pen;
}

} // namespace

struct PainterCanvas::Caches {
    std::unordered_map<std::string, ShapedText> texts[2];
    std::vector<QRawFont> fonts;
    std::map<std::pair<size_t, int>, QRawFont> sizedFonts;
    std::map<std::tuple<int, int, int64_t, support::Rgb>, QImage> corners;

    const ShapedText& shape(const std::string& text, bool bold) {
        auto& known = texts[bold];
        if (const auto found = known.find(text); found != known.end())
            return found->second;
        if (known.size() > maxCached)
            known.clear();
        QFont font = QGuiApplication::font();
        font.setPixelSize(referenceSize);
        font.setBold(bold);
        font.setHintingPreference(QFont::PreferNoHinting);
        QTextLayout paragraph(qs(text), font);
        paragraph.beginLayout();
        const QTextLine line = paragraph.createLine();
        paragraph.endLayout();

        ShapedText& shaped = known[text];
        shaped.width = line.naturalTextWidth();
        shaped.fit = std::min(1.0, 1.04 * layout::textWidth(text, referenceSize, bold) / std::max(shaped.width, 1.0));
        for (const QGlyphRun& run : paragraph.glyphRuns()) {
            const size_t index = std::ranges::find(fonts, run.rawFont()) - fonts.begin();
            if (index == fonts.size())
                fonts.push_back(run.rawFont());
            shaped.runs.push_back({index, run.glyphIndexes(), run.positions()});
            for (QPointF& position : shaped.runs.back().positions)
                position.ry() -= line.ascent();
        }
        return shaped;
    }

    const QRawFont& font(size_t index, int halfPixels) {
        const auto [found, isNew] = sizedFonts.try_emplace({index, halfPixels}, fonts[index]);
        if (isNew)
            found->second.setPixelSize(halfPixels / 2.0);
        return found->second;
    }
};

PainterCanvas::PainterCanvas() : m_caches(std::make_unique<Caches>()) {}
PainterCanvas::~PainterCanvas() = default;

void PainterCanvas::begin(QPainter& painter, QPointF origin, double scale, QSize size) {
    const double ratio = painter.device()->devicePixelRatioF();
    m_painter = &painter;
    m_origin = QPointF(std::round(origin.x() * ratio), std::round(origin.y() * ratio));
    m_scale = scale * ratio;
    m_device = QRect(QPoint(), size * ratio).adjusted(-4, -4, 4, 4);
    m_lastFill = {};
    painter.setWorldTransform(QTransform::fromScale(1 / ratio, 1 / ratio));
    painter.setRenderHint(QPainter::Antialiasing);
}

QPoint PainterCanvas::snapped(layout::Point point) const {
    const auto pixel = [](double value) { return qRound(std::clamp(value, -farAway, farAway)); };
    return {pixel(m_origin.x() + point.x * m_scale), pixel(m_origin.y() + point.y * m_scale)};
}

void PainterCanvas::fill(const QRect& rect, support::Rgb colour) {
    if (rect.width() > 0 && rect.height() > 0 && rect.intersects(m_device))
        m_painter->fillRect(rect & m_device, QColor(colour));
}

void PainterCanvas::box(const layout::Rect& area, double sceneRadius, std::optional<support::Rgb> colour,
                        const layout::Stroke& stroke) {
    const QPoint corner = snapped({area.x, area.y});
    const QPoint extent = snapped({area.right(), area.bottom()}) - corner;
    const QRect rect(corner, QSize(std::max(extent.x(), 1), std::max(extent.y(), 1)));
    const int border = stroke.width > 0 ? std::max(1, qRound(stroke.width * m_scale)) : 0;
    if (!border && sceneRadius == 0) {
        // Far out, whole runs of nodes fall on one pixel.
        if (colour && (rect.height() > 1 || rect != std::exchange(m_lastFill, rect)))
            fill(rect, *colour);
        return;
    }
    const int radius = std::min({qRound(sceneRadius * m_scale), rect.width() / 2, rect.height() / 2});
    if (stroke.dashed) {
        const int margin = 2 * radius + 8;
        const QRectF near = rect & m_device.adjusted(-margin, -margin, margin, margin);
        box(area, sceneRadius, colour, {});
        m_painter->setPen(penOf(stroke, border));
        m_painter->setBrush(Qt::NoBrush);
        m_painter->drawRoundedRect(near.adjusted(border / 2.0, border / 2.0, -border / 2.0, -border / 2.0), radius,
                                   radius);
        return;
    }
    if (colour) {
        fill(rect.adjusted(0, radius, 0, -radius), *colour);
        fill({rect.x() + radius, rect.y(), rect.width() - 2 * radius, radius}, *colour);
        fill({rect.x() + radius, rect.bottom() + 1 - radius, rect.width() - 2 * radius, radius}, *colour);
    }
    for (const int y : {rect.y(), rect.bottom() + 1 - border})
        fill({rect.x() + radius, y, rect.width() - 2 * radius, border}, stroke.colour);
    for (const int x : {rect.x(), rect.right() + 1 - border})
        fill({x, rect.y() + radius, border, rect.height() - 2 * radius}, stroke.colour);
    if (radius > 0)
        drawCorners(rect, radius, border, colour, stroke.colour);
}

void PainterCanvas::drawCorners(const QRect& rect, int radius, int border, std::optional<support::Rgb> colour,
                                support::Rgb line) {
    if (m_caches->corners.size() > maxCached)
        m_caches->corners.clear();
    QImage& disc = m_caches->corners[{radius, border, colour ? int64_t{*colour} : -1, line}];
    if (disc.isNull()) {
        disc = QImage(2 * radius, 2 * radius, QImage::Format_ARGB32_Premultiplied);
        disc.fill(Qt::transparent);
        QPainter painter(&disc);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(border ? QPen(QColor(line), border) : QPen(Qt::NoPen));
        painter.setBrush(colour ? QBrush(QColor(*colour)) : QBrush());
        painter.drawEllipse(QPointF(radius, radius), radius - border / 2.0, radius - border / 2.0);
    }
    for (const int right : {0, 1})
        for (const int low : {0, 1})
            m_painter->drawImage(
                QPoint(rect.x() + right * (rect.width() - radius), rect.y() + low * (rect.height() - radius)), disc,
                QRect(right * radius, low * radius, radius, radius));
}

void PainterCanvas::curve(std::span<const layout::Point> points, const layout::Stroke& stroke) {
    // Qt has a much faster rasteriser for lines of one pixel.
    const int width = std::max(1, qRound(stroke.width * m_scale));
    const QPointF middle(width % 2 * 0.5, 0);
    for (size_t i = 1; i < points.size(); ++i) {
        const QPoint a = snapped(points[i - 1]);
        const QPoint b = snapped(points[i]);
        if (std::max(a.y(), b.y()) < m_device.top() || std::min(a.y(), b.y()) > m_device.bottom())
            continue;
        if (a.x() == b.x() && a.y() <= b.y() && !stroke.dashed) {
            fill({a.x() - width / 2, a.y(), width, b.y() - a.y()}, stroke.colour);
            continue;
        }
        const QPointF bend(0, layout::controlHeight(points[i - 1], points[i]) * m_scale);
        m_painter->setPen(penOf(stroke, width));
        if (a.x() == b.x() || std::abs(bend.y()) < 3) {
            m_painter->drawLine(a + middle, b + middle);
            continue;
        }
        QPainterPath path(a + middle);
        path.cubicTo(a + middle + bend, b + middle - bend, b + middle);
        m_painter->setBrush(Qt::NoBrush);
        m_painter->drawPath(path);
    }
}

void PainterCanvas::triangle(layout::Point a, layout::Point b, layout::Point c, support::Rgb colour) {
    const QPointF tip = snapped(c) + QPointF(0.5, 0);
    const QPointF corners[] = {tip + QPointF(a.x - c.x, a.y - c.y) * m_scale,
                               tip + QPointF(b.x - c.x, b.y - c.y) * m_scale, tip};
    if (!m_device.contains(tip.toPoint()))
        return;
    m_painter->setPen(Qt::NoPen);
    m_painter->setBrush(QColor(colour));
    m_painter->drawConvexPolygon(corners, 3);
}

void PainterCanvas::text(layout::Point at, const std::string& text, const layout::TextStyle& style) {
    constexpr double smallestLegible = 3.5;
    if (text.empty() || style.size * m_scale < smallestLegible)
        return;
    const ShapedText& shaped = m_caches->shape(text, style.bold);
    const int halfPixels = std::max(1, static_cast<int>(2 * style.size * m_scale * shaped.fit + 0.25));
    const double factor = halfPixels / 2.0 / referenceSize;
    QPoint origin = snapped({at.x, at.y + 0.35 * style.size});
    origin.rx() -= qRound(static_cast<int>(style.align) * shaped.width * factor / 2);
    m_painter->setPen(QColor(style.colour));
    for (const auto& run : shaped.runs) {
        QList<QPointF> positions = run.positions;
        for (QPointF& position : positions)
            position *= factor;
        QGlyphRun glyphs;
        glyphs.setRawFont(m_caches->font(run.font, halfPixels));
        glyphs.setRawData(run.glyphs.constData(), positions.constData(), static_cast<int>(positions.size()));
        m_painter->drawGlyphRun(origin, glyphs);
    }
}

} // namespace tfscope::views
