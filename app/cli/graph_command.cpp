#include "command.h"
#include "gui_process.h"

#include "analysis/diagnosis.h"
#include "formats/graph_file.h"
#include "layout/compiled_graph.h"
#include "layout/diff.h"
#include "layout/node_text.h"
#include "layout/placer.h"
#include "layout/timing.h"
#include "layout/trace_graph.h"
#include "report/graph_dot.h"
#include "report/graph_svg.h"
#include "report/hlo_listing.h"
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
        arguments.positional("FILE", m_file, "A session, a .pb, .pbtxt or .meta graph, or a SavedModel folder");
        arguments.option("--function", m_function, "NAME", "Which function (default: the first that was traced)");
        arguments.count("--trace", m_traceNumber, 1,
                        "Which of its traces (default: 1, or with --timing the first that ran)");
        arguments.choice("--format", m_format, formatNames(), "Default: from the name given to -o, or else svg");
        arguments.option("-o,--output", m_output, "FILE", "Default: stdout");
        arguments.flag("--as-run", m_asRun, "The optimised graph that ran, instead of the traced one");
        arguments.flag("--as-compiled", m_asCompiled, "The optimised HLO that XLA compiled");
        arguments.count("--compilation", m_compilation, 1,
                        "Which of its compilations (default: the one that ran most)");
        arguments.count("--diff", m_diffNumber, 1, "Mark what differs from trace N");
        arguments.flag("--timing", m_timing, "Colour the nodes by their time");
        arguments.flag("--memory", m_memory, "Colour the nodes by what they have alive at the step's peak");
        arguments.flag("--warm-up", m_warmUp, "With --timing, also count calls that traced, compiled or ran first");
        arguments.flag("--unfold", m_unfold, "Open every group, however large the picture gets");
        arguments.choice("--theme", m_theme, {"light", "dark"}, "Default: light");
    }

    int run() override {
        m_timing |= m_memory;
        if (m_format.empty())
            m_format = formatOfOutput();
        m_asCompiled = m_asCompiled || m_compilation || m_format == "hlo";
        checkOptions();

        if (m_file.ends_with(".py") || m_file.ends_with(".ipynb"))
            throw std::runtime_error(fmt::format("{0} is a script. Record it first, with `tfscope run {0}`.", m_file));
        if (session::isSessionFile(m_file) || m_file.ends_with(".tfscope"))
            loadSession();
        else
            loadGraphFile();
        for (const std::string& problem : m_graph.problems)
            warn(problem);
        writeOutput(m_output, m_format == "pb"      ? binary()
                              : m_format == "hlo"   ? listing()
                              : m_format == "pbtxt" ? formats::graphDefText(*m_def)
                              : m_format == "dot"   ? report::graphDot(m_graph, m_theme == "dark")
                              : m_format == "svg"   ? svg()
                                                    : png());
        return 0;
    }

private:
    static std::vector<std::string> formatNames() { return {"svg", "png", "dot", "pb", "pbtxt", "hlo"}; }
    static void warn(const std::string& text) { fmt::print(stderr, "tfscope: warning: {}\n", report::printable(text)); }

    void checkOptions() const {
        if (m_asCompiled && (m_asRun || m_diffNumber))
            throw UsageError("the graph as compiled goes with neither --as-run nor --diff.");
        if (m_asCompiled && m_format == "pbtxt")
            throw UsageError("a graph as compiled is no GraphDef: use --format hlo for text, or pb for its HloProto.");
        if (m_format.starts_with("pb") && m_diffNumber)
            throw UsageError("--diff needs a picture: use --format svg, png or dot.");
        if (m_timing && m_format != "svg" && m_format != "png" && m_format != "hlo")
            throw UsageError("--timing needs --format svg, png or hlo.");
        if ((m_format == "pb" || m_format == "png") && m_output.empty() && isatty(STDOUT_FILENO))
            throw UsageError(fmt::format("--format {} is binary: name a file with -o.", m_format));
        if (std::error_code ignored; std::filesystem::equivalent(m_file, m_output, ignored))
            throw UsageError("-o names the file that is being read.");
    }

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
        if (m_asRun || m_asCompiled || m_timing || m_diffNumber)
            throw UsageError("--as-run, --as-compiled, --timing and --diff need a session.");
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
        number = std::max<int64_t>(number, 1);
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
        if (m_run->imported())
            throw std::runtime_error("a profile holds no graphs but XLA's. Try --as-compiled, or record the script.");
        auto graph = layout::loadTraceGraph(*m_session, *m_run, trace, variant(), m_timing);
        if (!graph)
            throw std::runtime_error(m_asRun
                                         ? "that trace has no graph as run: it was never called from Python, or XLA "
                                           "compiled it. Leave out --as-run, or try --as-compiled."
                                         : "that trace has no graph: the recording ended before it did.");
        return std::move(*graph);
    }

    session::GraphVariant variant() const {
        return m_asCompiled ? session::GraphVariant::Compiled
               : m_asRun    ? session::GraphVariant::AsRun
                            : session::GraphVariant::Traced;
    }

    void loadSession() {
        m_session = std::make_unique<session::Session>(m_file);
        const analysis::Diagnosis diagnosis = analysis::diagnose(*m_session);
        m_run = diagnosis.run;
        if (m_asCompiled)
            return loadCompiled(diagnosis);
        const analysis::FunctionDiagnosis& function = chooseFunction(diagnosis);
        const std::string& name = m_run->function(function.id).name;
        const auto ran =
            std::ranges::find_if(function.traces, [&](session::Id id) { return diagnosis.trace(id).calls > 0; });
        if (m_timing && !m_traceNumber && ran != function.traces.end())
            m_traceNumber = diagnosis.trace(*ran).number;
        m_trace = numbered(function.traces, m_traceNumber, name);
        m_graph = loadTrace(m_trace);
        if (m_format.starts_with("pb"))
            m_def = formats::parseGraphDef(m_session->graphDef(m_run->id, m_trace, variant()));
        if (m_diffNumber) {
            m_graph = layout::diffGraphs(loadTrace(numbered(function.traces, m_diffNumber, name)), std::move(m_graph));
            fmt::print(stderr, "From trace {} to {}: {}.\n", m_diffNumber, std::max<int64_t>(m_traceNumber, 1),
                       layout::diffSummary(m_graph));
        }
    }

    /// Of the first function that fits and has any, each with a trace that has it.
    std::map<session::Id, session::Id> chooseCompilations(const analysis::Diagnosis& diagnosis) const {
        const analysis::FunctionDiagnosis& named = chooseFunction(diagnosis);
        const session::Id only =
            m_traceNumber ? numbered(named.traces, m_traceNumber, m_run->function(named.id).name) : 0;
        std::map<session::Id, session::Id> found;
        for (const auto& [id, trace] : m_run->traces) {
            const session::Function& owner = m_run->functionOf(trace);
            const bool fits =
                only ? id == only : m_function.empty() || owner.name == m_function || owner.qualifiedName == m_function;
            if (fits && (found.empty() || m_run->functionOf(m_run->trace(found.begin()->second)).id == owner.id))
                for (const session::Id compilation : layout::compilationsOf(*m_run, id))
                    found.emplace(compilation, id);
        }
        if (found.empty())
            throw std::runtime_error(fmt::format("there is no graph as compiled. {}", layout::whyNotCompiled(*m_run)));
        return found;
    }

    void loadCompiled(const analysis::Diagnosis& diagnosis) {
        const std::map<session::Id, session::Id> traces = chooseCompilations(diagnosis);
        std::vector<session::Id> compilations;
        compilations.reserve(traces.size());
        for (const auto& entry : traces)
            compilations.push_back(entry.first);
        const std::string name = report::printable(m_run->functionOf(m_run->trace(traces.begin()->second)).name);
        if (m_compilation > std::ssize(compilations))
            throw std::runtime_error(
                fmt::format("{}{} has {}, so there is no compilation {}.", m_traceNumber ? "that trace of " : "", name,
                            support::countOf(std::ssize(compilations), "compilation"), m_compilation));
        const session::Id chosen = m_compilation ? compilations[m_compilation - 1]
                                                 : layout::busiestCompilation(*m_session, *m_run, compilations);
        m_trace = traces.at(chosen);
        m_graph = layout::loadCompiledGraph(*m_session, *m_run, m_trace, chosen);
        fmt::print(stderr, "{}, trace {}, compilation {} of {}: {}.\n", name, diagnosis.trace(m_trace).number,
                   std::ranges::find(compilations, chosen) - compilations.begin() + 1, compilations.size(),
                   layout::programSummary(m_graph));
    }

    std::string binary() const {
        return m_asCompiled ? m_session->programHlo(m_run->id, m_graph.program) : formats::graphDefBytes(*m_def);
    }

    layout::TimingQuery timingQuery() const {
        using Measure = layout::TimingQuery::Measure;
        return {.measure = m_memory ? Measure::Memory : Measure::Total,
                .gpu = layout::hasGpuTimes(m_graph, *m_run, m_trace),
                .withWarmUp = m_warmUp};
    }

    layout::NodeTimes nodeTimes() const {
        layout::NodeTimes times = layout::timeNodes(m_graph, *m_session, *m_run, m_trace, variant(), timingQuery());
        if (times.empty())
            throw std::runtime_error("no op of that graph was timed. Record again with --op-timing all.");
        return times;
    }

    std::string listing() const {
        const layout::NodeTimes times = m_timing ? nodeTimes() : layout::NodeTimes();
        return report::hloListing(m_graph, *m_run, m_timing ? &times : nullptr);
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
        const layout::TimingQuery query = timingQuery();
        const layout::NodeTimes times = nodeTimes();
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
    int64_t m_traceNumber = 0;
    int64_t m_compilation = 0;
    int64_t m_diffNumber = 0;
    bool m_asRun = false;
    bool m_asCompiled = false;
    bool m_timing = false;
    bool m_warmUp = false;
    bool m_memory = false;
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
