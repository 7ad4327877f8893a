#include "source/marked_editor.h"

#include "common/text.h"

#include <QHelpEvent>
#include <QPainter>
#include <QTextBlock>
#include <QToolTip>

namespace tfscope::views {
namespace {

constexpr int markColumnWidth = 20;

QColor lineBackground(const LineDecoration& decoration) {
    if (decoration.executing)
        return theme::tint(Colour::Warning, 0.25);
    for (const LineMark& mark : decoration.marks) {
        if (mark.tintsLine)
            return theme::tint(mark.colour, decoration.selected ? 0.2 : 0.1);
    }
    return decoration.selected ? theme::tint(Colour::Accent, 0.12) : QColor();
}

QFont noteFont(QFont font) {
    font.setPointSizeF(font.pointSizeF() * 0.88);
    return font;
}

} // namespace

MarkedEditor::MarkedEditor(QWidget* parent) : CodeEditor(parent), m_margin(new QWidget(this)) {
    m_margin->setObjectName("margin");
    m_margin->installEventFilter(this);
    connect(this, &QPlainTextEdit::blockCountChanged, this, &MarkedEditor::layOutMargin);
    connect(this, &QPlainTextEdit::updateRequest, m_margin, qOverload<>(&QWidget::update));
    // Notes follow the end of their line, which Qt's partial repaints know nothing of.
    connect(this, &QPlainTextEdit::textChanged, viewport(), qOverload<>(&QWidget::update));
    layOutMargin();
}

void MarkedEditor::setDecorations(std::map<int, LineDecoration> decorations) {
    m_decorations = std::move(decorations);
    layOutMargin();
    viewport()->update();
    m_margin->update();
}

const LineDecoration& MarkedEditor::decorationOf(int line) const {
    static const LineDecoration none;
    const auto found = m_decorations.find(line);
    return found == m_decorations.end() ? none : found->second;
}

void MarkedEditor::layOutMargin() {
    const QFontMetrics small(noteFont(m_margin->font()));
    m_heatWidth = 0;
    for (const auto& [line, decoration] : m_decorations) {
        if (decoration.heat)
            m_heatWidth = std::max(m_heatWidth, small.horizontalAdvance(decoration.heat->label) + 8);
    }
    m_numberWidth = 12 + fontMetrics().horizontalAdvance(QString::number(std::max(blockCount(), 10)));
    const int width = m_heatWidth + m_numberWidth + markColumnWidth;
    if (viewportMargins().left() != width)
        setViewportMargins(width, 0, 0, 0);
    m_margin->setGeometry(0, 0, width, height());
}

void MarkedEditor::resizeEvent(QResizeEvent* event) {
    CodeEditor::resizeEvent(event);
    layOutMargin();
}

void MarkedEditor::paintEvent(QPaintEvent* event) {
    const std::vector<int> firstLines = cells();
    QPainter painter(viewport());
    painter.setFont(noteFont(m_margin->font()));
    for (const VisibleLine& visible : visibleLines()) {
        const LineDecoration& decoration = decorationOf(visible.line);
        if (const QColor background = lineBackground(decoration); background.isValid())
            painter.fillRect(visible.rect, background);

        QRectF room = visible.lastRow;
        room.setLeft(std::max(0.0, room.right()) + 16);
        room.setRight(visible.rect.right() - 6);
        const auto cell = std::ranges::upper_bound(firstLines, visible.line);
        if (cell != firstLines.begin() && *std::prev(cell) == visible.line) {
            painter.fillRect(QRectF(visible.rect.topLeft(), QSizeF(width(), 1)), theme::colour(Colour::Border));
            const QString label = tr("cell %1").arg(cell - firstLines.begin());
            const int labelWidth = painter.fontMetrics().horizontalAdvance(label);
            painter.setPen(theme::colour(Colour::Muted));
            if (room.width() >= labelWidth)
                painter.drawText(room, Qt::AlignRight | Qt::AlignVCenter, label);
            room.adjust(0, 0, -labelWidth - 8, 0);
        }
        const auto noted = std::ranges::find_if(decoration.marks, [](const LineMark& m) { return !m.note.isEmpty(); });
        if (noted != decoration.marks.end() && room.width() > 48) {
            painter.setPen(theme::colour(noted->colour));
            painter.drawText(room, Qt::AlignVCenter | Qt::TextSingleLine,
                             painter.fontMetrics().elidedText(noted->note, Qt::ElideRight, int(room.width())));
        }
    }
    painter.end();
    CodeEditor::paintEvent(event);
}

void MarkedEditor::paintMargin() {
    const std::vector<int> firstLines = cells();
    QPainter painter(m_margin);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.fillRect(m_margin->rect(), theme::colour(Colour::Base));
    for (const VisibleLine& visible : visibleLines()) {
        const LineDecoration& decoration = decorationOf(visible.line);
        const auto column = [&](int left, int width) {
            return QRectF(left, visible.rect.top(), width, visible.lastRow.height());
        };
        if (const QColor background = lineBackground(decoration); background.isValid())
            painter.fillRect(column(0, m_margin->width()), background);
        if (decoration.heat) {
            painter.fillRect(column(0, m_heatWidth), theme::heat(decoration.heat->share));
            painter.setFont(noteFont(m_margin->font()));
            painter.setPen(theme::colour(Colour::Text));
            painter.drawText(column(0, m_heatWidth - 4), Qt::AlignRight | Qt::AlignVCenter, decoration.heat->label);
        }

        painter.setFont(font());
        if (decoration.breakpoint) {
            painter.setPen(Qt::NoPen);
            painter.setBrush(theme::colour(Colour::Error));
            painter.drawRoundedRect(column(m_heatWidth + 3, m_numberWidth - 3).adjusted(0, 0.5, 0, -0.5), 4, 4);
        }
        const Colour ink = visible.line == cursorLine() ? Colour::Text : Colour::Faint;
        painter.setPen(theme::colour(decoration.breakpoint ? Colour::Base : ink));
        const auto cell = std::ranges::upper_bound(firstLines, visible.line);
        const int number = visible.line - (cell == firstLines.begin() ? 0 : *std::prev(cell) - 1);
        painter.drawText(column(m_heatWidth, m_numberWidth - 3), Qt::AlignRight | Qt::AlignVCenter,
                         QString::number(number));

        const QRect markRect = column(m_heatWidth + m_numberWidth + 3, 14).toRect();
        if (decoration.executing)
            theme::icon("pointer", Colour::Warning).paint(&painter, markRect);
        else if (!decoration.marks.empty())
            theme::icon(decoration.marks.front().icon, decoration.marks.front().colour).paint(&painter, markRect);
    }
}

int MarkedEditor::lineAt(const QPoint& point) const {
    for (const VisibleLine& visible : visibleLines()) {
        if (point.y() >= visible.rect.top() && point.y() < visible.rect.bottom())
            return visible.line;
    }
    return 0;
}

void MarkedEditor::clickMargin(const QPoint& point) {
    const int line = lineAt(point);
    if (line == 0)
        return;
    const std::vector<LineMark> marks = decorationOf(line).marks;
    const bool onMark = point.x() >= m_heatWidth + m_numberWidth && !marks.empty();
    if (onMark && marks.front().activate)
        marks.front().activate();
    else if (onMark || point.x() < m_heatWidth)
        emit lineChosen(line);
    else
        emit breakpointClicked(line);
}

QString MarkedEditor::marginTooltip(const QPoint& point) const {
    const LineDecoration& decoration = decorationOf(lineAt(point));
    if (point.x() < m_heatWidth)
        return decoration.heat ? decoration.heat->tooltip : QString();
    QStringList texts;
    for (const LineMark& mark : decoration.marks)
        texts << mark.tooltip;
    if (decoration.breakpoint)
        texts << tr("Breakpoint: Step pauses when this line is traced.");
    return texts.join("\n\n");
}

bool MarkedEditor::eventFilter(QObject* watched, QEvent* event) {
    if (watched != m_margin)
        return CodeEditor::eventFilter(watched, event);
    switch (event->type()) {
    case QEvent::Paint: paintMargin(); return true;
    case QEvent::MouseButtonPress:
        if (const auto* press = static_cast<QMouseEvent*>(event); press->button() == Qt::LeftButton)
            clickMargin(press->pos());
        return true;
    case QEvent::ToolTip: {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), plainTooltip(marginTooltip(help->pos())), m_margin);
        return true;
    }
    case QEvent::Wheel: wheelEvent(static_cast<QWheelEvent*>(event)); return true;
    default: return false;
    }
}

} // namespace tfscope::views
