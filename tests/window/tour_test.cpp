// docs/tour.md, and a Keras run, walked with clicks and keys.

#include "driver.h"

#include "charts/chart_widget.h"
#include "compare/run_timelines.h"
#include "fixes/diff_panel.h"
#include "graph/scene_view.h"
#include "source/marked_editor.h"
#include "timeline/timeline_canvas.h"

#include <QApplication>
#include <QComboBox>
#include <QMessageBox>
#include <QPushButton>
#include <QTabBar>
#include <QTextBrowser>
#include <QTreeWidget>

namespace tfscope::testing {

const QByteArray kerasScript = R"(import keras, numpy as np
model = keras.Sequential([keras.Input((64,)),
    keras.layers.Dense(1200, name="entry"),
    keras.layers.Dense(1200, name="wide"),
    keras.layers.Dense(1, name="narrow")])
model.compile("sgd", "mse")
model.fit(np.zeros([2560, 64], "float32"), np.zeros([2560, 1], "float32"), batch_size=128, verbose=0)
)";

/// A window in the size and theme of the test's row.
class Walk : public Window {
public:
    explicit Walk(const QString& file = {}) : Window(file, Memory::Off, rowSize()) {}

    void look(const QString& name) {
        settle();
        snap(name + '-' + QString::number(width()) + (views::theme::dark() ? "-dark" : "-light"));
    }

    void openSample(const QString& title) {
        click(title);
        settle();
    }

    int sourceLine() { return selected().place.line; }

private:
    static QSize rowSize() {
        QFETCH_GLOBAL(QSize, size);
        return size;
    }
};

class TourTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data() {
        QTest::addColumn<QSize>("size");
        QTest::addColumn<QString>("theme");
        QTest::newRow("laptop, light") << QSize(1366, 768) << "light";
        QTest::newRow("wide, dark") << QSize(1920, 1080) << "dark";
        if (qEnvironmentVariableIsSet("TFSCOPE_SHOTS")) {
            QTest::newRow("laptop, dark") << QSize(1366, 768) << "dark";
            QTest::newRow("wide, light") << QSize(1920, 1080) << "light";
        }
    }

    void initTestCase() { useScratchHome(); }

    void init() {
        QFETCH_GLOBAL(QString, theme);
        gui::applyTheme(theme);
    }

    void seeAGraph() {
        Walk window;
        window.look("start");
        window.openSample("A first graph");
        window.look("script");
        window.press("Ctrl+R");
        window.settle();
        QVERIFY(window.shows("overview"));
        QVERIFY(
            window.in<QLabel>("overview", "headline")->text().startsWith("No problems. A call of polynomial takes"));

        window.turnTo("Graph");
        QCOMPARE(window.noticeText(), "");
        auto* view = window.in<views::SceneView>("graph");
        const layout::Rect bounds = view->scene().bounds();
        const QRectF drawn(view->positionOf({}), view->positionOf({bounds.right(), bounds.bottom()}));
        QVERIFY(QRectF(view->rect()).contains(drawn));
        QVERIFY((drawn.center() - QRectF(view->rect()).center()).manhattanLength() < 2);
        QCOMPARE(window.in<QLabel>("graph", "graphStatus")->text(),
                 QString("%1 nodes").arg(window.bench().document().run().trace(1).nodes));
        const auto box = std::ranges::find(view->scene().boxes, "AddV2", &layout::Box::title);
        QTest::mouseClick(view, Qt::LeftButton, {}, view->positionOf({box->rect.x + 30, box->rect.y + 12}).toPoint());
        QVERIFY(window.bench().editor()->text().split('\n').at(window.sourceLine() - 1).contains('+'));
        window.press("T");
        window.look("graph");

        window.click("Step");
        QTRY_VERIFY_WITH_TIMEOUT(window.bench().document().run().paused, 60'000);
        QVERIFY(window.shows("stepping"));
        window.click("Leave");
        window.settle();
    }

    void findOutWhyItRetraced() {
        Walk window;
        window.openSample("Retracing by Python value");
        window.runScript();
        QVERIFY2(window.labelsOf("overview").contains("1 problem. Retracing in decay cost"),
                 qPrintable(window.labelsOf("overview")));
        window.look("problem");
        window.click("Show in Findings");
        QVERIFY(window.in<QTextBrowser>("findings")->toPlainText().contains("decay(rate, step)"));
        QCOMPARE(window.sourceLine(), 22);
        window.look("findings");
        QVERIFY(window.button("Try the fix…")->isEnabled());
        window.click("Show in Retraces");
        window.look("retraces");
        QVERIFY(window.labelsOf("retraces").contains("still growing at the end"));
        window.turnTo("Cache");
        window.look("cache");
        QTest::keyClick(window.in<QComboBox>("cache", "pickFunction"), Qt::Key_Down);
        window.settle();
        QCOMPARE(window.in<QTreeView>("cache")->model()->rowCount(), 1);
        window.turnTo("Functions");
        window.look("functions");

        const QString earlier = scratch("earlier.tfscope");
        window.saveSession(earlier);
        window.settle();
        window.runScript();
        window.bench().showView("diff");
        qobject_cast<views::DiffPanel*>(window.bench().view("diff"))
            ->compare(earlier, window.bench().document().path());
        window.look("diff");
        QVERIFY2(window.labelsOf("diff").contains("Traces 51 → 51"), qPrintable(window.labelsOf("diff")));
    }

    void seeWhereTheTimeWent() {
        Walk window;
        window.openSample("A healthy training step");
        const QByteArray script = readFile(window.bench().script());
        window.runScript();
        window.look("healthy");
        window.turnTo("Timeline");
        const views::TimelinePicture& picture = window.in<views::TimelineCanvas>("timeline")->picture();
        const double whole = picture.lengthNs;
        window.type("wwwws");
        QVERIFY(picture.lengthNs < whole / 2);
        window.look("timeline");
        window.press("Ctrl+R");
        window.settle();
        QCOMPARE(readFile(window.bench().script()), script);
        QVERIFY(window.shows("overview"));
    }

    void askWhetherTheGraphIsWorthIt() {
        // Its large products take a while, so they are compared once.
        const QString saved = scratch("compared.tfscope");
        Walk window(QFile::exists(saved) ? saved : QString());
        if (QFile::exists(saved)) {
            window.turnTo("Compare");
        } else {
            window.openSample("Which functions deserve the decorator");
            window.press("Ctrl+Shift+R");
            QTest::mouseClick(qobject_cast<QMessageBox*>(QApplication::activeModalWidget())->defaultButton(),
                              Qt::LeftButton);
            window.settle();
            window.saveSession(saved);
            window.settle();
        }
        QVERIFY(window.shows("compare"));
        QVERIFY(window.labelsOf("compare").contains("These times are the embedded engine's"));
        auto* verdicts = window.in<QTreeWidget>("compare");
        QTest::mouseClick(verdicts->viewport(), Qt::LeftButton, {},
                          verdicts->visualItemRect(verdicts->findItems("settle", Qt::MatchExactly).at(0)).center());
        window.look("compare");
        const auto* timelines = window.in<views::RunTimelines>("compare");
        for (const analysis::Mode mode : {analysis::Mode::Graph, analysis::Mode::Eager})
            QVERIFY(timelines->canvas(mode)->visibleRegion().boundingRect().height() > 120);
        auto* tabs = window.in<QTabBar>("compare");
        QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(1).center());
        QVERIFY(!timelines->isVisible());
        window.look("figures");
    }

    void goFromAKerasScriptToItsSlowestLayer() {
        const QString saved = scratch("keras.tfscope");
        Walk window(QFile::exists(saved) ? saved : writeFile("model.py", kerasScript));
        if (!QFile::exists(saved)) {
            window.bench().runSettings().backend = "tensorflow";
            window.bench().runSettings().python = tensorFlowEnvironment() + "/bin/python";
            window.runScript();
            window.saveSession(saved);
            window.settle();
        }
        QVERIFY2(window.labelsOf("overview").contains("The slowest layers"), qPrintable(window.labelsOf("overview")));
        window.look("keras-overview");
        QTest::mouseClick(window.in<views::ChartWidget>("overview", "dearest"), Qt::LeftButton, {}, {20, 10});
        QVERIFY(window.shows("layers"));
        QCOMPARE(window.in<QTreeWidget>("layers")->currentItem()->text(0), "wide");
        QCOMPARE(window.sourceLine(), 4);
        window.look("keras-layers");
        window.press("Down");
        QCOMPARE(window.sourceLine(), 5);
        window.click("Go to the Slowest");
        QCOMPARE(window.sourceLine(), 4);
        for (const QString page : {"Graph", "Timeline", "Steps", "Input", "Memory", "Ops", "Breakdown", "Console"}) {
            window.turnTo(page);
            window.look("keras-" + page.toLower());
        }
    }
};

} // namespace tfscope::testing

QTEST_MAIN(tfscope::testing::TourTest)
#include "tour_test.moc"
