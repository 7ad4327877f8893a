#include "../graph_window/driver.h"
#include "../timing/known_spans.h"

#include "analysis/profile/op_profile.h"
#include "analysis/profile/wall_shares.h"
#include "analysis/steps/flops.h"
#include "analysis/steps/study.h"
#include "common/source_marks.h"

#include <QTreeWidget>

namespace tfscope::testing {

class StepFiguresTest : public QObject {
    Q_OBJECT

    static QStringList partsOf(const std::vector<analysis::StepShare>& shares) {
        QStringList parts;
        for (const analysis::StepShare& share : shares)
            parts << QString("%1 %2").arg(QString::fromStdString(share.title)).arg(share.ns / us);
        return parts;
    }

    static std::optional<double> flopsOf(const std::string& op, std::string_view shapes,
                                         const std::string& equation = {}) {
        proto::NodeDef node;
        node.set_op(op);
        (*node.mutable_attr())["equation"].set_s(equation);
        return analysis::countFlops(node, analysis::parseProfiledShapes(shapes), {-1});
    }

private slots:
    void aColdRunDoesNotCountUnlessItIsAllThereIs() {
        for (const int warmCalls : {0, 2}) {
            KnownSpans spans;
            spans.begin("graph");
            spans.timedCall(0, 0, {{"MatMul", 200 * ms}, {"Conv2D", 3 * ms}});
            for (int call = 0; call < warmCalls; ++call)
                spans.timedCall(0, 0, {{"MatMul", 1 * ms}, {"Conv2D", 3 * ms}});
            spans.end();
            const auto session = spans.open();
            for (const bool durations : {false, true}) {
                const analysis::OpProfile steady = analysis::profileOps(*session, *session->run(), {}, {durations});
                QCOMPARE(steady.cpu.totalNs, warmCalls ? 8 * ms : 203 * ms);
                QCOMPARE(describeSample(steady, {}), warmCalls ? "only 2 warm calls, without 203 ms of warm-up"
                                                               : "only warm-up, as no warm call was timed");
            }
            QCOMPARE(analysis::profileOps(*session, *session->run(), {.withWarmUp = true}).cpu.totalNs,
                     (203 + 4 * warmCalls) * ms);
        }
    }

    void aStepIsSplitByWhatItsThreadDid() {
        KnownSpans spans;
        spans.begin("graph");
        spans.writer().add(session::Site{9, "/study/train.py", 5, "Saver"});
        spans.tracingCall(40 * ms, 10 * ms, 6 * ms);
        for (int step = 0; step < 10; ++step) {
            spans.phase(protocol::PhaseKind::InputWait, 500 * us, KnownSpans::loopSite);
            spans.calls(1, 100 * us, 2 * ms);
            spans.phase(protocol::PhaseKind::Callback, 300 * us, 9);
            spans.python(50 * us);
        }
        spans.end();
        const auto session = spans.open();
        const analysis::StepStudy study(*session, *session->run(), analysis::breakDown(*session));
        const analysis::FunctionSteps& steps = study.functions.at(0);
        QCOMPARE(steps.steady.median, 2100.0 * us);
        QCOMPARE(partsOf(steps.split), QStringList({"Graph 2000", "Waiting for input 500", "Callback Saver 300",
                                                    "Dispatch 100", "Other Python 50"}));
        QCOMPARE(partsOf(steps.firstSplit), QStringList({"Tracing 40000", "Optimising 6000", "The first run 4000"}));
    }

    void opsThatOverlapShareTheTime() {
        KnownSpans spans;
        spans.begin("graph");
        spans.calls(1, 0, 100 * us, protocol::CallOpsTimed);
        spans.writer().add(session::OpName{1, "MatMul"});
        spans.writer().add(session::OpName{2, "Conv2D"});
        spans.writer().add(session::Op{1, 1, 3, 0, 60 * us});
        spans.writer().add(session::Op{1, 2, 4, 20 * us, 90 * us});
        spans.end();
        const auto session = spans.open();
        const auto run = session->run();
        const analysis::WallShares shares =
            analysis::shareWallTime(*session, *run, analysis::timedCallsOf(*session, *run).warmUp);
        QCOMPARE(shares.byName.at(1).ns, 40.0 * us);
        QCOMPARE(shares.byName.at(2).ns, 50.0 * us);
    }

    void productsBroadcast() {
        QCOMPARE(flopsOf("BatchMatMulV2", "(float[5,1,2,3];float[7,3,4])"), 2.0 * 5 * 7 * 2 * 3 * 4);
        QCOMPARE(flopsOf("Einsum", "(float[5,7,2,3];float[7,3,4])", "...ij,...jk->...ik"), 2.0 * 5 * 7 * 2 * 3 * 4);
        QCOMPARE(flopsOf("MatMul", "(float[-1,3];float[3,4])"), std::nullopt);
    }

    void theClockStandsStillInAPause() {
        session::RunClock clock(1000);
        clock.setPaused(true, 1100);
        clock.setPaused(false, 1600);
        clock.setPaused(true, 1700);
        QCOMPARE(clock.sinceStart(1050), 50);
        QCOMPARE(clock.sinceStart(1300), 100);
        QCOMPARE(clock.sinceStart(1650), 150);
        QCOMPARE(clock.sinceStart(9000), 200);
    }

    void aLayerAndAStageLeadToTheirLines() {
        Driver driver;
        driver.useBackend("tensorflow");
        driver.open("model.py", R"(import keras, tensorflow as tf
model = keras.Sequential([keras.Input((600,)),
    keras.layers.Dense(900, name="wide"),
    keras.layers.Dense(1, name="narrow")])
model.compile("sgd", "mse")
rows = tf.data.Dataset.from_tensor_slices((tf.ones([3000, 600]), tf.ones([3000, 1])))
model.fit(rows.batch(250), epochs=2, verbose=0)
)");
        QVERIFY(driver.bench.run({.view = "layers"}));
        driver.finishRun();
        for (const auto& [view, row, line] : {std::tuple{"layers", "narrow", 4}, {"input", "from_tensor_slices", 6}}) {
            driver.bench.showView(view);
            auto* tree = driver.bench.view(view)->findChild<QTreeWidget*>();
            QTRY_COMPARE(tree->findItems(row, Qt::MatchStartsWith | Qt::MatchRecursive).size(), 1);
            tree->setCurrentItem(tree->findItems(row, Qt::MatchStartsWith | Qt::MatchRecursive).front());
            QCOMPARE(driver.bench.selection().current().place.line, line);
        }
        QCOMPARE(std::ranges::max(driver.bench.marks().heat(), {}, &views::LineHeat::share).place.line, 3);
    }
};

} // namespace tfscope::testing

QTEST_MAIN(tfscope::testing::StepFiguresTest)
#include "figures_test.moc"
