#pragma once

#include "common/property_sheet.h"
#include "common/workbench.h"

namespace tfscope::views {

/// What the session says about the selected function, trace, compilation, call, op or line.
class SelectionPage : public PropertySheet {
public:
    explicit SelectionPage(Workbench& bench);

    bool fill(const Selected& selected);

private:
    void describeFunction(Id function);
    void describeTrace(Id trace);
    void describeCompilation(Id compilation);
    void describeCall(const session::Call& call);
    void describeOp(const session::Op& op);
    bool describeLine(const Place& place);
    void loadCall(Id call);

    void addPlace(const QString& name, const std::string& file, int line);
    void addStack(Id site);
    void addTraceLink(const QString& name, Id trace);

    Workbench& m_bench;
    Job m_job;
    std::optional<session::Call> m_call;
};

/// What ran, where, and how it ended.
class RunPage : public PropertySheet {
public:
    explicit RunPage(Workbench& bench) : m_bench(bench) {}

    bool fill(const Selected& selected);

private:
    Workbench& m_bench;
};

} // namespace tfscope::views
