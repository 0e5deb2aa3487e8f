#pragma once

#include "core/base/parallel.h"
#include "core/model/rank_source.h"

#include <QObject>

#include <memory>

namespace traceloom {

// Runs work off the GUI thread; the newest request wins. Work owns its inputs, so this may be destroyed at any time.
class LatestJob : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;
    ~LatestJob() override;

    // work(execution) runs in the background. Unless it was superseded, show(result) then runs on this thread.
    template <class Work, class Show>
    void start(Work work, Show show)
    {
        startErased([work = std::move(work), show = std::move(show)](const Execution& execution) -> Delivery {
            auto result = std::make_shared<std::invoke_result_t<Work, const Execution&>>(work(execution));
            return [show, result] { show(std::move(*result)); };
        });
    }

    void cancel();
    bool isRunning() const { return m_isRunning; }
    // Unless this says otherwise, work leaves out the ranks whose slices are not in memory.
    void setReach(Coverage::Reach reach) { m_reach = reach; }
    // Of the work that was started last.
    const std::shared_ptr<Coverage>& coverage() const { return m_coverage; }
    // Whether any job in the program has a result still to deliver.
    static bool isAnyRunning();

signals:
    void runningChanged(bool isRunning);
    void started();
    // Just before the result is shown.
    void delivering();
    // Just after, unless showing it began other work.
    void delivered();
    void failed(const QString& cause);

private:
    using Delivery = std::function<void()>;

    void startErased(std::function<Delivery(const Execution&)> work);
    void setRunning(bool isRunning);

    std::stop_source m_stop;
    Coverage::Reach m_reach = Coverage::Reach::Memory;
    std::shared_ptr<Coverage> m_coverage = std::make_shared<Coverage>();
    bool m_isRunning = false;
};

void runInBackground(std::function<void()> work);
void waitForBackgroundWork();

// The same object, but freed off the GUI thread, since unmapping gigabytes takes longer than a frame.
template <class T>
std::shared_ptr<T> freedInBackground(std::shared_ptr<T> object)
{
    T* address = object.get();
    return {address, [owner = std::move(object)](T*) mutable {
                runInBackground([last = std::make_shared<std::shared_ptr<T>>(std::move(owner))] { last->reset(); });
            }};
}

} // namespace traceloom
