#include "window/page_area.h"

#include "common/theme.h"
#include "window/page_list.h"
#include "window/side_pane.h"

#include <QHBoxLayout>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>

namespace tfscope::gui {
namespace {

using views::Area;

constexpr std::array allPanes{PageArea::Page, PageArea::Source, PageArea::Details};

PageArea::Pane paneOfArea(Area area) {
    return area == Area::Page ? PageArea::Page : area == Area::Source ? PageArea::Source : PageArea::Details;
}

} // namespace

PageArea::PageArea(views::Workbench& bench, QWidget* parent)
    : QWidget(parent), m_bench(bench), m_list(new PageList(bench.views())), m_pages(new QStackedWidget),
      m_source(new SidePane(bench.views(), Area::Source)), m_details(new SidePane(bench.views(), Area::Details)),
      m_side(new QSplitter(Qt::Vertical)), m_columns(new QSplitter) {
    // From the outside in: a new parent restyles all that a widget already holds.
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_list);
    layout->addWidget(m_columns, 1);
    m_columns->addWidget(m_pages);
    for (const views::View& view : bench.views()) {
        if (view.area == Area::Page)
            m_pages->addWidget(view.widget);
    }
    m_pages->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_pages->setMinimumWidth(240);
    m_columns->addWidget(m_side);
    m_side->addWidget(m_source);
    m_side->addWidget(m_details);
    m_columns->setStretchFactor(0, 1);
    for (QSplitter* splitter : {m_side, m_columns}) {
        splitter->setChildrenCollapsible(false);
        splitter->setHandleWidth(1);
    }

    connectPane(Source);
    connectPane(Details);
    connect(m_list, &PageList::chosen, this, &PageArea::goTo);
    connect(m_list, &PageList::doubleClicked, this, [this] { toggleFill(Page); });
    connect(m_columns, &QSplitter::splitterMoved, this, [this] { m_sideWidth = m_side->width(); });
    connect(m_side, &QSplitter::splitterMoved, this,
            [this] { m_sourceShare = double(m_source->height()) / m_side->height(); });
    connect(&bench, &views::Workbench::viewRequested, this, &PageArea::showView);
    connect(&bench, &views::Workbench::badgeChanged, this, [this](const QString& name, const QString& badge) {
        m_list->setBadge(name, badge);
        m_source->setBadge(name, badge);
        m_details->setBadge(name, badge);
    });
    showView("overview", true);
}

void PageArea::connectPane(Pane pane) {
    const SidePane* widget = pane == Source ? m_source : m_details;
    connect(widget, &SidePane::tabClicked, this, [this, pane] { focus(pane); });
    connect(widget, &SidePane::fillClicked, this, [this, pane] { toggleFill(pane); });
    connect(widget, &SidePane::collapseClicked, this, [this, pane] { setShown(pane, false); });
}

QWidget* PageArea::widgetOf(Pane pane) const {
    return std::array<QWidget*, 3>{m_pages, m_source, m_details}.at(pane);
}

void PageArea::showView(const QString& name, bool visible) {
    const auto view = std::ranges::find(m_bench.views(), name, &views::View::name);
    if (view == m_bench.views().end() || view->area == Area::Start)
        return;
    const Pane pane = paneOfArea(view->area);
    if (pane == Page)
        m_list->setListed(name, visible);
    if (pane != Page) {
        (pane == Source ? m_source : m_details)->showView(name, visible);
    } else if (visible && m_page != name) {
        const bool hadFocus = m_pages->isAncestorOf(window()->focusWidget());
        m_page = name;
        if (hadFocus)
            m_pages->setFocus();
        m_pages->setCurrentWidget(view->widget);
        if (hadFocus)
            focus(Page);
        emit pageTurned();
    } else if (!visible && m_page == name) {
        showView("overview", true);
    }
    if (visible)
        setShown(pane, true);
}

void PageArea::goTo(const QString& name) {
    const auto view = std::ranges::find(m_bench.views(), name, &views::View::name);
    if (view == m_bench.views().end() || view->area == Area::Start)
        return;
    showView(name, true);
    focus(paneOfArea(view->area));
}

void PageArea::turnPage(int direction) {
    goTo(m_list->neighbourOf(m_page, direction));
}

void PageArea::focus(Pane pane) {
    // A view that shows only a message takes no focus, which must still leave the pane that had it.
    widgetOf(pane)->setFocus();
    QWidget* view = pane == Page ? m_pages->currentWidget() : (pane == Source ? m_source : m_details)->currentView();
    // For any other reason, a table would choose its first row, and so change the selection.
    view->setFocus(Qt::MouseFocusReason);
}

PageArea::Pane PageArea::focusedPane() const {
    const QWidget* focused = window()->focusWidget();
    for (const Pane pane : allPanes) {
        if (widgetOf(pane)->isAncestorOf(focused))
            return pane;
    }
    return m_filling.value_or(Page);
}

void PageArea::cycleFocus(int direction) {
    int next = focusedPane();
    for (size_t tried = 0; tried < allPanes.size(); ++tried) {
        next = (next + direction + int(allPanes.size())) % int(allPanes.size());
        if (shows(Pane(next)))
            return focus(Pane(next));
    }
}

bool PageArea::shows(Pane pane) const {
    return m_filling ? pane == m_filling : !m_collapsed.at(pane) && !(m_graphOnly && pane == Source);
}

void PageArea::setShown(Pane pane, bool shown) {
    if (shows(pane) != shown) {
        m_filling.reset();
        m_collapsed.at(pane) = !shown;
    }
    if (std::ranges::none_of(allPanes, [this](Pane each) { return shows(each); }))
        m_collapsed = pane == Page ? std::array{true, false, false} : std::array{false, true, true};
    arrange();
}

void PageArea::toggleSide() {
    const bool hide = shows(Source) || shows(Details);
    m_filling.reset();
    m_collapsed = {false, hide, hide};
    arrange();
}

void PageArea::fill(std::optional<Pane> pane) {
    m_filling = pane;
    arrange();
}

int PageArea::defaultSideWidth() const {
    constexpr int leastSide = 300;
    // With this, a page has three fifths of a window of 1366 by 768.
    constexpr int leastPage = 938;
    constexpr int sourceMargins = 112;
    const double column = QFontMetricsF(views::theme::monospace()).horizontalAdvance(QString(100, 'm')) / 100;
    const int spare = width() - m_list->width() - leastPage;
    return m_graphOnly ? leastSide
                       : std::clamp(spare, leastSide, std::max(leastSide, int(100 * column) + sourceMargins));
}

void PageArea::arrange() {
    constexpr double defaultSourceShare = 0.56;
    const Pane focused = focusedPane();
    for (const Pane pane : allPanes)
        widgetOf(pane)->setVisible(shows(pane));
    m_side->setVisible(shows(Source) || shows(Details));
    const int room = width() - (m_graphOnly ? 0 : m_list->width()) - 1;
    const int side = std::min(m_sideWidth ? m_sideWidth : defaultSideWidth(), room - m_pages->minimumWidth());
    m_columns->setSizes({room - side, side});
    const int source = int(height() * (m_sourceShare > 0 ? m_sourceShare : defaultSourceShare));
    m_side->setSizes({source, height() - source});
    m_list->setCurrent(shows(Page) ? m_page : QString());
    m_source->setFilling(m_filling == Source);
    m_details->setFilling(m_filling == Details);
    if (!shows(focused) && isVisible())
        focus(*std::ranges::find_if(allPanes, [this](Pane pane) { return shows(pane); }));
    emit arranged();
}

void PageArea::resizeEvent(QResizeEvent*) {
    arrange();
}

void PageArea::resetLayout() {
    m_collapsed = {};
    m_sideWidth = 0;
    m_sourceShare = 0;
    fill(std::nullopt);
}

void PageArea::beginFile(bool graphOnly) {
    m_graphOnly = graphOnly;
    m_filling.reset();
    m_list->setVisible(!graphOnly);
    for (const views::View& view : m_bench.views()) {
        if (view.hidden)
            showView(view.name, false);
    }
    showView(graphOnly ? "graph" : "overview", true);
}

void PageArea::save(QSettings& settings) const {
    settings.setValue("layout/sideWidth", m_sideWidth);
    settings.setValue("layout/sourceShare", m_sourceShare);
    settings.setValue("layout/sourceCollapsed", m_collapsed[Source]);
    settings.setValue("layout/detailsCollapsed", m_collapsed[Details]);
}

void PageArea::restore(const QSettings& settings) {
    m_sideWidth = std::max(0, settings.value("layout/sideWidth").toInt());
    m_sourceShare = std::clamp(settings.value("layout/sourceShare").toDouble(), 0.0, 1.0);
    m_collapsed = {false, settings.value("layout/sourceCollapsed").toBool(),
                   settings.value("layout/detailsCollapsed").toBool()};
    arrange();
}

} // namespace tfscope::gui
