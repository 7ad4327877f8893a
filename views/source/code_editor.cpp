#include "source/code_editor.h"

#include "common/theme.h"
#include "source/line_diff.h"
#include "source/python_highlighter.h"

#include <QScrollBar>
#include <QTextBlock>

namespace tfscope::views {
namespace {

QString indentOfLine(const QString& line) {
    return line.left(std::ranges::find_if_not(line, [](QChar c) { return c.isSpace(); }) - line.begin());
}

} // namespace

CodeEditor::CodeEditor(QWidget* parent) : QPlainTextEdit(parent) {
    setFont(theme::monospace());
    setLineWrapMode(NoWrap);
    setAcceptDrops(false); // A dropped file is for the window to open.
    setTabStopDistance(4 * fontMetrics().horizontalAdvance(' '));
    new PythonHighlighter(document());
    setLocked(true);
}

void CodeEditor::setLocked(bool locked) {
    setReadOnly(locked);
    if (locked)
        setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    viewport()->setCursor(locked ? Qt::ArrowCursor : Qt::IBeamCursor);
}

ScriptText CodeEditor::content() const {
    // toPlainText would turn a no-break space inside a string into a plain one.
    return {document()->toRawText().replace(QChar::ParagraphSeparator, '\n'), cells()};
}

std::vector<int> CodeEditor::cells() const {
    std::vector<int> firstLines;
    firstLines.reserve(m_cells.size());
    for (const QTextCursor& cell : m_cells)
        firstLines.push_back(cell.blockNumber() + 1);
    return firstLines;
}

void CodeEditor::load(const ScriptText& content) {
    setPlainText(content.text);
    setCells(content.cells);
}

void CodeEditor::setCells(const std::vector<int>& firstLines) {
    m_cells.clear();
    for (const int line : firstLines) {
        m_cells.emplace_back(document()->findBlockByNumber(std::clamp(line, 1, blockCount()) - 1));
        m_cells.back().setKeepPositionOnInsert(true);
    }
    viewport()->update();
}

void CodeEditor::replaceText(const QString& text) {
    const QStringList after = text.split('\n');
    const std::vector<LineHunk> hunks = diffLines(content().text.split('\n'), after);
    std::vector<int> firstLines = cells();
    const int scroll = verticalScrollBar()->value();

    QTextCursor cursor(document());
    cursor.beginEditBlock();
    // With an end on the last line too, every hunk is a run of whole lines.
    cursor.movePosition(QTextCursor::End);
    cursor.insertBlock();
    for (auto hunk = hunks.rbegin(); hunk != hunks.rend(); ++hunk) {
        cursor.setPosition(document()->findBlockByNumber(hunk->oldFirst).position());
        cursor.movePosition(QTextCursor::NextBlock, QTextCursor::KeepAnchor, hunk->oldCount);
        cursor.removeSelectedText();
        if (hunk->newCount > 0)
            cursor.insertText(after.mid(hunk->newFirst, hunk->newCount).join('\n') + '\n');
        for (int& line : firstLines) {
            if (line - 1 > hunk->oldFirst)
                line = std::max(hunk->oldFirst + 1, line + hunk->newCount - hunk->oldCount);
        }
    }
    cursor.movePosition(QTextCursor::End);
    cursor.deletePreviousChar();
    cursor.endEditBlock();
    setCells(firstLines);
    verticalScrollBar()->setValue(scroll);
}

void CodeEditor::goToLine(int line) {
    const QTextBlock block = document()->findBlockByNumber(line - 1);
    if (!block.isValid())
        return;
    const std::vector<VisibleLine> visible = visibleLines();
    const bool inSight = !visible.empty() && line >= visible.front().line && line < visible.back().line;
    if (line != cursorLine())
        setTextCursor(QTextCursor(block));
    if (!inSight)
        centerCursor();
}

std::vector<CodeEditor::VisibleLine> CodeEditor::visibleLines() const {
    std::vector<VisibleLine> lines;
    QTextBlock block = firstVisibleBlock();
    double top = blockBoundingGeometry(block).top() + contentOffset().y();
    for (; block.isValid() && top < viewport()->height(); block = block.next()) {
        const double height = blockBoundingRect(block).height();
        if (const int rows = block.layout()->lineCount(); rows > 0) {
            const QRectF last = block.layout()->lineAt(rows - 1).naturalTextRect();
            lines.push_back({block.blockNumber() + 1, QRectF(0, top, viewport()->width(), last.bottom()),
                             last.translated(contentOffset().x(), top)});
        }
        top += height;
    }
    return lines;
}

void CodeEditor::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (key == Qt::Key_Escape) {
        emit escapePressed();
    } else if (isReadOnly() && !event->text().isEmpty() && event->text().front().isLetterOrNumber()) {
        emit typedWhileLocked();
    } else if (!isReadOnly() && (key == Qt::Key_Tab || key == Qt::Key_Backtab) &&
               !(event->modifiers() & Qt::ControlModifier)) {
        if (key == Qt::Key_Tab && !textCursor().hasSelection())
            insertPlainText(indentUnit());
        else
            shiftLines(key == Qt::Key_Tab);
    } else if (!isReadOnly() && (key == Qt::Key_Return || key == Qt::Key_Enter)) {
        breakLine();
    } else {
        const int line = cursorLine();
        const int revision = document()->revision();
        QPlainTextEdit::keyPressEvent(event);
        if (line != cursorLine() && revision == document()->revision())
            emit lineChosen(cursorLine());
    }
}

void CodeEditor::mouseReleaseEvent(QMouseEvent* event) {
    QPlainTextEdit::mouseReleaseEvent(event);
    if (event->button() == Qt::LeftButton && !textCursor().hasSelection())
        emit lineChosen(cursorLine());
}

QString CodeEditor::indentUnit() const {
    for (QTextBlock block = document()->begin(); block.next().isValid(); block = block.next()) {
        QString indent = indentOfLine(block.next().text());
        if (block.text().endsWith(':') && indentOfLine(block.text()).isEmpty() && !indent.isEmpty())
            return indent;
    }
    return "    ";
}

void CodeEditor::shiftLines(bool right) {
    const QString unit = indentUnit();
    QTextCursor cursor = textCursor();
    const int last = document()->findBlock(cursor.selectionEnd() - (cursor.hasSelection() ? 1 : 0)).blockNumber();
    cursor.beginEditBlock();
    for (QTextBlock block = document()->findBlock(cursor.selectionStart());
         block.isValid() && block.blockNumber() <= last; block = block.next()) {
        cursor.setPosition(block.position());
        if (right && block.length() > 1) {
            cursor.insertText(unit);
        } else if (!right) {
            const int count = int(std::min(unit.size(), indentOfLine(block.text()).size()));
            cursor.setPosition(block.position() + count, QTextCursor::KeepAnchor);
            cursor.removeSelectedText();
        }
    }
    cursor.endEditBlock();
}

void CodeEditor::breakLine() {
    const QString before = textCursor().block().text().left(textCursor().positionInBlock());
    insertPlainText('\n' + indentOfLine(before) + (before.trimmed().endsWith(':') ? indentUnit() : QString()));
}

} // namespace tfscope::views
