#pragma once

#include "common/job.h"
#include "report/report_formats.h"

class QAction;

namespace tfscope::views {

class Workbench;

/// The report formats in the Export menu. Each asks for a path and is written in the background.
class ExportMenu : public QObject {
    Q_OBJECT

public:
    explicit ExportMenu(Workbench& bench);

private:
    struct Choice {
        QString name;
        QString title;
        QString suffix;
        std::optional<report::ReportFormat> format; ///< None for PDF.
    };

    void askForPath(const Choice& choice);
    void write(const Choice& choice, const QString& path);

    Workbench& m_bench;
    QAction* m_noSource;
    QString m_folder;
};

} // namespace tfscope::views
