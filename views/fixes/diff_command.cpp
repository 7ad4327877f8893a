#include "fixes/diff_command.h"

#include "fixes/diff_panel.h"

#include <QAction>
#include <QFileDialog>

namespace tfscope::views {

void installFixes(Workbench& bench) {
    auto* panel = new DiffPanel;
    auto* action = new QAction(QObject::tr("&Diff Against an Earlier Session…"));
    const auto forget = [panel] {
        panel->showMessage(QObject::tr("No sessions compared"),
                           QObject::tr("Choose Diff Against an Earlier Session in the File menu."));
    };
    forget();
    action->setEnabled(false);
    QObject::connect(&bench.document(), &Document::reset, panel, forget);
    QObject::connect(&bench.document(), &Document::changed, action, [&bench, action] {
        action->setEnabled(bench.document().snapshot() && !bench.document().snapshot().live());
    });
    QObject::connect(action, &QAction::triggered, panel, [&bench, panel] {
        const QString earlier =
            QFileDialog::getOpenFileName(panel->window(), QObject::tr("Diff Against"),
                                         QFileInfo(bench.path()).absolutePath(), QObject::tr("Sessions (*.tfscope)"));
        if (!earlier.isEmpty()) {
            panel->compare(earlier, bench.document().path());
            bench.showView("diff");
        }
    });
    bench.addView({"diff", QObject::tr("Diff"), panel, Area::Page, 410, true});
    bench.addCommand({action, Menu::File, 250});
}

} // namespace tfscope::views
