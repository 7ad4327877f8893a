#pragma once

#include "common/source_marks.h"
#include "source/code_editor.h"

namespace tfscope::views {

/// All that is drawn on and beside one line.
struct LineDecoration {
    std::vector<LineMark> marks; ///< The highest priority first.
    std::optional<LineHeat> heat;
    bool breakpoint = false;
    bool executing = false;
    bool selected = false;
};

/// An editor with a margin for line numbers, breakpoints, time and marks.
class MarkedEditor : public CodeEditor {
    Q_OBJECT

public:
    explicit MarkedEditor(QWidget* parent = nullptr);

    void setDecorations(std::map<int, LineDecoration> decorations);
    const std::map<int, LineDecoration>& decorations() const { return m_decorations; }

signals:
    void breakpointClicked(int line);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void layOutMargin();
    void paintMargin();
    void clickMargin(const QPoint& point);
    QString marginTooltip(const QPoint& point) const;
    int lineAt(const QPoint& point) const;
    const LineDecoration& decorationOf(int line) const;

    QWidget* m_margin;
    std::map<int, LineDecoration> m_decorations;
    int m_heatWidth = 0;
    int m_numberWidth = 0;
};

} // namespace tfscope::views
