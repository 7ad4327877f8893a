#include "driver.h"

#include "functions/function_model.h"
#include "recorder/interpreters.h"
#include "source/marked_editor.h"
#include "source/source_view.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QCheckBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QSpinBox>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTimer>
#include <QTreeView>

namespace tfscope::testing {

const QByteArray retracing = R"(import tensorflow as tf

@tf.function
def scale(x, factor):
    return x * factor

for factor in (1.0, 2.0, 2.0):
    scale(tf.ones([2]), factor)
print("<b>done</b>")
)";

views::MarkedEditor* editorOf(Window& window) {
    return static_cast<views::SourceView*>(window.bench().view("source"))->editor();
}

QString consoleOf(Window& window) {
    return window.in<QPlainTextEdit>("console")->toPlainText();
}

QString inspectorOf(Window& window) {
    QString text;
    for (const QTextBrowser* page : window.bench().view("inspector")->findChildren<QTextBrowser*>())
        text += page->isVisible() ? page->toPlainText().simplified() + '\n' : "";
    return text;
}

QStringList marksOn(Window& window, int line) {
    QStringList icons;
    if (const auto& lines = editorOf(window)->decorations(); lines.contains(line)) {
        for (const views::LineMark& mark : lines.at(line).marks)
            icons << mark.icon;
    }
    return icons;
}

class RunningTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { useScratchHome(); }

    void aSampleOpensFromTheStartPageAndRunsOnlyWhenAsked() {
        Window window;
        QVERIFY(!window.button("Run")->isEnabled());
        window.click("A first graph");
        window.settle();
        QVERIFY(editorOf(window)->isVisible());
        QVERIFY(window.bench().runner().sessionPath().isEmpty());
        window.press("Ctrl+R");
        window.settle();
        QVERIFY(consoleOf(window).contains("polynomial(1.0) = 6.0"));
        QCOMPARE(window.selected().trace, 1);
        QVERIFY(window.noticeText().contains("In Graph, click a node"));
    }

    void viewsShareOneSelection() {
        Window window(writeFile("retracing.py", retracing));
        auto* tree = window.in<QTreeView>("functions");
        const QAbstractItemModelTester tester(tree->model());
        window.runScript();
        QCOMPARE(consoleOf(window), "<b>done</b>\n");
        QVERIFY(window.findChild<QLabel*>("runSummary")->text().contains("3 calls · 2 traces"));
        QCOMPARE(marksOn(window, 8), QStringList{"retrace"});

        const QModelIndex second = tree->model()->index(1, 0, tree->model()->index(0, 0));
        QCOMPARE(second.data().toString(), QString("#2  factor: 1.0 → 2.0"));
        window.turnTo("Functions");
        QCOMPARE(second.parent().siblingAtColumn(views::FunctionModel::Calls).data().toString(), "3");
        QCOMPARE(second.parent().siblingAtColumn(views::FunctionModel::Verdict).data().toString().trimmed(),
                 "No problem");
        QTest::mouseClick(tree->viewport(), Qt::LeftButton, {}, tree->visualRect(second).center());
        QCOMPARE(window.selected().trace, 2);
        QCOMPARE(editorOf(window)->cursorLine(), 8);
        QVERIFY2(inspectorOf(window).contains("TRACE 2 scale"), qPrintable(inspectorOf(window)));
        window.press("Up");
        QCOMPARE(window.selected().trace, 1);

        // Marks follow their lines, and a line still names what was recorded for it.
        window.press("F2");
        window.press("Ctrl+Home");
        window.press("Return");
        QTRY_COMPARE(marksOn(window, 9), QStringList{"retrace"});
        editorOf(window)->goToLine(8);
        window.press("Down");
        QCOMPARE(window.selected().place.line, 8);
        QVERIFY2(inspectorOf(window).contains("Calls 3"), qPrintable(inspectorOf(window)));
    }

    void aBadEndingIsExplained_data() {
        QTest::addColumn<QByteArray>("statement");
        QTest::addColumn<QString>("message");
        QTest::newRow("syntax error") << QByteArray("x = (]") << "SyntaxError";
        QTest::newRow("exception") << QByteArray("raise ValueError('<i>no</i>')") << "<i>no</i>";
        QTest::newRow("exit") << QByteArray("raise SystemExit(3)") << "status 3";
        QTest::newRow("segfault") << QByteArray("import ctypes; ctypes.string_at(0)") << "crashed";
    }

    void aBadEndingIsExplained() {
        QFETCH(QByteArray, statement);
        QFETCH(QString, message);
        Window window(writeFile("ending.py", retracing + statement + '\n'));
        window.runScript();
        QVERIFY2(window.noticeText().contains(message) && window.noticeText().contains("ending.py:10"),
                 qPrintable(window.noticeText()));
        QVERIFY(!marksOn(window, 10).isEmpty());
        editorOf(window)->goToLine(1);
        window.click("Show the line");
        QCOMPARE(editorOf(window)->cursorLine(), 10);
        QVERIFY(window.button("Run")->isEnabled());
    }

    void anEndlessLoopFillsTheViewsAndCanBeStopped() {
        Window window(writeFile("endless.py", retracing + "while True: pass\n"));
        window.click("Run");
        QTRY_COMPARE_WITH_TIMEOUT(consoleOf(window), "<b>done</b>\n", 60'000);
        QTRY_COMPARE(window.bench().document().run().traces.size(), size_t{2});
        QVERIFY(window.bench().document().snapshot().live());
        window.click("Stop");
        window.settle();
        QVERIFY2(window.noticeText().contains("stopped at endless.py:10"), qPrintable(window.noticeText()));
    }

    void aComparisonIsNotFinishedUntilItsLastRunIs() {
        Window window(
            writeFile("twice.py", retracing + "import os\nwhile os.path.exists('ran'): pass\nopen('ran', 'w')\n"));
        window.bench().run({.command = "compare"});
        QTRY_VERIFY_WITH_TIMEOUT(inspectorOf(window).contains("running again, in eager mode"), 60'000);
        QVERIFY(!inspectorOf(window).contains("finished"));
        QVERIFY(window.labelsOf("overview").contains("Running…"));
        window.click("Stop");
        window.settle();
        QVERIFY(inspectorOf(window).contains("The script finished"));
    }

    void aSavedSessionReopensWithTheSourceThatRan() {
        Window window(writeFile("saved.py", retracing));
        window.runScript();
        window.saveSession(scratch("saved.tfscope"));
        window.settle();
        window.saveSession(scratch("saved.py"));
        window.settle();
        QCOMPARE(readFile(scratch("saved.py")), retracing);
        QVERIFY(!window.noticeText().isEmpty());

        writeFile("saved.py", "print('edited')\n");
        Window reopened(scratch("saved.tfscope"));
        QCOMPARE(editorOf(reopened)->toPlainText().toUtf8(), retracing);
        QVERIFY(editorOf(reopened)->isReadOnly());
        QCOMPARE(marksOn(reopened, 8), QStringList{"retrace"});
        QCOMPARE(consoleOf(reopened), "<b>done</b>\n");
        reopened.runScript();
        QCOMPARE(consoleOf(reopened), "edited\n");
        QCOMPARE(editorOf(reopened)->toPlainText(), "print('edited')\n");
    }

    void runSavesEditsAndPassesTheOptions() {
        Window window(writeFile("options.py", retracing));
        window.press("F2");
        window.type("import sys; print(sys.argv[1:]); ");
        QTimer::singleShot(0, [] {
            QWidget* dialog = QApplication::activeModalWidget();
            QTRY_VERIFY(QApplication::focusWidget() && QApplication::focusWidget()->window() == dialog);
            QTest::keyClicks(dialog->focusWidget(), "--lr 'a b'");
            auto* most = dialog->findChild<QSpinBox*>("maxCalls");
            QTest::keyClick(most, Qt::Key_Up);
            QTest::keyClick(most, Qt::Key_Return);
        });
        window.click("Options");
        window.runScript();
        QCOMPARE(consoleOf(window), "['--lr', 'a b']\n");
        QCOMPARE(window.bench().document().run().ending, session::Ending::MaxCalls);
    }

    void aNotebookNamesCellAndLine() {
        Window window(
            writeFile("cells.ipynb", R"({"nbformat": 4, "cells": [{"cell_type": "code", "source": ["a = 1\n"]},
            {"cell_type": "code", "source": []}, {"cell_type": "code", "source": ["%time\n", "1 / 0"]}]})"));
        window.runScript();
        QVERIFY2(window.noticeText().contains("cell 3, line 2"), qPrintable(window.noticeText()));
        QCOMPARE(editorOf(window)->textCursor().block().text(), "1 / 0");
    }

    void aMissingNameOffersTensorFlowFromANearbyEnvironment() {
        const QString script =
            writeFile("project/ragged.py", "import tensorflow as tf\nprint(tf.ragged.constant([[1], []]).shape)\n");
        QVERIFY(QFile::link(tensorFlowEnvironment(), scratch("project/.venv")));
        Window window(script);
        window.runScript();
        QVERIFY2(!window.noticeText().contains("--"), qPrintable(window.noticeText()));
        window.click("Run on TensorFlow");
        window.settle();
        QCOMPARE(window.bench().document().run().backend, "tensorflow");
        QVERIFY2(consoleOf(window).contains("(2, None)"), qPrintable(consoleOf(window)));
        QVERIFY(window.button("Backend: TensorFlow")->isEnabled());
    }

    void theDevicePickerSaysWhyThereIsNoGpu() {
        qputenv("CUDA_VISIBLE_DEVICES", "-1");
        Window window(writeFile("device.py", retracing));
        auto* menu = window.findChild<QMenu*>("devicePicker");
        menu->popup({});
        QTRY_VERIFY_WITH_TIMEOUT(!menu->actions().constLast()->text().startsWith("Looking"), 60'000);
        QCOMPARE(menu->actions().at(2)->text(), "GPU");
        QVERIFY(!menu->actions().at(2)->isEnabled());
        const QString reason = menu->actions().constLast()->text();
        QVERIFY2(reason.contains("CUDA") || reason.contains("GPU"), qPrintable(reason));
        QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(menu->actions().at(1)).center());
        QCOMPARE(window.bench().runSettings().device, "cpu");
    }

    void withNoTensorFlowAtHandItAsksForAnEnvironment() {
        const QByteArray home = qgetenv("HOME");
        qputenv("HOME", scratch("bare").toUtf8());
        Window window(writeFile("bare/ragged.py", "import tensorflow as tf\ntf.ragged\n"));
        qputenv("HOME", home);
        if (std::ranges::any_of(recorder::findInterpreters(scratch("bare").toStdString()),
                                [](const auto& found) { return found.kind == "system" && !found.tensorflow.empty(); }))
            QSKIP("a Python on the PATH has TensorFlow");
        window.runScript();
        QString advice;
        QTimer::singleShot(0, [&] {
            advice = QApplication::activeModalWidget()->findChild<QLabel*>()->text();
            QTest::keyClick(QApplication::activeModalWidget(), Qt::Key_Escape);
        });
        window.click("Run on TensorFlow");
        QVERIFY2(advice.startsWith("None of the environments"), qPrintable(advice));
        QCOMPARE(window.bench().runSettings().backend, "embedded");
    }

    void aRunThatCannotStartSaysWhy() {
        Window window(writeFile("unstarted.py", retracing));
        window.bench().runSettings().backend = "tensorflow";
        window.bench().runSettings().python = scratch("no/python");
        window.runScript();
        QVERIFY2(window.noticeText().contains("no/python") && !window.noticeText().contains("--python"),
                 qPrintable(window.noticeText()));
        QString asked;
        QTimer::singleShot(0, [&] {
            asked = QApplication::activeModalWidget()->windowTitle();
            window.snap("environments", QApplication::activeModalWidget());
            QTest::keyClick(QApplication::activeModalWidget(), Qt::Key_Escape);
        });
        window.click("Choose an Environment…");
        QCOMPARE(asked, "Choose an Environment");
        QVERIFY(!window.bench().runner().running());
    }

    void theOptionsSayWhatIsRecorded() {
        Window window(writeFile("recorded.py", retracing));
        QTimer::singleShot(0, [&] {
            QWidget* dialog = QApplication::activeModalWidget();
            QTest::keyClicks(dialog->findChild<QLineEdit*>("includes"), "sonnet, gpflow");
            for (const char* name : {"watch", "children"})
                QTest::keyClick(dialog->findChild<QCheckBox*>(name), Qt::Key_Space);
            window.snap("options", dialog);
            QTest::keyClick(dialog, Qt::Key_Return);
        });
        window.click("Options");
        QVERIFY(window.bench().runSettings().arguments().join(' ').endsWith(
            "--no-watch --no-children --include sonnet --include gpflow"));
        window.bench().runSettings().includes.clear();
        window.runScript();
        QVERIFY2(window.labelsOf("overview").contains("watching is turned off under Options"),
                 qPrintable(window.labelsOf("overview")));
        QVERIFY(window.findChild<QLabel*>("runSummary")
                    ->text()
                    .endsWith("no problems in what was seen · 1 thing not seen"));
        window.snap("not-seen");
    }

    void aSyntaxErrorIsNoVerdictOnTheScript() {
        Window window(writeFile("syntax.py", retracing + "x = (]\n"));
        window.runScript();
        QVERIFY(window.in<QLabel>("overview", "headline")->text().startsWith("SyntaxError at syntax.py:10"));
        window.snap("syntax-error");
        window.turnTo("Functions");
        QVERIFY2(window.labelsOf("functions").contains("ended before it reached a tf.function. SyntaxError"),
                 qPrintable(window.labelsOf("functions")));
    }

    void tensorFlowsLogsAreColouredByTheirLevel() {
        Window window(writeFile("logs.py", "import sys\nsys.stderr.write('2024-01-02 03:04:05.678: I cpu.cc:1] a\\n"
                                           "W0000 00:00:1.2 3 b.cc:4] b\\nE0000 00:00:1.2 3 c.cc:4] c\\n')\n"));
        window.runScript();
        QTextBlock line = window.in<QPlainTextEdit>("console")->document()->begin();
        for (const views::Colour colour : {views::Colour::Muted, views::Colour::Warning, views::Colour::Error}) {
            QCOMPARE(line.textFormats().at(0).format.foreground().color(), views::theme::colour(colour));
            line = line.next();
        }
    }

    void aFloodOfOutputShowsItsEnd() {
        Window window(
            writeFile("flood.py", "for i in range(60): print(('x' * 99 + '\\n') * 5000, end='')\nprint('last')\n"));
        window.runScript();
        QVERIFY(consoleOf(window).endsWith("x\nlast\n"));
        QCOMPARE(window.in<QPlainTextEdit>("console")->blockCount(), 5000);
    }
};

} // namespace tfscope::testing

QTEST_MAIN(tfscope::testing::RunningTest)
#include "running_test.moc"
