// The sessions here are written by hand, so that every span has a known length.

#include "driver.h"

#include "common/source_marks.h"
#include "ops/op_model.h"
#include "session/writer.h"
#include "timeline/timeline_canvas.h"

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QTextBrowser>
#include <QTreeView>
#include <QWheelEvent>

namespace tfscope::testing {

using session::Id;
using views::Lane;
using views::Slice;

constexpr int64_t us = 1000;

struct Shape {
    int64_t calls = 20;
    bool gpu = false;
    session::Limits limits;
    bool child = false;
};

/// Call N starts at N ms and takes 800 µs, of which dispatch is 300. The first two trace for 200 µs. Each runs a MatMul
/// of (100 + N % 100) µs on line 2 and a Relu of 50 µs on line 3.
QString makeSession(const QString& name, const Shape& shape) {
    session::SessionWriter writer(scratch(name).toStdString(), shape.limits);
    writer.beginRun({.script = "/nowhere/step.py", .backend = "by hand", .device = "cpu"});
    writer.add(session::Source{"/nowhere/step.py", "def step(x):\n    y = x @ x\n    return relu(y)\nstep(x)\n", true});
    for (int line = 1; line <= 4; ++line)
        writer.add(session::Site{line, "/nowhere/step.py", line});
    writer.add(session::Track{1, "MainThread", "python"});
    writer.add(session::Track{2, "executor", "executor"});
    writer.add(session::Track{3, "stream 7", "gpu"});
    writer.add(session::Function{1, "<b>step</b>", "step", "/nowhere/step.py", 1});
    writer.add(session::FunctionObject{1, 1, 1, "user"});
    writer.add(session::OpName{1, "MatMul", "op", 2, "product", {}, 2});
    writer.add(session::OpName{2, "Relu", "op", 2, "relu", {}, 3});
    writer.add(session::OpName{3, "MatMul", "kernel", 2, "product", {}, 2});
    for (Id call = 1; call <= shape.calls; ++call) {
        const int64_t start = call * 1000 * us;
        if (call <= 2)
            writer.add(session::Trace{.id = call,
                                      .object = 1,
                                      .site = 4,
                                      .call = call,
                                      .track = 1,
                                      .startNs = start + 50 * us,
                                      .finished = true,
                                      .endNs = start + 250 * us});
        writer.add(session::Op{call, 1, 2, start + 400 * us, start + (500 + call % 100) * us, 0, 64});
        writer.add(session::Op{call, 2, 2, start + 700 * us, start + 750 * us});
        for (int kernel = 0; kernel < 2 && shape.gpu; ++kernel)
            writer.add(session::Op{call, 3, 3, start + (520 + 130 * kernel) * us, start + (600 + 130 * kernel) * us,
                                   start + (420 + 60 * kernel) * us});
        writer.add(session::Call{call, start, start + 300 * us, start + 800 * us, 1, std::min<Id>(call, 2), 0, 4, 1,
                                 call <= 2 ? protocol::CallMiss : 0U});
    }
    writer.add(session::Phase{protocol::PhaseKind::Optimize, 1, 1, 4, 1, 1310 * us, 1390 * us});
    if (shape.child) {
        writer.selectProcess(writer.addProcess({.parent = 1, .pid = 77, .host = "here", .name = "loader"}, true));
        writer.add(session::Track{4, "MainThread", "python"});
        writer.add(session::Call{shape.calls + 1, 1000 * us, 1100 * us, 5000 * us, 1, 2, 0, 4, 4});
        writer.selectProcess(1);
    }
    writer.info().durationNs = (shape.calls + 1) * 1000 * us;
    writer.info().ending = session::Ending::Exited;
    writer.info().status = 0;
    writer.endRun();
    return scratch(name);
}

struct TimelineWindow : Window {
    explicit TimelineWindow(const QString& path) : Window(path), canvas(in<views::TimelineCanvas>("timeline")) {
        turnTo("Timeline");
    }

    const views::TimelinePicture& picture() const { return canvas->picture(); }
    int laneIndex(Lane::Kind kind) const {
        return int(std::ranges::find(picture().data->lanes(), kind, &Lane::kind) - picture().data->lanes().begin());
    }
    const views::FrameLane& lane(Lane::Kind kind) const { return picture().frame.lanes.at(laneIndex(kind)); }
    QPoint pointAt(Lane::Kind kind, int64_t ns) const {
        return QPointF(picture().xOf(double(ns)), picture().rectOf({laneIndex(kind)}).center().y()).toPoint();
    }
    QString caption() { return in<QLabel>("timeline", "caption")->text(); }

    QStringList opRows(std::initializer_list<int> columns) {
        settle();
        const QAbstractItemModel* model = in<QTreeView>("ops")->model();
        QStringList rows;
        for (int row = 0; row < model->rowCount(); ++row) {
            QStringList cells;
            for (const int column : columns)
                cells << model->index(row, column).data().toString();
            rows << cells.join(" | ");
        }
        return rows;
    }

    views::TimelineCanvas* canvas;
};

class TimelineTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        useScratchHome();
        m_small = makeSession("small.tfscope", {});
    }

    void aCallSplitsIntoItsStages() {
        TimelineWindow window(m_small);
        window.canvas->fit({1000 * us, 1800 * us});
        window.settle();
        QStringList stages;
        for (const Slice& slice : window.lane(Lane::Kind::Stages).rows.at(0)) {
            if (slice.startNs < 2000 * us)
                stages << labelOf(slice, window.picture().snapshot) + ' ' + QString::number(slice.busyNs / us);
        }
        QCOMPARE(stages, (QStringList{"dispatch 50", "tracing 200", "dispatch 50", "execution 10", "optimisation 80",
                                      "execution 410"}));
        QCOMPARE(window.lane(Lane::Kind::Tracing).retraceTimes, std::vector<int64_t>{2050 * us});
    }

    void clicksAndArrowsSelect() {
        TimelineWindow window(m_small);
        QTest::mouseClick(window.canvas->viewport(), Qt::LeftButton, {}, window.pointAt(Lane::Kind::Calls, 5400 * us));
        QCOMPARE(window.selected().call, 5);
        QCOMPARE(window.selected().trace, 2);
        window.press("Right");
        QCOMPARE(window.selected().call, 6);
        QTest::mouseClick(window.canvas->viewport(), Qt::LeftButton, {}, window.pointAt(Lane::Kind::Ops, 7450 * us));
        QCOMPARE(window.selected().node, "product");
        QCOMPARE(window.selected().call, 7);
        QCOMPARE(window.selected().place.line, 2);
        window.press("M");
        QCOMPARE(window.selected().range->endNs - window.selected().range->startNs, 107 * us);
        window.press("Esc");
        QVERIFY(!window.selected().range);
    }

    void keysAndTheWheelZoomAndPan() {
        TimelineWindow window(m_small);
        const double whole = window.picture().lengthNs;
        window.type("www");
        QVERIFY(window.picture().lengthNs < whole / 2);
        const double start = window.picture().startNs;
        window.type("dd");
        QVERIFY(window.picture().startNs > start);
        window.type("aa");
        QVERIFY(std::abs(window.picture().startNs - start) < 1);
        window.press("Home");
        QCOMPARE(window.picture().lengthNs, whole);

        const QPointF point = window.pointAt(Lane::Kind::Calls, 9400 * us);
        const double under = window.picture().timeAt(point.x());
        QWheelEvent wheel(point, point, {}, {0, 480}, {}, Qt::ControlModifier, Qt::NoScrollPhase, false);
        QCoreApplication::sendEvent(window.canvas->viewport(), &wheel);
        QVERIFY(window.picture().lengthNs < whole / 2);
        QVERIFY(std::abs(window.picture().timeAt(point.x()) - under) < 1);

        QTest::mouseClick(window.canvas->viewport(), Qt::LeftButton, {}, point.toPoint());
        window.press("F");
        QVERIFY(window.picture().lengthNs < 900 * us);
        window.press("F");
        QCOMPARE(window.picture().lengthNs, whole);
    }

    void aDraggedRangeIsAddedUp() {
        TimelineWindow window(m_small);
        const QPoint to = window.pointAt(Lane::Kind::Calls, 4900 * us);
        QTest::mousePress(window.canvas->viewport(), Qt::LeftButton, {}, window.pointAt(Lane::Kind::Calls, 1900 * us));
        QTest::mouseMove(window.canvas->viewport(), to);
        QTest::mouseRelease(window.canvas->viewport(), Qt::LeftButton, {}, to);
        window.settle();
        QVERIFY2(window.caption().contains("3 calls, 2.40 ms · 1 trace, 200 µs · 6 ops, 459 µs"),
                 qPrintable(window.caption()));
        QCOMPARE(window.opRows({views::OpModel::Type, views::OpModel::Count, views::OpModel::Total}),
                 (QStringList{"MatMul | 3 | 309 µs", "Relu | 3 | 150 µs"}));
    }

    void theInspectorOpsAndTheMarginCutARangeAlike() {
        TimelineWindow window(m_small);
        // The last 12 µs of a MatMul, a whole Relu, and the first 30 µs of the next MatMul.
        window.bench().selection().selectRange(session::TimeRange{2490 * us, 3430 * us});
        QCOMPARE(window.opRows({views::OpModel::Type, views::OpModel::Count, views::OpModel::Total}),
                 (QStringList{"Relu | 1 | 50.0 µs", "MatMul | 2 | 42.0 µs"}));
        QVERIFY2(window.caption().contains("3 ops, 92.0 µs"), qPrintable(window.caption()));
        QVERIFY(std::ranges::any_of(window.findChildren<QTextBrowser*>(), [](const QTextBrowser* page) {
            return page->toPlainText().contains("3 in 92.0 µs");
        }));
        QVERIFY(std::ranges::any_of(window.bench().view("ops")->findChildren<QLabel*>(),
                                    [](const QLabel* label) { return label->text().contains("92.0 µs on the CPU"); }));
        QCOMPARE(window.bench().marks().heat().at(0).label, "54%");
    }

    void searchWalksTheMatches() {
        TimelineWindow window(m_small);
        window.press("Ctrl+F");
        window.type("RELU");
        for (const Id call : {1, 2}) {
            window.press("Return");
            window.settle();
            QCOMPARE(window.selected().node, "relu");
            QCOMPARE(window.selected().call, call);
        }
        for (const Slice& slice : window.lane(Lane::Kind::Ops).rows.at(0))
            QCOMPARE(slice.dimmed, slice.op()->name != 2);
        for (const Id call : {1, 20}) {
            window.press("Shift+Return");
            window.settle();
            QCOMPARE(window.selected().call, call);
        }
    }

    void thinSpansMergeAndNoneIsLost() {
        constexpr int64_t calls = 60'000;
        TimelineWindow window(makeSession("long.tfscope", {calls}));
        for (const auto& [kind, spans] : {std::pair(Lane::Kind::Calls, calls), {Lane::Kind::Ops, 2 * calls}}) {
            QCOMPARE(window.lane(kind).rows.size(), size_t{1});
            int64_t count = 0;
            for (const Slice& slice : window.lane(kind).rows[0])
                count += slice.count;
            QCOMPARE(count, spans);
            QVERIFY(window.lane(kind).rows[0].size() < 1280);
        }
        window.bench().selection().selectCall(*window.bench().document().snapshot().session->call(1, 41'234));
        window.settle();
        const auto shown = window.picture().selectedSlice(window.selected());
        QVERIFY(shown);
        QVERIFY(window.picture().rectOf(*shown).width() > 20);
    }

    void whatWasLeftOutIsShown() {
        TimelineWindow window(makeSession("limited.tfscope", {.limits = {.callRows = 10, .opRows = 10}}));
        QCOMPARE(labelOf(window.lane(Lane::Kind::Sampling).rows.at(0).at(0), window.picture().snapshot),
                 "30 ops dropped");
        const Slice& last = window.lane(Lane::Kind::Calls).rows.at(0).back();
        QCOMPARE(last.count, 10);
        QVERIFY(tooltipOf(last, window.picture().snapshot).contains("Aggregated"));
        QVERIFY(window.findChild<QLabel*>("runSummary")->text().contains("30 dropped ops"));
    }

    void eachProcessHasItsOwnLanes() {
        QVERIFY(std::ranges::none_of(TimelineWindow(m_small).picture().data->lanes(), &Lane::headings));
        TimelineWindow window(makeSession("two.tfscope", {.child = true}));
        QStringList lanes;
        for (const Lane& lane : window.picture().data->lanes())
            lanes << (lane.process.isEmpty() ? lane.title : lane.process + ": " + lane.title);
        QCOMPARE(lanes.mid(1),
                 (QStringList{"Stages", "Tracing", "executor", "loader (here, pid 77): Calls", "Stages"}));
        QVERIFY(lanes[0].startsWith("step.py ("));
        window.snap("processes");
        QTest::mouseClick(window.canvas->viewport(), Qt::LeftButton, {},
                          window.picture().rectOf({4}).center().toPoint());
        QCOMPARE(window.selected().call, window.picture().slice({4}).call()->id);
    }

    void gpuStreamsShowGapsAndLaunches() {
        TimelineWindow window(makeSession("gpu.tfscope", {.gpu = true}));
        window.canvas->fit({3000 * us, 3800 * us});
        window.settle();
        const auto tooltipAt = [&](int64_t ns) {
            return tooltipOf(
                window.picture().slice(window.picture().sliceAt(window.pointAt(Lane::Kind::Gpu, ns)).value()),
                window.picture().snapshot);
        };
        QVERIFY2(tooltipAt(3560 * us).contains("Launch latency 100 µs"), qPrintable(tooltipAt(3560 * us)));
        QVERIFY2(tooltipAt(3625 * us).startsWith("idle 50.0 µs"), qPrintable(tooltipAt(3625 * us)));

        // The arrow crosses the empty space above the kernel, just before its start.
        const QImage image = window.canvas->viewport()->grab().toImage();
        const int y = int(window.picture().rectOf({window.laneIndex(Lane::Kind::Gpu)}).top()) - 1;
        int darkest = 255;
        for (int64_t ns = 3490 * us; ns < 3520 * us; ns += us / 2)
            darkest = std::min(darkest, image.pixelColor(window.pointAt(Lane::Kind::Gpu, ns).x(), y).lightness());
        QVERIFY(darkest < 170);
        QCOMPARE(window.opRows({views::OpModel::Type, views::OpModel::Device, views::OpModel::Share}),
                 (QStringList{"MatMul | GPU | 100%", "MatMul | CPU | 69%", "Relu | CPU | 31%"}));
    }

    void opsAreGroupedSortedAndHeatTheSource() {
        using Model = views::OpModel;
        TimelineWindow window(m_small);
        auto* table = window.in<QTreeView>("ops");
        const QAbstractItemModelTester tester(table->model());
        window.bench().showView("ops");
        QTRY_COMPARE(window.opRows({Model::Type, Model::Line, Model::Count, Model::Total, Model::Median, Model::P95,
                                    Model::Bytes}),
                     (QStringList{"MatMul | step.py:2 | 20 | 2.21 ms | 110 µs | 119 µs | 1.28 kB",
                                  "Relu | step.py:3 | 20 | 1.00 ms | 50.0 µs | 50.0 µs | –"}));
        const std::vector<views::LineHeat> heat = window.bench().marks().heat();
        QCOMPARE(heat.size(), size_t{2});
        QCOMPARE(heat[0].place.line, 2);
        QCOMPARE(heat[0].label, "69%");

        const QPoint total(table->header()->sectionViewportPosition(Model::Total) + 20, 10);
        QTest::mouseClick(table->header()->viewport(), Qt::LeftButton, {}, total);
        QCOMPARE(window.opRows({Model::Type}), (QStringList{"Relu", "MatMul"}));
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(table->model()->index(0, 1)).center());
        QCOMPARE(window.selected().node, "relu");
        QCOMPARE(window.selected().place.line, 3);

        QTest::keyClick(window.in<QComboBox>("ops"), Qt::Key_End);
        QCOMPARE(window.opRows({Model::Line, Model::Share}), (QStringList{"step.py:3 | 31%", "step.py:2 | 69%"}));
    }

private:
    QString m_small;
};

} // namespace tfscope::testing

QTEST_MAIN(tfscope::testing::TimelineTest)
#include "timeline_test.moc"
