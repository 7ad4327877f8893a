#include "driver.h"

#include "common/source_marks.h"
#include "console/console_text.h"
#include "source/line_diff.h"
#include "source/marked_editor.h"
#include "source/source_view.h"
#include "window/run_options_dialog.h"

#include <QApplication>
#include <QMessageBox>
#include <QRandomGenerator>
#include <QTextBlock>
#include <QTimer>

namespace tfscope::testing {

views::MarkedEditor* editorOf(Window& window) {
    return static_cast<views::SourceView*>(window.bench().view("source"))->editor();
}

void answerNextQuestion(QMessageBox::StandardButton answer) {
    QTimer::singleShot(0, [answer] {
        auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
        QVERIFY(box);
        QTest::mouseClick(box->button(answer), Qt::LeftButton);
    });
}

class EditorTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { useScratchHome(); }

    void readingNeverEdits() {
        const QString path = writeFile("read.py", "a = 1\nb = 2\n");
        Window window(path);
        QVERIFY(editorOf(window)->hasFocus());
        window.type("ws");
        for (const char* keys : {"Return", "Del", "Backspace", "Ctrl+V", "Down", "Ctrl+R"})
            window.press(keys);
        window.settle();
        QCOMPARE(editorOf(window)->toPlainText(), "a = 1\nb = 2\n");
        QCOMPARE(editorOf(window)->cursorLine(), 2);

        window.click("Edit");
        window.type("c");
        const auto* strip = window.findChild<QWidget*>("unsavedEdits");
        QVERIFY(strip->isVisible());
        QCOMPARE(readFile(path), "a = 1\nb = 2\n");
        window.click("Save and Run");
        window.settle();
        QCOMPARE(readFile(path), "a = 1\ncb = 2\n");
        QVERIFY(editorOf(window)->isReadOnly() && !strip->isVisible());

        window.press("F2");
        window.type("d");
        window.press("Esc");
        window.type("e");
        QCOMPARE(editorOf(window)->toPlainText(), "a = 1\ncdb = 2\n");
        window.click("Discard");
        QCOMPARE(editorOf(window)->toPlainText(), "a = 1\ncb = 2\n");
    }

    void aSampleCanBeResetAndThatUndone() {
        Window window;
        window.click("A first graph");
        const QByteArray original = readFile(window.bench().script());
        window.press("F2");
        window.type("#");
        window.press("Ctrl+S");
        window.trigger("Reset Sample");
        QCOMPARE(readFile(window.bench().script()), original);
        window.click("Undo");
        QCOMPARE(readFile(window.bench().script()), '#' + original);
    }

    void savingKeepsTheBytes_data() {
        QTest::addColumn<QByteArray>("before");
        QTest::addColumn<QByteArray>("after");
        const auto row = [](const char* name, const QByteArray& before, const QByteArray& after) {
            QTest::newRow(name) << before << after;
        };
        row("plain", "a = 1\n", "a = 1\nb\n");
        row("crlf", "a = 1\r\n", "a = 1\r\nb\r\n");
        row("mixed ends", "a\r\nc\nd\r\n", "a\r\nc\nd\r\nb\r\n");
        row("bom",
            "\xef\xbb\xbf"
            "a = '\xc3\xa9'\n",
            "\xef\xbb\xbf"
            "a = '\xc3\xa9'\nb\n");
        row("no-break space", "a = '\xc2\xa0'\n", "a = '\xc2\xa0'\nb\n");
        row("latin-1", "# coding: latin-1\na = '\xe9'\n", "# coding: latin-1\na = '\xe9'\nb\n");
        row("shift_jis", "#!python\n# -*- coding: shift_jis -*-\n# \x82\xa0\n",
            "#!python\n# -*- coding: shift_jis -*-\n# \x82\xa0\nb\n");
        row("cp949", "# coding: cp949\n# \\ \xb0\xa1\n", "# coding: cp949\n# \\ \xb0\xa1\nb\n");
        row("emacs", "# coding: iso-latin-1-unix\n# \xe9\n", "# coding: iso-latin-1-unix\n# \xe9\nb\n");
    }

    void savingKeepsTheBytes() {
        QFETCH(QByteArray, before);
        QFETCH(QByteArray, after);
        const QString path = writeFile("my folder/é.py", before);
        Window window(path);
        window.press("F2");
        window.press("Ctrl+End");
        window.type("b");
        window.press("Return");
        QVERIFY(window.isWindowModified());
        window.press("Ctrl+S");
        QCOMPARE(readFile(path), after);
        QVERIFY(!window.isWindowModified());
    }

    void decodesByTheCodingLine() {
        QCOMPARE(views::ScriptFile("# coding=cp1251\n# \xdf\n", false).content().text,
                 QString("# coding=cp1251\n# Я\n"));
        QCOMPARE(views::ScriptFile("x = 1\n# coding=cp1251 \xc3\xa9", false).content().text,
                 QString("x = 1\n# coding=cp1251 é"));
    }

    void savingFollowsAnEditedCodingLine() {
        const views::ScriptFile file("# coding: latin-1\n# \xe9\n", false);
        QCOMPARE(file.encode({"# é\n"}), "# \xc3\xa9\n");
        QCOMPARE(file.encode({"# coding: cp437\n# é\n"}), "# coding: cp437\n# \x82\n");
    }

    void aFileThatCannotBeDecodedIsLeftAlone_data() {
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("message");
        QTest::newRow("undeclared") << QByteArray("a = 1\nb = '\xe9'\n") << "line 2 is not valid UTF-8";
        QTest::newRow("cut short") << QByteArray("# \xc3") << "line 1 is not valid UTF-8";
        QTest::newRow("declared wrongly") << QByteArray("# coding: ascii\n\n# \xe9\n") << "line 3 is not valid ascii";
        QTest::newRow("unknown") << QByteArray("# coding: klingon\n") << "names klingon";
        QTest::newRow("wide") << QByteArray("# coding: utf-16\n") << "names utf-16";
    }

    void aFileThatCannotBeDecodedIsLeftAlone() {
        QFETCH(QByteArray, bytes);
        QFETCH(QString, message);
        const QString path = writeFile("undecodable.py", bytes);
        Window window(path);
        QVERIFY2(window.noticeText().contains(message), qPrintable(window.noticeText()));
        window.press("F2");
        QVERIFY(editorOf(window)->isReadOnly());
        window.press("Ctrl+S");
        QCOMPARE(readFile(path), bytes);
    }

    void linesAreFollowedAcrossALongInsertion() {
        QStringList after{"changed", "kept", "changed too"};
        for (int line = 0; line < 5000; ++line)
            after.insert(1, QString::number(line));
        const auto hunks = views::diffLines({"first", "kept", "last"}, after);
        QCOMPARE(views::lineAfter(hunks, 2), 5002);
        QCOMPARE(views::lineBefore(hunks, 3000), 0);
    }

    void aWholeNewTextIsOneRunOfEdits() {
        QStringList before;
        QStringList after;
        for (int line = 0; line < 2500; ++line) {
            before << QString::number(line);
            after << " " + before.last();
        }
        const auto hunks = views::diffLines(before, after);
        QCOMPARE(hunks.size(), 1);
        QCOMPARE(hunks[0].oldCount, 2500);
        QCOMPARE(hunks[0].newCount, 2500);
    }

    void aCharacterThatTheEncodingLacksIsRefused() {
        const QString path = writeFile("latin.py", "# coding: latin-1\n");
        Window window(path);
        window.press("F2");
        window.press("Ctrl+End");
        editorOf(window)->insertPlainText("a = '€'");
        window.press("Ctrl+S");
        QVERIFY2(window.noticeText().contains("line 2"), qPrintable(window.noticeText()));
        QCOMPARE(readFile(path), "# coding: latin-1\n");
        QVERIFY(window.isWindowModified());
    }

    void savingANotebookChangesOnlyItsCode() {
        const QByteArray notebook = "{\n"
                                    " \"cells\": [\n"
                                    "  {\n"
                                    "   \"cell_type\": \"code\",\n"
                                    "   \"source\": \"a = 1\\nb = 2\"\n"
                                    "  },\n"
                                    "  {\n"
                                    "   \"cell_type\": \"markdown\",\n"
                                    "   \"source\": \"é\"\n"
                                    "  },\n"
                                    "  {\n"
                                    "   \"outputs\": [],\n"
                                    "   \"cell_type\": \"code\",\n"
                                    "   \"source\": [\n"
                                    "    \"c = 3\"\n"
                                    "   ]\n"
                                    "  }\n"
                                    " ],\n"
                                    " \"nbformat\": 4\n"
                                    "}\n";
        const QString path = writeFile("study.ipynb", notebook);
        Window window(path);
        window.press("F2");
        QCOMPARE(editorOf(window)->content(), (views::ScriptText{"a = 1\nb = 2\nc = 3\n", {1, 3}}));
        editorOf(window)->goToLine(3);
        window.type("d");
        window.press("Return");
        window.press("Ctrl+S");
        QCOMPARE(readFile(path), QByteArray(notebook).replace("    \"c = 3\"", "    \"d\\n\",\n    \"c = 3\""));
    }

    void aChangeElsewhereReloads() {
        const QString path = writeFile("watched.py", "a = 1\n");
        Window window(path);
        writeFile("watched.py", "a = 2\n");
        QTRY_COMPARE(editorOf(window)->toPlainText(), "a = 2\n");
        // As editors save: by replacing the file.
        QVERIFY(QFile::remove(path));
        QTest::qWait(200);
        QVERIFY(QFile::rename(writeFile("watched.tmp", "a = 3\n"), path));
        QTRY_COMPARE(editorOf(window)->toPlainText(), "a = 3\n");
        QVERIFY(!window.isWindowModified());
    }

    void aChangeElsewhereNeverReplacesEdits() {
        const QString path = writeFile("both.py", "a = 1\n");
        Window window(path);
        window.press("F2");
        window.type("mine");
        writeFile("both.py", "theirs\n");
        QTRY_VERIFY(window.noticeText().contains("changed on disk"));
        QCOMPARE(editorOf(window)->toPlainText(), "minea = 1\n");
        answerNextQuestion(QMessageBox::Cancel);
        window.press("Ctrl+S");
        QCOMPARE(readFile(path), "theirs\n");
        window.click("Reload");
        QCOMPARE(editorOf(window)->toPlainText(), "theirs\n");
    }

    void unsavedEditsOutliveTheWindow() {
        const QString path = writeFile("unsaved.py", "a = 1\n");
        {
            // Destroyed with no chance to ask or to save, as in a crash.
            Window window(path);
            window.press("F2");
            window.type("b");
            QTest::qWait(450);
        }
        Window window(path);
        QCOMPARE(editorOf(window)->toPlainText(), "ba = 1\n");
        QVERIFY(window.isWindowModified());
        QCOMPARE(readFile(path), "a = 1\n");
        window.click("Discard them");
        QCOMPARE(editorOf(window)->toPlainText(), "a = 1\n");
        Window again(path);
        QCOMPARE(again.noticeText(), "");
    }

    void closingAsksAboutEdits() {
        const QString path = writeFile("asked.py", "a\n");
        Window window(path);
        window.press("F2");
        window.type("b");
        answerNextQuestion(QMessageBox::Cancel);
        QVERIFY(!window.close());
        answerNextQuestion(QMessageBox::Save);
        QVERIFY(window.close());
        QCOMPARE(readFile(path), "ba\n");
    }

    void findsAndWraps() {
        Window window(writeFile("find.py", "x = 1\nneedle = 2\nprint(Needle)\n"));
        window.press("Ctrl+F");
        window.type("needle");
        QCOMPARE(editorOf(window)->cursorLine(), 2);
        QCOMPARE(editorOf(window)->extraSelections().size(), 2);
        window.press("Return");
        QCOMPARE(editorOf(window)->cursorLine(), 3);
        window.press("Return");
        QCOMPARE(editorOf(window)->cursorLine(), 2);
        window.press("Esc");
        QVERIFY(editorOf(window)->hasFocus());
    }

    void indentsAsTheFileDoesAndMovesBreakpoints() {
        Window window(writeFile("tabs.py", "if a:\n\tb\n"));
        window.press("F2");
        window.press("Down");
        window.press("F9");
        window.press("Ctrl+Home");
        window.press("End");
        window.press("Return");
        window.type("c");
        QCOMPARE(editorOf(window)->toPlainText(), "if a:\n\tc\n\tb\n");
        QTRY_COMPARE(window.bench().marks().breakpoints().at(0).line, 3);
    }

    void highlightsAcrossLines() {
        views::CodeEditor editor;
        editor.load({"'''if\nif''' if x # if"});
        QCoreApplication::processEvents();
        const QList<QTextLayout::FormatRange> ranges = editor.document()->lastBlock().layout()->formats();
        QCOMPARE(ranges.size(), 3);
        QCOMPARE(ranges[0].format.foreground().color(), views::theme::colour(views::Colour::String));
        QCOMPARE(ranges[1].format.foreground().color(), views::theme::colour(views::Colour::Keyword));
        QCOMPARE(ranges[2].start, 11);
    }

    void replacingTextGivesThatText() {
        QRandomGenerator random(7);
        const auto randomText = [&] {
            QStringList lines;
            for (int count = random.bounded(1, 12); count > 0; --count)
                lines << QString("abc").left(random.bounded(4));
            return lines.join('\n');
        };
        views::CodeEditor editor;
        for (int i = 0; i < 300; ++i) {
            const QString before = randomText();
            const QString after = randomText();
            editor.load({before});
            editor.replaceText(after);
            QCOMPARE(editor.content().text, after);
            editor.undo();
            QCOMPARE(editor.content().text, before);
        }
    }

    void badFilesGetAMessage_data() {
        QTest::addColumn<QString>("path");
        QTest::addColumn<QString>("cause");
        QTest::newRow("missing") << scratch("absent.py") << "no such file";
        QTest::newRow("binary") << writeFile("image.png", QByteArray("\x89PNG\0\0", 6)) << "not a script";
        QTest::newRow("folder") << QFileInfo(writeFile("empty/a.txt", "")).path() << "folder";
        QTest::newRow("no session") << writeFile("text.tfscope", "hello") << "session";
        QTest::newRow("cut-off notebook") << writeFile("cut.ipynb", "{\"cells\": [") << "not valid JSON";
        QTest::newRow("deep notebook") << writeFile("deep.ipynb", QByteArray(100'000, '[')) << "nested";
    }

    void badFilesGetAMessage() {
        QFETCH(QString, path);
        QFETCH(QString, cause);
        Window window(path);
        QVERIFY2(window.noticeText().contains(cause) && window.noticeText().contains(path),
                 qPrintable(window.noticeText()));
    }

    void consoleActsAsATerminal() {
        views::ConsoleText text;
        for (const char* bytes : {"1/3\r2/3\r\x1b[1", "m3/3\x1b[0m\r\nab\b\bc \xc3", "\xa9\n"})
            text.append({.id = 1, .bytes = bytes});
        QCOMPARE(text.lines().size(), 3);
        QCOMPARE(text.lines()[0].bytes, "3/3");
        QCOMPARE(QString::fromUtf8(text.lines()[1].bytes), QString("c é"));
    }

    void argumentsSplitAsInAShell() {
        const QStringList words{"--name", "a b", "it's", "", "x\"y", "c d", "$HOME", "end\\"};
        QCOMPARE(gui::splitArguments("--name 'a b' \"it's\" '' \"x\\\"y\" c\\ d $HOME 'end\\'"), words);
        QCOMPARE(gui::splitArguments(gui::joinArguments(words)), words);
    }
};

} // namespace tfscope::testing

QTEST_MAIN(tfscope::testing::EditorTest)
#include "editor_test.moc"
