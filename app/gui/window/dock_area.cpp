#include "window/dock_area.h"

#include "common/theme.h"

#include <QApplication>
#include <QDockWidget>
#include <QLayout>
#include <QPainter>
#include <QTabBar>

namespace tfscope::gui {
namespace {

using views::Area;

/// Looks like a single tab. A dock that is one of several tabs needs no title, and gets just the line under them.
class DockTitle : public QWidget {
public:
    using QWidget::QWidget;

    void setTabbed(bool tabbed) {
        if (std::exchange(m_tabbed, tabbed) != tabbed)
            updateGeometry();
    }

    QSize sizeHint() const override { return {40, m_tabbed ? 1 : fontMetrics().height() + 13}; }
    QSize minimumSizeHint() const override { return sizeHint(); }

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        painter.fillRect(0, height() - 1, width(), 1, views::theme::colour(views::Colour::Border));
        if (!m_tabbed)
            painter.drawText(rect().adjusted(11, 0, 0, -1), Qt::AlignVCenter, parentWidget()->windowTitle());
    }

private:
    bool m_tabbed = false;
};

bool isInSight(const QDockWidget* dock) {
    return dock->isVisible() && !dock->visibleRegion().isEmpty();
}

} // namespace

DockArea::DockArea(views::Workbench& bench) : m_bench(bench) {
    setWindowFlags(Qt::Widget);
    setDockOptions(AllowNestedDocks | AllowTabbedDocks | GroupedDragging);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    for (const views::View& view : bench.views()) {
        if (view.area == Area::Start)
            continue;
        auto* dock = new QDockWidget(view.title, this);
        dock->setObjectName(view.name);
        dock->setTitleBarWidget(new DockTitle(dock));
        dock->setWidget(view.widget);
        connect(dock, &QDockWidget::windowTitleChanged, dock->titleBarWidget(), qOverload<>(&QWidget::update));
        m_docks[view.name] = dock;
    }
    resetLayout();

    connect(&bench, &views::Workbench::viewRequested, this, &DockArea::showView);
    connect(&bench, &views::Workbench::badgeChanged, this, [this](const QString& name, const QString& badge) {
        const auto view = std::ranges::find(m_bench.views(), name, &views::View::name);
        if (QDockWidget* dock = m_docks.value(name))
            dock->setWindowTitle(badge.isEmpty() ? view->title : QString("%1 (%2)").arg(view->title, badge));
    });
}

QDockWidget* DockArea::firstDockOf(Area area) const {
    const auto view = std::ranges::find(m_bench.views(), area, &views::View::area);
    return view == m_bench.views().end() ? nullptr : m_docks.value(view->name);
}

void DockArea::resetLayout() {
    for (QDockWidget* dock : std::as_const(m_docks)) {
        dock->setFloating(false);
        removeDockWidget(dock);
    }
    QDockWidget* source = firstDockOf(Area::Source);
    QDockWidget* bottom = firstDockOf(Area::Bottom);
    QList<QDockWidget*> row;
    QList<int> widths;
    for (const auto& [area, share] :
         {std::pair(Area::Left, 0.15), {Area::Source, 0.31}, {Area::Centre, 0.36}, {Area::Right, 0.18}}) {
        QDockWidget* dock = firstDockOf(area);
        if (!dock)
            continue;
        if (row.isEmpty()) {
            addDockWidget(Qt::LeftDockWidgetArea, dock);
            splitDockWidget(dock, bottom, Qt::Vertical);
        } else {
            splitDockWidget(row.last(), dock, Qt::Horizontal);
        }
        row << dock;
        widths << int(share * width());
    }
    if (QDockWidget* below = firstDockOf(Area::BelowSource))
        splitDockWidget(source, below, Qt::Vertical);

    for (const views::View& view : m_bench.views()) {
        QDockWidget* dock = m_docks.value(view.name);
        if (dock && dock != firstDockOf(view.area))
            tabifyDockWidget(firstDockOf(view.area), dock);
        if (dock)
            dock->setVisible(!view.hidden);
    }
    for (QDockWidget* dock : row + QList{bottom})
        dock->raise();
    resizeDocks(row, widths, Qt::Horizontal);
    resizeDocks({row.first(), bottom}, {height() * 66 / 100, height() * 34 / 100}, Qt::Vertical);
    updateTitleBars();
}

void DockArea::setGraphOnly(bool only) {
    if (std::exchange(m_graphOnly, only) == only)
        return;
    if (!only) {
        restoreState(m_savedState);
        return;
    }
    m_savedState = saveState();
    for (QDockWidget* dock : std::as_const(m_docks))
        dock->setVisible(dock->objectName() == "graph" || dock->objectName() == "inspector");
    resizeDocks({m_docks["graph"], m_docks["inspector"]}, {width() * 78 / 100, width() * 22 / 100}, Qt::Horizontal);
}

void DockArea::arrangeOnce() {
    if (std::exchange(m_arranged, true))
        return;
    resetLayout();
    if (!m_savedState.isEmpty() && restoreState(m_savedState)) {
        for (const views::View& view : m_bench.views()) {
            if (QDockWidget* dock = m_docks.value(view.name))
                dock->setVisible(!view.hidden);
        }
    }
}

bool DockArea::event(QEvent* event) {
    const bool handled = QMainWindow::event(event);
    if (event->type() == QEvent::Show)
        arrangeOnce();
    if (event->type() == QEvent::LayoutRequest || event->type() == QEvent::Show)
        updateTitleBars();
    return handled;
}

void DockArea::updateTitleBars() {
    for (QDockWidget* dock : std::as_const(m_docks)) {
        const bool tabbed =
            std::ranges::any_of(tabifiedDockWidgets(dock), [](QWidget* tab) { return !tab->isHidden(); });
        static_cast<DockTitle*>(dock->titleBarWidget())->setTabbed(tabbed);
    }
    for (QTabBar* tabs : findChildren<QTabBar*>(Qt::FindDirectChildrenOnly))
        tabs->setElideMode(Qt::ElideNone);
}

void DockArea::showView(const QString& name, bool visible) {
    if (QDockWidget* dock = m_docks.value(name)) {
        dock->setVisible(visible);
        // Its tab exists only once the layout has seen it.
        layout()->activate();
        if (visible)
            dock->raise();
        updateTitleBars();
    }
}

void DockArea::enlargeView(const QString& name) {
    const auto view = std::ranges::find(m_bench.views(), name, &views::View::name);
    if (view == m_bench.views().end())
        return;
    showView(name, true);
    if (view->area == Area::Bottom)
        resizeDocks({firstDockOf(Area::Source), m_docks[name]}, {height() / 2, height() / 2}, Qt::Vertical);
}

void DockArea::cycleFocus(int direction) {
    QList<QDockWidget*> docks = m_docks.values();
    docks.removeIf([](const QDockWidget* dock) { return !isInSight(dock); });
    if (docks.isEmpty())
        return;
    const auto position = [](const QDockWidget* dock) { return std::pair(dock->geometry().bottom(), dock->x()); };
    std::ranges::sort(docks, {}, position);
    const auto focused =
        std::ranges::find_if(docks, [](QWidget* dock) { return dock->isAncestorOf(QApplication::focusWidget()); });
    const qsizetype next =
        focused == docks.end() ? 0 : (focused - docks.begin() + direction + docks.size()) % docks.size();
    docks[next]->widget()->setFocus(Qt::TabFocusReason);
}

} // namespace tfscope::gui
