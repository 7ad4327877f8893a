#include "command.h"
#include "gui_process.h"

#include "analysis/diagnosis.h"
#include "formats/graph_file.h"
#include "layout/diff.h"
#include "layout/node_text.h"
#include "layout/placer.h"
#include "layout/timing.h"
#include "layout/trace_graph.h"
#include "report/graph_dot.h"
#include "report/graph_svg.h"
#include "report/terminal_text.h"
#include "session/output_file.h"
#include "support/files.h"
#include "support/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <unistd.h>

namespace tfscope::cli {
namespace {

class GraphCommand : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.positional("FILE", m_file, "A session, a .pb or .pbtxt GraphDef, or a SavedModel folder");
        arguments.option("--function", m_function, "NAME", "Which function (default: the first that was traced)");
        arguments.count("--trace", m_traceNumber, 1, "Which of its traces (default: 1)");
        arguments.choice("--format", m_format, formatNames(), "Default: from the name given to -o, or else svg");
        arguments.option("-o,--output", m_output, "FILE", "Default: stdout");
        arguments.flag("--as-run", m_asRun, "The optimised graph that ran, instead of the traced one");
        arguments.count("--diff", m_diffNumber, 1, "Mark what differs from trace N");
        arguments.flag("--timing", m_timing, "Colour the nodes by their time");
        arguments.flag("--unfold", m_unfold, "Open every group, however large the picture gets");
        arguments.choice("--theme", m_theme, {"light", "dark"}, "Default: light");
    }

    int run() override {
        if (m_format.empty())
            m_format = formatOfOutput();
        if (m_format.starts_with("pb") && m_diffNumber)
            throw UsageError("--diff needs a picture: use --format svg, png or dot.");
        if (m_timing && m_format != "svg" && m_format != "png")
            throw UsageError("--timing needs --format svg or png.");
        if ((m_format == "pb" || m_format == "png") && m_output.empty() && isatty(STDOUT_FILENO))
            throw UsageError(fmt::format("--format {} is binary: name a file with -o.", m_format));
        if (std::error_code ignored; std::filesystem::equivalent(m_file, m_output, ignored))
            throw UsageError("-o names the file that is being read.");

        if (m_file.ends_with(".py") || m_file.ends_with(".ipynb"))
            throw std::runtime_error(fmt::format("{0} is a script. Record it first, with `tfscope run {0}`.", m_file));
        if (session::isSessionFile(m_file) || m_file.ends_with(".tfscope"))
            loadSession();
        else
            loadGraphFile();
        for (const std::string& problem : m_graph.problems)
            warn(problem);
        writeOutput(m_output, m_format == "pb"      ? formats::graphDefBytes(*m_def)
                              : m_format == "pbtxt" ? formats::graphDefText(*m_def)
                              : m_format == "dot"   ? report::graphDot(m_graph, m_theme == "dark")
                              : m_format == "svg"   ? svg()
                                                    : png());
        return 0;
    }

private:
    static std::vector<std::string> formatNames() { return {"svg", "png", "dot", "pb", "pbtxt"}; }
    static void warn(const std::string& text) { fmt::print(stderr, "tfscope: warning: {}\n", report::printable(text)); }

    std::string formatOfOutput() const {
        for (const std::string& name : formatNames())
            if (m_output.ends_with("." + name))
                return name;
        return "svg";
    }

    static std::string someOf(std::vector<std::string> names) {
        constexpr size_t most = 20;
        if (names.size() > most) {
            names.resize(most);
            names.emplace_back("…");
        }
        return names.empty() ? "none" : report::printable(fmt::format("{}", fmt::join(names, ", ")));
    }

    void loadGraphFile() {
        const formats::GraphFile file = formats::readGraphFile(m_file);
        if (m_asRun || m_timing || m_diffNumber)
            throw UsageError("--as-run, --timing and --diff need a session.");
        m_def = file.graph;
        std::vector<std::string> matches{m_function.empty() ? file.entry : m_function};
        const std::vector<std::string> names = formats::functionNames(*m_def);
        if (!m_function.empty() && std::ranges::count(names, m_function) == 0) {
            matches = names;
            std::erase_if(matches, [&](const std::string& name) { return layout::functionTitle(name) != m_function; });
            if (matches.empty())
                throw std::runtime_error(
                    fmt::format("{} has no function named {}. It has: {}.", m_file, m_function, someOf(names)));
        }
        m_graph = layout::buildGraph(
            m_def, {.function = numbered(matches, m_traceNumber, m_function.empty() ? m_file : m_function)});
    }

    template <typename Trace>
    static Trace numbered(const std::vector<Trace>& traces, int64_t number, const std::string& owner) {
        if (number > std::ssize(traces))
            throw std::runtime_error(fmt::format("{} has {}, so there is no trace {}.", report::printable(owner),
                                                 support::countOf(std::ssize(traces), "trace"), number));
        return traces[number - 1];
    }

    const analysis::FunctionDiagnosis& chooseFunction(const analysis::Diagnosis& diagnosis) const {
        const analysis::FunctionDiagnosis* first = nullptr;
        std::vector<std::string> names;
        for (const auto* functions : {&diagnosis.functions, &diagnosis.internalFunctions}) {
            for (const auto& function : *functions) {
                if (function.traces.empty())
                    continue;
                const session::Function& row = m_run->function(function.id);
                names.push_back(row.qualifiedName);
                const bool wanted = m_function.empty() || row.name == m_function || row.qualifiedName == m_function;
                if (wanted && (!first || function.traces[0] < first->traces[0]))
                    first = &function;
            }
            if (first)
                return *first;
        }
        if (names.empty())
            throw std::runtime_error(fmt::format("{} has no graph: the script traced no tf.function.", m_file));
        throw std::runtime_error(
            fmt::format("{} has no traced function named {}. It has: {}.", m_file, m_function, someOf(names)));
    }

    layout::Graph loadTrace(session::Id trace) const {
        auto graph = layout::loadTraceGraph(*m_session, *m_run, trace, variant(), m_timing);
        if (!graph)
            throw std::runtime_error(m_asRun
                                         ? "that trace has no graph as run: it was never called from Python, or XLA "
                                           "compiled it. Leave out --as-run."
                                         : "that trace has no graph: the recording ended before it did.");
        return std::move(*graph);
    }

    session::GraphVariant variant() const {
        return m_asRun ? session::GraphVariant::AsRun : session::GraphVariant::Traced;
    }

    void loadSession() {
        m_session = std::make_unique<session::Session>(m_file);
        const analysis::Diagnosis diagnosis = analysis::diagnose(*m_session);
        m_run = diagnosis.run;
        const analysis::FunctionDiagnosis& function = chooseFunction(diagnosis);
        const std::string& name = m_run->function(function.id).name;
        m_trace = numbered(function.traces, m_traceNumber, name);
        m_graph = loadTrace(m_trace);
        if (m_format.starts_with("pb"))
            m_def = formats::parseGraphDef(m_session->graphDef(m_run->id, m_trace, variant()));
        if (m_diffNumber) {
            m_graph = layout::diffGraphs(loadTrace(numbered(function.traces, m_diffNumber, name)), std::move(m_graph));
            fmt::print(stderr, "From trace {} to {}: {}.\n", m_diffNumber, m_traceNumber, layout::diffSummary(m_graph));
        }
    }

    std::string svg() const {
        const layout::Hierarchy hierarchy = layout::buildHierarchy(m_graph);
        const layout::Folding folding =
            m_unfold ? layout::openFolding(hierarchy) : layout::readableFolding(hierarchy, hierarchy.root());
        layout::Placer placer;
        const layout::Scene scene = layout::buildScene(m_graph, hierarchy, folding, placer);
        if (!scene.warning.empty())
            warn(scene.warning);
        layout::PaintOptions paint{.colours = layout::SceneColours::of(m_theme == "dark")};
        if (!m_timing)
            return report::sceneImage(scene, paint).svg;
        const layout::TimingQuery query{.gpu = analysis::hasGpuTimes(*m_run, m_trace)};
        const layout::NodeTimes times = layout::timeNodes(m_graph, *m_session, *m_run, m_trace, variant(), query);
        if (times.empty())
            throw std::runtime_error("no op of that trace was timed. Record again with --op-timing all.");
        const layout::Heat heat = layout::heatOf(scene, hierarchy, times, query.measure);
        paint.heat = &heat;
        return report::sceneImage(scene, paint, layout::timingCaption(*m_run, query, times)).svg;
    }

    std::string png() const {
        struct Scratch {
            std::string folder = (std::filesystem::temp_directory_path() / "tfscope-XXXXXX").string();
            ~Scratch() {
                std::error_code ignored;
                std::filesystem::remove_all(folder, ignored);
            }
        } scratch;
        if (!mkdtemp(scratch.folder.data()))
            throw std::system_error(errno, std::generic_category(), "cannot make a temporary folder");
        const std::string source = scratch.folder + "/graph.svg";
        const std::string target = scratch.folder + "/graph.png";
        session::writeOutputFile(source, svg());
        if (runOffscreen({"--task", "png", source, target}, "PNG", "Use --format svg instead.") != 0)
            throw std::runtime_error("the PNG could not be drawn. Use --format svg instead.");
        return support::readFile(target);
    }

    std::string m_file;
    std::string m_function;
    std::string m_format;
    std::string m_output;
    std::string m_theme;
    int64_t m_traceNumber = 1;
    int64_t m_diffNumber = 0;
    bool m_asRun = false;
    bool m_timing = false;
    bool m_unfold = false;

    std::unique_ptr<session::Session> m_session;
    std::shared_ptr<const session::Run> m_run;
    session::Id m_trace = 0;
    std::shared_ptr<const proto::GraphDef> m_def;
    layout::Graph m_graph;
};

const Registered<GraphCommand> graphCommand(40, "graph",
                                            "Draw or export one graph of a session, GraphDef or SavedModel");

} // namespace
} // namespace tfscope::cli
