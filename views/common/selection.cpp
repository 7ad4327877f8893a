#include "common/selection.h"

#include "analysis/diagnosis.h"
#include "analysis/profile/op_sites.h"
#include "analysis/xla/compile_causes.h"
#include "common/document.h"

#include <utility>

namespace tfscope::views {

Selection::Selection(Document& document) : m_document(document) {
    connect(&document, &Document::reset, this, &Selection::clear);
}

Selected Selection::ofTrace(Selected::Focus focus, Id trace) const {
    const session::Run& run = m_document.run();
    return {.focus = focus,
            .function = run.functionOf(run.trace(trace)).id,
            .trace = trace,
            .place = placeOf(run.site(run.trace(trace).site)),
            .range = m_current.range};
}

void Selection::selectFunction(Id function) {
    const session::Run& run = m_document.run();
    Id first = 0;
    for (const auto& [id, trace] : run.traces) {
        if (run.object(trace.object).function == function) {
            first = id;
            break;
        }
    }
    Selected next = ofTrace(Selected::Focus::Function, first);
    next.function = function;
    // A library's function is shown at the user's line that caused it.
    if (!run.function(function).library)
        next.place = placeOf(run.function(function));
    set(next);
}

void Selection::selectTrace(Id trace) {
    Selected next = ofTrace(Selected::Focus::Trace, trace);
    if (!next.place)
        next.place = placeOf(m_document.run().function(next.function));
    set(next);
}

void Selection::selectCompilation(Id compilation) {
    const session::Run& run = m_document.run();
    Selected next = ofTrace(Selected::Focus::Trace, run.compilation(compilation).trace);
    next.compilation = compilation;
    next.place = placeOf(run.site(analysis::callingSite(run, run.compilation(compilation))));
    set(next);
}

void Selection::selectCall(const session::Call& call) {
    const session::Run& run = m_document.run();
    Selected next = ofTrace(Selected::Focus::Call, call.trace);
    next.function = run.object(call.object).function;
    next.call = call.id;
    next.place = placeOf(run.site(call.site));
    set(next);
}

void Selection::selectNode(Id trace, const QString& node, const Place& place) {
    Selected next = ofTrace(Selected::Focus::Node, trace);
    next.call = trace == m_current.trace ? m_current.call : 0;
    next.node = node;
    next.place = place;
    set(next);
}

void Selection::selectOp(const session::Op& op) {
    if (!m_document.snapshot())
        return;
    const session::Run& run = m_document.run();
    const session::OpName& name = run.opName(op.name);
    const analysis::OpSite origin = m_document.snapshot().opSites->of(run, name);
    Selected next = ofTrace(Selected::Focus::Op, name.trace);
    next.call = op.call;
    next.node = QString::fromStdString(origin.node);
    next.op = op;
    next.place = placeOf(run.site(origin.site));
    set(next);
}

void Selection::selectLine(const Place& place) {
    set({.focus = Selected::Focus::Line,
         .function = m_current.function,
         .trace = m_current.trace,
         .call = m_current.call,
         .place = place,
         .range = m_current.range});
}

void Selection::selectFinding(int index) {
    const analysis::Finding& finding = m_document.snapshot().diagnosis->findings.at(index);
    set({.focus = Selected::Focus::Finding,
         .function = finding.function,
         .trace = finding.trace,
         .node = QString::fromStdString(finding.node),
         .place = placeOf(finding),
         .range = m_current.range,
         .finding = index});
}

void Selection::selectLayer(Id trace, Id layer, const Place& place) {
    Selected next = ofTrace(Selected::Focus::Line, trace);
    next.layer = layer;
    next.place = place;
    set(next);
}

void Selection::selectRange(std::optional<session::TimeRange> range) {
    Selected next = m_current;
    next.range = range;
    if (range)
        next.focus = Selected::Focus::Range;
    else if (next.focus == Selected::Focus::Range)
        next.focus = next.trace ? Selected::Focus::Trace : Selected::Focus::Nothing;
    set(next);
}

void Selection::set(const Selected& selected) {
    const Selected before = std::exchange(m_current, Selected(selected));
    emit changed(m_current, before);
}

} // namespace tfscope::views
