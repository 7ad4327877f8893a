#include "window/side_pane.h"

#include "common/theme.h"
#include "common/widgets.h"

#include <QHBoxLayout>
#include <QTabBar>
#include <QToolButton>

namespace tfscope::gui {

SidePane::SidePane(const std::vector<views::View>& views, views::Area area)
    : m_views(views), m_tabs(new QTabBar), m_stack(new QStackedWidget) {
    std::erase_if(m_views, [area](const views::View& view) { return view.area != area; });
    auto* header = new QWidget;
    header->setProperty("surface", "header");
    auto* row = new QHBoxLayout(header);
    row->setContentsMargins(0, 0, 3, 1);
    row->setSpacing(1);
    row->addWidget(m_tabs, 1);
    m_tabs->setExpanding(false);
    m_tabs->setFocusPolicy(Qt::TabFocus);
    for (const views::View& view : m_views) {
        m_tabs->setTabVisible(m_tabs->addTab(view.title), !view.hidden);
        m_stack->addWidget(view.widget);
        if (view.controls)
            row->addWidget(view.controls);
    }
    const auto addButton = [&](const QString& name, const QString& tooltip, void (SidePane::*signal)()) {
        auto* button = new QToolButton;
        button->setAccessibleName(name.arg(m_views.front().title));
        button->setToolTip(tooltip);
        button->setFocusPolicy(Qt::TabFocus);
        connect(button, &QToolButton::clicked, this, signal);
        row->addWidget(button);
        return button;
    };
    m_fill =
        addButton(tr("Fill the window with %1"), tr("Fill the window, or go back (Ctrl+M)"), &SidePane::fillClicked);
    addButton(tr("Collapse %1"), tr("Collapse (Ctrl+Shift+M)"), &SidePane::collapseClicked)
        ->setIcon(views::theme::icon("minus", views::Colour::Muted));
    setFilling(false);
    views::stacked({header, m_stack}, this);
    setFocusProxy(nullptr);
    setMinimumSize(160, 70);
    m_stack->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

    connect(m_tabs, &QTabBar::currentChanged, m_stack, &QStackedWidget::setCurrentIndex);
    connect(m_tabs, &QTabBar::tabBarDoubleClicked, this, &SidePane::fillClicked);
    connect(m_tabs, &QTabBar::tabBarClicked, this, [this](int index) {
        if (index >= 0)
            m_tabs->setCurrentIndex(index);
        emit tabClicked();
    });
}

int SidePane::indexOf(const QString& name) const {
    const auto found = std::ranges::find(m_views, name, &views::View::name);
    return found == m_views.end() ? -1 : int(found - m_views.begin());
}

void SidePane::showView(const QString& name, bool visible) {
    const int index = indexOf(name);
    if (!visible && m_tabs->currentIndex() == index)
        m_tabs->setCurrentIndex(0);
    m_tabs->setTabVisible(index, visible);
    if (visible)
        m_tabs->setCurrentIndex(index);
}

void SidePane::setBadge(const QString& name, const QString& badge) {
    if (const int index = indexOf(name); index >= 0)
        m_tabs->setTabText(index, (m_views[index].title + ' ' + badge).trimmed());
}

void SidePane::setFilling(bool filling) {
    m_fill->setIcon(views::theme::icon(filling ? "shrink" : "grow", views::Colour::Muted));
}

QWidget* SidePane::currentView() const {
    return m_stack->currentWidget();
}

} // namespace tfscope::gui
