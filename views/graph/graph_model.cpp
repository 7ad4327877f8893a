#include "graph/graph_model.h"

#include "formats/graph_file.h"
#include "layout/compiled_graph.h"
#include "layout/diff.h"
#include "layout/placer.h"
#include "layout/trace_graph.h"

#include <mutex>

namespace tfscope::views {
namespace {

/// 0 if the trace has none.
session::Id chooseCompilation(const GraphSource& source, const Snapshot& snapshot) {
    const std::vector<session::Id> compilations = layout::compilationsOf(*snapshot.run, source.trace);
    const session::Id wanted = source.program
                                   ? layout::compilationOfProgram(*snapshot.session, *snapshot.run, source.program)
                                   : source.compilation;
    if (std::ranges::count(compilations, wanted) > 0)
        return wanted;
    return compilations.empty() ? 0 : layout::busiestCompilation(*snapshot.session, *snapshot.run, compilations);
}

std::shared_ptr<LoadedGraph> readSource(GraphSource source, const Snapshot& snapshot) {
    auto loaded = std::make_shared<LoadedGraph>();
    if (!source.file.isEmpty()) {
        const formats::GraphFile file = formats::readGraphFile(source.file.toStdString());
        source.function = source.function.value_or(file.entry);
        loaded->fileGraph = file.graph;
        loaded->graph = layout::buildGraph(file.graph, {.function = *source.function});
    } else if (source.variant == session::GraphVariant::Compiled) {
        source.compilation = chooseCompilation(source, snapshot);
        source.program = 0;
        if (!source.compilation)
            return nullptr;
        loaded->graph = layout::loadCompiledGraph(*snapshot.session, *snapshot.run, source.trace, source.compilation);
    } else {
        const auto read = [&](session::Id trace) {
            return layout::loadTraceGraph(*snapshot.session, *snapshot.run, trace, source.variant, source.fusions);
        };
        auto graph = read(source.trace);
        const auto earlier = source.diffWith ? read(source.diffWith) : std::nullopt;
        if (!graph || (source.diffWith && !earlier))
            return nullptr;
        loaded->graph = earlier ? layout::diffGraphs(*earlier, std::move(*graph)) : std::move(*graph);
    }
    loaded->hierarchy = layout::buildHierarchy(loaded->graph, source.badges);
    loaded->source = std::move(source);
    return loaded;
}

} // namespace

/// A cancelled job can still be running when the next one starts.
struct GraphModel::SharedPlacer {
    std::mutex mutex;
    layout::Placer placer;

    std::shared_ptr<const layout::Scene> build(const LoadedGraph& loaded, const layout::Folding& folding, int root,
                                               const Cancelled& cancelled) {
        const std::lock_guard lock(mutex);
        return std::make_shared<layout::Scene>(
            layout::buildScene(loaded.graph, loaded.hierarchy, folding, placer, {.root = root}, cancelled));
    }
};

GraphModel::GraphModel(QObject* parent) : QObject(parent), m_placer(std::make_shared<SharedPlacer>()) {
    connect(&m_job, &Job::failed, this, [this](const QString& message) {
        drop();
        emit failed(message);
    });
}

void GraphModel::drop() {
    m_job.cancel();
    m_timingJob.cancel();
    m_loading = false;
    m_loaded = nullptr;
    m_scene = nullptr;
    m_times = nullptr;
    emit graphChanged();
}

void GraphModel::clear() {
    m_source = {};
    m_chosenFolds.clear();
    drop();
}

void GraphModel::load(const GraphSource& source, const Snapshot& snapshot) {
    struct Result {
        std::shared_ptr<const LoadedGraph> loaded;
        layout::Folding folding;
        std::shared_ptr<const layout::Scene> scene;
    };
    m_source = source;
    m_loading = true;
    m_job.start(
        [source, snapshot, chosen = m_chosenFolds, placer = m_placer](const Cancelled& cancelled) {
            Result result{readSource(source, snapshot)};
            if (!result.loaded)
                return result;
            const layout::Hierarchy& hierarchy = result.loaded->hierarchy;
            result.folding = layout::readableFolding(hierarchy, hierarchy.root());
            for (int item = 0; item < hierarchy.root() && !chosen.empty(); ++item)
                if (!hierarchy.items[item].children.empty())
                    if (const auto found = chosen.find(hierarchy.path(item)); found != chosen.end())
                        result.folding[item] = found->second;
            result.scene = placer->build(*result.loaded, result.folding, hierarchy.root(), cancelled);
            return result;
        },
        [this](Result result) {
            if (!result.loaded) {
                drop();
                emit missing();
                return;
            }
            m_timingJob.cancel();
            m_loading = false;
            m_times = nullptr;
            m_loaded = std::move(result.loaded);
            m_folding = std::move(result.folding);
            m_scene = std::move(result.scene);
            m_root = hierarchy().root();
            emit graphChanged();
            emit sceneChanged();
        });
}

void GraphModel::layOut() {
    if (m_loading)
        return;
    m_job.start([loaded = m_loaded, folding = m_folding, root = m_root, placer = m_placer](
                    const Cancelled& cancelled) { return placer->build(*loaded, folding, root, cancelled); },
                [this](std::shared_ptr<const layout::Scene> scene) {
                    m_scene = std::move(scene);
                    emit sceneChanged();
                });
}

void GraphModel::setFold(int item, layout::Fold fold) {
    m_folding[item] = m_chosenFolds[hierarchy().path(item)] = fold;
    for (const int child : hierarchy().items[item].children)
        if (fold != layout::Fold::Closed && hierarchy().items[child].kind == layout::ItemKind::Body)
            m_folding[child] = layout::Fold::Open;
    layOut();
}

void GraphModel::openAll() {
    m_folding = layout::openFolding(hierarchy());
    layOut();
}

void GraphModel::closeAll() {
    m_chosenFolds.clear();
    std::ranges::fill(m_folding, layout::Fold::Closed);
    layOut();
}

bool GraphModel::unfoldTo(int item) {
    const bool outside = m_scene->boxOfItem[item] == layout::none;
    if (outside)
        m_root = hierarchy().root();
    if (!layout::unfoldTo(hierarchy(), item, m_folding) && !outside)
        return false;
    layOut();
    return true;
}

void GraphModel::setRoot(int item) {
    m_root = item;
    const layout::Folding readable = layout::readableFolding(hierarchy(), item);
    for (size_t i = 0; i < readable.size(); ++i)
        m_folding[i] = std::max(m_folding[i], readable[i]);
    layOut();
}

void GraphModel::time(std::optional<layout::TimingQuery> query, const Snapshot& snapshot) {
    if (!query || !m_loaded || !m_loaded->source.trace || !snapshot) {
        m_timingJob.cancel();
        m_times = nullptr;
        emit timesChanged();
        return;
    }
    m_timingJob.refresh(
        [loaded = m_loaded, query, snapshot](const Cancelled&) {
            return std::make_shared<const layout::NodeTimes>(layout::timeNodes(
                loaded->graph, *snapshot.session, *snapshot.run, loaded->source.trace, loaded->source.variant, *query));
        },
        [this](std::shared_ptr<const layout::NodeTimes> times) {
            m_times = std::move(times);
            emit timesChanged();
        });
}

} // namespace tfscope::views
