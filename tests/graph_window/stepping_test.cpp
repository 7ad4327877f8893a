#include "driver.h"

#include "common/source_marks.h"
#include "stepping/stepper.h"
#include "stepping/stepping_view.h"

#include <QLabel>
#include <QPlainTextEdit>
#include <QSlider>
#include <QTextBrowser>
#include <QToolButton>
#include <QTreeWidget>

using namespace tfscope;

namespace {

const char* const program = R"(import tensorflow as tf
seen = []
def scaled(v, k):
    return v * k
@tf.function
def f(x, n):
    print("tracing", n)
    for i in range(n):
        x = scaled(x, i + 2)
        seen.append(i)
    if tf.reduce_sum(x) > 0:
        y = tf.tanh(x)
    else:
        y = -x
    while tf.reduce_sum(y) < 9:
        y = y + 1
    return y
f(tf.constant([1.0, 2.0]), 2)
open("between", "w").close()
f(tf.constant([1.0, 2.0]), 1)
)";

const char* const diverging = R"(import tensorflow as tf
@tf.function
def f(x):
    y = x - 1
    for _ in tf.range(2):
        y = tf.sqrt(y) - 1
    return y
for start in (26.0, 10.0, 1.25):
    f(tf.constant([start]))
)";

struct SteppingDriver : Driver {
    views::SteppingView& view = *static_cast<views::SteppingView*>(bench.view("stepping"));
    views::Stepper& stepper = view.stepper();

    /// Returns the marked line.
    int step(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        press(key, modifiers);
        const auto stopped = [this] {
            return !stepper.running() && bench.marks().executionPoint() && !views::Busy::any();
        };
        return QTest::qWaitFor(stopped, 180000) ? bench.marks().executionPoint().line : 0;
    }

    QList<int> steps(Qt::Key key, int count) {
        QList<int> lines;
        while (lines.size() < count)
            lines << step(key);
        return lines;
    }

    QString narration() const { return view.findChild<QLabel*>("narration")->text(); }
    QString locals() const { return bench.view("locals")->findChild<QTextBrowser*>()->toPlainText().simplified(); }
    QStringList titles() { return titlesOf(view.sceneView()); }

    QStringList values(int column) const {
        QStringList cells;
        const auto* table = bench.view("values")->findChild<QTreeWidget*>();
        for (int row = 0; row < table->topLevelItemCount(); ++row)
            cells << table->topLevelItem(row)->text(column);
        return cells;
    }
};

void addBackends() {
    QTest::addColumn<QString>("backend");
    QTest::newRow("embedded") << "embedded";
    QTest::newRow("tensorflow") << "tensorflow";
}

} // namespace

class SteppingTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { views::Theme::instance().apply(views::Theme::Mode::Light); }

    void stepsALiveRunAndReplaysIt_data() { addBackends(); }
    void stepsALiveRunAndReplaysIt() {
        QFETCH(QString, backend);
        SteppingDriver driver;
        driver.open("script.py", program);
        driver.useBackend(backend);

        QCOMPARE(driver.step(Qt::Key_F11), 18);
        QVERIFY(driver.view.isVisible());
        QCOMPARE(driver.steps(Qt::Key_F11, 4), (QList{7, 8, 9, 4}));
        QVERIFY(driver.locals().contains("v float32 [2], node x"));
        QVERIFY(driver.locals().contains("baked into the graph k 2"));
        QVERIFY(driver.locals().contains("line 7 printed “tracing 2”"));
        QVERIFY(!driver.titles().contains("Mul"));
        driver.steps(Qt::Key_F8, 2);
        QCOMPARE(driver.titles().value(driver.view.sceneView().emphasis().selected.at(0)), "Mul");
        for (const QToolButton* button : driver.view.findChildren<QToolButton*>())
            QVERIFY(button->toolButtonStyle() == Qt::ToolButtonTextBesideIcon &&
                    button->width() >= button->sizeHint().width());

        QCOMPARE(driver.step(Qt::Key_F11, Qt::ShiftModifier), 10);
        QCOMPARE(driver.steps(Qt::Key_F10, 3), (QList{8, 9, 10}));
        QVERIFY(driver.narration().startsWith("Pass 2 of a Python loop"));
        QVERIFY(driver.locals().contains("seen: [] → [0]"));
        QCOMPARE(driver.titles().count("Mul"), 2);

        driver.command("AutoGraph's Code")->trigger();
        QCOMPARE(driver.steps(Qt::Key_F11, 5), (QList{11, 11, 12, 11, 14}));
        QVERIFY(driver.titles().contains("then") && driver.titles().contains("else"));
        QVERIFY(driver.bench.view("generated")->findChild<QPlainTextEdit*>()->toPlainText().contains("if_stmt"));
        driver.snap("branches-" + backend);

        driver.bench.marks().toggleBreakpoint({driver.path("script.py"), 17});
        QCOMPARE(driver.step(Qt::Key_F5), 17);
        QCOMPARE(driver.titles().count("loop body"), 1);
        driver.snap("loop-" + backend);
        QTest::qWait(200);
        QVERIFY(!QFile::exists(driver.path("between")));
        // As on the Graph page: the branches are side by side, and every edge leads down.
        const layout::Scene& scene = driver.view.sceneView().scene();
        QCOMPARE(scene.boxes[driver.titles().indexOf("then")].rect.y,
                 scene.boxes[driver.titles().indexOf("else")].rect.y);
        for (const layout::Link& link : scene.links)
            QVERIFY(scene.boxes[link.from].rect.y < scene.boxes[link.to].rect.y);

        QCOMPARE(driver.step(Qt::Key_F7, Qt::ShiftModifier), 16);
        QTest::keyClick(driver.view.findChild<QSlider*>(), Qt::Key_Home);
        driver.settle();
        QVERIFY(driver.titles().isEmpty());
        QCOMPARE(driver.step(Qt::Key_F5), 17);

        driver.bench.marks().setBreakpoints({});
        driver.command("Break on a Retrace of f")->trigger();
        QCOMPARE(driver.step(Qt::Key_F5), 20);
        QVERIFY(driver.narration().contains("traced again") && QFile::exists(driver.path("between")));
        driver.press(Qt::Key_F5);
        driver.finishRun();
        QVERIFY(!driver.bench.marks().executionPoint());

        driver.bench.document().snapshot().session->saveCopy(driver.path("saved.tfscope").toStdString());
        QVERIFY(QFile::remove(driver.path("script.py")));
        QVERIFY(driver.bench.open(driver.path("saved.tfscope")));
        driver.finishRun();
        QCOMPARE(driver.steps(Qt::Key_F11, 5), (QList{18, 7, 8, 9, 4}));
        QVERIFY(driver.locals().contains("k 2") && !driver.bench.runner().running());
        QCOMPARE(driver.step(Qt::Key_F8, Qt::ShiftModifier), 20);
    }

    void looksInsideARun_data() { addBackends(); }
    void looksInsideARun() {
        QFETCH(QString, backend);
        SteppingDriver driver;
        driver.open("script.py", diverging);
        driver.useBackend(backend);
        driver.command("First NaN")->trigger();
        driver.finishRun();
        QCOMPARE(driver.values(0), QStringList{"First NaN"});
        QCOMPARE(driver.values(1), QStringList{"3"});
        QCOMPARE(driver.bench.selection().current().place.line, 6);
        const QTreeWidgetItem* nan = driver.bench.view("values")->findChild<QTreeWidget*>()->topLevelItem(0);
        QCOMPARE(nan->childCount(), 1);
        QCOMPARE(nan->child(0)->text(0) + ' ' + nan->child(0)->text(5), "Input 0 -0.5");
        driver.snap("nan-" + backend);

        views::Selected selected = driver.bench.selection().current();
        selected.call = 1;
        driver.bench.selection().set(selected);
        driver.command("Watch This Node on Call 1")->trigger();
        driver.finishRun();
        QCOMPARE(driver.values(5), (QStringList{"5", "2"}));

        // That run was not stepped, so its replay comes from the graph.
        QCOMPARE(driver.step(Qt::Key_F8, Qt::ControlModifier), 9);
        QCOMPARE(driver.step(Qt::Key_F10), 4);
        QTest::keyClick(driver.view.findChild<QSlider*>(), Qt::Key_End);
        driver.settle();
        QVERIFY(driver.titles().contains("loop body") && driver.titles().contains("Sqrt"));
    }
};

QTEST_MAIN(SteppingTest)
#include "stepping_test.moc"
