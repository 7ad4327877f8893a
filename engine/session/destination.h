#pragma once

#include <string>

namespace tfscope::session {

/// The sole right to write a session at a path, held as a lock on PATH-lock.
///
/// The new session is prepared at `draftPath()`, and replaces the old one only when it is whole.
class Destination {
public:
    /// Throws SessionError if the path holds anything but a session, is being written, or cannot be written.
    explicit Destination(const std::string& path);
    ~Destination();
    Destination(const Destination&) = delete;
    Destination& operator=(const Destination&) = delete;

    const std::string& path() const { return m_path; }
    std::string draftPath() const { return m_path + "-new"; }
    /// SQLite's write-ahead log needs shared memory, which network filesystems do not give.
    bool supportsWal() const;
    /// Moves the draft, which must be closed, into place.
    void publish() const;

    /// Whether a living process holds the right to this resolved path.
    static bool isBeingWritten(const std::string& path);

private:
    void lock();
    void removeDraft() const;

    std::string m_path;
    int m_lock = -1;
};

} // namespace tfscope::session
