#include "cuda/absence.h"
#include "record_buffers.h"

#include <QTest>

using namespace tfscope::cuda;

namespace {

constexpr uint64_t epoch = 1'700'000'000'000'000'000;
constexpr ClockPair opening{epoch, 5000}, closing{epoch + 1'000'000, 1'005'000};

} // namespace

class ActivityTest : public QObject {
    Q_OBJECT

private slots:
    void joinsShuffledRecordsToTheirOwners() {
        RecordBuffers records;
        for (uint32_t id = 1; id <= 300; ++id) {
            const uint64_t at = epoch + uint64_t{id} * 1000;
            records.owner(id, (uint64_t{1} << 40) + id / 2);
            records.owner(id, 99, CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM1);
            records.launch(id, at);
            records.launch(id, at + 20, CUPTI_ACTIVITY_KIND_DRIVER);
            if (id % 3 == 0)
                records.kernel(id, at + 100, at + 400, "_ZN7tfscope4cuda3runINS0_10ArithmeticIfEEEEvT_");
            else if (id % 3 == 1)
                records.copy(id, at + 100, at + 400, id, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
            else
                records.fill(id, at + 100, at + 400, id);
        }
        ActivityDecoder decoder;
        records.deliver(decoder);
        const Activities activities = decoder.take(opening, closing);
        QCOMPARE(activities.timed.size(), 300U);
        for (uint32_t id = 1; id <= 300; ++id) {
            const Activity& activity = activities.timed[id - 1];
            QCOMPARE(activity.owner, (uint64_t{1} << 40) + id / 2);
            QCOMPARE(activity.launchNs, 5000 + id * 1000);
            QCOMPARE(activity.startNs - activity.launchNs, 100);
            QCOMPARE(activity.endNs - activity.startNs, 300);
            QCOMPARE(activity.name, (std::array{"Arithmetic<float>", "Copy to device", "Fill"}[id % 3]));
            QCOMPARE(activity.bytes, id % 3 == 0 ? 0 : id);
            QCOMPARE(activity.stream, RecordBuffers::stream);
        }
        QVERIFY(decoder.take(opening, closing).timed.empty());
    }

    void countsWhatItCannotUse() {
        RecordBuffers records;
        records.kernel(1, 0, 0, "never ran");
        records.kernel(2, epoch + 9, epoch + 1, "backwards");
        records.kernel(3, epoch + 9, 0, "unfinished");
        records.kernel(4, epoch + 1, epoch + 2, "f");
        ActivityDecoder decoder;
        records.deliver(decoder);
        decoder.countDropped(6);
        std::vector<uint8_t> unknownKind(64);
        decoder.decode(unknownKind.data(), unknownKind.size());
        const Activities activities = decoder.take(opening, closing);
        QCOMPARE(activities.untimed, 3);
        QCOMPARE(activities.dropped, 7);
        QCOMPARE(activities.timed.at(0).name, "f");
        QCOMPARE(activities.timed.at(0).owner, 0U);
        QCOMPARE(activities.timed.at(0).launchNs, 0);
    }

    void followsDriftAndNoticesAStep() {
        const auto mapped = [](ClockPair last) {
            RecordBuffers records;
            records.kernel(1, epoch + 500'000'000, epoch + 500'000'001, "k");
            ActivityDecoder decoder;
            records.deliver(decoder);
            return decoder.take({epoch, 0}, last);
        };
        const Activities drifted = mapped({epoch + 1'000'000'000, 1'000'100'000});
        QCOMPARE(drifted.timed.at(0).startNs, 500'050'000);
        QVERIFY(!drifted.clockStepped);
        QVERIFY(mapped({epoch + 61'000'000'000, 1'000'000'000}).clockStepped);
    }

    void saysWhyThereIsNoGpu() {
        const auto reason = [](int error, int driver) {
            return QString::fromStdString(explainAbsence(error, "odd", driver, 13000));
        };
        QVERIFY(reason(cudaErrorInsufficientDriver, 0).startsWith("no NVIDIA driver"));
        QVERIFY(reason(cudaErrorInsufficientDriver, 12040)
                    .contains("supports CUDA 12.4, and tfscope was built with CUDA 13.0"));
        QVERIFY(reason(cudaErrorNoDevice, 13000).contains("sees no GPU"));
        QVERIFY(reason(cudaErrorMemoryAllocation, 13000).contains("no free memory"));
        QVERIFY(reason(cudaErrorNoKernelImageForDevice, 13000).contains("compute capability"));
        QVERIFY(reason(cudaErrorUnknown, 13000).contains("odd"));
    }
};

QTEST_GUILESS_MAIN(ActivityTest)
#include "activity_test.moc"
