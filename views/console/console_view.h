#pragma once

#include "common/workbench.h"
#include "console/console_text.h"

#include <QWidget>

class QLabel;
class QPlainTextEdit;

namespace tfscope::views {

class EmptyState;

/// The script's stdout and stderr. A double click or Enter on a traceback's line goes to its source.
class ConsoleView : public QWidget {
public:
    explicit ConsoleView(Workbench& bench);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void read();
    void display(ConsoleText text, bool anew);
    bool followTraceback(const QString& line);
    void saveOutput();

    Workbench& m_bench;
    QPlainTextEdit* m_output;
    EmptyState* m_state;
    QWidget* m_bar;
    QLabel* m_caption;
    ConsoleText m_text;
    Job m_readJob;
    Job m_saveJob;
};

void installConsole(Workbench& bench);

} // namespace tfscope::views
