#include "../timing/known_spans.h"

#include "analysis/timing/breakdown.h"
#include "charts/chart_widget.h"
#include "common/widgets.h"
#include "common/workbench.h"
#include "compare/compare_launcher.h"
#include "compare/run_timelines.h"
#include "timeline/timeline_canvas.h"

#include <QAction>
#include <QCheckBox>
#include <QComboBox>
#include <QDir>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMessageBox>
#include <QPushButton>
#include <QTest>
#include <QTreeWidget>

namespace tfscope::views {

void installCompare(Workbench& bench);
void installExport(Workbench& bench);

class CompareViewTest : public QObject {
    Q_OBJECT

    testing::KnownSpans m_spans;
    std::unique_ptr<Workbench> m_bench;
    QTemporaryDir m_folder;

    void openComparison() {
        QVERIFY(m_bench->open(QString::fromStdString(m_spans.path())));
        QTRY_VERIFY(m_bench->document().snapshot() && !Busy::any());
    }

    QWidget* shown(const QString& name) {
        QWidget* view = m_bench->view(name);
        view->resize(900, 900);
        view->show();
        return QTest::qWaitForWindowExposed(view) ? view : nullptr;
    }

    QAction* command(const QString& name) {
        for (const Command& command : m_bench->commands())
            if (command.action->objectName() == name)
                return command.action;
        return nullptr;
    }

    static QPoint middleOf(const report::Chart& chart, int item) {
        const auto& corners = std::ranges::find(chart.shapes, item, &report::Shape::item)->points;
        return {int(corners[0].x + corners[1].x) / 2, int(corners[0].y + corners[1].y) / 2};
    }

    static QPoint middleOfOp(const TimelinePicture& picture, const QString& type) {
        for (int lane = 0; lane < std::ssize(picture.frame.lanes); ++lane)
            for (const SliceRow& row :
                 std::span(picture.frame.lanes[lane].rows).first(!picture.frame.lanes[lane].rows.empty()))
                for (int index = 0; index < std::ssize(row); ++index)
                    if (labelOf(row[index], picture.snapshot) == type)
                        return picture.rectOf({lane, 0, index}).center().toPoint();
        return {};
    }

    static QString chosenOp(const TimelineCanvas& canvas) {
        const std::optional<SliceIndex> chosen = canvas.picture().selectedSlice(canvas.selected());
        return chosen ? labelOf(canvas.picture().slice(*chosen), canvas.picture().snapshot) : QString();
    }

    QString exportTo(const QString& format, const QString& path) {
        QString notice;
        const auto listening =
            connect(m_bench.get(), &Workbench::noticeRaised, [&](const Notice& raised) { notice = raised.text; });
        command("export-" + format)->trigger();
        auto* name = QApplication::activeModalWidget()->findChild<QLineEdit*>("fileNameEdit");
        // Typing would open the dialog's completer, which may then take the Return for itself.
        name->setText(path);
        QTest::keyClick(name, Qt::Key_Return);
        const bool finished = QTest::qWaitFor([&] { return !notice.isEmpty() && !Busy::any(); }, 60'000);
        disconnect(listening);
        return finished ? notice : "timed out";
    }

private slots:
    void initTestCase() {
        m_spans.denseLayerComparison();
        m_spans.open();
    }

    void init() {
        m_bench = std::make_unique<Workbench>();
        installCompare(*m_bench);
        installExport(*m_bench);
    }

    void cleanup() { m_bench.reset(); }

    void showsTheVerdictAndLinksOps() {
        QVERIFY(!command("compare")->isEnabled());
        openComparison();
        QWidget* view = shown("compare");
        QVERIFY(view->findChild<QWidget*>("verdict")->findChild<QLabel*>()->text().startsWith(
            "Keep the decorator: step is 3.3× faster"));

        const QTreeWidgetItem* row = view->findChild<QTreeWidget*>()->topLevelItem(0);
        QCOMPARE((QStringList{row->text(0), row->text(1), row->text(3), row->text(4), row->text(5)}),
                 (QStringList{"step", "Keep the decorator", "100 µs", "30.0 µs", "3.3×"}));

        QTRY_VERIFY(!Busy::any());
        TimelineCanvas* graph = view->findChild<RunTimelines*>()->canvas(analysis::Mode::Graph);
        TimelineCanvas* eager = view->findChild<RunTimelines*>()->canvas(analysis::Mode::Eager);
        QTest::mouseClick(eager->viewport(), Qt::LeftButton, {}, middleOfOp(eager->picture(), "Relu"));
        QCOMPARE(m_bench->document().run().opName(m_bench->selection().current().op->name).type, "_FusedMatMul");
        QCOMPARE(chosenOp(*graph), "_FusedMatMul");
        QCOMPARE(chosenOp(*eager), "Relu");
        m_bench->selection().selectNode(1, "total");
        QCOMPARE(chosenOp(*eager), "Sum");
    }

    void theRunsZoomTogether() {
        openComparison();
        QWidget* view = shown("compare");
        QTRY_VERIFY(!Busy::any());
        const auto* timelines = view->findChild<RunTimelines*>();
        const TimelinePicture& graph = timelines->canvas(analysis::Mode::Graph)->picture();
        const TimelinePicture& eager = timelines->canvas(analysis::Mode::Eager)->picture();
        const double wholeNs = eager.lengthNs;
        QCOMPARE(graph.lengthNs, wholeNs);
        QTest::keyClicks(timelines->canvas(analysis::Mode::Graph), "wwd");
        QVERIFY(eager.lengthNs < wholeNs);
        QCOMPARE(graph.lengthNs, eager.lengthNs);
        QVERIFY(std::abs((graph.startNs - graph.zeroNs) - (eager.startNs - eager.zeroNs)) < 1);
        QCOMPARE(graph.plotWidth(), eager.plotWidth());

        QTest::keyClick(view->findChild<QComboBox*>("scale"), Qt::Key_Down);
        QCOMPARE(eager.lengthNs, wholeNs);
        const double ratio = graph.lengthNs / eager.lengthNs;
        QVERIFY(ratio < 0.8);
        QTest::keyClicks(timelines->canvas(analysis::Mode::Eager), "w");
        QVERIFY(eager.lengthNs < wholeNs && std::abs(graph.lengthNs / eager.lengthNs - ratio) < 1e-6);
        QTest::keyClick(view->findChild<QComboBox*>("stretch"), Qt::Key_Down);
        QVERIFY(eager.lengthNs > 100 * wholeNs);
    }

    void exportSaysWhatAReportHoldsBesideTheSwitch() {
        openComparison();
        command("export-html")->trigger();
        QWidget* dialog = QApplication::activeModalWidget();
        const auto* caution = dialog->findChild<QLabel*>("exportCaution");
        QVERIFY(caution->isVisible() && caution->text().contains("your source"));
        QTest::keyClick(caution->parentWidget()->findChild<QCheckBox*>(), Qt::Key_Space);
        QVERIFY(command("export-no-source")->isChecked());
        dialog->close();
    }

    void breakdownFiltersAndSelectsLines() {
        openComparison();
        QWidget* view = shown("breakdown");
        auto* table = view->findChild<QTreeWidget*>();
        QCOMPARE(table->topLevelItem(0)->text(0), "Graph execution");

        auto* chart = view->findChild<ChartWidget*>();
        QTest::mouseClick(chart, Qt::LeftButton, {}, middleOf(chart->chart(), int(analysis::Activity::Tracing)));
        QCOMPARE(table->topLevelItemCount(), 1);
        QCOMPARE(table->topLevelItem(0)->text(4), "7.00 ms");
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualItemRect(table->topLevelItem(0)).center());
        QCOMPARE(m_bench->selection().current().place.line, 20);
    }

    void exportsEachFormat() {
        QVERIFY(!command("export-html")->isEnabled());
        openComparison();
        const QMap<QString, QByteArray> starts{
            {"html", "<!DOCTYPE"}, {"pdf", "%PDF"}, {"csv", "kind,"}, {"json", "{\n"}, {"perfetto", "{\"display"}};
        for (const QString& format : starts.keys()) {
            QFile file(m_folder.filePath(format + ".out"));
            QCOMPARE(exportTo(format, file.fileName()), "Exported " + format + ".out.");
            QVERIFY(file.open(QIODevice::ReadOnly));
            QVERIFY(file.readAll().startsWith(starts[format]));
        }
    }

    void warnsBeforeRunningAFunctionTwice() {
        QFile script(m_folder.filePath("tried.py"));
        QVERIFY(script.open(QIODevice::WriteOnly));
        script.write("import tensorflow as tf\n\ndef double(x):\n    return x * 2\n\nfor _ in range(20):\n    "
                     "double(tf.ones([2]))\n");
        script.close();
        m_bench->runSettings().backend = "embedded";
        QVERIFY(m_bench->open(script.fileName()));

        command("compare")->trigger();
        auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
        QVERIFY(box->text().contains("writes its files twice"));
        QTest::keyClick(box, Qt::Key_Escape);
        QVERIFY(!m_bench->runner().running());

        command("compare")->trigger();
        QTest::mouseClick(qobject_cast<QMessageBox*>(QApplication::activeModalWidget())->defaultButton(),
                          Qt::LeftButton);
        auto* state = m_bench->view("compare")->findChild<QStackedWidget*>();
        QTRY_COMPARE_WITH_TIMEOUT(static_cast<EmptyState*>(state)->message(), "There is no verdict", 60'000);

        QMenu menu;
        emit m_bench->sourceMenuOpening(&menu, {script.fileName(), 4});
        QCOMPARE(menu.actions().at(0)->text(), "Try double as a Graph and Eagerly");
        menu.actions().at(0)->trigger();
        QTRY_VERIFY_WITH_TIMEOUT(state->findChild<QWidget*>("verdict"), 60'000);
        QVERIFY(state->findChild<QWidget*>("verdict")->findChild<QLabel*>()->text().contains("double"));
    }

    void comparesUnderXla() {
        QFile script(m_folder.filePath("labels.py"));
        QVERIFY(script.open(QIODevice::WriteOnly));
        script.write("import tensorflow as tf\n@tf.function\ndef label(x):\n    return tf.strings.as_string(x)\n"
                     "for _ in range(20):\n    label(tf.ones([2]))\n");
        script.close();
        m_bench->runSettings().backend = "tensorflow";
        m_bench->runSettings().python =
            qEnvironmentVariable("TFSCOPE_ENVS", QDir::homePath() + "/.cache/tfscope/envs") + "/tensorflow-2.19.1";
        QVERIFY(m_bench->open(script.fileName()));

        command("compare-graph-xla")->trigger();
        auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
        QVERIFY(box->text().contains("twice, with graphs and then under XLA"));
        QTest::mouseClick(box->defaultButton(), Qt::LeftButton);
        QWidget* view = m_bench->view("compare");
        QTRY_VERIFY_WITH_TIMEOUT(view->findChild<QWidget*>("verdict"), 240'000);
        QCOMPARE(view->findChild<QWidget*>("verdict")->findChild<QLabel*>()->text(),
                 "Leave XLA off: it cannot compile the AsString op at labels.py:4, in label.");
        view->findChild<QPushButton*>("refusedLine")->click();
        QCOMPARE(m_bench->selection().current().place.line, 4);
    }

    void findsTheFunctionAtALine() {
        const QString source = "class Model:\n    size = 3\n\n    @staticmethod\n    def step(\n        x,\n    ):\n   "
                               "     if x:\n            return 1\nprint(1)\n";
        QStringList found;
        for (const int line : {1, 2, 4, 5, 9, 10})
            found << functionAtLine({.text = source.toStdString()}, line);
        QCOMPARE(found, (QStringList{"", "", "Model.step", "Model.step", "Model.step", ""}));
    }
};

} // namespace tfscope::views

QTEST_MAIN(tfscope::views::CompareViewTest)
#include "view_test.moc"
