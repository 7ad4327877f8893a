#pragma once

#include "common/workbench.h"

#include <QWidget>

class QStackedWidget;
class QTabBar;
class QToolButton;

namespace tfscope::gui {

/// The views of one area as tabs, with buttons that make the pane fill the window or collapse.
class SidePane : public QWidget {
    Q_OBJECT

public:
    SidePane(const std::vector<views::View>& views, views::Area area);

    void showView(const QString& name, bool visible);
    void setBadge(const QString& name, const QString& badge);
    void setFilling(bool filling);
    QWidget* currentView() const;

signals:
    void tabClicked();
    void fillClicked();
    void collapseClicked();

private:
    int indexOf(const QString& name) const;

    std::vector<views::View> m_views;
    QTabBar* m_tabs;
    QStackedWidget* m_stack;
    QToolButton* m_fill = nullptr;
};

} // namespace tfscope::gui
