#pragma once

#include "common/selection.h"

#include <QWidget>

class QComboBox;

namespace tfscope::views {

class Workbench;

/// For a page that is about one function, or one trace of it: says which, and selects another.
class TracePicker : public QWidget {
public:
    enum class Depth { Function, Trace };

    TracePicker(Workbench& bench, Depth depth);

    /// What the page shows. With no function, the picker hides.
    void display(Id function, Id trace = 0);

private:
    Workbench& m_bench;
    Depth m_depth;
    QComboBox* m_functions;
    QComboBox* m_traces;
};

} // namespace tfscope::views
