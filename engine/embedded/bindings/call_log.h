#pragma once

#include "objects.h"

#include "protocol/records.h"

namespace tfscope::python {

/// What the recording knows a tf.function object or a concrete function by.
struct RecordedObject {
    uint32_t id = 0;
    uint32_t function = 0;
    bool direct = false; ///< A concrete function.
    bool reportsResults = true;
    uint64_t eagerCalls = 0;
};

struct RecordedTrace {
    uint32_t id = 0;
    uint64_t runs = 0;
    /// When observers next want to hear that the trace is reused.
    int64_t reportReuseAt = 0;
    Ref hasTripped; ///< Null, or a function that says whether they want to hear of it sooner.
    bool runGraphSent = false;
};

class OpTimer;
class NodeVisitor;

/// Reports one call, from construction to destruction. With no recording it does nothing.
class CallLog {
public:
    /// Throws when the call is past the window of --max-calls.
    explicit CallLog(RecordedObject& object);
    ~CallLog();
    CallLog(const CallLog&) = delete;
    CallLog& operator=(const CallLog&) = delete;

    /// Whether --eager is in force.
    static bool forcesEager();

    /// Dispatch has ended, and the trace is about to run or to be built into an outer one.
    void served(RecordedTrace& trace, const runtime::FunctionPtr& function, uint32_t key,
                std::span<const Value> arguments);
    /// The Python body is about to run.
    void runsEagerly(PyObject* args);
    void returned(PyObject* callable, PyObject* args, PyObject* kwargs, PyObject* result);

    /// The innermost call of this thread that is being recorded, if any.
    static CallLog* current();
    uint64_t id() const { return m_record.id; }
    /// False when this is not a call of that object which is still being dispatched.
    bool markTraced(uint32_t object);
    /// Null unless the call's eager ops are to be timed.
    OpTimer* eagerTimer() const;

private:
    void reportReuse(RecordedTrace& trace, std::span<const Value> arguments) const;
    void beginRun(RecordedTrace& trace, const runtime::FunctionPtr& function);
    void finish();

    RecordedObject& m_object;
    bool m_open = false;
    CallLog* m_outer = nullptr;
    protocol::CallRecord m_record{};
    std::unique_ptr<OpTimer> m_timer;
    std::unique_ptr<NodeVisitor> m_visitor;
};

} // namespace tfscope::python
