#include "export/png_image.h"

#include <QBuffer>
#include <QPainter>
#include <QSvgRenderer>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace tfscope::views {

std::string pngOf(const std::string& svg) {
    constexpr double maxSide = 32000;
    constexpr double maxPixels = 64e6;
    QSvgRenderer renderer(QByteArray::fromStdString(svg));
    const QSizeF size = renderer.viewBoxF().size();
    if (!renderer.isValid() || size.isEmpty())
        throw std::runtime_error("The picture is not valid SVG.");
    const double scale = std::min(
        {2.0, maxSide / std::max(size.width(), size.height()), std::sqrt(maxPixels / size.width() / size.height())});
    QImage image((size * scale).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
    image.fill(Qt::white);
    {
        QPainter painter(&image);
        renderer.render(&painter);
    }
    QBuffer png;
    if (!image.save(&png, "PNG"))
        throw std::runtime_error("The picture is too large for a PNG. Export it as SVG.");
    return png.data().toStdString();
}

} // namespace tfscope::views
