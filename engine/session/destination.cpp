#include "session/destination.h"

#include "session/session.h"
#include "support/files.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace tfscope::session {
namespace {

constexpr std::array sideFileSuffixes{"-wal", "-shm", "-journal"};

// NFS, SMB, SMB2, CIFS, FUSE, 9P, Lustre, Ceph, AFS, GPFS and BeeGFS, as statfs names them.
constexpr std::array<uint32_t, 11> networkFilesystems{0x6969,     0x517B,     0xFE534D42, 0xFF534D42,
                                                      0x65735546, 0x01021997, 0x0BD00BD0, 0x00C36400,
                                                      0x5346414F, 0x47504653, 0x19830326};

SessionError cannotWriteSession(const std::string& path, std::string_view cause) {
    return SessionError{fmt::format("cannot write the session {}: {}. Choose another path.", path, cause)};
}

} // namespace

Destination::Destination(const std::string& path) : m_path(support::resolvedPath(path)) {
    struct stat status {};
    if (stat(m_path.c_str(), &status) == 0) {
        if (!S_ISREG(status.st_mode) || (status.st_size > 0 && !isSessionFile(m_path)))
            throw cannotWriteSession(m_path, "it exists and is not a tfscope session, so it is left as it is");
        if (access(m_path.c_str(), W_OK) != 0)
            throw cannotWriteSession(m_path, std::strerror(errno));
    }
    lock();
    removeDraft();
}

Destination::~Destination() {
    removeDraft();
    unlink((m_path + "-lock").c_str());
    close(m_lock);
}

void Destination::lock() {
    const std::string lockPath = m_path + "-lock";
    for (;;) {
        m_lock = open(lockPath.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (m_lock < 0)
            throw cannotWriteSession(m_path, std::strerror(errno));
        struct flock request {
            .l_type = F_WRLCK
        };
        if (fcntl(m_lock, F_OFD_SETLK, &request) != 0 && (errno == EAGAIN || errno == EACCES)) {
            close(m_lock);
            throw cannotWriteSession(m_path, "another tfscope is recording to it");
        }
        // The last holder removes the file as it leaves, and may have done so since it was opened here.
        struct stat status {};
        if (fstat(m_lock, &status) != 0 || status.st_nlink > 0)
            return;
        close(m_lock);
    }
}

void Destination::removeDraft() const {
    unlink(draftPath().c_str());
    for (const char* suffix : sideFileSuffixes)
        unlink((draftPath() + suffix).c_str());
}

bool Destination::supportsWal() const {
    struct statfs filesystem {};
    return fstatfs(m_lock, &filesystem) != 0 ||
           std::ranges::count(networkFilesystems, static_cast<uint32_t>(filesystem.f_type)) == 0;
}

void Destination::publish() const {
    // A log left by the old session would be replayed into the new one.
    for (const char* suffix : sideFileSuffixes)
        unlink((m_path + suffix).c_str());
    if (rename(draftPath().c_str(), m_path.c_str()) != 0)
        throw cannotWriteSession(m_path, std::strerror(errno));
}

bool Destination::isBeingWritten(const std::string& path) {
    const int descriptor = open((path + "-lock").c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    struct flock request {
        .l_type = F_RDLCK
    };
    const bool held = fcntl(descriptor, F_OFD_GETLK, &request) == 0 && request.l_type != F_UNLCK;
    close(descriptor);
    return held;
}

} // namespace tfscope::session
