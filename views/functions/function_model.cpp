#include "functions/function_model.h"

#include "analysis/diagnosis.h"
#include "common/text.h"
#include "common/theme.h"
#include "report/verdict_table.h"

namespace tfscope::views {

/// Keeps the text off the figures before it.
constexpr const char* verdictIndent = "     ";

void FunctionModel::clear() {
    beginResetModel();
    m_root.children.clear();
    m_nodes.clear();
    m_functions.clear();
    m_snapshot = {};
    endResetModel();
}

void FunctionModel::update(const Snapshot& snapshot) {
    if (!snapshot) {
        clear();
        return;
    }
    m_snapshot = snapshot;
    m_functions.clear();
    for (const analysis::FunctionDiagnosis& function : snapshot.diagnosis->functions)
        m_functions[{Kind::Function, function.id}] = &function;
    for (const analysis::FunctionDiagnosis& function : snapshot.diagnosis->internalFunctions)
        m_functions[{Kind::InternalFunction, function.id}] = &function;
    synchronise(m_root);
}

std::vector<FunctionModel::Entry> FunctionModel::childrenOf(const Node& node) const {
    std::vector<Entry> entries;
    if (const auto function = m_functions.find(node.entry); function != m_functions.end()) {
        for (const session::Id trace : function->second->traces)
            entries.push_back({Kind::Trace, trace});
    } else if (node.entry.kind != Kind::Trace) {
        for (const auto& [entry, unused] : m_functions) {
            const bool internal = entry.kind == Kind::InternalFunction;
            const bool grouped = internal || m_snapshot.run->function(entry.id).library;
            const Entry group{internal ? Kind::InternalGroup : Kind::LibraryGroup};
            if (&node == &m_root)
                entries.push_back(grouped ? group : entry);
            else if (grouped && group == node.entry)
                entries.push_back(entry);
        }
    }
    std::ranges::sort(entries);
    entries.erase(std::unique(entries.begin(), entries.end()), entries.end());
    return entries;
}

void FunctionModel::forget(const Node& node) {
    if (const auto found = m_nodes.find(node.entry); found != m_nodes.end() && found->second == &node)
        m_nodes.erase(found);
    for (const auto& child : node.children)
        forget(*child);
}

void FunctionModel::synchronise(Node& node) {
    const std::vector<Entry> wanted = childrenOf(node);
    auto& children = node.children;
    const auto renumber = [&](int from) {
        for (int row = from; row < int(children.size()); ++row)
            children[row]->row = row;
    };
    for (int row = int(children.size()) - 1; row >= 0; --row) {
        if (std::ranges::binary_search(wanted, children[row]->entry))
            continue;
        beginRemoveRows(indexOfNode(node), row, row);
        forget(*children[row]);
        children.erase(children.begin() + row);
        renumber(row);
        endRemoveRows();
    }
    for (int row = 0; row < int(wanted.size()); ++row) {
        const auto known =
            row < int(children.size()) ? std::ranges::lower_bound(wanted, children[row]->entry) : wanted.end();
        const int end = int(known - wanted.begin());
        if (end == row)
            continue;
        beginInsertRows(indexOfNode(node), row, end - 1);
        for (int added = row; added < end; ++added) {
            children.insert(children.begin() + added, std::make_unique<Node>(Node{wanted[added], &node}));
            m_nodes[wanted[added]] = children[added].get();
        }
        renumber(row);
        endInsertRows();
    }
    for (const auto& child : children)
        synchronise(*child);
    if (!children.empty())
        emit dataChanged(indexOfNode(*children.front()), indexOfNode(*children.back(), Verdict));
}

const FunctionModel::Node& FunctionModel::nodeAt(const QModelIndex& index) const {
    return index.isValid() ? *static_cast<const Node*>(index.constInternalPointer()) : m_root;
}

QModelIndex FunctionModel::indexOfNode(const Node& node, int column) const {
    return &node == &m_root ? QModelIndex() : createIndex(node.row, column, &node);
}

QModelIndex FunctionModel::indexOf(const Entry& entry) const {
    const auto found = m_nodes.find(entry);
    return found == m_nodes.end() ? QModelIndex() : indexOfNode(*found->second);
}

QModelIndex FunctionModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? indexOfNode(*nodeAt(parent).children[row], column) : QModelIndex();
}

QModelIndex FunctionModel::parent(const QModelIndex& child) const {
    return child.isValid() ? indexOfNode(*nodeAt(child).parent) : QModelIndex();
}

int FunctionModel::rowCount(const QModelIndex& parent) const {
    return parent.column() > 0 ? 0 : int(nodeAt(parent).children.size());
}

QVariant FunctionModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const Node& node = nodeAt(index);
    const bool library = node.entry.kind == Kind::LibraryGroup;
    const bool group = library || node.entry.kind == Kind::InternalGroup;
    if (role == Qt::TextAlignmentRole)
        return headerData(index.column(), Qt::Horizontal, role);
    if (role == Qt::ForegroundRole && (group || (node.entry.kind == Kind::Trace && index.column() != Name)))
        return theme::colour(Colour::Muted);
    if (node.entry.kind == Kind::Trace)
        return traceData(node.entry.id, index.column(), role);
    if (!group)
        return functionData(node.entry, index.column(), role);

    if (role == Qt::DisplayRole && index.column() == Name)
        return (library ? tr("Library (%1)") : tr("Internal (%1)")).arg(node.children.size());
    if (role == Qt::DecorationRole && index.column() == Name)
        return theme::icon("library", Colour::Muted);
    if (role == Qt::ToolTipRole)
        return library ? tr("Functions of Keras and other libraries that your code made run")
                       : tr("Gradients, initialisers, tf.data functions and others that TensorFlow traces for itself");
    return {};
}

QVariant FunctionModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (role == Qt::TextAlignmentRole)
        return int(Qt::AlignVCenter | (section == Name || section == Verdict ? Qt::AlignLeft : Qt::AlignRight));
    if (role == Qt::ToolTipRole && section == Time)
        return tr("In all its calls, tracing included");
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole)
        return {};
    return QStringList{tr("Function"), tr("Calls"),   tr("Time"),
                       tr("Traces"),   tr("Tracing"), verdictIndent + tr("Verdict")}
        .value(section);
}

QString FunctionModel::verdictOn(const analysis::FunctionDiagnosis& function, const analysis::Finding* gravest) const {
    QStringList parts;
    if (gravest)
        parts << qs(gravest->kind->title);
    if (const analysis::FunctionComparison* compared = m_comparison ? m_comparison->find(function.id) : nullptr)
        parts << qs(report::adviceOf(*compared));
    if (!parts.isEmpty() || function.internal || m_snapshot.live())
        return parts.join(". ");
    if (function.traces.empty() && function.calls == 0)
        return tr("Never called");
    return m_snapshot.diagnosis->notSeen.empty() ? tr("No problem") : tr("No problem in what was seen");
}

QVariant FunctionModel::functionData(const Entry& entry, int column, int role) const {
    const auto found = m_functions.find(entry);
    if (found == m_functions.end())
        return {};
    const analysis::FunctionDiagnosis& diagnosis = *found->second;
    const session::Run& run = *m_snapshot.run;
    const session::Function& function = run.function(entry.id);
    const auto traces = int64_t(diagnosis.traces.size());
    const auto& findings = m_snapshot.diagnosis->findings;
    const auto gravest = std::ranges::find_if(findings, [&](const analysis::Finding& finding) {
        return finding.function == entry.id && finding.severity != analysis::Severity::Note;
    });

    if (role == Qt::DisplayRole)
        return QStringList{qs(function.title()),
                           countText(diagnosis.calls),
                           diagnosis.calls ? durationText(double(diagnosis.callNs)) : QString(),
                           countText(traces),
                           traces ? durationText(double(diagnosis.traceNs)) : QString(),
                           verdictIndent + verdictOn(diagnosis, gravest == findings.end() ? nullptr : &*gravest)}
            .value(column);
    if (role == Qt::DecorationRole && column == Name) {
        if (gravest == findings.end())
            return theme::icon("function", Colour::Accent);
        return gravest->severity == analysis::Severity::Slow ? theme::icon("warning", Colour::Warning)
                                                             : theme::icon("error", Colour::Error);
    }
    if (role == Qt::ToolTipRole) {
        QStringList lines{qs(function.qualifiedName), qs(run.place(function.file, function.line)),
                          countText(traces, "trace") + ", " + countText(diagnosis.calls, "call")};
        if (gravest != findings.end())
            lines << qs(gravest->message);
        return plainTooltip(lines.join('\n'));
    }
    return {};
}

QVariant FunctionModel::traceData(session::Id trace, int column, int role) const {
    const analysis::Diagnosis& diagnosis = *m_snapshot.diagnosis;
    const session::Trace& row = m_snapshot.run->trace(trace);
    if (role == Qt::DisplayRole && column == Calls)
        return countText(diagnosis.trace(trace).calls);
    if (role == Qt::DisplayRole && column == Tracing && row.finished)
        return durationText(double(diagnosis.trace(trace).durationNs));
    if (column != Name)
        return {};
    switch (role) {
    case Qt::DisplayRole:
        return QString("#%1  %2").arg(QString::number(diagnosis.trace(trace).number), qs(diagnosis.headline(trace)));
    case Qt::DecorationRole:
        if (row.error)
            return theme::icon("error", Colour::Error);
        if (!row.finished)
            return theme::icon(m_snapshot.live() ? "pointer" : "stop", Colour::Warning);
        return theme::icon(diagnosis.trace(trace).number > 1 ? "retrace" : "trace", Colour::Tracing);
    case Qt::ToolTipRole: return plainTooltip(qs(diagnosis.explanation(trace)));
    default: return {};
    }
}

} // namespace tfscope::views
