#include "stepping/stepper.h"

#include "common/source_marks.h"
#include "common/text.h"
#include "layout/trace_graph.h"

#include <QFileInfo>
#include <QJsonDocument>
#include <QJsonObject>

namespace tfscope::views {

Stepper::Stepper(Workbench& bench) : m_bench(bench) {
    connect(&bench.document(), &Document::changed, this, &Stepper::readSteps);
    connect(&bench.document(), &Document::reset, this, [this] { enter(Mode::Off, {}, -1); });
    connect(&bench.runner(), &Runner::finished, this, [this] {
        if (m_mode != Mode::Live)
            return;
        if (m_position < 0)
            m_bench.showStatus(
                tr("The script ended without reaching a stop. Only code that is being traced has steps."));
        enter(Mode::Off, {}, -1);
    });
    connect(&bench.marks(), &SourceMarks::breakpointsChanged, this, [this] { send(false); });
    connect(&m_job, &Job::failed, this, [this](const QString& message) {
        m_bench.notify({Notice::Level::Error, message});
    });
}

const Step* Stepper::currentLine() const {
    for (int index = m_position; index >= 0; --index) {
        const Step& step = m_log.steps[index];
        if (step.trace == current()->trace && step.kind == Step::Kind::Line && step.depth <= current()->depth)
            return &step;
        if (step.trace == current()->trace && step.kind == Step::Kind::Trace)
            break;
    }
    return nullptr;
}

Until Stepper::untilOf(Move move) const {
    using Kind = Step::Kind;
    const int depth = current() ? current()->depth : 1;
    switch (move) {
    case Move::BackOp:
    case Move::Op: return {{Kind::Trace, Kind::Body, Kind::Node, Kind::Effect, Kind::End}};
    case Move::BackLine:
    case Move::Into: return {{Kind::Trace, Kind::Body, Kind::Line, Kind::End}};
    case Move::Over: return {{Kind::Trace, Kind::Line, Kind::End}, depth};
    case Move::Out: return depth > 1 ? Until{{Kind::Line, Kind::End}, depth - 1} : Until{{Kind::Trace, Kind::End}, 1};
    case Move::NextTrace: return {{Kind::Trace}};
    case Move::Continue: break;
    }
    return {};
}

void Stepper::send(bool resume) {
    m_until.retraces = m_retraces;
    m_until.lines.clear();
    for (const Place& place : m_bench.marks().breakpoints())
        for (const QString& file : {place.file, QFileInfo(place.file).canonicalFilePath()})
            m_until.lines.emplace(file.toStdString(), place.line);
    if (m_mode == Mode::Live)
        m_bench.runner().send({{"command", resume ? "resume" : "until"},
                               {"until", QJsonDocument::fromJson(QByteArray::fromStdString(m_until.json())).object()}});
}

void Stepper::move(Move move) {
    const bool back = move == Move::BackOp || move == Move::BackLine;
    m_until = untilOf(move);
    send(false);
    if (m_mode == Mode::Off) {
        if (back || m_bench.runner().running())
            return;
        if (m_bench.script().isEmpty())
            return replay(m_bench.selection().current().trace);
        if (m_bench.run({.options = {"--feature", qs("stepping={\"until\":" + m_until.json() + '}')}})) {
            m_running = true;
            enter(Mode::Live, {}, -1);
        }
        return;
    }
    if (running())
        return;
    const int count = static_cast<int>(m_log.steps.size());
    const int direction = back ? -1 : 1;
    for (int index = m_position + direction; index >= 0 && index < count; index += direction)
        if (m_until.matches(m_log.steps[index], m_bench.document().run()))
            return goTo(index);
    if (back)
        return;
    if (m_mode == Mode::Live) {
        m_running = true;
        send(true);
        return goTo(count - 1);
    }
    // Implied steps cover one trace at a time.
    const auto& traces = m_bench.document().run().traces;
    if (!m_log.lastObservation && (move == Move::NextTrace || m_position == count - 1))
        if (const auto next = traces.upper_bound(m_log.steps[0].trace); next != traces.end())
            return replay(next->first);
    goTo(count - 1);
}

void Stepper::goTo(int position) {
    m_position = std::min(position, static_cast<int>(m_log.steps.size()) - 1);
    announce();
}

void Stepper::readSteps() {
    if (m_mode != Mode::Live || !m_bench.document().snapshot())
        return;
    m_job.refresh(
        [snapshot = m_bench.document().snapshot(), after = m_log.lastObservation](const Cancelled&) {
            return session::factsOf<facts::Step>(*snapshot.session, snapshot.run->id, after);
        },
        [this](const std::vector<facts::Step>& observations) {
            const size_t known = m_log.steps.size();
            m_log.read(observations);
            if (m_log.steps.size() > known) {
                m_running = !m_log.steps.back().paused;
                m_position = static_cast<int>(m_log.steps.size()) - 1;
            }
            // Steps can be newer than the snapshot that has their sites, so every snapshot is announced.
            announce();
        });
}

void Stepper::replay(Id trace) {
    const Snapshot& snapshot = m_bench.document().snapshot();
    if (m_mode == Mode::Live || !snapshot || snapshot.run->traces.empty())
        return;
    trace = trace ? trace : snapshot.run->traces.begin()->first;
    m_job.start(
        [snapshot, trace](const Cancelled&) {
            StepLog log;
            log.read(session::factsOf<facts::Step>(*snapshot.session, snapshot.run->id));
            if (std::ranges::find(log.steps, trace, &Step::trace) != log.steps.end())
                return log;
            const auto graph = layout::loadTraceGraph(*snapshot.session, *snapshot.run, trace);
            return graph ? impliedSteps(*graph, *snapshot.run, trace) : StepLog();
        },
        [this, trace](StepLog log) {
            if (log.steps.empty())
                return m_bench.showStatus(tr("That trace has no graph to replay."));
            const auto first = std::ranges::find(log.steps, trace, &Step::trace) - log.steps.begin();
            enter(Mode::Replay, std::move(log), static_cast<int>(first));
        });
}

void Stepper::leave() {
    if (m_mode == Mode::Live)
        m_bench.runner().stop();
    else
        enter(Mode::Off, {}, -1);
}

void Stepper::setBreakOnRetrace(const std::string& function, bool on) {
    if (on)
        m_retraces.insert(function);
    else
        m_retraces.erase(function);
    send(false);
}

void Stepper::enter(Mode mode, StepLog log, int position) {
    m_job.cancel();
    if (mode == Mode::Off && m_mode == Mode::Off)
        return;
    m_log = std::move(log);
    m_position = position;
    const bool changed = std::exchange(m_mode, mode) != mode;
    emit logReplaced();
    if (changed)
        emit modeChanged();
    announce();
}

void Stepper::announce() {
    const session::Run& run = m_bench.document().run();
    const Step* step = running() ? nullptr : current();
    const Place place = step ? placeOf(run.site(step->site)) : Place();
    if (step && run.traces.contains(step->trace) && m_bench.selection().current().trace != step->trace)
        m_bench.selection().set({.focus = Selected::Focus::Trace,
                                 .function = run.functionOf(run.trace(step->trace)).id,
                                 .trace = step->trace,
                                 .place = place});
    if (place != m_bench.marks().executionPoint())
        m_bench.marks().setExecutionPoint(place);
    emit moved();
}

} // namespace tfscope::views
