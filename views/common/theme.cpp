#include "common/theme.h"

#include <QApplication>
#include <QFile>
#include <QFontDatabase>
#include <QIconEngine>
#include <QJsonDocument>
#include <QJsonObject>
#include <QPainter>
#include <QPalette>
#include <QPixmapCache>
#include <QProcess>
#include <QStyle>
#include <QSvgRenderer>
#include <QToolTip>

#include <array>

namespace tfscope::views {
namespace {

constexpr std::array colourNames{"window", "base",     "raised",    "border", "text",    "muted",   "faint",
                                 "accent", "onAccent", "selection", "error",  "warning", "success", "tracing",
                                 "graph",  "eager",    "keyword",   "string", "number",  "comment", "definition"};
static_assert(colourNames.size() == size_t(Colour::Definition) + 1);

QByteArray readResource(const QString& path) {
    QFile file(":/" + path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

struct Scheme {
    explicit Scheme(bool isDark) : dark(isDark) {
        const QJsonObject values =
            QJsonDocument::fromJson(readResource(dark ? "themes/dark.json" : "themes/light.json")).object();
        for (size_t i = 0; i < colours.size(); ++i)
            colours[i] = QColor(values[colourNames[i]].toString());
    }

    bool dark;
    std::array<QColor, colourNames.size()> colours;
};

Scheme& currentScheme() {
    static Scheme scheme(false);
    return scheme;
}

QColor blend(const QColor& from, const QColor& to, double amount) {
    const auto mix = [&](int a, int b) { return qRound(a + (b - a) * amount); };
    return {mix(from.red(), to.red()), mix(from.green(), to.green()), mix(from.blue(), to.blue())};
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
    currentScheme() = Scheme(mode == Mode::System ? systemIsDark : mode == Mode::Dark);

    QString sheet = QString::fromUtf8(readResource("themes/window.qss"));
    for (size_t i = 0; i < colourNames.size(); ++i)
        sheet.replace(QString("@") + colourNames[i], currentScheme().colours[i].name());
    if (qApp->styleSheet().isEmpty()) {
        QApplication::setStyle("Fusion");
        QApplication::setFont(withoutDejaVu(QApplication::font(), "Inter"));
    }
    QApplication::setPalette(themePalette());
    QToolTip::setPalette(themePalette());
    qApp->setStyleSheet(sheet);
    emit changed();
}

namespace theme {

bool dark() {
    return currentScheme().dark;
}

QColor colour(Colour role) {
    return currentScheme().colours[size_t(role)];
}

QColor tint(const QColor& colour, double strength) {
    return blend(theme::colour(Colour::Base), colour, strength);
}

QColor category(size_t index) {
    constexpr std::array<QRgb, 10> hues{0x3b82f6, 0x14b8a6, 0xec4899, 0x84cc16, 0x6366f1,
                                        0xeab308, 0x06b6d4, 0xf97316, 0x22c55e, 0x94a3b8};
    return tint(QColor(hues[index % hues.size()]), 0.5);
}

QColor heat(double share) {
    share = std::clamp(share, 0.0, 1.0);
    return tint(blend(QColor(0xf5b52e), QColor(0xef4423), share), 0.1 + 0.6 * share);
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

} // namespace theme
} // namespace tfscope::views
