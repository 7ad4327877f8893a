#pragma once

#include "common/document.h"

#include <QAbstractItemModel>

namespace tfscope::analysis {
struct Comparison;
struct Finding;
struct FunctionDiagnosis;
} // namespace tfscope::analysis

namespace tfscope::views {

/// The user's functions, then the library's and the internal ones in a group each. Under a function are its traces.
/// As a run grows, rows are inserted, so that what is open and selected stays so.
class FunctionModel : public QAbstractItemModel {
public:
    enum Column { Name, Calls, Time, Traces, Tracing, Verdict, ColumnCount };
    enum class Kind { Function, InternalFunction, Trace, LibraryGroup, InternalGroup };
    struct Entry {
        Kind kind = Kind::Function;
        session::Id id = 0;
        auto operator<=>(const Entry&) const = default; // NOLINT(modernize-use-nullptr): the 0 is the compiler's.
    };

    using QAbstractItemModel::QAbstractItemModel;

    void clear();
    void update(const Snapshot& snapshot);
    /// Null unless the run is the first of a comparison. It shows from the next `update`.
    void setComparison(std::shared_ptr<const analysis::Comparison> comparison) { m_comparison = std::move(comparison); }
    Entry entry(const QModelIndex& index) const { return nodeAt(index).entry; }
    QModelIndex indexOf(const Entry& entry) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& = {}) const override { return ColumnCount; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    struct Node {
        Entry entry;
        Node* parent = nullptr;
        int row = 0;
        std::vector<std::unique_ptr<Node>> children;
    };

    const Node& nodeAt(const QModelIndex& index) const;
    QModelIndex indexOfNode(const Node& node, int column = 0) const;
    std::vector<Entry> childrenOf(const Node& node) const;
    void synchronise(Node& node);
    void forget(const Node& node);
    QVariant functionData(const Entry& entry, int column, int role) const;
    QString verdictOn(const analysis::FunctionDiagnosis& function, const analysis::Finding* gravest) const;
    QVariant traceData(session::Id trace, int column, int role) const;

    Snapshot m_snapshot;
    std::shared_ptr<const analysis::Comparison> m_comparison;
    std::map<Entry, const analysis::FunctionDiagnosis*> m_functions;
    Node m_root;
    std::map<Entry, const Node*> m_nodes;
};

} // namespace tfscope::views
