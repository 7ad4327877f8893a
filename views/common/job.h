#pragma once

#include <QObject>
#include <QString>

#include <atomic>
#include <functional>
#include <memory>

namespace tfscope::views {

/// While any Busy lives, the window shows progress and has not settled. For the UI thread only.
class Busy {
public:
    Busy();
    ~Busy();
    Q_DISABLE_COPY_MOVE(Busy)

    static bool any();
};

/// Set once nobody wants a job's result. Long work polls it and returns early.
using Cancelled = std::atomic<bool>;

/// One piece of background work at a time. `work(const Cancelled&)` runs on a pool thread, and may outlive the job, so
/// it captures by value. `done(result)` runs on the UI thread, unless the job was restarted, cancelled or destroyed.
class Job : public QObject {
    Q_OBJECT

public:
    explicit Job(QObject* parent = nullptr) : QObject(parent) {}
    ~Job() override;

    /// Drops the work in hand: for a new question.
    template <class Work, class Done>
    void start(Work work, Done done) {
        cancel();
        enqueue(bind(std::move(work), std::move(done)));
    }

    /// Lets the work in hand deliver first, and replaces any that waits: for the same question about a growing
    /// session, which would never be answered if each change started it anew.
    template <class Work, class Done>
    void refresh(Work work, Done done) {
        enqueue(bind(std::move(work), std::move(done)));
    }

    void cancel();
    bool running() const { return m_busy != nullptr; }

signals:
    /// The work threw.
    void failed(const QString& message);

private:
    using Delivery = std::function<void()>;
    using Task = std::function<Delivery(const Cancelled&)>;

    template <class Work, class Done>
    static Task bind(Work work, Done done) {
        return [work = std::move(work), done = std::move(done)](const Cancelled& cancelled) mutable -> Delivery {
            auto result = std::make_shared<decltype(work(cancelled))>(work(cancelled));
            return [result, done]() mutable { done(std::move(*result)); };
        };
    }

    void enqueue(Task task);
    void finish(const Delivery& deliver);

    std::shared_ptr<Cancelled> m_cancelled;
    std::unique_ptr<Busy> m_busy;
    Task m_waiting;
};

} // namespace tfscope::views
