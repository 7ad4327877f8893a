#pragma once

// What the window's tests share: a home of their own, and a user's ways of working the window.

#include "window/main_window.h"

#include <QAbstractButton>
#include <QDir>
#include <QTemporaryDir>
#include <QTest>
#include <QToolBar>

namespace tfscope::testing {

inline QString scratch(const QString& name) {
    static const QTemporaryDir folder;
    return folder.filePath(name);
}

inline void useScratchHome() {
    for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"})
        qputenv(variable, scratch(variable).toUtf8());
    QCoreApplication::setOrganizationName("tfscope");
    gui::applyTheme("light");
}

inline QString writeFile(const QString& name, const QByteArray& bytes) {
    QDir().mkpath(QFileInfo(scratch(name)).path());
    QFile file(scratch(name));
    if (!file.open(QIODevice::WriteOnly) || file.write(bytes) != bytes.size())
        qFatal("cannot write %s", qPrintable(name));
    return file.fileName();
}

inline QByteArray readFile(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

class Window : public gui::MainWindow {
public:
    explicit Window(const QString& file = {}, Memory memory = Memory::Off) : MainWindow(memory) {
        resize(1280, 720);
        show();
        activateWindow();
        if (!QTest::qWaitForWindowActive(this))
            qFatal("the window did not become active");
        bench().runSettings().backend = "embedded";
        if (!file.isEmpty())
            bench().open(file);
        settle();
    }

    /// Waits until no script runs and no view is at work.
    void settle() {
        int quiet = 0;
        const auto settled = [&] {
            return (quiet = views::Busy::any() || bench().runner().running() ? 0 : quiet + 1) > 3;
        };
        if (!QTest::qWaitFor(settled, 120'000))
            qFatal("the window did not settle");
    }

    template <class Widget>
    Widget* in(const QString& view, const QString& name = {}) {
        return bench().view(view)->findChild<Widget*>(name);
    }

    /// The visible button with that text or accessible name.
    QAbstractButton* button(const QString& text) {
        for (QAbstractButton* one : findChildren<QAbstractButton*>()) {
            if (one->isVisible() && (one->text() == text || one->accessibleName() == text))
                return one;
        }
        qFatal("there is no button '%s'", qPrintable(text));
    }

    void click(const QString& text) { QTest::mouseClick(button(text), Qt::LeftButton); }
    void press(const QString& keys) { QTest::keySequence(focusWidget(), QKeySequence(keys)); }
    void type(const QString& text) { QTest::keyClicks(focusWidget(), text); }

    void runScript() {
        click("Run");
        settle();
    }

    const views::Selected& selected() { return bench().selection().current(); }
};

} // namespace tfscope::testing
