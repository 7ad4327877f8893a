#include "window/command_bars.h"

#include "common/theme.h"
#include "common/workbench.h"

#include <QMainWindow>
#include <QMenuBar>
#include <QToolBar>
#include <QToolButton>

namespace tfscope::gui {
namespace {

using views::Command;
using views::Menu;

/// Adds the commands to a menu or toolbar, with a separator between hundreds.
template <class Bar, class Wanted>
void addCommands(Bar* bar, const std::vector<Command>& commands, Wanted wanted) {
    int group = -1;
    for (const Command& command : commands) {
        if (!wanted(command))
            continue;
        if (std::exchange(group, command.order / 100) != group && !bar->actions().isEmpty())
            bar->addSeparator();
        bar->addAction(command.action);
    }
}

void dressToolButton(QToolBar* toolbar, QAction* action) {
    auto* button = qobject_cast<QToolButton*>(toolbar->widgetForAction(action));
    if (!button)
        return;
    button->setFocusPolicy(Qt::TabFocus);
    if (action->menu() && action->menu()->menuAction() == action)
        button->setPopupMode(QToolButton::InstantPopup);
    if (!action->shortcut().isEmpty() && !action->toolTip().contains('('))
        action->setToolTip(
            QString("%1 (%2)").arg(action->toolTip(), action->shortcut().toString(QKeySequence::NativeText)));
}

} // namespace

void buildCommandBars(QMainWindow& window, const views::Workbench& bench) {
    auto* exports = new QMenu(QMenu::tr("E&xport"), &window);
    exports->setObjectName("exportMenu");
    exports->setIcon(views::theme::icon("export"));
    addCommands(exports, bench.commands(), [](const Command& command) { return command.menu == Menu::Export; });
    std::vector<Command> commands = bench.commands();
    const Command exporting{exports->menuAction(), Menu::File, 190};
    commands.insert(std::ranges::upper_bound(commands, exporting.order, {}, &Command::order), exporting);

    const std::pair<Menu, QString> titles[] = {{Menu::File, QMenu::tr("&File")}, {Menu::Edit, QMenu::tr("&Edit")},
                                               {Menu::View, QMenu::tr("&View")}, {Menu::Run, QMenu::tr("&Run")},
                                               {Menu::Step, QMenu::tr("&Step")}, {Menu::Help, QMenu::tr("&Help")}};
    for (const auto& [menu, title] : titles)
        addCommands(window.menuBar()->addMenu(title), commands,
                    [wanted = menu](const Command& command) { return command.menu == wanted; });

    QToolBar* toolbar = window.addToolBar(QMenu::tr("Toolbar"));
    toolbar->setObjectName("toolbar");
    toolbar->setMovable(false);
    toolbar->setIconSize({16, 16});
    toolbar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    toolbar->toggleViewAction()->setVisible(false);
    addCommands(toolbar, commands,
                [](const Command& command) { return command.toolbar && command.menu != Menu::View; });
    auto* spacer = new QWidget;
    spacer->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    toolbar->addWidget(spacer);
    for (const Command& command : commands) {
        if (command.toolbar && command.menu == Menu::View) {
            toolbar->addAction(command.action);
            static_cast<QToolButton*>(toolbar->widgetForAction(command.action))
                ->setToolButtonStyle(Qt::ToolButtonIconOnly);
        }
    }
    toolbar->addSeparator();
    toolbar->addAction(exports->menuAction());
    for (QAction* action : toolbar->actions())
        dressToolButton(toolbar, action);
}

} // namespace tfscope::gui
