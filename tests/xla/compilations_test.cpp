// Causes, the finding, the padding and the views, on sessions whose compilations are known.

#include "../window/driver.h"

#include "analysis/timing/call_times.h"
#include "analysis/xla/padding.h"
#include "session/writer.h"

#include <QAbstractItemModelTester>
#include <QLabel>
#include <QTreeView>

using namespace tfscope;
using namespace tfscope::testing;

namespace {

constexpr int64_t ms = 1'000'000;

struct Timings {
    int64_t compileNs = 200 * ms;
    int64_t otherWorkNs = 0;
};

std::string keyOfRows(const std::string& rows) {
    return R"({"parameters": [{"name": "rows", "passing": "argument", "type": {"kind": "tensor", "dtype": "float32",
        "shape": [)" +
           rows + ", 4]}}]}";
}

/// A session in which one trace of `energy` is called once with each number of rows, `passes` times over.
QString sessionOf(const std::vector<int>& lengths, int passes = 1, Timings timings = {}) {
    static int count = 0;
    QString path = scratch(QString("%1.tfscope").arg(++count));
    session::SessionWriter writer(path.toStdString());
    writer.beginRun({.script = "/study/sonar.py", .backend = "tensorflow", .version = "2.19.1", .device = "cpu"});
    writer.add(session::Site{1, "/study/sonar.py", 18, "<module>"});
    writer.add(session::Track{1, "MainThread", "python"});
    writer.add(session::Function{1, "energy", "energy", "/study/sonar.py", 9});
    writer.add(session::FunctionObject{.id = 1, .function = 1, .origin = "user", .jitCompile = true});
    writer.addKey(1, keyOfRows("null"));
    writer.add(
        session::Trace{.id = 1, .object = 1, .key = 1, .tracedKey = 1, .reason = "call", .site = 1, .finished = true});
    int64_t now = 0;
    session::Id call = 0;
    for (int pass = 0; pass < passes; ++pass) {
        for (const int length : lengths) {
            const int64_t compileNs = pass == 0 ? timings.compileNs : 0;
            writer.add(session::Call{++call, now, now, now + compileNs + ms, 1, 1, 0, 1, 1,
                                     compileNs ? protocol::CallCompiled : 0U, 4000});
            if (compileNs) {
                writer.addKey(call + 1, keyOfRows(std::to_string(length)));
                writer.add(session::Compilation{call, 1, "function", "__inference_energy_7", 1, call + 1, 1, call, 1, 1,
                                                now, now + compileNs, passes});
            }
            now += compileNs + ms;
        }
    }
    writer.info().durationNs = now + timings.otherWorkNs;
    writer.info().ending = session::Ending::Exited;
    writer.info().status = 0;
    writer.endRun();
    return path;
}

std::vector<int> lengthsFrom(int first, int count, int step = 1) {
    std::vector<int> lengths(count);
    for (int index = 0; index < count; ++index)
        lengths[index] = first + index * step;
    return lengths;
}

analysis::Diagnosis diagnosisOf(const QString& path) {
    return analysis::diagnose(session::Session(path.toStdString()));
}

QString severityIn(const QString& path) {
    for (const analysis::Finding& finding : diagnosisOf(path).findings) {
        if (finding.kind->name == "recompiling")
            return QString::fromStdString(std::string(nameOf(finding.severity)));
    }
    return "none";
}

QString cell(const QTreeView* view, int row, int column, const QModelIndex& parent = {}) {
    return view->model()->index(row, column, parent).data().toString();
}

} // namespace

class CompilationsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { useScratchHome(); }

    void shapesThatKeepComingAreAProblem() {
        QCOMPARE(severityIn(sessionOf(lengthsFrom(130, 30))), "slow");
        QCOMPARE(severityIn(sessionOf(lengthsFrom(130, 6))), "slow");
        QCOMPARE(severityIn(sessionOf(lengthsFrom(33, 12, 3), 3)), "slow");
        QCOMPARE(severityIn(sessionOf(lengthsFrom(8, 40, 8), 3)), "slow");
    }

    void bucketsAShortBatchAndASweepAreNot() {
        QCOMPARE(severityIn(sessionOf({32, 17})), "none");
        QCOMPARE(severityIn(sessionOf(lengthsFrom(130, 6), 10)), "none");
        QCOMPARE(severityIn(sessionOf(lengthsFrom(32, 16, 32), 5)), "none");
        QCOMPARE(severityIn(sessionOf(lengthsFrom(19, 12, 20), 5)), "none");
        QCOMPARE(severityIn(sessionOf({64, 128, 256, 512, 1024, 2048})), "none");
    }

    void aCostThatDoesNotMatterIsANote() {
        QCOMPARE(severityIn(sessionOf(lengthsFrom(130, 30), 1, {.otherWorkNs = 600'000 * ms})), "note");
        QCOMPARE(severityIn(sessionOf(lengthsFrom(130, 20), 3, {.compileNs = 10 * ms})), "note");
    }

    void theSameInputsAgainHaveAnUnknownCause() {
        const analysis::Diagnosis diagnosis = diagnosisOf(sessionOf({5, 6, 5}));
        QCOMPARE(headlineOf(diagnosis.compilation(2)), "rows: (5, 4) → (6, 4)");
        QCOMPARE(diagnosis.compilation(3).cause, analysis::CompileCause::Unknown);
        QCOMPARE(diagnosis.compilation(3).nearest, 1);
    }

    void paddingReplaysTheShapes() {
        const analysis::Diagnosis diagnosis = diagnosisOf(sessionOf({3, 9, 17, 25, 33, 40}));
        const analysis::PaddingStudy study = studyPadding(diagnosis, diagnosis.functions.at(0));
        QCOMPARE(study.axes.size(), 1);
        QCOMPARE(study.predictions.at(0).compilations, 1);
        QCOMPARE(study.predictions.at(0).waste, 1 - 127.0 / (6 * 40));
        QCOMPARE(study.predictions.at(1).multiple, 16);
        QCOMPARE(study.predictions.at(1).compilations, 3);
        QCOMPARE(study.predictions.at(1).waste, 1 - 127.0 / (16 + 16 + 32 + 32 + 48 + 48));
        QCOMPARE(study.predictions.at(2).compilations, 4);
        QCOMPARE(study.predictions.at(2).waste, 1 - 127.0 / (4 + 16 + 32 + 32 + 64 + 64));
    }

    void aCallThatCompiledIsNeverTypical() {
        for (const int passes : {1, 2}) {
            const session::Session session(sessionOf(lengthsFrom(130, 30), passes).toStdString());
            const analysis::ModeTimes times = analysis::gatherCallTimes(session, *session.run()).at(1).times;
            QCOMPARE(times.warmUp.size(), 30);
            QCOMPARE(times.samples, std::vector<double>((passes - 1) * 30, ms));
        }
    }

    void theViewsShowCompilationsUnderTheirTrace() {
        Window window(sessionOf(lengthsFrom(130, 6), 2));
        window.bench().showView("cache");
        window.settle();
        auto* table = window.in<QTreeView>("cache");
        const QAbstractItemModelTester tableTester(table->model());
        const QModelIndex trace = table->model()->index(0, 0);
        QCOMPARE(table->model()->rowCount(trace), 6);
        QCOMPARE(cell(table, 0, 1), "float32 (None, 4)");
        QCOMPARE(cell(table, 0, 1, trace), "float32 (130, 4)");
        QCOMPARE(cell(table, 1, 1, trace), "float32 (131, 4)");
        QVERIFY(table->model()->index(1, 1, trace).data(Qt::FontRole).value<QFont>().bold());
        QCOMPARE(cell(table, 1, 2, trace), "1");
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(table->model()->index(2, 1, trace)).center());
        QCOMPARE(window.selected().compilation, 3);
        QCOMPARE(window.selected().place.line, 18);

        window.bench().showView("retraces");
        window.settle();
        auto* tree = window.in<QTreeView>("retraces");
        const QAbstractItemModelTester treeTester(tree->model());
        QCOMPARE(cell(tree, 0, 0), "rows took 6 shapes at sonar.py:18 · 5 recompilations · 1.00 s");
        QCOMPARE(tree->currentIndex().siblingAtColumn(2).data().toString(), "(132, 4)");
        QCOMPARE(window.in<QLabel>("retraces", "fixed_size")->text(), "1 compilation");
    }
};

QTEST_MAIN(CompilationsTest)
#include "compilations_test.moc"
