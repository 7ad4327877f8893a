#pragma once

#include "common/theme.h"
#include "graph/scene_view.h"
#include "window/main_window.h"

#include <QAction>
#include <QDir>
#include <QTemporaryDir>
#include <QTest>

/// The real window, on a file of its own.
class Driver {
public:
    tfscope::gui::MainWindow window{tfscope::gui::MainWindow::Memory::Off};
    tfscope::views::Workbench& bench = window.bench();

    Driver() {
        window.resize(1500, 950);
        window.show();
        window.activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&window));
    }

    QString path(const QString& name) const { return m_folder.filePath(name); }

    void open(const QString& name, const std::string& content) {
        QFile file(path(name));
        QVERIFY(file.open(QIODevice::WriteOnly));
        file.write(QByteArray::fromStdString(content));
        file.close();
        QVERIFY(bench.open(file.fileName()));
        settle();
    }

    void useBackend(const QString& backend) {
        const QString environments = qEnvironmentVariable("TFSCOPE_ENVS", QDir::homePath() + "/.cache/tfscope/envs");
        bench.runSettings().backend = backend;
        bench.runSettings().python = backend == "tensorflow" ? environments + "/tensorflow-2.19.1/bin/python" : "";
    }

    static void settle() {
        for (int quiet = 0, round = 0; quiet < 3 && round < 20000; ++round) {
            QTest::qWait(3);
            quiet = tfscope::views::Busy::any() ? 0 : quiet + 1;
        }
    }

    void finishRun() {
        QTRY_VERIFY_WITH_TIMEOUT(
            !bench.runner().running() && bench.document().snapshot() && !bench.document().snapshot().live(), 180000);
        settle();
    }

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        QTest::keyClick(window.focusWidget() ? window.focusWidget() : &window, key, modifiers);
        settle();
    }

    QAction* command(const QString& text) const {
        for (const auto& command : bench.commands())
            if (command.action->text().remove('&').contains(text))
                return command.action;
        qFatal("no command %s", qPrintable(text));
    }

    /// With TFSCOPE_SHOTS naming a folder, keeps a picture there for a person to look at.
    void snap(const QString& name) {
        if (qEnvironmentVariableIsSet("TFSCOPE_SHOTS"))
            window.grab().save(qEnvironmentVariable("TFSCOPE_SHOTS") + '/' + name + ".png");
    }

private:
    QTemporaryDir m_folder;
};

inline QStringList titlesOf(const tfscope::views::SceneView& view) {
    QStringList titles;
    for (const auto& box : view.scene().boxes)
        titles << QString::fromStdString(box.title);
    return titles;
}

/// Scrolls the first box with this title into view, and returns a point on its title.
inline QPoint pointOn(tfscope::views::SceneView& view, const QString& title) {
    const tfscope::layout::Rect rect = view.scene().boxes.at(titlesOf(view).indexOf(title)).rect;
    view.reveal({rect.x, rect.y, 80, 30});
    return view.positionOf({rect.x + 40, rect.y + 12}).toPoint();
}
