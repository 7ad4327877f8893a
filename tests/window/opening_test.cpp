// Files that are neither scripts nor sessions.

#include "driver.h"

#include <QProcess>

namespace tfscope::testing {

class OpeningTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        useScratchHome();
        const QString script = writeFile("make.py", R"(
import tensorflow as tf
model = tf.keras.Sequential([tf.keras.Input((3,)), tf.keras.layers.Dense(2)])
model.save("model.keras")
double = tf.function(lambda x: x + x)
with tf.profiler.experimental.Profile("logs"):
    for _ in range(3):
        double(tf.ones(2))
)");
        QProcess python;
        python.setWorkingDirectory(scratch({}));
        python.start(tensorFlowEnvironment() + "/bin/python", {script});
        QVERIFY(python.waitForFinished(200'000) && python.exitCode() == 0);
    }

    void aProfileOpensAsASession() {
        Window window(scratch("logs"));
        QVERIFY(window.bench().document().run().imported());
        QVERIFY(!window.bench().document().run().callTotals.empty());
        QVERIFY(window.bench().script().isEmpty());
    }

    void aKerasModelIsLoadedOnlyWhenAsked() {
        Window window;
        window.bench().runSettings().python = tensorFlowEnvironment() + "/bin/python";
        window.bench().runSettings().backend = "tensorflow";
        QVERIFY(window.bench().open(scratch("model.keras")));
        window.settle();
        QVERIFY(!window.bench().document().snapshot());
        window.click("Load and Trace");
        window.settle();
        QVERIFY(!window.bench().document().run().traces.empty());
        QVERIFY(window.shows("graph"));
    }

    void anotherFormatIsNamed() {
        Window window;
        QString said;
        connect(&window.bench(), &views::Workbench::noticeRaised,
                [&](const views::Notice& notice) { said = notice.text; });
        QVERIFY(!window.bench().open(writeFile("model.tflite", QByteArray("\x1c\0\0\0TFL3", 8))));
        QVERIFY2(said.contains("TensorFlow Lite"), qPrintable(said));
    }
};

} // namespace tfscope::testing

QTEST_MAIN(tfscope::testing::OpeningTest)
#include "opening_test.moc"
