#pragma once

#include "common/workbench.h"
#include "report/overview.h"

#include <QWidget>

namespace tfscope::views {

/// The study of steps, layers, input and memory, and the overview, which pages share. For a long run, it is worked out
/// only once one of them is on show.
class StudySource : public QObject {
    Q_OBJECT

public:
    struct Result {
        Snapshot snapshot;
        analysis::StepStudy study;
        analysis::MemoryStudy memory;
        analysis::Breakdown breakdown;
        std::optional<analysis::Comparison> comparison;
        report::Overview overview;
    };

    /// The workbench's one.
    static StudySource& of(Workbench& bench);

    /// Never null, and empty until there is a study.
    const std::shared_ptr<const Result>& result() const { return m_result; }
    /// Starts a study if the session has changed since the last.
    void request();
    /// Why a view has nothing to show, unless that is because the study found nothing.
    QString absence() const;

signals:
    void changed();
    /// A view that is on show calls `request`.
    void outdated();

private:
    explicit StudySource(Workbench& bench);
    void followDocument();

    Workbench& m_bench;
    std::shared_ptr<const Result> m_result = std::make_shared<Result>();
    bool m_isOutdated = false;
    QString m_failure;
    Job m_job;
};

/// A page of the study. It is filled only while it is on show.
class StudyView : public QWidget {
public:
    StudyView(Workbench& bench, StudySource& source);

protected:
    virtual void refresh() = 0;
    void showEvent(QShowEvent* event) override;

    const analysis::StepStudy& study() const { return m_source.result()->study; }
    const session::Run& run() const { return *m_source.result()->snapshot.run; }
    Workbench& bench() const { return m_bench; }
    StudySource& source() const { return m_source; }

private:
    Workbench& m_bench;
    StudySource& m_source;
    bool m_isStale = true;
};

} // namespace tfscope::views
