#pragma once

#include "study/study_source.h"

class QAbstractButton;
class QBoxLayout;

namespace tfscope::views {

QString titleOfPage(report::Page page);

/// One overview, laid out.
class OverviewSheet : public QWidget {
public:
    using Follow = std::function<void(const report::Lead&)>;

    OverviewSheet(std::shared_ptr<const StudySource::Result> result, Follow follow);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    const report::Overview& overview() const { return m_result->overview; }
    void leadTo(QAbstractButton* button, const report::Lead& lead);
    /// A heading with a link to its page, over the widgets.
    QWidget* section(const QString& title, const report::Lead& lead, const QList<QWidget*>& widgets);
    void addRow(const QList<QWidget*>& sections);
    void addHeadline();
    void addFigures();
    void addProblems();
    void addSplits();
    void addRunAndMemory();

    std::shared_ptr<const StudySource::Result> m_result;
    Follow m_follow;
    QBoxLayout* m_layout;
    QList<QBoxLayout*> m_rows;
};

} // namespace tfscope::views
