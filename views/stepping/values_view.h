#pragma once

#include "common/workbench.h"

#include <QWidget>

class QPlainTextEdit;
class QTreeWidget;

namespace tfscope::views {

class EmptyState;

/// The Values tab: what nodes gave while their graph ran. Each question runs the script again.
class ValuesView : public QWidget {
    Q_OBJECT

public:
    explicit ValuesView(Workbench& bench);

    /// On one call, or on all with 0.
    void watch(Id trace, const QString& node, Id call);
    void findFirstNan();

private:
    struct Value;

    void ask(const QJsonObject& settings);
    void read();
    void present(const std::vector<Value>& values);

    Workbench& m_bench;
    QTreeWidget* m_table;
    QPlainTextEdit* m_elements;
    EmptyState* m_state;
    Job m_job;
};

} // namespace tfscope::views
