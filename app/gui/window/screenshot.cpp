#include "window/screenshot.h"

#include "session/output_file.h"
#include "support/files.h"
#include "window/main_window.h"

#include <QBuffer>
#include <QEventLoop>
#include <QTimer>

namespace tfscope::gui {
namespace {

void waitUntilSettled(MainWindow& window) {
    // One job often starts the next from a timer or a paint, so a single quiet moment proves nothing.
    constexpr int quietTicksNeeded = 8;
    int quietTicks = 0;
    QEventLoop loop;
    QTimer timer;
    QObject::connect(&timer, &QTimer::timeout, &loop, [&] {
        quietTicks = views::Busy::any() || window.bench().runner().running() ? 0 : quietTicks + 1;
        if (quietTicks == quietTicksNeeded)
            loop.quit();
    });
    timer.start(15);
    loop.exec();
}

} // namespace

void takeScreenshot(MainWindow& window, const QString& view, const QString& path) {
    waitUntilSettled(window);
    views::Workbench& bench = window.bench();
    const bool expectsSession = !bench.runner().sessionPath().isEmpty() || !bench.document().path().isEmpty();
    if (expectsSession && !bench.document().snapshot())
        throw std::runtime_error(window.noticeText().toStdString());
    window.goTo(view);
    waitUntilSettled(window);

    QBuffer png;
    if (!png.open(QIODevice::WriteOnly) || !window.grab().save(&png, "PNG"))
        throw std::runtime_error("cannot draw the window as a PNG.");
    if (session::isSessionFile(path.toStdString()))
        throw std::runtime_error(path.toStdString() + " is a session. Name another file for the screenshot.");
    session::writeOutputFile(path.toStdString(), png.data().toStdString());
}

} // namespace tfscope::gui
