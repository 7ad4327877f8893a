#include "help/key_list.h"

#include "common/widgets.h"
#include "common/workbench.h"

#include <QAction>
#include <QDialog>
#include <QTextBrowser>

namespace tfscope::views {
namespace {

ViewKeys keysOfMenus(const Workbench& bench, const QString& title, std::initializer_list<Menu> menus) {
    ViewKeys group{title};
    for (const Command& command : bench.commands()) {
        if (!command.action->shortcut().isEmpty() && std::ranges::count(menus, command.menu))
            group.keys.emplace_back(command.action->shortcut().toString(QKeySequence::NativeText),
                                    command.action->text().remove('&').remove(u'…'));
    }
    return group;
}

QString keyRows(ViewKeys group) {
    std::ranges::sort(group.keys, {}, [](const auto& key) { return key.second.toLower(); });
    QString html = "<tr><td colspan=2 style='padding-top: 10px; font-size: large'><b>" + group.view + "</b></td></tr>";
    for (const auto& [keys, what] : group.keys)
        html += QString("<tr><td>%1</td><td style='white-space: pre; padding-left: 10px'><b>%2</b></td></tr>")
                    .arg(what.toHtmlEscaped(), keys.toHtmlEscaped());
    return html;
}

} // namespace

void showKeyList(const Workbench& bench, QWidget* parent) {
    QStringList columns{
        keyRows(keysOfMenus(bench, QObject::tr("Files"), {Menu::File, Menu::Export, Menu::Edit, Menu::Help})) +
            keyRows(keysOfMenus(bench, QObject::tr("Running and stepping"), {Menu::Run, Menu::Step})),
        keyRows(keysOfMenus(bench, QObject::tr("Pages and panes"), {Menu::View})), QString()};
    for (const ViewKeys& group : bench.keys())
        columns.last() += keyRows(group);
    auto* text = new QTextBrowser;
    text->document()->setDocumentMargin(12);
    text->setHtml("<table width=100%><tr><td><table>" +
                  columns.join("</table></td><td style='padding-left: 24px'><table>") + "</table></td></tr></table>");
    auto* dialog = new QDialog(parent);
    dialog->setObjectName("keyList");
    dialog->setWindowTitle(QObject::tr("Keys"));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    stacked({text}, dialog);
    dialog->resize(1060, 640);
    dialog->show();
}

} // namespace tfscope::views
