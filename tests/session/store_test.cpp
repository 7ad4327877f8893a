#include "protocol/channel.h"
#include "session/output_file.h"
#include "session/schema.h"
#include "session/writer.h"
#include "support/files.h"
#include "support/format.h"

#include <QDir>
#include <QTemporaryDir>
#include <QTest>
#include <thread>

using namespace tfscope;
using namespace tfscope::session;
using namespace tfscope::support;

namespace {

template <class Action>
QString failureOf(Action action) {
    try {
        action();
    } catch (const std::runtime_error& error) {
        return QString::fromStdString(error.what());
    }
    return "no failure";
}

Call cachedCall(Id id, Id track = 1, uint32_t flags = 0) {
    return {.id = id,
            .startNs = id * 100,
            .executeNs = id * 100 + 10,
            .endNs = id * 100 + 50,
            .object = 1,
            .trace = 1,
            .track = track,
            .flags = flags,
            .elements = id};
}

} // namespace

class StoreTest : public QObject {
    Q_OBJECT

    template <class Fill>
    void write(Fill fill, Limits limits = {}) {
        SessionWriter writer(m_path, limits);
        writer.beginRun({.script = "/home/me/train.py", .backend = "embedded"});
        fill(writer);
        writer.info().ending = Ending::Exited;
        writer.endRun();
    }

    std::unique_ptr<QTemporaryDir> m_folder;
    std::string m_path;

private slots:
    void init() {
        m_folder = std::make_unique<QTemporaryDir>();
        m_path = m_folder->filePath("a 'run' ?#%20.tfscope").toStdString();
    }

    void readsBackWhatWasWritten() {
        write([](SessionWriter& writer) {
            writer.add(Source{"/home/me/nb.ipynb", "a\nb\nc\nd\n", true, {1, 3}});
            writer.add(Site{1, "/home/me/train.py", 7, "<module>", 0});
            writer.add(Site{2, "/home/me/train.py", 3, "'); DROP TABLE site; --", 1});
            writer.addKey(1,
                          R"({"parameters":[{"name":"x","type":{"kind":"tensor","dtype":"int32","shape":[4,null]}}]})");
            writer.add(
                Trace{.id = 1, .key = 1, .site = 2, .finished = true, .error = ScriptError{.type = "TypeError"}});
            writer.addGraph(1, GraphVariant::Traced, std::string("\0\1", 2), R"({"sites":{"":[2,0]}})");
        });
        const Session session(m_path);
        const auto run = session.run();
        QVERIFY(run->complete());
        QCOMPARE(run->stack(2).size(), 2U);
        QCOMPARE(run->site(2).function, "'); DROP TABLE site; --");
        QCOMPARE(run->key(1).parameters.at(0).type.shape, (std::vector<int64_t>{4, -1}));
        QCOMPARE(run->trace(1).error.value_or(ScriptError()).type, "TypeError");
        QCOMPARE(run->place("/home/me/train.py", 3), "train.py:3");
        QCOMPARE(run->place("/home/me/nb.ipynb", 4), "nb.ipynb, cell 2, line 2");
        QCOMPARE(session.graphDef(1, 1), std::string("\0\1", 2));
        QCOMPARE(session.graphDetails(1, 1).sites.at(""), (std::vector<Id>{2, 0}));
        QCOMPARE(QDir(m_folder->path()).entryList(QDir::Files).size(), 1);
    }

    void keepsTheLastRoomForFunctionsWithNoProgramYet() {
        write(
            [](SessionWriter& writer) {
                Id id = 0;
                for (const bool first : {true, false, false, true, true}) {
                    ++id;
                    writer.addProgram({.id = id, .xlaId = id}, std::string(10, 'p'), first);
                }
            },
            {.programBytes = 35, .repeatedProgramBytes = 25});
        const Session session(m_path);
        QList<bool> stored;
        for (const Program& program : session.programs(1))
            stored << program.stored;
        QCOMPARE(stored, (QList{true, true, false, true, false}));
        QCOMPARE(session.programHlo(1, 4), std::string(10, 'p'));
    }

    void blocksSummariseTheirRows() {
        write([](SessionWriter& writer) {
            for (Id id = 1; id <= 2000; ++id) {
                writer.add(cachedCall(id, 1 + id % 2));
                writer.add(Op{.call = id, .name = 1, .track = 1, .startNs = id * 100 + 20, .endNs = id * 100 + 25});
                if (id % 300 == 0)
                    writer.commit();
            }
        });
        const Session session(m_path);
        int64_t calls = 0;
        for (const SpanBlock& block : session.blocks(1)) {
            if (block.kind != SpanKind::Call)
                continue;
            const std::vector<Call> rows = session.calls(block);
            QCOMPARE(std::ssize(rows), block.rows);
            QCOMPARE(block.startNs, rows.front().startNs);
            QCOMPARE(block.busyNs, 50 * block.rows);
            calls += block.rows;
        }
        QCOMPARE(calls, 2000);
        QCOMPARE(session.blocks(1).size(), 8U);
        QCOMPARE(session.call(1, 1234).value_or(Call()).executeNs, 123410);
        QCOMPARE(session.opsOfCall(1, 1234).at(0).endNs, 123425);
        QCOMPARE(session.run()->opTotals.at(1).totalNs, 10000);
        int visited = 0;
        session.forEachCall(1, [&](const Call&) { return ++visited > 0; }, {1000, 1999});
        QCOMPARE(visited, 10);
    }

    void aggregatesCachedCallsPastTheLimitButNeverMisses() {
        write(
            [](SessionWriter& writer) {
                for (Id id = 1; id <= 1000; ++id)
                    writer.add(cachedCall(id, 1, id == 900 ? +protocol::CallMiss : 0U));
                for (Id id = 1; id <= 8; ++id)
                    writer.add(Op{.call = id, .name = 1, .track = 1});
            },
            {.callRows = 10, .opRows = 5});
        const Session session(m_path);
        const auto run = session.run();
        QCOMPARE(run->counters.at("aggregated_calls"), 989);
        QCOMPARE(run->droppedEvents(), 3);
        QVERIFY(session.call(1, 900));
        QCOMPARE(run->callTotals.at(0).count, 999);
        QCOMPARE(run->callTotals.at(0).totalNs, 999 * 50);
        QCOMPARE(run->callTotals.at(0).maxElements, 1000);
        QCOMPARE(session.blocks(1).at(0).rows, 12);
        QCOMPARE(session.blocks(1).at(0).count, 1000);
    }

    void keepsBothEndsOfLongOutput() {
        const std::string middle(1 << 15, '.');
        write(
            [&](SessionWriter& writer) {
                for (const std::string& text : {"first" + middle, middle, middle + "last"})
                    writer.addConsole(ConsoleChunk::Stream::Out, 0, text);
            },
            {.consoleHeadBytes = 5, .consoleTailBytes = 4});
        const Session session(m_path);
        const auto chunks = session.console(1);
        QCOMPARE(chunks.size(), 3U);
        QCOMPARE(chunks[0].bytes, "first");
        QCOMPARE(chunks[1].stream, ConsoleChunk::Stream::Note);
        QVERIFY(chunks[2].bytes.ends_with("last"));
        QCOMPARE(session.run()->counters.at("console_bytes_omitted"), 2 << 15);
    }

    void isReadWhileItGrowsAndAbandonedIfItNeverEnds() {
        auto writer = std::make_unique<SessionWriter>(m_path);
        writer->beginRun({});
        writer->commit();
        const Session session(m_path);
        const int64_t before = session.revision();
        writer->add(Track{1, "main", "python"});
        QVERIFY(session.run()->tracks.empty());
        writer->commit();
        QVERIFY(session.revision() != before);
        QCOMPARE(session.run()->tracks.size(), 1U);
        QCOMPARE(session.run()->ending, Ending::Running);
        QVERIFY(failureOf([&] { SessionWriter second(m_path); }).contains("another tfscope is recording"));

        session.saveCopy(m_path + ".copy");
        QCOMPARE(Session(m_path + ".copy").run()->tracks.size(), 1U);
        writer.reset();
        QCOMPARE(session.run()->ending, Ending::Abandoned);
    }

    void replacesNothingUntilItsFirstCommit() {
        write([](SessionWriter& writer) { writer.addNotice("old"); });
        SessionWriter(m_path).beginRun({});
        QCOMPARE(Session(m_path).run()->notices, std::vector<std::string>{"old"});
    }

    void neverOverwritesAnotherKindOfFile() {
        writeOutputFile(m_path, "print('my only copy')\n");
        QVERIFY(failureOf([&] { SessionWriter writer(m_path); }).contains("is not a tfscope session"));
        QVERIFY(failureOf([&] { Session session(m_path); }).contains("is not a tfscope session"));
        QCOMPARE(readFile(m_path), "print('my only copy')\n");
    }

    void namesTheCauseForACutOffFileWhichCanStillBeReplaced() {
        write([](SessionWriter&) {});
        QVERIFY(QFile::resize(QString::fromStdString(m_path), 9000));
        QVERIFY(failureOf([&] { Session(m_path).run(); }).contains("damaged or cut off"));
        write([](SessionWriter&) {});
        QVERIFY(Session(m_path).run()->complete());
    }

    void refusesANewerFormatByName() {
        write([](SessionWriter&) {});
        Database(m_path, Database::Mode::Existing, m_path)
            .script("PRAGMA user_version = 99; UPDATE meta SET value = '7.1.0'");
        QVERIFY(failureOf([&] { Session session(m_path); }).contains("written by tfscope 7.1.0 in session format 99"));
    }

    void migrationRunsOnlyTheScriptsThatAFileLacks() {
        write([](SessionWriter& writer) { writer.addNotice("kept"); });
        std::vector<const char*> scripts(migrations().begin(), migrations().end());
        scripts.push_back("ALTER TABLE notice ADD COLUMN size INT; UPDATE notice SET size = length(text)");
        Database database(m_path, Database::Mode::Existing, m_path);
        migrate(database, scripts);
        migrate(database, scripts);
        QCOMPARE(database.integer("SELECT size FROM notice"), 4);
        QCOMPARE(database.integer("PRAGMA user_version"), std::ssize(scripts));
    }

    void runsNothingThatAFileHolds() {
        write([](SessionWriter&) {});
        Database(m_path, Database::Mode::Existing, m_path)
            .script("DROP TABLE notice; CREATE VIEW notice AS WITH RECURSIVE endless(run, text) AS "
                    "(SELECT 1, 'x' UNION ALL SELECT run, text FROM endless) SELECT * FROM endless");
        QVERIFY(failureOf([&] { Session(m_path).run(); }).contains("damaged"));
    }

    void aCycleOfCallersEnds() {
        write([](SessionWriter& writer) {
            writer.add(Site{.id = 1, .caller = 2});
            writer.add(Site{.id = 2, .caller = 1});
        });
        QCOMPARE(Session(m_path).run()->stack(2).size(), 2U);
    }

    void theRingCarriesMoreThanItHolds() {
        protocol::ChannelReader reader(4096);
        std::string sent;
        for (int number = 0; number < 20000; ++number)
            sent += std::to_string(number);
        const std::jthread worker([&] { protocol::ChannelWriter(reader.descriptor()).write(sent); });
        std::string received;
        while (received.size() < sent.size())
            reader.read(received);
        QCOMPARE(received, sent);
    }

    void formatsQuantities() {
        QCOMPARE(formatDuration(812), "812 ns");
        QCOMPARE(formatDuration(31'440), "31.4 µs");
        QCOMPARE(formatDuration(999'700), "1.00 ms");
        QCOMPARE(formatDuration(185e9), "3 min 05 s");
        QCOMPARE(formatBytes(48'000'000), "48.0 MB");
        QCOMPARE(formatCount(-1'234'567), "-1,234,567");
        QCOMPARE(countOf(1, "trace"), "1 trace");
    }
};

QTEST_GUILESS_MAIN(StoreTest)
#include "store_test.moc"
