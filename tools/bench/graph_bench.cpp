// Opens a graph file in the Graph view, with no display, and prints one line of JSON: the seconds to its first picture,
// the seconds to open every group if asked to, and the milliseconds of the frames while it is panned and zoomed.

#include "common/theme.h"
#include "common/workbench.h"
#include "graph/graph_view.h"
#include "graph/scene_view.h"

#include <QApplication>
#include <QElapsedTimer>

#include <cmath>
#include <cstdio>

using namespace tfscope;

namespace {

double secondsToSettle(views::SceneView& view, const std::function<void()>& start) {
    QElapsedTimer clock;
    clock.start();
    start();
    while (views::Busy::any())
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    QApplication::processEvents();
    view.repaint();
    return static_cast<double>(clock.nsecsElapsed()) / 1e9;
}

/// At several of the graph's boxes: zooms from 150% out to the whole graph, and pans at each scale on the way.
std::vector<double> frameTimes(views::SceneView& view) {
    std::vector<double> times;
    const QPointF middle = QRectF(view.rect()).center();
    const auto& boxes = view.scene().boxes;
    constexpr size_t places = 6;
    for (size_t place = 0; place < places; ++place) {
        const layout::Point point = boxes[1 + (boxes.size() - 2) * place / (places - 1)].rect.centre();
        view.zoomBy(1.5 / view.zoom(), middle);
        for (double last = 0; view.zoom() != last;) {
            last = view.zoom();
            for (int frame = 0; frame < 4; ++frame) {
                view.pin(point, middle + QPointF(15, -40) * frame);
                QElapsedTimer clock;
                clock.start();
                view.repaint();
                times.push_back(static_cast<double>(clock.nsecsElapsed()) / 1e6);
            }
            view.zoomBy(0.8, middle);
        }
    }
    std::ranges::sort(times);
    return times;
}

} // namespace

int main(int argc, char** argv) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    const QStringList arguments = QApplication::arguments();
    views::Theme::instance().apply(views::Theme::Mode::Light);
    views::Workbench bench;
    views::installGraph(bench);
    auto* view = static_cast<views::GraphView*>(bench.view("graph"));
    view->resize(1600, 1000);
    view->show();

    const double first = secondsToSettle(view->sceneView(), [&] { bench.open(arguments.value(1)); });
    if (!view->model().loaded())
        return 1;
    const double opened =
        arguments.contains("--unfold") ? secondsToSettle(view->sceneView(), [&] { view->model().openAll(); }) : 0;
    const std::vector<double> times = frameTimes(view->sceneView());
    std::printf(
        R"({"nodes": %zu, "boxes": %zu, "first_s": %.3f, "open_s": %.3f, "frames": %zu, "median_ms": %.2f, "p95_ms": %.2f})"
        "\n",
        view->model().graph().nodes.size(), view->model().scene()->boxes.size() - 1, first, opened, times.size(),
        times[times.size() / 2], times[times.size() * 95 / 100]);
}
