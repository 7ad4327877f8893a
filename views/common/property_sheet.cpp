#include "common/property_sheet.h"

#include "common/theme.h"

#include <QAbstractTextDocumentLayout>
#include <QMimeData>
#include <QRegularExpression>
#include <QTextDocumentFragment>
#include <QWheelEvent>
#include <QtMath>

namespace tfscope::views {
namespace {

QString sheetText(const QString& text) {
    constexpr int longest = 20000;
    return (text.size() > longest ? text.left(longest) + "…" : text).toHtmlEscaped();
}

constexpr QChar mayBreak(0x200B);

/// As `sheetText`, but a long name wraps between its parts, instead of in the middle of one.
QString wrappingText(const QString& text) {
    static const QRegularExpression longName(R"(\S{20,})");
    static const QRegularExpression joint("(?<=[_./:])(?=[A-Za-z])|(?<=[a-z])(?=[A-Z])");
    QString marked;
    qsizetype done = 0;
    for (const QRegularExpressionMatch& name : longName.globalMatch(text)) {
        marked += text.mid(done, name.capturedStart() - done) + name.captured().replace(joint, mayBreak);
        done = name.capturedEnd();
    }
    return sheetText(marked + text.mid(done));
}

QString sheetStyle() {
    return QString("p { margin: 4px 0; white-space: pre-wrap } td { padding: 2px 0; white-space: pre-wrap }"
                   "a { color: %1; text-decoration: none } .muted { color: %2 }"
                   ".code { font-family: '%3'; background: %4; padding: 6px }")
        .arg(theme::colour(Colour::Accent).name(), theme::colour(Colour::Muted).name(), theme::monospace().family(),
             theme::colour(Colour::Raised).name());
}

} // namespace

PropertySheet::PropertySheet(QWidget* parent) : QTextBrowser(parent) {
    setFrameShape(QFrame::NoFrame);
    setOpenLinks(false);
    setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    document()->setDocumentMargin(0);
    document()->setDefaultStyleSheet(sheetStyle());
    connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
            [this](const QSizeF& size) { setFixedHeight(qCeil(size.height()) + 2); });
    connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& url) {
        // A copy, since following the link may fill the sheet anew.
        const auto links = m_links;
        if (const size_t index = url.path().toUInt(); index < links.size())
            links[index]();
    });
    connect(&Theme::instance(), &Theme::changed, this, [this] {
        document()->setDefaultStyleSheet(sheetStyle());
        setHtml(m_shown);
    });
}

void PropertySheet::begin() {
    m_html.clear();
    m_links.clear();
    m_inTable = false;
}

void PropertySheet::addTitle(const QString& kind, const QString& name) {
    addBlock("<p class=muted style='margin:0; font-size:small'>" + sheetText(kind.toUpper()) +
             "</p><p style='margin:1px 0 6px 0; font-size:large; font-weight:600'>" + wrappingText(name) + "</p>");
}

void PropertySheet::addHeading(const QString& text) {
    addBlock("<p style='margin:12px 0 3px 0; font-weight:600'>" + sheetText(text) + "</p>");
}

void PropertySheet::addRow(const QString& name, const QString& value, std::function<void()> onClick) {
    if (value.isEmpty())
        return;
    if (!m_inTable)
        m_html += "<table width=100% cellspacing=0 style='margin-top:3px'>";
    m_inTable = true;
    m_html += "<tr><td class=muted width=32% style='padding-right:6px'>" + wrappingText(name) + "</td><td width=68%>" +
              linked(value, std::move(onClick)) + "</td></tr>";
}

void PropertySheet::addParagraph(const QString& text, std::function<void()> onClick) {
    addBlock("<p>" + linked(text, std::move(onClick)) + "</p>");
}

void PropertySheet::addNote(const QString& text) {
    addBlock("<p class=muted>" + sheetText(text) + "</p>");
}

void PropertySheet::addCode(const QString& text) {
    addBlock("<table width=100% cellspacing=0><tr><td class=code>" + sheetText(text) + "</td></tr></table>");
}

void PropertySheet::end() {
    addBlock({});
    if (m_html != m_shown) {
        m_shown = m_html;
        setHtml(m_shown);
    }
}

QMimeData* PropertySheet::createMimeDataFromSelection() const {
    auto* data = new QMimeData;
    data->setText(textCursor().selection().toPlainText().remove(mayBreak));
    return data;
}

void PropertySheet::wheelEvent(QWheelEvent* event) {
    event->ignore();
}

void PropertySheet::addBlock(const QString& html) {
    if (m_inTable)
        m_html += "</table>";
    m_inTable = false;
    m_html += html;
}

QString PropertySheet::linked(const QString& text, std::function<void()> onClick) {
    if (!onClick)
        return wrappingText(text);
    m_links.push_back(std::move(onClick));
    return "<a href='link:" + QString::number(m_links.size() - 1) + "'>" + wrappingText(text) + "</a>";
}

} // namespace tfscope::views
