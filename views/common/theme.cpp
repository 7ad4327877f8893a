#include "common/theme.h"

#include "common/text.h"

#include <QApplication>
#include <QFile>
#include <QFontDatabase>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QPixmapCache>
#include <QProcess>
#include <QRegularExpression>
#include <QStyle>
#include <QSvgRenderer>
#include <QToolTip>

namespace tfscope::views {
namespace {

bool darkTheme = false;

QByteArray readResource(const QString& path) {
    QFile file(":/" + path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

QString readColoured(const QString& path) {
    QString text = QString::fromUtf8(readResource(path));
    for (const support::Swatch& swatch : support::palette())
        text.replace(QRegularExpression('@' + qs(swatch.name) + "\\b"), theme::colour(swatch.colour).name());
    return text;
}

QPalette themePalette() {
    using theme::colour;
    QPalette palette(colour(Colour::Raised), colour(Colour::Window));
    const std::pair<QPalette::ColorRole, Colour> roles[] = {
        {QPalette::Base, Colour::Base},           {QPalette::AlternateBase, Colour::Raised},
        {QPalette::WindowText, Colour::Text},     {QPalette::Text, Colour::Text},
        {QPalette::ButtonText, Colour::Text},     {QPalette::PlaceholderText, Colour::Faint},
        {QPalette::Highlight, Colour::Selection}, {QPalette::HighlightedText, Colour::Text},
        {QPalette::Link, Colour::Accent},         {QPalette::LinkVisited, Colour::Accent},
        {QPalette::ToolTipBase, Colour::Base},    {QPalette::ToolTipText, Colour::Text},
        {QPalette::Mid, Colour::Border},
    };
    for (const auto& [role, value] : roles)
        palette.setColor(role, colour(value));
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText})
        palette.setColor(QPalette::Disabled, role, colour(Colour::Faint));
    return palette;
}

/// Qt 6.4 has no colour scheme hint. KDE's shows in the palette, until ours replaces that; GNOME's is a setting.
bool desktopIsDark() {
    static const bool paletteIsDark = QApplication::palette().window().color().lightness() < 128;
    if (paletteIsDark || qEnvironmentVariable("GTK_THEME").contains("dark", Qt::CaseInsensitive))
        return true;
    if (qEnvironmentVariableIsEmpty("XDG_CURRENT_DESKTOP") || QApplication::platformName() == "offscreen")
        return false;
    QProcess settings;
    settings.start("gsettings", {"get", "org.gnome.desktop.interface", "color-scheme"});
    return settings.waitForFinished(500) && settings.readAll().contains("prefer-dark");
}

/// A desktop's own font is kept. With none chosen, Qt falls back on DejaVu, which is wide and tightly set.
QFont withoutDejaVu(QFont font, const QString& better) {
    if (QFontInfo(font).family().startsWith("DejaVu") && QFontDatabase::hasFamily(better))
        font.setFamilies({better, QFontInfo(font).family()});
    return font;
}

class TintedIconEngine : public QIconEngine {
public:
    TintedIconEngine(QString name, Colour role) : m_name(std::move(name)), m_role(role) {}

    QIconEngine* clone() const override { return new TintedIconEngine(m_name, m_role); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        const int side = std::min(rect.width(), rect.height());
        QRect square(0, 0, side, side);
        square.moveCenter(rect.center());
        painter->drawPixmap(square, pixmap(square.size() * painter->device()->devicePixelRatioF(), mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State) override {
        const QString colour = theme::colour(mode == QIcon::Disabled ? Colour::Faint : m_role).name();
        const int side = std::min(size.width(), size.height());
        const QString key = m_name + colour + QString::number(side);
        QPixmap image;
        if (side > 0 && !QPixmapCache::find(key, &image)) {
            image = QPixmap(side, side);
            image.fill(Qt::transparent);
            QPainter painter(&image);
            QSvgRenderer(readResource("icons/" + m_name + ".svg").replace("currentColor", colour.toLatin1()))
                .render(&painter);
            painter.end();
            QPixmapCache::insert(key, image);
        }
        return image;
    }

private:
    QString m_name;
    Colour m_role;
};

} // namespace

Theme& Theme::instance() {
    static Theme theme;
    return theme;
}

void Theme::apply(Mode mode) {
    const bool systemIsDark = desktopIsDark();
    darkTheme = mode == Mode::System ? systemIsDark : mode == Mode::Dark;

    if (qApp->styleSheet().isEmpty()) {
        QApplication::setStyle("Fusion");
        QApplication::setFont(withoutDejaVu(QApplication::font(), "Inter"));
    }
    QApplication::setPalette(themePalette());
    QToolTip::setPalette(themePalette());
    qApp->setStyleSheet(readColoured("themes/window.qss"));
    emit changed();
}

namespace theme {

bool dark() {
    return darkTheme;
}

QColor colour(Colour role) {
    return {rgbOf(role, darkTheme)};
}

QColor tint(const QColor& colour, double strength) {
    return {support::mix(rgbOf(Colour::Base, darkTheme), colour.rgb(), strength)};
}

QColor category(size_t index) {
    return {support::categoryRgb(index, darkTheme)};
}

QColor heat(double share) {
    return {support::heatRgb(share, darkTheme)};
}

QFont monospace() {
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setStyleHint(QFont::Monospace);
    font.setPointSizeF(QApplication::font().pointSizeF());
    font.setStyleStrategy(QFont::PreferNoShaping); // Ligatures would hide what was typed.
    return withoutDejaVu(font, "JetBrains Mono");
}

QIcon icon(const QString& name, Colour role) {
    return QIcon(new TintedIconEngine(name, role));
}

void paintThumbnail(QPainter& painter, const QString& name, const QRectF& area) {
    QSvgRenderer renderer(readColoured("thumbnails/" + name + ".svg").toUtf8());
    renderer.setAspectRatioMode(Qt::KeepAspectRatio);
    renderer.render(&painter, area);
}

} // namespace theme
} // namespace tfscope::views
