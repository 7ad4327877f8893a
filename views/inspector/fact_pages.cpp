#include "inspector/fact_pages.h"

#include "analysis/diagnosis.h"
#include "analysis/profile/op_sites.h"
#include "common/text.h"
#include "session/counters.h"
#include "support/format.h"

#include <QDateTime>

namespace tfscope::views {
namespace {

QString flagsInWords(uint32_t flags) {
    const std::pair<uint32_t, const char*> words[] = {
        {protocol::CallFailed, "It raised an exception."},
        {protocol::CallLaunched, "It returned once its work was queued, so its time is not that of the work."},
        {protocol::CallCompiled, "XLA compiled during it, so it is warm-up."},
        {protocol::CallNested, "It was built into an outer trace, and did not run."},
        {protocol::CallEager, "The Python body ran eagerly."},
        {protocol::CallOpsTimed, "Its ops were timed, which adds to its duration."},
        {protocol::CallDirect, "A concrete function was called, with no cache lookup."},
        {protocol::CallReplay, "tfscope made this call, to get more samples."},
    };
    QStringList sentences;
    for (const auto& [flag, sentence] : words) {
        if (flags & flag)
            sentences << sentence;
    }
    return sentences.join(' ');
}

QString compilingText(const std::vector<Id>& compilations, int64_t ns) {
    return QObject::tr("%1, %2").arg(countText(std::ssize(compilations), "time"), durationText(double(ns)));
}

} // namespace

SelectionPage::SelectionPage(Workbench& bench) : m_bench(bench) {
    connect(&bench.document(), &Document::reset, this, [this] {
        m_job.cancel();
        m_call.reset();
    });
}

bool SelectionPage::fill(const Selected& selected) {
    using Focus = Selected::Focus;
    if (!m_bench.document().snapshot() || selected.focus == Focus::Nothing || selected.focus == Focus::Range)
        return false;
    if (selected.call && (!m_call || m_call->id != selected.call))
        loadCall(selected.call);

    begin();
    bool shown = true;
    if (selected.focus == Focus::Op && selected.op)
        describeOp(*selected.op);
    else if (selected.focus == Focus::Call && m_call && m_call->id == selected.call)
        describeCall(*m_call);
    else if (selected.focus == Focus::Line && describeLine(selected.place))
        shown = true;
    else if (selected.compilation)
        describeCompilation(selected.compilation);
    else if (selected.trace && selected.focus != Focus::Function)
        describeTrace(selected.trace);
    else if (selected.function)
        describeFunction(selected.function);
    else
        shown = false;
    end();
    return shown;
}

void SelectionPage::loadCall(Id call) {
    m_job.start([snapshot = m_bench.document().snapshot(),
                 call](const Cancelled&) { return snapshot.session->call(snapshot.run->id, call); },
                [this](const std::optional<session::Call>& found) {
                    m_call = found;
                    if (found && found->id == m_bench.selection().current().call)
                        setVisible(fill(m_bench.selection().current()));
                });
}

void SelectionPage::addPlace(const QString& name, const std::string& file, int line) {
    if (line <= 0)
        return;
    const session::Run& run = m_bench.document().run();
    const auto reveal = [this, place = Place{qs(file), line}] {
        Selected selected = m_bench.selection().current();
        selected.place = place;
        m_bench.selection().set(selected);
    };
    const session::Source* source = run.source(file);
    const bool plainScript = source && source->main && source->cells.empty();
    addRow(name, plainScript ? tr("line %1").arg(line) : qs(run.place(file, line)),
           source ? std::function(reveal) : nullptr);
}

void SelectionPage::addStack(Id site) {
    const std::vector<const session::Site*> stack = m_bench.document().run().stack(site);
    if (!stack.empty())
        addHeading(tr("Called from"));
    for (const session::Site* frame : stack)
        addPlace(qs(frame->function), frame->file, frame->line);
}

void SelectionPage::addTraceLink(const QString& name, Id trace) {
    const Snapshot& snapshot = m_bench.document().snapshot();
    if (trace)
        addRow(name,
               qs(snapshot.run->functionOf(snapshot.run->trace(trace)).title()) + " #" +
                   QString::number(snapshot.diagnosis->trace(trace).number),
               [this, trace] { m_bench.selection().selectTrace(trace); });
}

void SelectionPage::describeFunction(Id id) {
    const Snapshot& snapshot = m_bench.document().snapshot();
    const session::Run& run = *snapshot.run;
    const session::Function& function = run.function(id);
    addTitle(function.library ? tr("Library function") : tr("Function"), qs(function.title()));
    if (function.qualifiedName != function.name)
        addRow(tr("Full name"), qs(function.qualifiedName));
    addPlace(tr("Defined at"), function.file, function.line);
    const analysis::FunctionDiagnosis* facts = snapshot.diagnosis->function(id);
    if (!facts)
        return;
    addRow(tr("Traces"), countText(int64_t(facts->traces.size())));
    addRow(tr("Calls"), countText(facts->calls));
    if (facts->objects.size() > 1)
        addRow(tr("tf.function objects"), countText(int64_t(facts->objects.size())));
    addRow(tr("In calls"), durationText(double(facts->callNs)));
    addRow(tr("Tracing"), durationText(double(facts->traceNs)));
    if (!facts->compilations.empty())
        addRow(tr("Compiling"), compilingText(facts->compilations, facts->compileNs));
    if (facts->objects.empty())
        return;
    const session::FunctionObject& object = run.object(facts->objects.back());
    QStringList options;
    if (!object.inputSignature.empty())
        options << "input_signature=" + qs(object.inputSignature);
    if (object.reduceRetracing)
        options << "reduce_retracing=True";
    if (object.jitCompile)
        options << "jit_compile=True";
    if (!options.isEmpty()) {
        addHeading(tr("Options"));
        addCode(options.join('\n'));
    }
    if (function.library)
        addStack(facts->traces.empty() ? object.site : run.trace(facts->traces.front()).site);
}

void SelectionPage::describeTrace(Id id) {
    const Snapshot& snapshot = m_bench.document().snapshot();
    const session::Run& run = *snapshot.run;
    const session::Trace& trace = run.trace(id);
    const analysis::TraceDiagnosis& facts = snapshot.diagnosis->trace(id);
    addTitle(tr("Trace %1").arg(facts.number), qs(run.functionOf(trace).title()));
    addParagraph(qs(snapshot.diagnosis->explanation(id)).remove('`'));
    addRow(tr("Cause"), qs(analysis::titleOf(facts.cause)));
    addTraceLink(tr("Nearest"), facts.nearest);
    addTraceLink(tr("Inside"), trace.parent);
    addRow(tr("Took"), trace.finished ? durationText(double(facts.durationNs)) : tr("not finished"));
    if (trace.finished) {
        addRow(tr("Nodes"), countText(trace.nodes));
        addRow(tr("Calls"), countText(facts.calls));
    }
    if (!facts.compilations.empty())
        addRow(tr("Compiling"), compilingText(facts.compilations, facts.compileNs));
    if (trace.retainedBytes > 0)
        addRow(tr("Retains"), bytesText(trace.retainedBytes));
    if (trace.createdVariables > 0)
        addRow(tr("Created"), countText(trace.createdVariables, "variable"));
    if (trace.error) {
        addHeading(tr("Raised %1").arg(qs(trace.error->type)));
        addPlace(tr("At"), trace.error->file, trace.error->line);
        addCode(qs(trace.error->message));
    }
    const session::Key& key = run.key(trace.tracedKey ? trace.tracedKey : trace.key);
    if (!key.parameters.empty())
        addHeading(tr("Traced for"));
    for (const session::KeyParameter& parameter : key.parameters)
        addRow(qs(parameter.name), qs(analysis::describeNode(parameter.type)));
    for (const auto& [name, value] : key.context)
        addRow(qs(name), qs(value));
    addStack(trace.site);
}

void SelectionPage::describeCompilation(Id id) {
    constexpr size_t inputsShown = 12;
    const Snapshot& snapshot = m_bench.document().snapshot();
    const session::Run& run = *snapshot.run;
    const session::Compilation& compilation = run.compilation(id);
    const analysis::CompilationDiagnosis& facts = snapshot.diagnosis->compilation(id);
    addTitle(tr("Compilation %1").arg(facts.number),
             qs(facts.function ? run.function(facts.function).title() : compilation.name));
    addRow(tr("Cause"), qs(titleOf(facts.cause)));
    if (const std::string part = analysis::partOf(compilation); !part.empty())
        addRow(tr("Part"), qs(part));
    addTraceLink(tr("Trace"), compilation.trace);
    if (facts.nearest)
        addRow(tr("Nearest"), tr("compilation %1").arg(snapshot.diagnosis->compilation(facts.nearest).number),
               [this, nearest = facts.nearest] { m_bench.selection().selectCompilation(nearest); });
    addRow(tr("Took"), durationText(double(compilation.durationNs())));
    addRow(tr("Calls"), countText(compilation.runs));
    if (!facts.changes.empty())
        addHeading(tr("What changed"));
    for (size_t index = 0; index < std::min(facts.changes.size(), inputsShown); ++index)
        addRow(qs(facts.changes[index].argument), qs(facts.changes[index].from + " → " + facts.changes[index].to));
    size_t shown = 0;
    for (const session::KeyParameter& input : run.key(compilation.key).parameters) {
        const bool isConstant = input.type.kind == session::KeyNode::Kind::Literal;
        if ((input.passing != "argument" && !isConstant) || shown == inputsShown)
            continue;
        if (shown++ == 0)
            addHeading(tr("Compiled for"));
        addRow(qs(input.name), (isConstant ? tr("constant ") : QString()) + qs(analysis::describeNode(input.type)));
    }
    addStack(facts.site);
}

void SelectionPage::describeCall(const session::Call& call) {
    const session::Run& run = m_bench.document().run();
    const bool traced = call.flags & protocol::CallMiss;
    addTitle(call.count > 1 ? countText(call.count, "call") : tr("Call %1").arg(countText(call.id)),
             qs(run.function(run.object(call.object).function).title()));
    addRow(tr("Start"), durationText(double(call.startNs)));
    if (call.count > 1) {
        addRow(tr("Total"), durationText(double(call.busyNs)));
        addRow(tr("Mean"), durationText(double(call.busyNs) / double(call.count)));
        addNote(tr("The session had reached its limit on single calls, so these like calls were added up."));
    } else {
        addRow(tr("Took"), durationText(double(call.endNs - call.startNs)));
        addRow(traced ? tr("Dispatch and tracing") : tr("Dispatch"),
               durationText(double(call.executeNs - call.startNs)));
        addRow(tr("Execution"), durationText(double(call.endNs - call.executeNs)));
    }
    addTraceLink(traced ? tr("Traced") : tr("Served by"), call.trace);
    for (const auto& [id, compilation] : run.compilations) {
        if (compilation.call == call.id)
            addRow(tr("Compiling"), durationText(double(compilation.durationNs())),
                   [this, chosen = id] { m_bench.selection().selectCompilation(chosen); });
    }
    addRow(tr("Thread"), qs(run.track(call.track).name));
    if (const QString notes = flagsInWords(call.flags); !notes.isEmpty())
        addNote(notes);
    addStack(call.site);
}

void SelectionPage::describeOp(const session::Op& op) {
    const session::Run& run = m_bench.document().run();
    const session::OpName& name = run.opName(op.name);
    addTitle(tr("Timed %1").arg(qs(name.kind)), qs(name.type));
    addRow(tr("Node"), qs(name.node));
    if (name.nodes.size() > 1) {
        QStringList nodes;
        for (const std::string& node : name.nodes)
            nodes << qs(node);
        addRow(tr("Fused from"), nodes.join('\n'));
    }
    addRow(tr("Start"), durationText(double(op.startNs)));
    addRow(tr("Took"), durationText(double(op.endNs - op.startNs)));
    if (op.launchNs > 0)
        addRow(tr("Launch latency"), durationText(double(op.startNs - op.launchNs)));
    if (op.bytes > 0)
        addRow(tr("Output"), bytesText(op.bytes));
    addRow(tr("Ran on"), qs(run.track(op.track).name));
    if (m_call && m_call->id == op.call)
        addRow(tr("In call"), countText(op.call), [this, call = *m_call] { m_bench.selection().selectCall(call); });
    const session::Site& site = run.site(m_bench.document().snapshot().opSites->of(run, name).site);
    addPlace(tr("Made at"), site.file, site.line);
}

bool SelectionPage::describeLine(const Place& place) {
    constexpr size_t mostListed = 12;
    const Snapshot& snapshot = m_bench.document().snapshot();
    const session::Run& run = *snapshot.run;
    const std::string file = place.file.toStdString();
    const auto here = [&](Id site) { return run.site(site).line == place.line && run.site(site).file == file; };
    int64_t calls = 0;
    int64_t callNs = 0;
    for (const session::CallTotal& total : run.callTotals) {
        calls += here(total.site) ? total.count : 0;
        callNs += here(total.site) ? total.totalNs : 0;
    }
    std::vector<Id> traces;
    for (const auto& [id, trace] : run.traces) {
        if (here(trace.site))
            traces.push_back(id);
    }
    if (!place || (calls == 0 && traces.empty()))
        return false;

    addTitle(tr("Line"), qs(run.place(file, place.line)));
    addRow(tr("Calls"), countText(calls));
    addRow(tr("In calls"), durationText(double(callNs)));
    if (!traces.empty())
        addHeading(countText(int64_t(traces.size()), "trace"));
    for (size_t i = 0; i < std::min(traces.size(), mostListed); ++i)
        addTraceLink(qs(snapshot.diagnosis->headline(traces[i])), traces[i]);
    if (traces.size() > mostListed)
        addNote(tr("Retraces lists the rest."));
    return true;
}

bool RunPage::fill(const Selected& selected) {
    const Snapshot& snapshot = m_bench.document().snapshot();
    if (!snapshot)
        return false;
    const session::Run& run = *snapshot.run;
    begin();
    addTitle(snapshot.runs.size() > 1 ? tr("Run in %1 mode").arg(qs(run.mode)) : tr("Run"),
             qs(run.shortPath(run.script)));
    const session::RunInfo& last = snapshot.runs.back();
    if (snapshot.live() || !m_bench.recording() || run.error)
        addParagraph(run.backend == "embedded" ? inWindowTerms(qs(run.outcome())) : qs(run.outcome()));
    else if (last.ending == session::Ending::Running)
        addParagraph(tr("The script is running again, in %1 mode.").arg(qs(last.mode)));
    else
        addParagraph(tr("The recording is still going on."));
    addRow(tr("Backend"), qs(run.label()));
    addRow(tr("Duration"), durationText(double(run.durationNs)));
    for (const analysis::NotSeen& gap : snapshot.diagnosis->notSeen)
        addNote(tr("Not seen: %1").arg(inWindowTerms(qs(gap.message)).remove('`')));
    for (const std::string& notice : run.notices)
        addNote(inWindowTerms(qs(notice)));
    if (std::ranges::any_of(run.counters, [](const auto& counter) { return counter.second > 0; }))
        addHeading(tr("Left out"));
    for (const auto& [name, count] : run.counters) {
        if (count > 0)
            addNote(qs(session::describeCounter(name, count)));
    }
    if (selected.focus == Selected::Focus::Nothing) {
        addHeading(tr("Environment"));
        addRow(tr("Started"),
               QDateTime::fromString(qs(run.startedAt), Qt::ISODate).toLocalTime().toString("yyyy-MM-dd HH:mm:ss"));
        addRow(tr("Python"), qs(run.python));
        for (const auto& [name, value] : run.environment)
            addRow(qs(name), qs(value));
    }
    end();
    return true;
}

} // namespace tfscope::views
