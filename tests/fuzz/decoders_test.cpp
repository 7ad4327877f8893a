// A short, seeded form of the fuzzing that `./dev test --full` does with libFuzzer.

#include "formats/format_error.h"
#include "fuzz/targets/target.h"

#include <QTest>
#include <google/protobuf/stubs/logging.h>
#include <random>

using tfscope::fuzz::Target;

namespace {

std::string mutated(std::string bytes, std::mt19937& random) {
    for (unsigned edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
        const size_t at = random() % bytes.size();
        const size_t length = 1 + random() % 12;
        switch (random() % 8) {
        case 0: bytes.resize(at); break;
        case 1: bytes.erase(at, length); break;
        case 2: bytes.insert(at, bytes.substr(random() % bytes.size(), length)); break;
        case 3: bytes.replace(at, length, std::min(length, bytes.size() - at), '\xff'); break;
        case 4: bytes[at] = static_cast<char>('0' + random() % 10); break;
        default: bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
        }
    }
    return bytes;
}

} // namespace

class DecodersTest : public QObject {
    Q_OBJECT

private slots:
    void decodeOrRefuseWhateverTheyGet_data() {
        QTest::addColumn<int>("index");
        int index = 0;
        for (const Target& target : tfscope::fuzz::allTargets())
            QTest::newRow(target.name.c_str()) << index++;
    }

    void decodeOrRefuseWhateverTheyGet() {
        QFETCH(int, index);
        const google::protobuf::LogSilencer quiet;
        const Target target = tfscope::fuzz::allTargets()[index];
        std::mt19937 random(index);
        int refused = 0;
        constexpr int tries = 500;
        for (const std::string& seed : target.seeds)
            QVERIFY(target.decode(seed) > 0);
        for (int attempt = 0; attempt < tries; ++attempt) {
            try {
                target.decode(mutated(target.seeds[attempt % target.seeds.size()], random));
            } catch (const tfscope::formats::FormatError& error) {
                QVERIFY(*error.what() != '\0');
                ++refused;
            }
        }
        QVERIFY2(refused > 0 && refused < tries, qPrintable(QString::number(refused)));
    }
};

QTEST_GUILESS_MAIN(DecodersTest)
#include "decoders_test.moc"
