#include "driver.h"

#include "source/marked_editor.h"
#include "source/source_view.h"

#include <QApplication>
#include <QComboBox>
#include <QLineEdit>
#include <QListWidget>
#include <QScrollBar>
#include <QTabBar>
#include <QTextBrowser>

namespace tfscope::testing {

const QByteArray wideScript = "import tensorflow as tf\n"
                              "scale = tf.function(lambda x: x * 2)\n"
                              "for _ in range(5): scale(tf.ones([2]))\n#" +
                              QByteArray(99, 'm') + '\n';

QSet<QString> viewsOnShow(Window& window) {
    QSet<QString> names;
    for (const views::View& view : window.bench().views()) {
        if (view.widget->isVisible())
            names << view.name;
    }
    return names;
}

QString viewInFocus(Window& window) {
    for (const views::View& view : window.bench().views()) {
        if (view.widget->isAncestorOf(window.focusWidget()))
            return view.name;
    }
    return {};
}

class LayoutTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        useScratchHome();
        Window window(writeFile("wide.py", wideScript));
        QCOMPARE(viewsOnShow(window), QSet<QString>{"source"});
        window.runScript();
        window.saveSession(m_session);
        window.settle();
    }

    void everyPageHasThreeFifthsOfALaptop() {
        Window window(m_session, Window::Memory::Off, {1366, 768});
        QCOMPARE(window.size(), QSize(1366, 768));
        for (const views::View& view : window.bench().views()) {
            if (view.area != views::Area::Page || view.hidden)
                continue;
            window.turnTo(view.title);
            QCOMPARE(viewsOnShow(window), (QSet<QString>{view.name, "source", "inspector"}));
            QVERIFY2(5 * view.widget->width() * view.widget->height() >= 3 * 1366 * 768, qPrintable(view.name));
            // Turning a page chooses nothing.
            QCOMPARE(window.selected().focus, views::Selected::Focus::Trace);
        }
    }

    void aWideScreenShowsAHundredColumns() {
        Window window(m_session, Window::Memory::Off, {1920, 1080});
        const auto* editor = static_cast<views::SourceView*>(window.bench().view("source"))->editor();
        QCOMPARE(editor->horizontalScrollBar()->maximum(), 0);
    }

    void theFocusFollowsAClick() {
        Window window(m_session);
        auto* tabs = window.bench().view("source")->parentWidget()->parentWidget()->findChild<QTabBar*>();
        for (const QString page : {"Timeline", "Layers"}) {
            QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(0).center());
            QCOMPARE(viewInFocus(window), "source");
            window.turnTo(page);
            QVERIFY(viewInFocus(window) != "source");
        }
        window.press("Ctrl+5");
        QStringList reached;
        for (int pane = 0; pane < 3; ++pane) {
            window.press("F6");
            reached << viewInFocus(window);
        }
        QCOMPARE(reached, (QStringList{"source", "inspector", "timeline"}));
        window.press("Ctrl+PgUp");
        QCOMPARE(viewInFocus(window), "graph");
    }

    void anyPaneFillsOrCollapsesByKey() {
        Window window(m_session);
        const QSet<QString> all{"overview", "source", "inspector"};
        for (const auto& [keys, name] :
             {std::pair{"Ctrl+1", "overview"}, {"Ctrl+U", "source"}, {"Ctrl+I", "inspector"}}) {
            window.press(keys);
            window.press("Ctrl+M");
            QCOMPARE(viewsOnShow(window), QSet<QString>{name});
            window.press("Ctrl+M");
            QCOMPARE(viewsOnShow(window), all);
            window.press("Ctrl+Shift+M");
            QCOMPARE(viewsOnShow(window), all - QSet<QString>{name});
            window.press(keys);
            QCOMPARE(viewsOnShow(window), all);
        }
        window.press("Ctrl+B");
        QCOMPARE(viewsOnShow(window), QSet<QString>{"overview"});
        window.press("Ctrl+B");
        QCOMPARE(viewsOnShow(window), all);
    }

    void anyPaneFillsOrCollapsesByMouse() {
        Window window(m_session);
        const std::pair<QString, QSet<QString>> clicks[] = {
            {"Fill the window with Source", {"source"}},
            {"Fill the window with Source", {"overview", "source", "inspector"}},
            {"Fill the window with Inspector", {"inspector"}},
            {"Collapse Inspector", {"overview", "source"}},
            {"Show the Page", {"source"}},
            {"Collapse Source", {"overview"}},
            {"Show the Inspector", {"overview", "inspector"}},
            {"Fill the Window with the Page", {"overview"}},
        };
        for (const auto& [button, shown] : clicks) {
            window.click(button);
            QCOMPARE(viewsOnShow(window), shown);
        }
    }

    void theLayoutAndRecentFilesAreRemembered() {
        {
            Window window(m_session, Window::Memory::On);
            window.click("Collapse Inspector");
            QVERIFY(window.close());
        }
        Window window({}, Window::Memory::On);
        window.click("wide.tfscope");
        QCOMPARE(viewsOnShow(window), (QSet<QString>{"overview", "source"}));
        window.trigger("Reset Layout");
        QVERIFY(window.shows("inspector"));
    }

    void nothingCarriesOverToTheNextFile() {
        Window window(m_session);
        for (const QString page : {"Timeline", "Ops", "Graph"}) {
            window.turnTo(page);
            window.press("Ctrl+F");
            window.type("mul");
            QCOMPARE(window.in<QLineEdit>(page.toLower())->text(), "mul");
        }
        QTest::keyClick(window.in<QComboBox>("graph", "graphVariant"), Qt::Key_Down);
        window.bench().open(m_session);
        window.settle();
        QVERIFY(window.shows("overview"));
        for (const char* page : {"timeline", "ops", "graph"})
            QCOMPARE(window.in<QLineEdit>(page)->text(), "");
        QCOMPARE(window.in<QComboBox>("graph", "graphVariant")->currentText(), "As traced");
    }

    void noKeyHasTwoMeaningsAndAllFitsASmallScreen() {
        Window window(m_session);
        QCOMPARE(window.size(), QSize(1280, 720));
        QVERIFY(window.button("Export")->isVisible());
        QSet<QKeySequence> keys;
        for (const views::Command& command : window.bench().commands()) {
            for (const QKeySequence& key : command.action->shortcuts()) {
                QVERIFY2(!keys.contains(key), qPrintable(key.toString()));
                keys << key;
            }
        }
    }

    void helpListsTheKeysInOrder() {
        Window window(m_session);
        window.press("F1");
        auto* list = window.findChild<QWidget*>("keyList");
        window.snap("keys", list);
        const QString text = list->findChild<QTextBrowser*>()->toPlainText();
        const QString graph = text.section("In the graph", 1).section("In a timeline", 0, 0);
        QVERIFY(graph.contains("Fit") && graph.indexOf("Fit") < graph.indexOf("Highlight Upstream"));
        QVERIFY(text.contains("Close") && text.indexOf("Close") < text.indexOf("Open"));
    }

    void helpOpensTheManual() {
        Window window;
        window.press("Shift+F1");
        auto* manual = window.findChild<QWidget*>("manual");
        auto* page = manual->findChild<QTextBrowser*>();
        QVERIFY(page->toPlainText().startsWith("A first tour"));
        window.snap("manual-tour", manual);
        emit page->anchorClicked(QUrl("window.md#timeline"));
        QCOMPARE(manual->findChild<QListWidget*>()->currentItem()->text(), "The window");
        QVERIFY(page->verticalScrollBar()->value() > 0);
        window.snap("manual-window", manual);
    }

private:
    QString m_session = scratch("wide.tfscope");
};

} // namespace tfscope::testing

QTEST_MAIN(tfscope::testing::LayoutTest)
#include "layout_test.moc"
