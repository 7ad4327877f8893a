#include "common/job.h"

#include <QCoreApplication>
#include <QThreadPool>

#include <utility>

namespace tfscope::views {
namespace {

int busyCount = 0;

QThreadPool* jobPool() {
    // Jobs also wait for child processes and the disk, so one slow job must not hold up the rest on a small machine.
    QThreadPool* pool = QThreadPool::globalInstance();
    pool->setMaxThreadCount(std::max(pool->maxThreadCount(), 6));
    return pool;
}

} // namespace

Busy::Busy() {
    ++busyCount;
}

Busy::~Busy() {
    --busyCount;
}

bool Busy::any() {
    return busyCount > 0;
}

Job::~Job() {
    cancel();
}

void Job::cancel() {
    if (m_cancelled)
        *m_cancelled = true;
    m_waiting = nullptr;
    m_busy.reset();
}

void Job::enqueue(Task task) {
    if (running()) {
        m_waiting = std::move(task);
        return;
    }
    m_busy = std::make_unique<Busy>();
    m_cancelled = std::make_shared<Cancelled>(false);
    // The flag is set on the UI thread before the job dies, so `this` is alive wherever that thread finds it clear.
    jobPool()->start([this, task = std::move(task), cancelled = m_cancelled] {
        if (*cancelled)
            return;
        Delivery deliver;
        try {
            deliver = task(*cancelled);
        } catch (const std::exception& error) {
            deliver = [this, message = QString::fromUtf8(error.what())] { emit failed(message); };
        }
        if (*cancelled)
            return;
        QMetaObject::invokeMethod(QCoreApplication::instance(), [this, cancelled, deliver = std::move(deliver)] {
            if (!*cancelled)
                finish(deliver);
        });
    });
}

void Job::finish(const Delivery& deliver) {
    m_busy.reset();
    if (m_waiting)
        enqueue(std::exchange(m_waiting, nullptr));
    deliver();
}

} // namespace tfscope::views
