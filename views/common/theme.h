#pragma once

#include "support/palette.h"

#include <QColor>
#include <QFont>
#include <QIcon>
#include <QObject>

namespace tfscope::views {

using support::Colour;

/// The application's look. Custom drawing asks for its colours when it paints; what stores one listens to `changed`.
class Theme : public QObject {
    Q_OBJECT

public:
    enum class Mode { System, Light, Dark };

    static Theme& instance();
    /// Sets the application's style, palette and style sheet.
    void apply(Mode mode);

signals:
    void changed();
};

namespace theme {

bool dark();
QColor colour(Colour role);
/// The colour thinned with the base, as a background under ordinary text.
QColor tint(const QColor& colour, double strength = 0.14);
inline QColor tint(Colour role, double strength = 0.14) {
    return tint(colour(role), strength);
}
/// One of ten fills that are easy to tell apart, under ordinary text.
QColor category(size_t index);
/// A fill under ordinary text, from cool at 0 to hot at 1.
QColor heat(double share);
QFont monospace();
/// resources/icons/NAME.svg, in the colour that the role has whenever it is painted.
QIcon icon(const QString& name, Colour role = Colour::Text);
/// Paints resources/thumbnails/NAME.svg, in which each @name is a colour of the palette.
void paintThumbnail(QPainter& painter, const QString& name, const QRectF& area);

} // namespace theme
} // namespace tfscope::views
