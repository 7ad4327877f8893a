#include "analysis/findings/kinds.h"
#include "session/facts.h"
#include "session/writer.h"
#include "support/files.h"

#include <QTemporaryDir>
#include <QTest>
#include <fmt/format.h>

using namespace tfscope;

namespace {

QString refusalOf(std::string_view kind, std::string_view data) {
    try {
        session::checkFact(kind, support::parseJson(data));
    } catch (const support::RecordError& error) {
        return error.what();
    }
    return {};
}

} // namespace

class FactsTest : public QObject {
    Q_OBJECT

private slots:
    void refusesWhatIsNotDeclared() {
        QCOMPARE(refusalOf("effect", R"({"name": "print", "in_graph_loop": true})"), "");
        QCOMPARE(refusalOf("effect", R"({"in_graph_lop": true})"), "`in_graph_lop` is not one of its fields");
        QCOMPARE(refusalOf("array_read", R"({"bytes": "12"})"), "`bytes` cannot be of the type string");
        QCOMPARE(refusalOf("result", R"({"leaves": [null, {"shap": []}]})"), "`shap` is not one of its fields");
        QCOMPARE(refusalOf("script_ended", "[]"), "`data` cannot be of the type array");
        QCOMPARE(refusalOf("efect", "{}"), "its kind is not declared");
    }

    void rowsBelongToTheSelectedProcessAndADamagedOneSpoilsOnlyItself() {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("two.tfscope").toStdString();
        {
            session::SessionWriter writer(path);
            writer.beginRun({.script = "parent.py", .status = 3});
            for (const session::Id process : {session::Id{1}, writer.addProcess({.parent = 1, .pid = 77})}) {
                writer.selectProcess(process);
                writer.add(session::Trace{.id = process});
                writer.add(session::EagerTotal{.site = 5, .count = 10 * process});
                writer.add(session::Phase{.kind = protocol::PhaseKind::Import, .endNs = process});
                writer.add(session::Observation{.kind = "array_read", .data = R"({"bytes": [1]})"});
                writer.add(session::Observation{.kind = "array_read", .data = R"({"name": "table", "bytes": 8})"});
            }
            writer.endRun();
        }
        const session::Session session(path);
        const session::Run& run = *session.run();
        QCOMPARE(run.processes.at(1).status, 3);
        QCOMPARE(run.processes.at(2).pid, 77);
        QCOMPARE(run.traces.rbegin()->second.process, 2);
        QCOMPARE(run.eagerTotals.at(1).count, 20);
        QCOMPARE(run.phaseTotals.at(1).process, 2);
        const auto reads = session::factsOf<facts::ArrayRead>(session, 1);
        QCOMPARE(std::ssize(reads), 2);
        QCOMPARE(std::tie(reads[1].process, reads[1].name, reads[1].bytes), std::tuple(2, "table", 8));
    }

    void theManualHasEveryFactWithItsFields() {
        const std::string page = support::readFile("docs/contributors/session.md");
        const auto check = [&](auto fact) {
            const std::string fields = fact.keys().empty() ? "" : fmt::format("`{}` ", fmt::join(fact.keys(), "`, `"));
            const std::string row = fmt::format("| `{}` | {}|", fact.kind, fields);
            QVERIFY2(page.find(row) != std::string::npos, row.c_str());
        };
        std::apply([&](auto... each) { (check(each), ...); }, facts::All());
    }

    void theManualAndTheSchemaHaveEveryFinding() {
        for (const analysis::FindingKind* kind : analysis::kinds::all) {
            const std::string name(kind->name);
            QVERIFY2(support::readFile("docs/findings.md").find('`' + name + '`') != std::string::npos, name.c_str());
            QVERIFY2(support::readFile("docs/report.schema.json").find('"' + name + '"') != std::string::npos,
                     name.c_str());
        }
    }
};

QTEST_GUILESS_MAIN(FactsTest)
#include "facts_test.moc"
