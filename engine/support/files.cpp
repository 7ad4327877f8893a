#include "support/files.h"

#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tfscope::support {
namespace {

[[noreturn]] void failOnFile(const char* action, const std::string& path, int error) {
    throw std::runtime_error(fmt::format("cannot {} {}: {}", action, path, std::strerror(error)));
}

/// Closes the descriptor, whatever happens.
void fillAndClose(int descriptor, const std::string& path, bool durable, const Producer& produce) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(fdopen(descriptor, "w"), std::fclose);
    if (!file)
        failOnFile("write", path, errno);
    writeStream(file.get(), path, produce);
    if (durable && fsync(descriptor) != 0)
        failOnFile("write", path, errno);
}

} // namespace

std::string resolvedPath(const std::string& path) {
    std::error_code error;
    const std::filesystem::path resolved =
        std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
    return error ? path : resolved.string();
}

void writeStream(std::FILE* stream, const std::string& name, const Producer& produce) {
    produce([&](std::string_view part) {
        if (!part.empty() && std::fwrite(part.data(), 1, part.size(), stream) != part.size())
            failOnFile("write", name, errno);
    });
    if (std::fflush(stream) != 0)
        failOnFile("write", name, errno);
}

void writeFileAtomically(const std::string& path, std::string_view content) {
    writeFileAtomically(path, [content](const Sink& sink) { sink(content); });
}

void writeFileAtomically(const std::string& path, const Producer& produce) {
    struct stat old {};
    const bool exists = stat(path.c_str(), &old) == 0;
    // A device or pipe, such as /dev/stdout, is written to and never replaced.
    const bool inPlace = exists && !S_ISREG(old.st_mode);
    if (exists && access(path.c_str(), W_OK) != 0)
        failOnFile("write", path, errno);
    const std::string target = inPlace ? path : resolvedPath(path);
    const std::string draft = inPlace ? path : fmt::format("{}.{}.tmp", target, gettid());

    const int descriptor =
        open(draft.c_str(), O_WRONLY | O_CLOEXEC | (inPlace ? 0 : O_CREAT | O_TRUNC | O_NOFOLLOW), 0666);
    if (descriptor < 0)
        failOnFile("write", path, errno);
    if (exists && !inPlace)
        fchmod(descriptor, old.st_mode & 07777);
    try {
        fillAndClose(descriptor, path, !inPlace, produce);
        if (!inPlace && rename(draft.c_str(), target.c_str()) != 0)
            failOnFile("write", path, errno);
    } catch (...) {
        if (!inPlace)
            unlink(draft.c_str());
        throw;
    }
}

std::string readFile(const std::string& path) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        failOnFile("read", path, errno);
    std::string content;
    char buffer[1 << 16];
    ssize_t size = 0;
    while ((size = read(descriptor, buffer, sizeof buffer)) > 0 || (size < 0 && errno == EINTR))
        content.append(buffer, std::max<ssize_t>(size, 0));
    const int error = errno;
    close(descriptor);
    if (size < 0)
        failOnFile("read", path, error);
    return content;
}

std::string installedPath(std::string_view relative) {
    static const std::filesystem::path root =
        std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
    return (root / relative).string();
}

} // namespace tfscope::support
