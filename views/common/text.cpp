#include "common/text.h"

#include "common/theme.h"
#include "support/format.h"

#include <QLabel>
#include <QPainter>
#include <QRegularExpression>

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

QString codeHtml(std::string_view message) {
    const QString style = QString("font-family: \"%1\"; color: %2")
                              .arg(theme::monospace().family(), theme::colour(Colour::Definition).name());
    QString html;
    bool isCode = false;
    for (const QString& part : qs(message).split('`')) {
        html += isCode ? "<span style='" + style + "'>" + part.toHtmlEscaped() + "</span>" : part.toHtmlEscaped();
        isCode = !isCode;
    }
    return html;
}

QString inWindowTerms(QString message) {
    static const std::pair<QRegularExpression, QString> terms[] = {
        {QRegularExpression(R"( \(`tfscope doctor` lists them\))"), ""},
        {QRegularExpression("(Name an interpreter that has it|[Cc]hoose another) with --python"),
         R"(\1 under Python in the toolbar)"},
        {QRegularExpression("^Name an interpreter|(?<=\\. )Name an interpreter"), "Choose an environment"},
        {QRegularExpression("a --python that"), "an environment that"},
        {QRegularExpression(",? with `?--backend tensorflow`?(?=\\.)"), ""},
        {QRegularExpression("`?--backend tensorflow`?"), "the TensorFlow backend"},
        {QRegularExpression("`?--backend embedded`?"), "the Embedded backend"},
        {QRegularExpression("leave out --device gpu"), "choose that under Device"},
        {QRegularExpression("`?--device cpu`?"), "the choice of CPU under Device"},
        {QRegularExpression("(with )?`?--op-timing all`?"), "time every call, under Options"},
        {QRegularExpression("^--include "), "Under Options, your own package "},
        {QRegularExpression("`--no-watch` is on"), "watching is turned off under Options"},
        {QRegularExpression("`--no-children` is on"), "recording them is turned off under Options"},
        {QRegularExpression("leave out `--no-children`"), "turn that on under Options"},
    };
    for (const auto& [flag, control] : terms)
        message.replace(flag, control);
    return message;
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

QLabel* codeLabel(const QString& message, TextStyle style) {
    if (!message.contains('`'))
        return plainLabel(message, style);
    QLabel* label = plainLabel({}, style);
    label->setTextFormat(Qt::RichText);
    const auto fill = [label, text = message.toStdString()] { label->setText(codeHtml(text)); };
    QObject::connect(&Theme::instance(), &Theme::changed, label, fill);
    fill();
    return label;
}

QLabel* elidedLabel(TextStyle style) {
    auto* label = new ElidedLabel;
    styleLabel(label, style);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    return label;
}

} // namespace tfscope::views
