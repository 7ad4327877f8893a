#include "known_spans.h"

#include "analysis/diagnosis.h"
#include "analysis/findings/kinds.h"
#include "analysis/timing/breakdown.h"
#include "analysis/timing/call_pair.h"
#include "report/timing_tables.h"

#include <QTest>

#include <random>

namespace tfscope::testing {

using analysis::Activity;
using analysis::Verdict;
using protocol::PhaseKind;

class ArithmeticTest : public QObject {
    Q_OBJECT

    /// Of a graph run that `fill` writes, and 100 eager calls with 30 µs of wrapper before each body.
    static analysis::FunctionComparison compared(const std::function<void(KnownSpans&)>& fill, int64_t eagerNs,
                                                 session::Ending ending = session::Ending::Exited) {
        KnownSpans spans;
        spans.begin("graph");
        fill(spans);
        spans.end(ending);
        spans.begin("eager");
        spans.calls(100, 30 * us, eagerNs);
        spans.end(ending);
        return analysis::compareModes(*spans.open())->functions.at(0);
    }

private slots:
    void summarizesSamples() {
        std::vector<double> samples;
        for (int value = 101; value >= 1; --value)
            samples.push_back(value);
        const analysis::Distribution times = analysis::summarize(samples);
        QCOMPARE((QList{times.min, times.lowerQuartile, times.median, times.upperQuartile, times.p95, times.max,
                        times.mean}),
                 (QList<double>{1, 26, 51, 76, 96, 101, 51}));
        QCOMPARE(analysis::summarize(std::vector<double>{10, 20}).median, 15.0);
        QCOMPARE(analysis::summarize({}).count, 0);
    }

    void intervalCoversTheTruthThoughNoiseComesInStretches() {
        std::mt19937 random(7);
        std::normal_distribution<double> noise;
        int covered = 0;
        double widths = 0;
        for (uint32_t trial = 0; trial < 100; ++trial) {
            std::vector<double> samples;
            for (int stretch = 0; stretch < 40; ++stretch)
                samples.insert(samples.end(), 10, 100 + 10 * noise(random));
            const auto interval =
                analysis::confidenceInterval(analysis::resampleCenter(samples, analysis::Center::Mean, trial));
            covered += interval.low <= 100 && 100 <= interval.high;
            widths += interval.high - interval.low;
        }
        QVERIFY2(covered >= 85, qPrintable(QString::number(covered)));
        // 2 × 1.96 standard errors of 40 values is 6.2.
        QVERIFY2(widths / 100 > 5 && widths / 100 < 7, qPrintable(QString::number(widths / 100)));
    }

    void attributesEveryNanosecond() {
        KnownSpans spans;
        spans.begin("graph");
        spans.phase(PhaseKind::Import, 400 * ms);
        spans.tracingCall(50 * ms, 12 * ms, 10 * ms);
        for (int step = 0; step < 10; ++step) {
            spans.phase(PhaseKind::InputWait, 20 * ms, KnownSpans::loopSite);
            spans.calls(1, 100 * us, 2 * ms);
            spans.python(3 * ms);
        }
        spans.writer().add(session::EagerTotal{KnownSpans::loopSite, 40, 5 * ms});
        spans.writer().add(
            session::Observation{.kind = "line_sample", .site = KnownSpans::loopSite, .data = R"({"ns": 215000000})"});
        spans.end();

        const analysis::Breakdown breakdown = analysis::breakDown(*spans.open());
        QList<double> totals;
        for (const Activity activity : analysis::allActivities)
            totals << breakdown.total(activity) / ms;
        QCOMPARE(totals, (QList<double>{400, 50, 10, 1, 22, 200, 0, 5, 25, 0}));
        QCOMPARE(breakdown.total(), breakdown.wallNs);
        QStringList lines;
        for (const analysis::BreakdownEntry& entry : breakdown.entries)
            if (entry.line)
                lines << QString("%1 %2:%3 %4")
                             .arg(activityName(entry.activity).data(), entry.function.c_str())
                             .arg(entry.line)
                             .arg(entry.ns / ms);
        QCOMPARE(lines, (QStringList{"input_wait <module>:19 200", "tracing step:20 50", "graph step:20 22",
                                     "compiling step:20 10", "python <module>:19 10", "eager_ops <module>:19 5",
                                     "dispatch step:20 1"}));
    }

    void aStepThatWaitsIsNotASlowGraph() {
        KnownSpans spans;
        spans.begin("graph");
        spans.tracingCall(50 * ms, 21 * ms);
        spans.timedCall(0, 0, {{"IteratorGetNext", 20 * ms, {"next"}}, {"MatMul", 1 * ms, {"product"}}});
        spans.calls(98, 0, 21 * ms);
        spans.end();
        const auto session = spans.open();

        const analysis::Breakdown breakdown = analysis::breakDown(*session);
        QCOMPARE(breakdown.total(Activity::InputWait) / ms, 2000.0);
        QCOMPARE(breakdown.total(Activity::Graph) / ms, 100.0);
        QVERIFY(breakdown.entries.at(0).sampled);
        const analysis::Finding finding = analysis::diagnose(*session).findings.at(0);
        QCOMPARE(finding.kind, &analysis::kinds::inputBound);
        QCOMPARE(finding.line, 20);
    }

    void preparingInAnUntimedCallDoesNotTurnComputingIntoWaiting() {
        for (const int64_t waitNs : {100 * us, 60 * ms}) {
            KnownSpans spans;
            spans.begin("graph");
            spans.tracingCall(50 * ms, 520 * ms + waitNs, 500 * ms);
            spans.timedCall(0, 0, {{"IteratorGetNext", waitNs, {"next"}}, {"MatMul", 20 * ms, {"product"}}});
            spans.calls(98, 0, 20 * ms + waitNs);
            spans.end();
            const analysis::Breakdown breakdown = analysis::breakDown(*spans.open());
            QCOMPARE(breakdown.total(Activity::InputWait), 100.0 * waitNs);
            QCOMPARE(breakdown.total(Activity::Graph), 2000.0 * ms);
        }
    }

    void leavesOutWarmUpTimedCallsAndTheEagerWrapper() {
        KnownSpans spans;
        spans.denseLayerComparison();
        const analysis::FunctionComparison step = analysis::compareModes(*spans.open())->functions.at(0);
        QCOMPARE(step.graph.steady.count, 998);
        QCOMPARE((QList{step.graph.steady.max, step.eager.steady.max, step.dispatchNs}),
                 (QList<double>{30 * us, 100 * us, 10 * us}));
        QCOMPARE((QList{step.speedupInterval.low, step.speedup, step.speedupInterval.high}),
                 QList<double>(3, 100.0 / 30));
        // 7 ms of tracing, at 70 µs saved a call.
        QCOMPARE(step.breakEvenCalls, 100);
        QCOMPARE(step.verdict, Verdict::Graph);
        QCOMPARE((QList{step.graph.cpuOpsNs, step.graph.gpuOpsNs, step.eager.betweenOpsNs}),
                 (QList<double>{60 * us, 25 * us, 90 * us}));
        QCOMPARE(report::detailTables(step).at(0).back(),
                 (std::vector<std::string>{"GPU time in ops", "25.0 µs", "–"}));
    }

    void countsAndLinksWhatTheOptimizerDid() {
        KnownSpans spans;
        spans.denseLayerComparison();
        const auto session = spans.open();
        const analysis::Comparison comparison = *analysis::compareModes(*session);
        const analysis::OptimizedOps ops = comparison.functions.at(0).optimized.value();
        QCOMPARE((QList{ops.traced, ops.pruned, ops.folded, ops.fused}), (QList<int64_t>{6, 1, 1, 2}));
        // The first eager MatMul was pruned, so the fused op stands for the second.
        const std::vector<std::pair<size_t, size_t>> links{{0, 2}, {0, 3}, {0, 4}, {1, 5}};
        QCOMPARE(pairCalls(*session, comparison, comparison.functions[0])->links, links);
    }

    void theSameProductAtAnotherSpeedDecidesNothing_data() {
        QTest::addColumn<QString>("type");
        QTest::addColumn<int>("graphMs");
        QTest::addColumn<int>("eagerMs");
        QTest::addColumn<int>("pythonMs");
        QTest::addColumn<int>("eagerOps");
        QTest::addColumn<Verdict>("verdict");
        QTest::newRow("a slow graph run") << "MatMul" << 34 << 23 << 0 << 1 << Verdict::Tie;
        QTest::newRow("a slow eager run") << "MatMul" << 23 << 34 << 0 << 1 << Verdict::Tie;
        QTest::newRow("Python is saved") << "MatMul" << 23 << 23 << 11 << 1 << Verdict::Graph;
        QTest::newRow("a product is pruned") << "MatMul" << 23 << 17 << 0 << 2 << Verdict::Graph;
        QTest::newRow("buffers are reused") << "Mul" << 23 << 34 << 0 << 1 << Verdict::Graph;
        QTest::newRow("more than a machine drifts") << "MatMul" << 60 << 23 << 0 << 1 << Verdict::Eager;
    }

    void theSameProductAtAnotherSpeedDecidesNothing() {
        QFETCH(QString, type);
        QFETCH(int, graphMs);
        QFETCH(int, eagerMs);
        QFETCH(int, pythonMs);
        QFETCH(int, eagerOps);
        QFETCH(Verdict, verdict);
        KnownSpans spans;
        spans.begin("graph");
        spans.tracingCall(5 * ms, graphMs * ms);
        spans.timedCall(0, 0, {{type.toStdString(), graphMs * ms, {"product"}}});
        spans.calls(48, 0, graphMs * ms);
        spans.end();
        spans.begin("eager");
        spans.calls(49, 0, (eagerMs * eagerOps + pythonMs) * ms);
        spans.timedCall(0, pythonMs * ms,
                        std::vector<KnownSpans::TimedOp>(eagerOps, {type.toStdString(), eagerMs * ms}));
        spans.end();
        const analysis::FunctionComparison step = analysis::compareModes(*spans.open())->functions.at(0);
        QCOMPARE(step.verdict, verdict);
        QCOMPARE(step.speedupInterval.low <= 1 && 1 <= step.speedupInterval.high, verdict == Verdict::Tie);
        QCOMPARE(step.notes.size(), verdict == Verdict::Tie ? 1U : 0U);
    }

    void aRetraceMovesTheBreakEven() {
        const auto step = compared(
            [](KnownSpans& spans) {
                spans.tracingCall(700 * us, 30 * us);
                spans.calls(49, 0, 30 * us);
                spans.tracingCall(7 * ms, 30 * us);
                spans.calls(949, 0, 30 * us);
            },
            100 * us);
        QCOMPARE(step.breakEvenCalls, 110);
    }

    void retracingThatGoesOnNeverBreaksEven() {
        const auto fill = [](KnownSpans& spans) {
            for (int round = 0; round < 10; ++round) {
                spans.tracingCall(1 * ms, 30 * us);
                spans.calls(9, 0, 30 * us);
            }
        };
        const auto step = compared(fill, 100 * us, session::Ending::MaxCalls);
        QCOMPARE(step.retracingNs, 100.0 * us);
        QCOMPARE(step.breakEvenCalls, std::nullopt);
        QCOMPARE(step.verdict, Verdict::Eager);
        QCOMPARE(step.sentence, "Remove the decorator: with its 10 traces in 100 calls, step takes 130 µs a call as a "
                                "graph and 100 µs eagerly.");
    }

    void verdicts_data() {
        QTest::addColumn<int>("tracingMs");
        QTest::addColumn<int>("calls");
        QTest::addColumn<int>("eagerUs");
        QTest::addColumn<bool>("cutShort");
        QTest::addColumn<QString>("start");
        QTest::newRow("faster") << 10 << 1000 << 300 << false << "Keep the decorator: step is 3.0× faster";
        QTest::newRow("slower") << 10 << 1000 << 50 << false << "Remove the decorator: step is 2.0× faster eagerly";
        QTest::newRow("level") << 10 << 20000 << 105 << false << "Too close to call";
        QTest::newRow("little at stake") << 10 << 20 << 300 << false << "It does not matter";
        QTest::newRow("ends before it pays") << 100 << 200 << 300 << false
                                             << "Remove the decorator: step takes 100 µs a call as a graph and 300 µs "
                                                "eagerly, but tracing pays off only after 500 calls";
        QTest::newRow("would have gone on") << 10 << 20 << 300 << true << "Keep the decorator";
        QTest::newRow("two calls") << 10 << 2 << 300 << false << "Too few calls";
    }

    void verdicts() {
        QFETCH(int, tracingMs);
        QFETCH(int, calls);
        QFETCH(int, eagerUs);
        QFETCH(bool, cutShort);
        QFETCH(QString, start);
        const auto fill = [&](KnownSpans& spans) {
            spans.tracingCall(tracingMs * ms, 100 * us);
            spans.calls(calls - 1, 0, 100 * us);
        };
        const auto step = compared(fill, eagerUs * us, cutShort ? session::Ending::MaxCalls : session::Ending::Exited);
        QCOMPARE(QString::fromStdString(step.sentence).left(start.size()), start);
    }

    void rareLongCallsDecideWhenTheyHoldTheTime() {
        KnownSpans spans;
        for (const bool graph : {true, false}) {
            spans.begin(graph ? "graph" : "eager");
            graph ? spans.tracingCall(1 * ms, 100 * us) : spans.calls(1, 0, 50 * us);
            for (int round = 0; round < 40; ++round) {
                spans.calls(9, 0, graph ? 100 * us : 50 * us);
                spans.calls(1, 0, graph ? 1100 * us : 9550 * us);
            }
            spans.end();
        }
        const auto step = analysis::compareModes(*spans.open())->functions.at(0);
        QCOMPARE(step.speedup, 5.0);
        QCOMPARE(step.verdict, Verdict::Graph);
    }
};

} // namespace tfscope::testing

QTEST_GUILESS_MAIN(tfscope::testing::ArithmeticTest)
#include "arithmetic_test.moc"
