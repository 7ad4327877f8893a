#include "window/view_commands.h"

#include "common/theme.h"
#include "window/page_area.h"

#include <QAction>

namespace tfscope::gui {
namespace {

class LayoutCommands {
public:
    LayoutCommands(views::Workbench& bench, PageArea& area) : m_bench(bench), m_area(area) {}

    void addViews() const {
        const QMap<QString, QString> lettered{{"console", "Ctrl+J"}, {"inspector", "Ctrl+I"}, {"source", "Ctrl+U"}};
        int pages = 0;
        for (const views::View& view : m_bench.views()) {
            if (view.hidden || view.area == views::Area::Start)
                continue;
            const bool isPage = view.area == views::Area::Page;
            pages += isPage;
            const QString numbered = isPage && pages <= 10 ? QString("Ctrl+%1").arg(pages % 10) : QString();
            add(view.title, lettered.value(view.name, numbered), isPage ? pages : 100,
                [name = view.name](PageArea& area) { area.goTo(name); });
        }
        add(QObject::tr("Next Page"), "Ctrl+PgDown", 600, [](PageArea& area) { area.turnPage(1); });
        add(QObject::tr("Previous Page"), "Ctrl+PgUp", 600, [](PageArea& area) { area.turnPage(-1); });
        add(QObject::tr("&Next Pane"), "F6", 600, [](PageArea& area) { area.cycleFocus(1); });
        add(QObject::tr("&Previous Pane"), "Shift+F6", 600, [](PageArea& area) { area.cycleFocus(-1); });
    }

    void addPanes() const {
        add(QObject::tr("&Fill the Window with This Pane"), "Ctrl+M", 700,
            [](PageArea& area) { area.toggleFill(area.focusedPane()); });
        add(QObject::tr("&Collapse This Pane"), "Ctrl+Shift+M", 700,
            [](PageArea& area) { area.setShown(area.focusedPane(), false); });
        add(QObject::tr("&Hide or Show the Source and Inspector"), "Ctrl+B", 700,
            [](PageArea& area) { area.toggleSide(); });
        add(QObject::tr("&Reset Layout"), {}, 700, [](PageArea& area) { area.resetLayout(); });
        addSwitch(
            QObject::tr("Fill the Window with the Page"), "grow",
            [](const PageArea& area) { return area.filling() == PageArea::Page; },
            [](PageArea& area) { area.toggleFill(PageArea::Page); });
        for (const auto& [pane, text, icon] : {std::tuple{PageArea::Page, QObject::tr("Show the Page"), "pane-page"},
                                               {PageArea::Source, QObject::tr("Show the Source"), "pane-source"},
                                               {PageArea::Details, QObject::tr("Show the Inspector"), "pane-details"}})
            addSwitch(
                text, icon, [which = pane](const PageArea& area) { return area.shows(which); },
                [which = pane](PageArea& area) { area.setShown(which, !area.shows(which)); });
    }

private:
    QAction* add(const QString& text, const QString& keys, int order, const std::function<void(PageArea&)>& act,
                 bool toolbar = false) const {
        auto* action = new QAction(text, &m_area);
        action->setShortcut(QKeySequence(keys));
        action->setEnabled(false);
        QObject::connect(action, &QAction::triggered, &m_area, [&area = m_area, act] { act(area); });
        QObject::connect(&m_bench, &views::Workbench::opened, action,
                         [&bench = m_bench, action] { action->setEnabled(!bench.path().isEmpty()); });
        m_bench.addCommand({action, views::Menu::View, order, toolbar});
        return action;
    }

    void addSwitch(const QString& text, const QString& icon, const std::function<bool(const PageArea&)>& isOn,
                   const std::function<void(PageArea&)>& toggle) const {
        QAction* action = add(text, {}, 800, toggle, true);
        action->setIcon(views::theme::icon(icon, views::Colour::Muted));
        action->setIconVisibleInMenu(false);
        action->setCheckable(true);
        QObject::connect(&m_area, &PageArea::arranged, action,
                         [&area = m_area, action, isOn] { action->setChecked(isOn(area)); });
    }

    views::Workbench& m_bench;
    PageArea& m_area;
};

} // namespace

void addLayoutCommands(views::Workbench& bench, PageArea& area) {
    const LayoutCommands commands(bench, area);
    commands.addViews();
    commands.addPanes();
}

} // namespace tfscope::gui
