#include "common/workbench.h"
#include "help/key_list.h"
#include "help/manual_window.h"

#include <QAction>
#include <QApplication>
#include <QMessageBox>

namespace tfscope::views {

void installHelp(Workbench& bench) {
    const auto add = [&bench](const QString& text, const QKeySequence& keys, int order, auto open) {
        auto* action = new QAction(text);
        action->setShortcut(keys);
        QObject::connect(action, &QAction::triggered, &bench, [open] { open(QApplication::activeWindow()); });
        bench.addCommand({action, Menu::Help, order});
    };
    add(QObject::tr("&Manual"), QKeySequence("Shift+F1"), 0,
        [](QWidget* parent) { (new ManualWindow(parent))->show(); });
    add(QObject::tr("&Keys"), QKeySequence::HelpContents, 1, [&bench](QWidget* parent) { showKeyList(bench, parent); });
    add(QObject::tr("&About tfscope"), {}, 100, [](QWidget* parent) {
        QMessageBox::about(
            parent, QObject::tr("About tfscope"),
            QObject::tr("tfscope %1\n\nAn inspector and profiler for TensorFlow's tf.function.\nBuilt with Qt %2.")
                .arg(QApplication::applicationVersion(), qVersion()));
    });
}

} // namespace tfscope::views
