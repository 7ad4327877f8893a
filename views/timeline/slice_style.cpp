#include "timeline/slice_style.h"

#include "analysis/diagnosis.h"
#include "analysis/profile/op_sites.h"
#include "common/text.h"
#include "common/theme.h"

#include <QHashFunctions>

namespace tfscope::views {
namespace {

QString titleOfPhase(protocol::PhaseKind kind) {
    switch (kind) {
    case protocol::PhaseKind::Import: return QObject::tr("import");
    case protocol::PhaseKind::Optimize: return QObject::tr("optimisation");
    case protocol::PhaseKind::Compile: return QObject::tr("compilation");
    case protocol::PhaseKind::InputWait: return QObject::tr("waiting for input");
    case protocol::PhaseKind::DeviceWait: return QObject::tr("waiting for the device");
    case protocol::PhaseKind::Sampled: return QObject::tr("sampled");
    case protocol::PhaseKind::Callback: return QObject::tr("callback");
    }
    return {};
}

const char* nounOf(const Slice& slice) {
    switch (slice.kind) {
    case Slice::Kind::Call: return "call";
    case Slice::Kind::Op: return "op";
    case Slice::Kind::Trace: return "trace";
    default: return slice.phase() && slice.phase()->kind == protocol::PhaseKind::Sampled ? "sample" : "stage";
    }
}

QString nameOfPhase(const Slice& slice, const Snapshot& snapshot) {
    const Id id = slice.count == 1 ? analysis::compilationOf(*snapshot.run, *slice.phase()) : 0;
    if (slice.count == 1 && slice.phase()->kind == protocol::PhaseKind::Callback)
        return qs(snapshot.run->site(slice.phase()->site).function);
    if (!id)
        return titleOfPhase(slice.phase()->kind);
    const analysis::CompilationDiagnosis& row = snapshot.diagnosis->compilation(id);
    return QObject::tr("compilation %1: %2").arg(QString::number(row.number), qs(headlineOf(row)));
}

QString nameOfSlice(const Slice& slice, const Snapshot& snapshot) {
    const session::Run& run = *snapshot.run;
    switch (slice.kind) {
    case Slice::Kind::Call: return qs(run.function(run.object(slice.call()->object).function).title());
    case Slice::Kind::Dispatch: return QObject::tr("dispatch");
    case Slice::Kind::Execution: return QObject::tr("execution");
    case Slice::Kind::Body: return QObject::tr("eager body");
    case Slice::Kind::Tracing: return QObject::tr("tracing");
    case Slice::Kind::Trace:
        return QString("%1 #%2: %3")
            .arg(qs(run.functionOf(run.trace(slice.trace())).title()),
                 QString::number(snapshot.diagnosis->trace(slice.trace()).number),
                 qs(snapshot.diagnosis->headline(slice.trace())));
    case Slice::Kind::Phase: return nameOfPhase(slice, snapshot);
    case Slice::Kind::Op: return qs(run.opName(slice.op()->name).type);
    case Slice::Kind::Idle: return QObject::tr("idle %1").arg(durationText(double(slice.endNs - slice.startNs)));
    case Slice::Kind::Dropped: return QObject::tr("%1 dropped").arg(countText(run.counters.at("dropped_ops"), "op"));
    }
    return {};
}

QStringList detailsOfSlice(const Slice& slice, const Snapshot& snapshot) {
    const session::Run& run = *snapshot.run;
    QStringList lines;
    const auto addSite = [&](Id id) {
        if (const session::Site& site = run.site(id); site.line > 0)
            lines << qs(run.place(site.file, site.line));
    };
    if (const session::Call* call = slice.call(); call && slice.kind == Slice::Kind::Call) {
        const bool traced = call->flags & protocol::CallMiss;
        lines << QObject::tr("Call %1%2").arg(countText(call->id), traced ? QObject::tr(", which traced") : QString());
        if (call->flags & protocol::CallCompiled)
            lines << QObject::tr("XLA compiled during it");
        if (call->flags & protocol::CallFailed)
            lines << QObject::tr("It raised an exception");
        addSite(call->site);
    } else if (const session::Op* op = slice.op()) {
        const session::OpName& name = run.opName(op->name);
        lines << qs(name.node);
        if (name.nodes.size() > 1)
            lines << QObject::tr("Fused from %1").arg(countText(int64_t(name.nodes.size()), "node"));
        if (op->launchNs > 0)
            lines << QObject::tr("Launch latency %1").arg(durationText(double(op->startNs - op->launchNs)));
        if (op->bytes > 0)
            lines << QObject::tr("%1 of output").arg(bytesText(op->bytes));
        addSite(snapshot.opSites->of(run, name).site);
    } else if (slice.trace()) {
        addSite(run.trace(slice.trace()).site);
    } else if (slice.phase() && slice.phase()->kind == protocol::PhaseKind::Sampled) {
        lines << QObject::tr("Ops were timed only in stretches like this one.");
    }
    lines.removeAll(QString());
    return lines;
}

} // namespace

QString labelOf(const Slice& slice, const Snapshot& snapshot) {
    if (slice.mixed || (slice.merged && slice.kind == Slice::Kind::Trace))
        return countText(slice.count, nounOf(slice));
    const QString name = nameOfSlice(slice, snapshot);
    return slice.count > 1 ? QString("%1 ×%2").arg(name, countText(slice.count)) : name;
}

QString tooltipOf(const Slice& slice, const Snapshot& snapshot) {
    const QString length = durationText(double(slice.endNs - slice.startNs));
    QStringList lines{labelOf(slice, snapshot)};
    if (slice.count > 1 || slice.merged) {
        lines << QObject::tr("%1 in all, over %2").arg(durationText(double(slice.busyNs)), length)
              << (slice.merged ? QObject::tr("Too thin to draw apart: click to zoom in.")
                               : QObject::tr("Aggregated: the session had reached its limit on single calls."));
    } else {
        lines << QObject::tr("%1, at %2").arg(length, durationText(double(slice.startNs)))
              << detailsOfSlice(slice, snapshot);
    }
    return lines.join('\n');
}

QColor fillOf(const Slice& slice, const session::Run& run) {
    if (slice.dimmed)
        return theme::tint(Colour::Faint, 0.16);
    const session::Call* call = slice.call();
    switch (slice.kind) {
    case Slice::Kind::Call:
        if (call && !slice.merged && (call->flags & protocol::CallFailed))
            return theme::tint(Colour::Error, 0.45);
        return theme::tint(call && (call->flags & protocol::CallEager) ? Colour::Eager : Colour::Graph,
                           call && (call->flags & protocol::CallNested) ? 0.22 : 0.42);
    case Slice::Kind::Dispatch: return theme::tint(Colour::Faint, 0.45);
    case Slice::Kind::Execution: return theme::tint(Colour::Graph, 0.24);
    case Slice::Kind::Body: return theme::tint(Colour::Eager, 0.24);
    case Slice::Kind::Tracing: return theme::tint(Colour::Tracing, 0.24);
    case Slice::Kind::Trace: return theme::tint(run.trace(slice.trace()).error ? Colour::Error : Colour::Tracing, 0.42);
    case Slice::Kind::Phase:
        switch (slice.phase() ? slice.phase()->kind : protocol::PhaseKind::Import) {
        case protocol::PhaseKind::Sampled: return theme::tint(Colour::Success, 0.35);
        case protocol::PhaseKind::InputWait: return theme::tint(Colour::Error, 0.3);
        case protocol::PhaseKind::Import: return theme::tint(Colour::Faint, 0.28);
        case protocol::PhaseKind::Compile: return theme::tint(Colour::Compiling, 0.45);
        default: return theme::tint(Colour::Warning, 0.4);
        }
    case Slice::Kind::Op: {
        if (!slice.op())
            return theme::tint(Colour::Eager, 0.45);
        const std::string& type = run.opName(slice.op()->name).type;
        return theme::category(qChecksum(QByteArrayView(type.data(), qsizetype(type.size()))));
    }
    case Slice::Kind::Idle: return theme::colour(Colour::Base);
    case Slice::Kind::Dropped: return theme::tint(Colour::Error, 0.25);
    }
    return {};
}

} // namespace tfscope::views
