#pragma once

// What the window's tests share: a home of their own, and a user's ways of working the window.

#include "window/main_window.h"

#include <QAbstractButton>
#include <QAction>
#include <QDir>
#include <QLabel>
#include <QTemporaryDir>
#include <QTest>
#include <QTextDocumentFragment>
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

inline QString tensorFlowEnvironment() {
    return qEnvironmentVariable("TFSCOPE_ENVS", QDir::home().filePath(".cache/tfscope/envs")) + "/tensorflow-2.19.1";
}

class Window : public gui::MainWindow {
public:
    explicit Window(const QString& file = {}, Memory memory = Memory::Off, QSize size = {1280, 720})
        : MainWindow(memory) {
        resize(size);
        show();
        bench().runSettings().backend = "embedded";
        if (!file.isEmpty())
            bench().open(file);
        activateWindow();
        if (!QTest::qWaitForWindowActive(this))
            qFatal("the window did not become active");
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
        click(isWindowModified() ? "Save and Run" : "Run");
        settle();
    }

    /// By a click in the list of pages.
    void turnTo(const QString& title) {
        for (QAbstractButton* entry : findChild<QWidget*>("pageList")->findChildren<QAbstractButton*>()) {
            if (entry->text() == title && entry->isVisible()) {
                QTest::mouseClick(entry, Qt::LeftButton);
                return settle();
            }
        }
        qFatal("there is no page '%s'", qPrintable(title));
    }

    bool shows(const QString& view) { return bench().view(view)->isVisible(); }

    /// All that the view's labels say.
    QString labelsOf(const QString& view) {
        QStringList texts;
        for (const QLabel* label : bench().view(view)->findChildren<QLabel*>()) {
            if (label->isVisibleTo(bench().view(view)))
                texts << (label->textFormat() == Qt::RichText
                              ? QTextDocumentFragment::fromHtml(label->text()).toPlainText()
                              : label->text());
        }
        return texts.join('\n');
    }

    /// With TFSCOPE_SHOTS naming a folder, keeps a picture there for a person to look at.
    void snap(const QString& name, QWidget* widget = nullptr) {
        if (qEnvironmentVariableIsSet("TFSCOPE_SHOTS"))
            (widget ? widget : this)->grab().save(qEnvironmentVariable("TFSCOPE_SHOTS") + '/' + name + ".png");
    }

    void trigger(const QString& text) {
        for (const views::Command& command : bench().commands()) {
            if (command.action->text().remove('&') == text && command.action->isEnabled())
                return command.action->trigger();
        }
        qFatal("there is no command '%s'", qPrintable(text));
    }

    const views::Selected& selected() { return bench().selection().current(); }
};

} // namespace tfscope::testing
