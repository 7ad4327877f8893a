#include "known_spans.h"

#include "analysis/profile/op_table.h"
#include "analysis/timing/comparison.h"
#include "formats/op_traits.h"
#include "layout/timing.h"
#include "layout/trace_graph.h"
#include "report/csv_report.h"
#include "report/document/evidence.h"

#include <QTest>

namespace tfscope::testing {

using analysis::OpGrouping;
using analysis::OpScope;
using analysis::profileOps;
using session::GraphVariant;
using session::TimeRange;

class OpProfileTest : public QObject {
    Q_OBJECT

    static constexpr Id executor = 3;

    static void addOp(KnownSpans& spans, Id call, Id name, int64_t startUs, int64_t endUs, Id track = executor) {
        spans.writer().add(session::Op{call, name, track, startUs * us, endUs * us});
    }

    /// "TYPE LINE COUNT MICROSECONDS" for each row.
    static QStringList rowsOf(const session::Session& session, const OpScope& scope = {}, Id runId = 1,
                              OpGrouping grouping = OpGrouping::Node) {
        const auto run = session.run(runId);
        QStringList rows;
        for (const analysis::OpRow& row :
             tabulateOps(profileOps(session, *run, scope), grouping, *run, analysis::OpSites(session)).rows)
            rows << QString("%1 %2 %3 %4")
                        .arg(QString::fromStdString(row.type))
                        .arg(row.line)
                        .arg(row.time.count)
                        .arg(row.time.totalNs / us);
        return rows;
    }

    /// As Keras has it: one function, traced for training under line 31 and for testing under line 33, with the same
    /// node names. The ops name no line themselves. The fused one stands for nodes of lines 30 and 31.
    static std::unique_ptr<session::Session> twoSteps(KnownSpans& spans) {
        spans.begin("graph");
        for (const int line : {30, 31, 33})
            spans.writer().add(session::Site{line, "/study/train.py", line});
        const std::vector<std::vector<std::string>> nodes{
            {"x", "Placeholder"}, {"conv", "Conv2D", "x"}, {"relu", "Relu", "conv"}, {"Identity", "Identity", "relu"}};
        spans.tracingCall(1 * ms, 1 * ms);
        spans.graph(GraphVariant::Traced, nodes, R"({"sites": {"": [30, 30, 31, 33]}})");
        spans.tracingCall(1 * ms, 1 * ms);
        spans.graph(GraphVariant::Traced, nodes, R"({"sites": {"": [33, 33, 33, 33]}})");
        spans.writer().add(session::OpName{1, "_FusedConv2D", "op", 1, "relu", {"Identity", "relu", "conv"}});
        spans.writer().add(session::OpName{2, "_FusedConv2D", "op", 2, "relu", {"conv", "relu"}});
        addOp(spans, 1, 1, 1100, 1700);
        addOp(spans, 2, 2, 3100, 3300);
        spans.end();
        return spans.open();
    }

    /// A loop from 1,000 to 2,000 µs, with a branch in its body from 1,500 to 1,800. 100 µs of work run in each, on
    /// `bodyTrack`.
    static std::unique_ptr<session::Session> loopAndBranch(KnownSpans& spans, Id bodyTrack) {
        spans.begin("graph");
        spans.tracingCall(1 * ms, 1 * ms);
        spans.writer().add(session::OpName{1, "While", "op", 1, "while"});
        spans.writer().add(session::OpName{2, "MatMul", "op", 1, "body::product"});
        spans.writer().add(session::OpName{3, "If", "op", 1, "body::cond"});
        addOp(spans, 1, 2, 1100, 1200, bodyTrack);
        addOp(spans, 1, 1, 1000, 2000);
        addOp(spans, 1, 3, 1500, 1800, bodyTrack);
        addOp(spans, 1, 2, 1600, 1700, bodyTrack);
        spans.end();
        return spans.open();
    }

private slots:
    void stepsThatShareAFunctionKeepTheirLines() {
        KnownSpans spans;
        const auto session = twoSteps(spans);
        QCOMPARE(rowsOf(*session), (QStringList{"_FusedConv2D 31 1 600", "_FusedConv2D 33 1 200"}));
        QCOMPARE(rowsOf(*session, {}, 1, OpGrouping::Type), QStringList{"_FusedConv2D 0 2 800"});
        QCOMPARE(rowsOf(*session, {.trace = 2}), QStringList{"_FusedConv2D 33 1 200"});
        QCOMPARE(rowsOf(*session, {.call = 1}), QStringList{"_FusedConv2D 31 1 600"});
        QCOMPARE(rowsOf(*session, {.function = 2}), QStringList{});
        const auto run = session->run();
        QCOMPARE(analysis::OpSites(*session).of(*run, run->opName(1)).node, "relu");
    }

    void theReportsAndTheGraphShowTheTablesFigures() {
        KnownSpans spans;
        const auto session = twoSteps(spans);
        const report::Section top = topOpsSection(report::gatherReport(*session, 1, true));
        using Cells = std::vector<std::string>;
        const report::TextRows& rows = std::get<report::Table>(top.blocks.at(1)).rows;
        QCOMPARE(std::get<report::Subheading>(top.blocks.at(0)).text, "step");
        QCOMPARE(rows.at(1), (Cells{"_FusedConv2D", "relu", "train.py:31", "1", "600 µs", "–", "75%"}));
        QCOMPARE(rows.at(2), (Cells{"_FusedConv2D", "relu", "train.py:33", "1", "200 µs", "–", "25%"}));

        QString csv;
        report::writeCsv([&](std::string_view text) { csv += QString::fromStdString(std::string(text)); }, *session);
        QVERIFY2(csv.contains("_FusedConv2D,train.py,31,,1100.000,600.000"), qPrintable(csv));

        const auto run = session->run();
        const layout::Graph graph = layout::loadTraceGraph(*session, *run, 2).value();
        const layout::NodeTimes times =
            timeNodes(graph, *session, *run, 2, GraphVariant::Traced, {.range = TimeRange{0, 3150 * us}});
        QCOMPARE(times.totalNs[graph.find("relu")], 50.0 * us);
        QCOMPARE(times.meanNs[graph.find("relu")], 200.0 * us);
    }

    void aColdRunCountsOnlyWhenAskedFor() {
        KnownSpans spans;
        spans.begin("graph");
        spans.tracingCall(1 * ms, 1 * ms);
        spans.calls(1, 0, 10 * ms, protocol::CallMiss | protocol::CallOpsTimed);
        spans.writer().add(session::OpName{100, "Relu", "op", 1, "cold"});
        addOp(spans, 2, 100, 2100, 10100);
        for (const int tookUs : {100, 200, 300})
            spans.timedCall(0, 0, {{"MatMul", tookUs * us, {"product"}}});
        spans.end();
        const auto session = spans.open();
        const auto run = session->run();
        const analysis::OpTable steady =
            tabulateOps(profileOps(*session, *run), OpGrouping::Type, *run, analysis::OpSites(*session));
        QCOMPARE(steady.rows.at(0).type, "MatMul");
        QCOMPARE(steady.rows.at(0).perStepNs.value_or(0), 200.0 * us);
        QCOMPARE(steady.cpu.totalNs, 600 * us);
        QCOMPARE(profileOps(*session, *run, {.withWarmUp = true}).cpu.totalNs, 8600 * us);
    }

    void aRangeCutsTheOpsAtItsEnds() {
        KnownSpans spans;
        const auto session = twoSteps(spans);
        QCOMPARE(rowsOf(*session, {.range = TimeRange{1600 * us, 3150 * us}}),
                 (QStringList{"_FusedConv2D 31 1 100", "_FusedConv2D 33 1 50"}));
        QCOMPARE(rowsOf(*session, {.range = TimeRange{1700 * us, 3100 * us}}), QStringList{});
        QCOMPARE(rowsOf(*session, {.range = TimeRange{}}), rowsOf(*session));
        QCOMPARE(rowsOf(*session, {.call = 2, .range = TimeRange{1600 * us, 3150 * us}}),
                 QStringList{"_FusedConv2D 33 1 50"});
    }

    void aLoopKeepsOnlyItsOwnTime() {
        KnownSpans spans;
        const auto session = loopAndBranch(spans, executor);
        const QStringList own{"While 0 1 600", "If 0 1 200", "MatMul 0 2 200"};
        QCOMPARE(rowsOf(*session), own);
        QCOMPARE(rowsOf(*session, {.call = 1}), own);
        QCOMPARE(rowsOf(*session, {.range = TimeRange{1150 * us, 1550 * us}}),
                 (QStringList{"While 0 1 300", "If 0 1 50", "MatMul 0 1 50"}));
        const auto run = session->run();
        QCOMPARE(profileOps(*session, *run, {.range = TimeRange{1000 * us, 1050 * us}}).cpu.meanNs(), 600.0 * us);
        QCOMPARE(profileOps(*session, *run, {}, {.durations = true}).byName.at(1).durations,
                 std::vector<float>{600 * us});
    }

    void aBodyOnAnotherThreadTakesNothingFromItsLoop() {
        KnownSpans spans;
        QCOMPARE(rowsOf(*loopAndBranch(spans, executor + 1)),
                 (QStringList{"While 0 1 1000", "If 0 1 200", "MatMul 0 2 200"}));
    }

    void theRestOfALongLoopCounts() {
        KnownSpans spans;
        spans.begin("graph");
        spans.tracingCall(1 * ms, 1 * ms);
        spans.timedCall(0, 0, {{"AddV2", 100 * us, {"body::add"}}, {"While", 900 * us, {"while"}}});
        spans.end();
        QCOMPARE(rowsOf(*spans.open()), (QStringList{"While 9 1 900", "AddV2 9 1 100"}));
    }

    void compareReadsTheSameProfile() {
        KnownSpans spans;
        spans.denseLayerComparison();
        const auto session = spans.open();
        const analysis::FunctionComparison step = analysis::compareModes(*session).value().functions.at(0);
        const analysis::OpProfile graph = profileOps(*session, *session->run(1), {.function = 1});
        QCOMPARE(graph.cpu.totalNs, 60 * us);
        QCOMPARE(graph.gpu.totalNs, 25 * us);
        QCOMPARE(step.graph.cpuOpsNs, double(graph.cpu.totalNs));
        QCOMPARE(step.graph.gpuOpsNs, double(graph.gpu.totalNs));
        const analysis::OpProfile eager = profileOps(*session, *session->run(2), {.function = 1});
        QCOMPARE(eager.cpu.totalNs, 110 * us);
        QCOMPARE(step.eager.cpuOpsNs, double(eager.cpu.totalNs));
    }

    void aCancelledProfileIsEmpty() {
        KnownSpans spans;
        const auto session = twoSteps(spans);
        const std::atomic<bool> cancelled = true;
        QVERIFY(profileOps(*session, *session->run(), {}, {true, &cancelled}).byName.empty());
    }

    void controlFlowIsKnownByItsWholeName() {
        using formats::opKind;
        for (const char* type : {"While", "StatelessIf", "Case", "StatefulPartitionedCall", "ReduceDataset"})
            QVERIFY2(runsBodies(opKind(type)) && formats::opFamily(type) == formats::OpFamily::Control, type);
        for (const char* type : {"TakeWhileDataset", "MyLowerCase", "Switch", "MatMul", ""})
            QVERIFY2(!runsBodies(opKind(type)), type);
        QCOMPARE(opKind("RandomUniform"), formats::OpKind::Random);
        QCOMPARE(opKind("StatelessRandomUniformV2"), formats::OpKind::Other);
    }
};

} // namespace tfscope::testing

QTEST_GUILESS_MAIN(tfscope::testing::OpProfileTest)
#include "op_profile_test.moc"
