#pragma once

#include "runtime/core/op_context.h"

namespace tfscope::runtime {

class Graph;
class OpRecorder;
class RunObserver;
class Value;
struct Node;

/// What decides how this thread's ops are carried out.
struct ThreadState {
    Graph* graph = nullptr;
    /// The tapes that are recording, outermost first. Null when there are none.
    std::vector<std::shared_ptr<OpRecorder>>* tapes = nullptr;
    std::string_view device; ///< As tf.device spelled it; interned.
    RunObserver* observer = nullptr;
};
ThreadState& threadState();

/// Hears of each eager op. `start` is what began() returned.
class EagerObserver {
public:
    virtual int64_t began() = 0;
    virtual void ended(int64_t start, const OpDef& op, std::span<const Value> inputs,
                       std::span<const Value> outputs) = 0;

protected:
    ~EagerObserver() = default;
};

/// The services of the program that embeds the runtime. Any may be null.
struct Host {
    unsigned (*currentSite)() = nullptr;
    void (*nodeAdded)(Node&) = nullptr;
    void (*checkInterrupt)() = nullptr;
    /// Let other threads of the interpreter run, and stop doing so. `reenter` gets what `leave` returned, if not null.
    void* (*leaveInterpreter)() = nullptr;
    void (*reenterInterpreter)(void*) = nullptr;
    EagerObserver* eagerObserver = nullptr;
};
extern Host host;

/// Throws if the user has interrupted the program. Loops that may never end call it every thousand or so iterations.
void checkInterrupt();

/// Lets the interpreter's other threads run while it lives.
class LongRun {
public:
    explicit LongRun(bool isLong = true)
        : m_token(isLong && host.leaveInterpreter ? host.leaveInterpreter() : nullptr) {}
    ~LongRun() {
        if (m_token)
            host.reenterInterpreter(m_token);
    }
    LongRun(const LongRun&) = delete;
    LongRun& operator=(const LongRun&) = delete;

private:
    void* m_token;
};

/// Work on fewer elements than this is not worth a LongRun.
inline constexpr int64_t kLongRunElements = 1 << 16;

} // namespace tfscope::runtime
