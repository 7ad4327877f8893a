#include "recorder/attachment.h"

#include "recorder/child_streams.h"
#include "recorder/worker_process.h"

#include <fmt/core.h>

#include <poll.h>

namespace tfscope::recorder {

Outcome recordAttached(const RunOptions& options, session::SessionWriter& writer, Checkpointer& checkpointer) {
    constexpr int64_t commitEveryNs = 100'000'000;
    constexpr int commitsPerCheckpoint = 5;
    const pid_t program = getppid();
    session::RunInfo& info = writer.info();
    ChildStreams streams(writer, true);
    fmt::print("{}\n", support::dumpJson(workerSettings(options, streams.folder())));
    std::fflush(stdout);

    int commits = 0;
    pollfd input{STDIN_FILENO, POLLIN, 0};
    for (size_t lastRead = 0; getppid() == program && poll(&input, 1, lastRead > (size_t{1} << 18) ? 0 : 10) <= 0;) {
        lastRead = streams.take(true);
        if (const int64_t now = writer.clock().sinceStart(protocol::nowNs()); now - info.durationNs >= commitEveryNs) {
            info.durationNs = now;
            writer.commit();
            if (++commits % commitsPerCheckpoint == 0)
                checkpointer.checkpoint();
        }
    }
    info.durationNs = writer.clock().sinceStart(protocol::nowNs());
    char status = 0;
    const bool wasEnded = input.revents != 0 && read(STDIN_FILENO, &status, 1) == 1;
    streams.finish();
    info.ending = !wasEnded                              ? session::Ending::Abandoned
                  : streams.mainState().cutShort.empty() ? session::Ending::Exited
                                                         : session::Ending::Failed;
    if (wasEnded)
        info.status = status == '0' ? 0 : 1;
    writer.endRun();
    checkpointer.checkpoint();
    return {.run = info.id, .ending = info.ending, .exitStatus = 0};
}

} // namespace tfscope::recorder
