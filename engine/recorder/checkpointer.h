#pragma once

#include "recorder/descriptor.h"

#include <string>

namespace tfscope::recorder {

/// Folds a session's write-ahead log into its file, so that the file can be copied alone.
///
/// The file alone is inconsistent while that goes on. So the work is done by a child process, which finishes it even
/// if the recorder is killed. Make it before this process opens SQLite or starts a thread.
class Checkpointer {
public:
    explicit Checkpointer(const std::string& session);
    ~Checkpointer();
    Checkpointer(const Checkpointer&) = delete;
    Checkpointer& operator=(const Checkpointer&) = delete;

    /// Waits for it, since the log can start afresh only if nothing is written meanwhile.
    void checkpoint();

private:
    Descriptor m_socket;
    pid_t m_child = -1;
};

} // namespace tfscope::recorder
