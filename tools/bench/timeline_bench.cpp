// The two halves of timeline.py. `write SESSION CALLS OPS TRACES` makes up a session, whose times mean nothing.
// `view SESSION` opens it in the real window, zooms and pans its timeline, and prints what that took as JSON.
// For pages.py, `pages SESSION NAME...` turns to each page and scrolls it.

#include "session/writer.h"
#include "timeline/timeline_canvas.h"
#include "window/main_window.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QKeyEvent>
#include <QScrollBar>
#include <QThread>

#include <fmt/format.h>
#include <random>
#include <sys/resource.h>

namespace tfscope::bench {
namespace {

using session::Id;

void writeSession(const std::string& path, Id calls, Id opsPerCall, Id traces) {
    constexpr Id threads = 4;
    const char* const types[] = {"MatMul", "AddV2", "Relu", "Mul", "Sum", "Conv2D", "Softmax"};
    session::SessionWriter writer(path);
    writer.beginRun({.script = "made_up.py", .backend = "made up", .device = "cpu"});
    writer.add(session::Source{"made_up.py", "def step(x):\n    return model(x)\nstep(x)\n", true});
    writer.add(session::Site{1, "made_up.py", 3});
    writer.add(session::Site{2, "made_up.py", 2});
    writer.add(session::Function{1, "step", "step", "made_up.py", 1});
    writer.add(session::FunctionObject{1, 1, 1, "user"});
    for (Id track = 1; track <= threads + 1; ++track)
        writer.add(session::Track{track, fmt::format("thread {}", track), track == 1 ? "python" : "executor"});
    for (Id op = 1; op <= opsPerCall; ++op)
        writer.add(session::OpName{op, types[op % std::size(types)], "op", traces, fmt::format("node_{}", op), {}, 2});

    std::minstd_rand random(1);
    int64_t now = 0;
    for (Id id = 1; id <= calls; ++id) {
        session::Call call{.id = id, .startNs = now, .object = 1, .trace = std::min(id, traces), .site = 1, .track = 1};
        call.flags = (opsPerCall > 0 ? protocol::CallOpsTimed : 0U) | (id <= traces ? protocol::CallMiss : 0U);
        if (id <= traces) {
            writer.addKey(
                id,
                fmt::format(
                    R"({{"parameters": [{{"name": "x", "type": {{"kind": "literal", "type": "int", "text": "{0}", "eq": {0}}}}}]}})",
                    id));
            writer.add(session::Trace{.id = id,
                                      .object = 1,
                                      .key = id,
                                      .tracedKey = id,
                                      .reason = "call",
                                      .site = 1,
                                      .call = id,
                                      .track = 1,
                                      .startNs = now + 500,
                                      .finished = true,
                                      .endNs = now + 900'000});
            now += 900'000;
        }
        call.executeNs = now += 20'000;
        for (Id op = 1; op <= opsPerCall; ++op) {
            const auto length = int64_t(500 + random() % 30'000);
            writer.add(session::Op{id, op, 2 + op % threads, now, now + length, 0, 4096});
            now += length + 300;
        }
        call.endNs = now += 5000;
        writer.add(call);
        now += int64_t(random() % 50'000);
        if (id % 20'000 == 0)
            writer.commit();
    }
    writer.info().durationNs = now;
    writer.info().ending = session::Ending::Exited;
    writer.info().status = 0;
    writer.endRun();
}

double millisecondsOf(const QElapsedTimer& timer) {
    return double(timer.nsecsElapsed()) / 1e6;
}

/// Returns the longest time for which the window could not have answered.
double settle(const std::function<bool()>& isEnough = [] { return false; }) {
    double longestMs = 0;
    do {
        QThread::usleep(500);
        QElapsedTimer timer;
        timer.start();
        QApplication::processEvents();
        longestMs = std::max(longestMs, millisecondsOf(timer));
    } while (views::Busy::any() && !isEnough());
    return longestMs;
}

void viewSession(const QString& path) {
    QElapsedTimer timer;
    timer.start();
    gui::applyTheme("light");
    gui::MainWindow window(gui::MainWindow::Memory::Off);
    window.resize(1920, 1080);
    window.show();
    window.bench().open(path);
    window.goTo("timeline");
    auto* canvas = window.findChild<views::TimelineCanvas*>();
    double stallMs = settle([&] { return !canvas->picture().frame.lanes.empty(); });
    canvas->viewport()->repaint();
    const double openMs = millisecondsOf(timer);
    stallMs = std::max(stallMs, settle());
    const double idleMs = millisecondsOf(timer);
    QThread::msleep(20);
    settle();

    if (!canvas->picture().data || canvas->visibleRegion().isEmpty())
        throw std::runtime_error("the timeline is not on show");
    std::vector<double> frames;
    std::vector<double> details;
    const auto press = [&](Qt::Key key) {
        timer.start();
        QKeyEvent event(QEvent::KeyPress, key, Qt::NoModifier);
        QApplication::sendEvent(canvas, &event);
        canvas->viewport()->repaint();
        frames.push_back(millisecondsOf(timer));
        settle();
        details.push_back(millisecondsOf(timer));
    };
    canvas->setWindow(canvas->picture().lengthNs / 3, canvas->picture().lengthNs);
    window.bench().selection().clear();
    int levels = 0;
    for (; canvas->picture().lengthNs > 20'000; ++levels) {
        for (const Qt::Key key : {Qt::Key_W, Qt::Key_D, Qt::Key_D, Qt::Key_D, Qt::Key_D, Qt::Key_A})
            press(key);
    }
    for (; levels > 0; --levels)
        press(Qt::Key_S);

    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print(
        R"({{"open_ms": {}, "idle_ms": {}, "stall_ms": {}, "peak_mb": {}, "frames_ms": [{}], "details_ms": [{}]}})",
        openMs, idleMs, stallMs, double(usage.ru_maxrss) * 1024 / 1e6, fmt::join(frames, ","), fmt::join(details, ","));
}

void viewPages(const QString& path, const QStringList& names) {
    gui::applyTheme("light");
    gui::MainWindow window(gui::MainWindow::Memory::Off);
    window.resize(1920, 1080);
    window.show();
    window.bench().open(path);
    for (const QString& name : names) {
        QElapsedTimer timer;
        timer.start();
        window.goTo(name);
        const double turnMs = millisecondsOf(timer);
        const double stallMs = std::max({turnMs, settle(), settle()});
        const double readyMs = millisecondsOf(timer);
        QWidget* page = window.bench().view(name);
        QImage picture(page->size(), QImage::Format_RGB32);
        std::vector<double> frames;
        for (int frame = 0; frame < 60; ++frame) {
            timer.start();
            for (const auto* area : page->findChildren<QAbstractScrollArea*>())
                area->verticalScrollBar()->setValue(area->verticalScrollBar()->maximum() * frame / 59);
            page->render(&picture);
            frames.push_back(millisecondsOf(timer));
        }
        fmt::print(R"({{"page": "{}", "ready_ms": {}, "stall_ms": {}, "frames_ms": [{}]}})"
                   "\n",
                   name.toStdString(), readyMs, stallMs, fmt::join(frames, ","));
    }
}

} // namespace
} // namespace tfscope::bench

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    const QStringList words = QApplication::arguments();
    if (words.size() == 6 && words[1] == "write")
        tfscope::bench::writeSession(words[2].toStdString(), words[3].toInt(), words[4].toInt(), words[5].toInt());
    else if (words.size() == 3 && words[1] == "view")
        tfscope::bench::viewSession(words[2]);
    else if (words.size() > 3 && words[1] == "pages")
        tfscope::bench::viewPages(words[2], words.mid(3));
    else
        return 2;
    return 0;
}
