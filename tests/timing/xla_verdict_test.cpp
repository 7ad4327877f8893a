#include "known_spans.h"

#include "analysis/timing/comparison.h"
#include "report/verdict_table.h"

#include <QTest>

namespace tfscope::testing {

using analysis::Verdict;

class XlaVerdictTest : public QObject {
    Q_OBJECT

    struct Case {
        int64_t graphNs = 0; ///< Of a warm call. 0 for a mode that is not run.
        int64_t xlaNs = 0;
        int64_t eagerNs = 0;
        int calls = 1000;
        int compilations = 1; ///< Of 100 ms each, in the first calls.
        bool written = false;
    };

    static void compiledCalls(KnownSpans& spans, const Case& times, int64_t ns) {
        for (Id call = 1; call <= times.compilations; ++call) {
            spans.writer().add(session::Compilation{
                .id = call, .trace = 1, .kind = "function", .caller = 1, .call = call, .endNs = 100 * ms});
            if (call == 1)
                spans.tracingCall(10 * ms, 100 * ms + ns);
            else
                spans.calls(1, 0, 100 * ms + ns, protocol::CallCompiled);
        }
        spans.calls(times.calls - times.compilations, 0, ns);
    }

    /// With no run under XLA, it is the graph run that compiles.
    static analysis::FunctionComparison compared(const Case& times) {
        KnownSpans spans;
        if (times.graphNs) {
            spans.begin("graph");
            if (times.xlaNs) {
                spans.tracingCall(10 * ms, times.graphNs);
                spans.calls(times.calls - 1, 0, times.graphNs);
            } else {
                compiledCalls(spans, times, times.graphNs);
            }
            spans.end();
        }
        if (times.xlaNs) {
            spans.begin("xla");
            spans.writer().add(session::Observation{.kind = "xla_function",
                                                    .data = times.written ? R"({"function": 1, "written": true})"
                                                                          : R"({"function": 1})"});
            compiledCalls(spans, times, times.xlaNs);
            spans.end();
        }
        if (times.eagerNs) {
            spans.begin("eager");
            spans.calls(times.calls, 0, times.eagerNs);
            spans.end();
        }
        return analysis::compareModes(*spans.open())->functions.at(0);
    }

    static QString adviceOf(const analysis::FunctionComparison& function) {
        return QString::fromStdString(function.sentence).section(':', 0, 0);
    }

private slots:
    void xlaPaysAfterItsBreakEven() {
        const auto step = compared({.graphNs = 2 * ms, .xlaNs = 1 * ms, .eagerNs = 5 * ms});
        QCOMPARE(step.verdict, Verdict::Xla);
        QCOMPARE(
            QString::fromStdString(step.sentence),
            "Add jit_compile=True: step is 2.0× faster under XLA than as a graph (1.00 ms a call against 2.00 ms), "
            "which pays for 100 ms of compiling after 100 calls.");
        QCOMPARE(step.speedup, 2.5);
        QCOMPARE(adviceOf(compared({.graphNs = 2 * ms, .xlaNs = 1 * ms, .written = true})), "Keep XLA on");
    }

    void aShortRunDoesNotPayForTheCompiler() {
        const auto step = compared({.graphNs = 2 * ms, .xlaNs = 1 * ms, .calls = 30});
        QCOMPARE(step.verdict, Verdict::Graph);
        QVERIFY(step.sentence.ends_with("pays off only after 100 calls and this run made 30."));
    }

    void xlaMustBeatTheBetterOfTheOthers() {
        const auto step = compared({.graphNs = 4 * ms, .xlaNs = 2 * ms, .eagerNs = 1 * ms});
        QCOMPARE(step.verdict, Verdict::Eager);
        QCOMPARE(step.leading().baseline, analysis::Mode::Eager);
        QCOMPARE(adviceOf(step), "Leave XLA off");
        QCOMPARE(report::adviceOf(step), "Remove the decorator");
        QCOMPARE(compared({.xlaNs = 1 * ms, .eagerNs = 2 * ms}).verdict, Verdict::Xla);
    }

    void recompilingIsNotBlamedOnTheDecorator() {
        for (const int calls : {30, 300}) {
            for (const auto& [graphNs, xlaNs] : {std::pair{1 * ms, int64_t{0}}, {0, 1 * ms}, {1 * ms, 1 * ms}}) {
                const auto step = compared({graphNs, xlaNs, 500 * us, calls, 30, true});
                QCOMPARE(step.verdict, Verdict::Recompiling);
                QVERIFY(step.sentence.starts_with("Stop the recompiling: XLA compiled step 30 times"));
                QVERIFY(step.sentence.find("decorator") == std::string::npos);
            }
        }
        const auto unwritten = compared({.graphNs = 2 * ms, .xlaNs = 1 * ms, .calls = 300, .compilations = 30});
        QCOMPARE(unwritten.verdict, Verdict::Graph);
    }

    void aFewCompilationsDoNotHideAnotherCost() {
        QCOMPARE(compared({.graphNs = 5 * ms, .eagerNs = 1 * ms, .compilations = 3}).verdict, Verdict::Eager);
        QCOMPARE(compared({.graphNs = 1 * ms, .eagerNs = 5 * ms, .compilations = 3}).verdict, Verdict::Graph);
    }
};

} // namespace tfscope::testing

QTEST_APPLESS_MAIN(tfscope::testing::XlaVerdictTest)
#include "xla_verdict_test.moc"
