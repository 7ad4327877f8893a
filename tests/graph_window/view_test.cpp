#include "../graph/graph_text.h"
#include "driver.h"

#include "analysis/diagnosis.h"
#include "common/property_sheet.h"
#include "common/widgets.h"
#include "graph/graph_export.h"
#include "graph/graph_view.h"
#include "layout/group_names.h"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <fmt/core.h>

#include <numeric>

using namespace tfscope;

namespace {

const std::string layers = graphText(R"(
    x Placeholder
    other Placeholder
    dense/k Const 3
    dense/mul Mul x dense/k
    dense/add AddV2 dense/mul x
    dense/act Relu dense/add
    left Exp dense/act
    right Mystery dense/act other
)");

const char* const retracing = R"(import tensorflow as tf
@tf.function
def f(x, extra):
    y = tf.matmul(x, x)
    if extra:
        y = tf.exp(y)
    return tf.tanh(y) + (tf.constant(1.0) + 2.0)
@tf.function
def g(x):
    return tf.sin(x)
for extra in (False, True):
    for _ in range(4):
        f(tf.ones([300, 300]) / 300, extra)
g(tf.ones(2))
)";

const char* const recompiling = R"(import tensorflow as tf
weights = tf.Variable(tf.ones([64, 64]) / 64, name="weights")
@tf.function(input_signature=[tf.TensorSpec([None, 64])], jit_compile=True)
def energy(pulse):
    response = tf.tanh(pulse @ weights)
    return tf.sin(response) * 2
@tf.function
def plain(x):
    return x + 1
for rows in (3, 50, 50, 50):
    plain(energy(tf.ones([rows, 64])))
)";

struct GraphDriver : Driver {
    views::GraphView& graph = *static_cast<views::GraphView*>(bench.view("graph"));
    views::SceneView& view = graph.sceneView();

    void click(const QString& title) {
        QTest::mouseClick(&view, Qt::LeftButton, {}, pointOn(view, title));
        settle();
    }

    QString label(const char* name) const { return graph.findChild<QLabel*>(name)->text(); }

    QString inspector() const {
        for (const auto& page : bench.inspectorPages())
            if (const auto* sheet = dynamic_cast<QTextBrowser*>(page.widget);
                sheet && sheet->toPlainText().contains("GraphDef"))
                return sheet->toPlainText();
        return {};
    }

    QStringList marked(const std::vector<bool>& flags) const {
        QStringList titles;
        for (size_t box = 0; box < flags.size(); ++box)
            if (flags[box])
                titles << titlesOf(view)[static_cast<qsizetype>(box)];
        return titles;
    }

    void choose(const char* name, Qt::Key key) {
        graph.findChild<QComboBox*>(name)->setFocus();
        press(key);
    }
};

} // namespace

class GraphViewTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { views::Theme::instance().apply(views::Theme::Mode::Light); }

    void foldsAndWalks() {
        GraphDriver driver;
        driver.open("layers.pbtxt", layers);
        QVERIFY(driver.view.isVisible());
        driver.click("Mul");
        QCOMPARE(driver.bench.selection().current().node, "dense/mul");
        QVERIFY(driver.inspector().contains("op: \"Mul\""));
        QVERIFY(driver.label("graphTrail").contains(QRegularExpression("layers.pbtxt.*dense.*mul")));

        for (const Qt::Key key : {Qt::Key_Down, Qt::Key_Down, Qt::Key_Down})
            driver.press(key);
        const QString first = driver.bench.selection().current().node;
        driver.press(Qt::Key_Left);
        if (driver.bench.selection().current().node == first)
            driver.press(Qt::Key_Right);
        QCOMPARE((QSet{first, driver.bench.selection().current().node}), (QSet<QString>{"left", "right"}));
        driver.click("Exp");
        driver.press(Qt::Key_Up);
        QCOMPARE(driver.bench.selection().current().node, "dense/act");

        driver.press(Qt::Key_Backspace);
        QVERIFY(!titlesOf(driver.view).contains("Relu"));
        QTest::mouseDClick(&driver.view, Qt::LeftButton, {}, pointOn(driver.view, "dense"));
        driver.settle();
        QVERIFY(titlesOf(driver.view).contains("Relu"));
        driver.press(Qt::Key_Return, Qt::ControlModifier);
        QCOMPARE(titlesOf(driver.view), (QStringList{"dense", "Mul", "AddV2", "Relu"}));
        driver.press(Qt::Key_Backspace);
        QVERIFY(titlesOf(driver.view).contains("Mystery"));
    }

    void highlightsAndClears() {
        GraphDriver driver;
        driver.open("layers.pbtxt", layers);
        driver.click("Exp");
        driver.press(Qt::Key_U);
        QCOMPARE(driver.marked(driver.view.emphasis().lit), (QStringList{"x", "dense", "Mul", "AddV2", "Relu", "Exp"}));
        driver.click("other");
        driver.press(Qt::Key_D);
        QCOMPARE(driver.marked(driver.view.emphasis().lit), (QStringList{"other", "Mystery"}));
        driver.press(Qt::Key_Escape);
        QVERIFY(driver.view.emphasis().lit.empty() && driver.bench.selection().current().node.isEmpty());
    }

    void searchOpensWhatHidesAMatch() {
        GraphDriver driver;
        driver.open("layers.pbtxt", layers);
        driver.click("x");
        driver.press(Qt::Key_E, Qt::ShiftModifier);
        driver.press(Qt::Key_F, Qt::ControlModifier);
        QTest::keyClicks(driver.window.focusWidget(), "RELU");
        QCOMPARE(driver.marked(driver.view.emphasis().found), QStringList{"dense"});
        driver.press(Qt::Key_Return);
        QCOMPARE(driver.marked(driver.view.emphasis().found), QStringList{"Relu"});
        QCOMPARE(driver.label("graphStatus"), "1 of 1");
    }

    void scrollsZoomsAndFits() {
        GraphDriver driver;
        driver.open("loop.pbtxt", graphText(unrolledLines(300)));
        driver.click("× 300");
        driver.press(Qt::Key_Return, Qt::ShiftModifier);
        QCOMPARE(titlesOf(driver.view).count("Tanh"), 300);
        const auto wheel = [&](Qt::KeyboardModifiers modifiers) {
            QWheelEvent event({100, 100}, {}, {}, {0, -120}, {}, modifiers, Qt::NoScrollPhase, false);
            QCoreApplication::sendEvent(&driver.view, &event);
        };
        const double zoom = driver.view.zoom();
        const double top = driver.view.positionOf({}).y();
        wheel({});
        QVERIFY(driver.view.zoom() == zoom && driver.view.positionOf({}).y() < top);
        wheel(Qt::ControlModifier);
        QVERIFY(driver.view.zoom() < zoom);
        // The bottom of the minimap is the end of the graph.
        const layout::Point end{0, driver.view.scene().bounds().bottom()};
        QTest::mouseClick(&driver.view, Qt::LeftButton, {}, driver.view.minimapRect().bottomLeft() + QPoint(9, -1));
        QVERIFY(driver.view.positionOf(end).y() < 2 * driver.view.height());
        driver.press(Qt::Key_F);
        QVERIFY(driver.view.positionOf({}).y() >= 0 && driver.view.positionOf(end).y() <= driver.view.height());
    }

    void overlaysKeepOffWhatMatters() {
        GraphDriver driver;
        driver.open("loop.pbtxt", graphText(unrolledLines(300)));
        driver.press(Qt::Key_E);
        driver.click("Tanh");
        const layout::Rect box = driver.view.scene().boxes.at(driver.view.emphasis().selected.at(0)).rect;
        const QRect usual = driver.view.minimapRect();
        driver.view.pin(box.centre(), usual.center());
        const QRectF drawn(driver.view.positionOf({box.x, box.y}), driver.view.positionOf({box.right(), box.bottom()}));
        QVERIFY(!usual.isEmpty() && !driver.view.minimapRect().isEmpty() &&
                !drawn.intersects(driver.view.minimapRect()));
    }

    void groupNamesStayReadableFromAfar() {
        std::string lines = "x Placeholder\n";
        for (int block = 0; block < 12; ++block) {
            const std::string name = "block" + std::string(1, char('a' + block));
            const std::string input = block ? "block" + std::string(1, char('a' + block - 1)) + "/n4" : "x";
            for (int node = 0; node < 5; ++node)
                lines += fmt::format("{}/n{} Op{}{} {}\n", name, node, block, node,
                                     node ? fmt::format("{}/n{}", name, node - 1) : input);
        }
        GraphDriver driver;
        driver.open("blocks.pbtxt", graphText(lines));
        driver.press(Qt::Key_E);
        driver.view.repaint();
        driver.snap("afar");
        QVERIFY(driver.view.zoom() < 0.2 && driver.view.minimapRect().isEmpty());
        std::vector<int> boxes(driver.view.scene().boxes.size() - 1);
        std::iota(boxes.begin(), boxes.end(), 1);
        const auto names = layout::placeGroupNames(driver.view.scene(), driver.view.emphasis(), boxes);
        QCOMPARE(names.size(), 12);
        for (size_t index = 1; index < names.size(); ++index) {
            QVERIFY(names[index].size * driver.view.zoom() > 10);
            QVERIFY(!names[index].rect.meets(names[index - 1].rect));
        }
    }

    void aFindingLeadsToItsNode() {
        GraphDriver driver;
        driver.open("script.py", retracing);
        driver.useBackend("embedded");
        QVERIFY(driver.bench.run());
        driver.finishRun();
        views::Snapshot snapshot = driver.bench.document().snapshot();
        auto diagnosis = std::make_shared<analysis::Diagnosis>(*snapshot.diagnosis);
        const analysis::FindingKind kind{.name = "made_up", .title = "Made up"};
        diagnosis->findings = {{.kind = &kind, .trace = 2, .node = "Exp"}};
        snapshot.diagnosis = diagnosis;
        driver.bench.document().adopt(snapshot);
        driver.bench.selection().selectFinding(0);
        driver.settle();
        driver.bench.showView("graph");
        QCOMPARE(titlesOf(driver.view).value(driver.view.emphasis().selected.at(0)), "Exp");
        driver.bench.close();
        driver.settle();
    }

    void explainsBadFiles() {
        GraphDriver driver;
        driver.open("dangling.pbtxt", graphText("a Neg gone"));
        QVERIFY(driver.window.noticeText().contains("no node is named gone"));
        driver.open("cut.pb", "\x0a\x7f\x01");
        const auto labels = driver.graph.findChildren<QLabel*>();
        QVERIFY(std::ranges::any_of(
            labels, [](QLabel* label) { return label->isVisible() && label->text().contains("is cut off"); }));
    }

    void showsARun_data() {
        QTest::addColumn<QString>("backend");
        QTest::newRow("embedded") << "embedded";
        QTest::newRow("tensorflow") << "tensorflow";
    }

    void showsARun() {
        QFETCH(QString, backend);
        GraphDriver driver;
        driver.open("script.py", retracing);
        driver.useBackend(backend);
        driver.bench.runSettings().opTiming = "all";
        QVERIFY(driver.bench.run());
        driver.finishRun();
        driver.bench.showView("graph");
        driver.bench.selection().selectTrace(2);
        driver.settle();

        driver.click("Exp");
        QCOMPARE(driver.bench.selection().current().place.line, 6);
        driver.bench.selection().selectLine({driver.path("script.py"), 4});
        driver.settle();
        QCOMPARE(titlesOf(driver.view).value(driver.view.emphasis().selected.at(0)), "MatMul");
        driver.snap("line-" + backend);

        driver.choose("graphDiff", Qt::Key_Down);
        QCOMPARE(driver.label("graphStatus"), "1 added, 1 changed");
        driver.snap("diff-" + backend);
        driver.choose("graphDiff", Qt::Key_Up);

        driver.click("MatMul");
        driver.press(Qt::Key_T);
        const auto matmul = titlesOf(driver.view).indexOf("MatMul");
        QVERIFY(driver.view.emphasis().heat && driver.view.emphasis().heat->shares.at(matmul) > 0);
        QVERIFY(QString::fromStdString(driver.view.heatCaption()).contains(backend));
        QVERIFY(driver.view.stage().height() < driver.view.height());
        driver.press(Qt::Key_C);
        QVERIFY(driver.marked(driver.view.emphasis().lit).contains("MatMul"));
        driver.snap("time-" + backend);
        views::exportGraph(driver.path("graph.png"), driver.graph.model(), driver.view,
                           driver.bench.document().snapshot());
        QVERIFY(QImage(driver.path("graph.png")).height() > 400);
        driver.press(Qt::Key_T);

        // The sum of two constants is folded before the graph runs.
        QCOMPARE(titlesOf(driver.view).count("AddV2"), 2);
        driver.choose("graphVariant", Qt::Key_Down);
        QVERIFY(titlesOf(driver.view).count("AddV2") < 2 && !titlesOf(driver.view).filter("MatMul").isEmpty());
        driver.snap("as-run-" + backend);
        driver.choose("graphVariant", Qt::Key_Up);

        driver.bench.selection().selectLine({driver.path("script.py"), 10});
        driver.settle();
        QCOMPARE(titlesOf(driver.view).value(driver.view.emphasis().selected.at(0)), "Sin");
    }

    void showsTheGraphAsCompiled() {
        GraphDriver driver;
        driver.open("script.py", recompiling);
        driver.useBackend("tensorflow");
        driver.bench.runSettings().opTiming = "all";
        QVERIFY(driver.bench.run());
        driver.finishRun();
        driver.bench.showView("graph");
        driver.bench.selection().selectTrace(1);
        driver.settle();
        driver.choose("graphVariant", Qt::Key_End);
        QVERIFY(driver.label("graphStatus").startsWith("1 fusion · arguments 29.2 kB, results 12.8 kB"));

        // A node leads to the fusion that holds its op, and the fusion opens.
        driver.bench.selection().selectNode(1, "Sin");
        driver.settle();
        const QString fusion = titlesOf(driver.view).value(driver.view.emphasis().selected.at(0));
        QVERIFY(fusion.endsWith("fusion") && !titlesOf(driver.view).contains("tanh"));
        driver.click(fusion);
        driver.press(Qt::Key_T);
        QVERIFY(driver.view.emphasis().heat->shares.at(titlesOf(driver.view).indexOf(fusion)) > 0);
        driver.snap("compiled");
        driver.press(Qt::Key_Return);
        driver.click("tanh");
        QCOMPARE(driver.bench.selection().current().node, "Tanh");
        QCOMPARE(driver.bench.selection().current().place.line, 5);
        driver.snap("compiled-open");

        driver.choose("graphCompilation", Qt::Key_Up);
        QVERIFY(driver.label("graphStatus").contains("results 768 B"));
        views::exportGraph(driver.path("graph.hlo"), driver.graph.model(), driver.view,
                           driver.bench.document().snapshot());
        QFile listing(driver.path("graph.hlo"));
        QVERIFY(listing.open(QIODevice::ReadOnly) && listing.readAll().contains("f32[3,64] tanh("));

        driver.graph.showTracedNode("Tanh", {});
        driver.settle();
        QCOMPARE(titlesOf(driver.view).value(driver.view.emphasis().selected.at(0)), "Tanh");
        driver.choose("graphVariant", Qt::Key_End);
        driver.bench.selection().selectTrace(2);
        driver.settle();
        QCOMPARE(static_cast<views::EmptyState*>(driver.graph.findChild<QStackedWidget*>())->message(),
                 "No graph as compiled");
    }
};

QTEST_MAIN(GraphViewTest)
#include "view_test.moc"
