#include "runtime/core/environment.h"

namespace tfscope::runtime {

Host host;

ThreadState& threadState() {
    constinit static thread_local ThreadState state;
    return state;
}

void checkInterrupt() {
    if (host.checkInterrupt)
        host.checkInterrupt();
}

} // namespace tfscope::runtime
