#pragma once

#include "analysis/timing/call_pair.h"
#include "common/workbench.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QVBoxLayout;

namespace tfscope::views {

class LinkBand;
class TimelineCanvas;

/// The runs of a comparison, each in a timeline of its own, one above the other. They zoom and pan together.
class RunTimelines : public QWidget {
    Q_OBJECT

public:
    explicit RunTimelines(Workbench& bench);
    ~RunTimelines() override;

    /// Null clears it.
    void showFunction(const std::shared_ptr<const analysis::Comparison>& comparison, size_t index);
    /// Null for a mode that was not run.
    TimelineCanvas* canvas(analysis::Mode mode) const;

signals:
    void failed(const QString& message);

private:
    struct Row;
    struct Loaded;

    QWidget* makeBar();
    Row* rowOf(analysis::Mode mode) const;
    void adopt(Loaded loaded);
    void addRows(const Loaded& loaded);
    void clear();
    /// Gives each row the stretch that counts as all of it, and fits that.
    void frame();
    void moveWith(const Row& leader);
    void publish(const Row& row);
    void markOp(size_t graphOp, const Row* chosenIn);
    void follow(const Selected& selected);

    Workbench& m_bench;
    QComboBox* m_stretch;
    QComboBox* m_scale;
    QLabel* m_caption = nullptr;
    QVBoxLayout* m_column;
    std::shared_ptr<const analysis::Comparison> m_comparison;
    std::vector<std::unique_ptr<Row>> m_rows;
    std::shared_ptr<const analysis::CallPair> m_pair;
    LinkBand* m_links = nullptr;
    bool m_choosing = false;
    Job m_job;
};

} // namespace tfscope::views
