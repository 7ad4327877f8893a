// The cache, retraces and findings views and the trial of a fix, worked with clicks and keys on real runs.

#include "../window/driver.h"

#include "common/source_marks.h"

#include <QAbstractItemModelTester>
#include <QDialog>
#include <QLabel>
#include <QPushButton>
#include <QSlider>
#include <QTextBrowser>
#include <QTreeWidget>

using namespace tfscope::testing;
using tfscope::views::Selected;

namespace {

const QByteArray script = R"(import tensorflow as tf

@tf.function
def scale(x, step, label):
    return x * tf.cast(step, tf.float32)

for step in (0, 1, 2, 3, 4, 1):
    print(float(scale(tf.ones([]), step, "<b>")))
)";

QString cell(const QTreeView* view, int row, int column, const QModelIndex& parent = {}) {
    return view->model()->index(row, column, parent).data().toString();
}

void clickRow(QTreeView* view, const QModelIndex& index) {
    view->scrollTo(index);
    QTest::mouseClick(view->viewport(), Qt::LeftButton, {}, view->visualRect(index).center());
}

} // namespace

class DiagnosisViewsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { useScratchHome(); }

    void init() {
        m_path = writeFile("scale.py", script);
        m_window = std::make_unique<Window>(m_path);
        m_window->runScript();
    }

    void cleanup() { m_window.reset(); }

    void theGravestFindingIsShownAndMarked() {
        QVERIFY(m_window->selected().focus != Selected::Focus::Finding); // Five traces are only a note.
        m_window = std::make_unique<Window>(
            writeFile("storm.py", QByteArray(script).replace("(0, 1, 2, 3, 4, 1)", "range(15)")));
        m_window->runScript();
        QCOMPARE(m_window->selected().focus, Selected::Focus::Finding);
        QCOMPARE(m_window->selected().place.line, 8);
        QVERIFY(m_window->in<QTextBrowser>("findings")->toPlainText().contains("step took 15 values at line 8"));
        QCOMPARE(m_window->bench().marks().layers()["findings"].at(0).place.line, 8);
    }

    void theCacheMarksWhatDiffersAndExplainsACall() {
        m_window->bench().showView("cache");
        auto* table = m_window->in<QTreeView>("cache");
        const QAbstractItemModelTester tester(table->model());
        QCOMPARE(table->model()->rowCount(), 5);
        QCOMPARE(cell(table, 1, 1), "float32 ()");
        QCOMPARE(cell(table, 1, 2), "1");
        QVERIFY(table->model()->index(1, 2).data(Qt::FontRole).value<QFont>().bold());
        QVERIFY(!table->model()->index(1, 1).data(Qt::FontRole).isValid());
        QCOMPARE(cell(table, 1, 3), "'<b>'");

        m_window->click("Previous call");
        m_window->settle();
        QCOMPARE(cell(table, 1, 8), "Served this call");
        QCOMPARE(cell(table, 1, 4), "1");
        QCOMPARE(cell(table, 3, 8), "step is 3 here, but 1 in the call");

        QTest::keyClick(m_window->in<QSlider>("cache"), Qt::Key_Home);
        m_window->settle();
        QCOMPARE(table->model()->rowCount(), 1);
        QCOMPARE(cell(table, 0, 8), "Still being traced");
    }

    void retracesAreGroupedAndPredicted() {
        m_window->bench().showView("retraces");
        auto* tree = m_window->in<QTreeView>("retraces");
        const QAbstractItemModelTester tester(tree->model());
        const QModelIndex group = tree->model()->index(0, 0);
        QVERIFY(cell(tree, 0, 0).startsWith("step took 5 values at line 8 · 4 retraces"));
        QCOMPARE(cell(tree, 2, 1, group) + cell(tree, 2, 2, group), "23");
        clickRow(tree, tree->model()->index(2, 0, group));
        QCOMPARE(m_window->selected().trace, 4);
        QCOMPARE(m_window->in<QLabel>("retraces", "pass_as_tensor")->text(), "1 trace");
        QCOMPARE(m_window->in<QLabel>("retraces", "reduce_retracing")->text(), "5 traces");
    }

    void aFixChangesTheFileOnlyWhenAccepted() {
        m_window->turnTo("Findings");
        m_window->click("Try the fix…");
        m_window->settle();
        auto* dialog = m_window->findChild<QDialog*>();
        QVERIFY(dialog->findChild<QTextBrowser*>()->toPlainText().contains("tf.convert_to_tensor(step)"));
        QTest::mouseClick(dialog->findChild<QPushButton*>("run"), Qt::LeftButton);
        const auto* summary = dialog->findChild<QLabel*>("summary");
        QTRY_VERIFY_WITH_TIMEOUT(summary->text().startsWith("Traces 5 → 1"), 120'000);
        QVERIFY(summary->text().endsWith("The output is the same."));
        QCOMPARE(readFile(m_path), script);

        QTest::mouseClick(dialog->findChild<QPushButton*>("accept"), Qt::LeftButton);
        QCOMPARE(readFile(m_path), QByteArray(script).replace("), step,", "), tf.convert_to_tensor(step),"));
    }

    void aFixThatFailsItsTrialCannotBeAccepted() {
        const QByteArray counting = script + "print(scale.experimental_get_tracing_count())\n";
        m_path = writeFile("counting.py", counting);
        m_window = std::make_unique<Window>(m_path);
        m_window->runScript();
        m_window->bench().showView("findings");
        m_window->click("Try the fix…");
        m_window->settle();
        auto* dialog = m_window->findChild<QDialog*>();
        QTest::mouseClick(dialog->findChild<QPushButton*>("run"), Qt::LeftButton);
        QTRY_COMPARE_WITH_TIMEOUT(dialog->findChild<QLabel*>("summary")->text(), "Do not use this fix", 120'000);
        QVERIFY(dialog->findChild<QLabel*>("verdict")->text().endsWith("line 7 was \"5\", and is now \"1\"."));
        for (const QTreeWidget* table : dialog->findChildren<QTreeWidget*>())
            QVERIFY(table->findItems("Resolved", Qt::MatchExactly).isEmpty());
        QVERIFY(!dialog->findChild<QPushButton*>("accept")->isEnabled());
        if (qEnvironmentVariableIsSet("SHOT"))
            dialog->grab().save(qEnvironmentVariable("SHOT"));
    }

private:
    QString m_path;
    std::unique_ptr<Window> m_window;
};

QTEST_MAIN(DiagnosisViewsTest)
#include "views_test.moc"
