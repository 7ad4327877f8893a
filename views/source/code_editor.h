#pragma once

#include "source/script_file.h"

#include <QPlainTextEdit>

namespace tfscope::views {

/// A Python editor: highlighting, indentation, and the cells of a notebook.
class CodeEditor : public QPlainTextEdit {
    Q_OBJECT

public:
    explicit CodeEditor(QWidget* parent = nullptr);

    /// It starts locked. The cursor still moves then.
    void setLocked(bool locked);

    ScriptText content() const;
    std::vector<int> cells() const;
    /// Starts anew, with nothing to undo.
    void load(const ScriptText& content);
    /// Edits only the lines that differ, as one step to undo. Cells move with their lines.
    void replaceText(const QString& text);
    void setCells(const std::vector<int>& firstLines);

    int cursorLine() const { return textCursor().blockNumber() + 1; }
    /// Moves the cursor there, and scrolls if the line is out of sight.
    void goToLine(int line);

    struct VisibleLine {
        int line = 0;
        QRectF rect;    ///< In the viewport.
        QRectF lastRow; ///< Its text, or the last row of that when it wraps.
    };
    std::vector<VisibleLine> visibleLines() const;

signals:
    /// By a click or a key.
    void lineChosen(int line);
    void typedWhileLocked();
    void escapePressed();

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    QString indentUnit() const;
    void shiftLines(bool right);
    void breakLine();

    std::vector<QTextCursor> m_cells;
};

} // namespace tfscope::views
