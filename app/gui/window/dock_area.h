#pragma once

#include "common/workbench.h"

#include <QMainWindow>
#include <QMap>

namespace tfscope::gui {

/// The views, each in a dock that can be dragged by its tab.
class DockArea : public QMainWindow {
public:
    explicit DockArea(views::Workbench& bench);

    void showView(const QString& name, bool visible);
    /// Gives more room to a view that has little by default.
    void enlargeView(const QString& name);
    void resetLayout();
    /// For a graph with no script or session, of which the other views have nothing to say.
    void setGraphOnly(bool only);
    /// Takes effect when the area is first shown.
    void restoreLater(const QByteArray& state) { m_savedState = state; }
    QByteArray state() const { return m_arranged && !m_graphOnly ? saveState() : m_savedState; }
    /// Moves the keyboard focus to the next or previous view in sight.
    void cycleFocus(int direction);

    QMenu* createPopupMenu() override { return nullptr; }

protected:
    bool event(QEvent* event) override;

private:
    void arrangeOnce();
    QDockWidget* firstDockOf(views::Area area) const;
    void updateTitleBars();

    views::Workbench& m_bench;
    QMap<QString, QDockWidget*> m_docks;
    QByteArray m_savedState;
    bool m_arranged = false;
    bool m_graphOnly = false;
};

} // namespace tfscope::gui
