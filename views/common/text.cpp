#include "common/text.h"

#include "common/theme.h"
#include "support/format.h"

#include <QLabel>
#include <QPainter>

namespace tfscope::views {

QString durationText(double nanoseconds) {
    return qs(support::formatDuration(nanoseconds));
}

QString bytesText(int64_t bytes) {
    return qs(support::formatBytes(bytes));
}

QString countText(int64_t count) {
    return qs(support::formatCount(count));
}

QString countText(int64_t count, std::string_view noun) {
    return qs(support::countOf(count, noun));
}

QString percentText(double share) {
    return qs(support::formatShare(share));
}

QString plainTooltip(const QString& text) {
    constexpr int longest = 2000;
    constexpr int longestUnwrapped = 90;
    if (text.isEmpty())
        return {};
    const QString shown = text.size() > longest ? text.left(longest) + "…" : text;
    const bool wraps =
        std::ranges::any_of(shown.split('\n'), [](const QString& line) { return line.size() > longestUnwrapped; });
    return QString("<p style='white-space:%1'>%2</p>").arg(wraps ? "pre-wrap" : "pre", shown.toHtmlEscaped());
}

QString plainTitle(QString text) {
    return text.replace('&', "&&");
}

namespace {

class ElidedLabel : public QLabel {
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        painter.drawText(contentsRect(), Qt::AlignVCenter | Qt::TextSingleLine,
                         fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width()));
    }
};

void styleLabel(QLabel* label, TextStyle style) {
    label->setTextFormat(Qt::PlainText);
    QFont font = style == TextStyle::Code ? theme::monospace() : label->font();
    if (style == TextStyle::Heading || style == TextStyle::Title)
        font.setWeight(QFont::DemiBold);
    if (style == TextStyle::Title)
        font.setPointSizeF(font.pointSizeF() * 1.2);
    label->setFont(font);
    label->setProperty("muted", style == TextStyle::Muted);
}

} // namespace

QLabel* plainLabel(const QString& text, TextStyle style, QWidget* parent) {
    auto* label = new QLabel(parent);
    styleLabel(label, style);
    label->setText(text);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

QLabel* elidedLabel(TextStyle style) {
    auto* label = new ElidedLabel;
    styleLabel(label, style);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    return label;
}

} // namespace tfscope::views
