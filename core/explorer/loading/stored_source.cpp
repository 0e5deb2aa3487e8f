#include "core/explorer/loading/stored_source.h"

#include "core/base/text.h"
#include "core/layout/rank_layout.h"

namespace traceloom {
namespace {

bool isThere(const std::filesystem::path& path)
{
    std::error_code error;
    return std::filesystem::exists(path, error);
}

class StoredSource final : public RankSource {
public:
    StoredSource(SlicesPlace place, std::shared_ptr<const Rank> outline, std::shared_ptr<const RankSource> trace)
        : m_place(std::move(place)), m_outline(std::move(outline)), m_trace(std::move(trace)),
          m_isInIndex(!m_place.index.empty() && isThere(pathInIndex()))
    {
        if (m_place.cache)
            m_place.cache->markAsUsed(m_place.key);
    }

    std::shared_ptr<const Rank> read(const std::stop_token& stop) const override
    {
        try {
            if (m_isInIndex)
                return mapped(pathInIndex());
        } catch (const DamagedIndex& damage) {
            if (m_trace->absentFiles().empty())
                note(m_damage, damage);
            else
                throw DetailMissing(note(m_obstacle, damage));
        }
        if (std::shared_ptr<const Rank> cached = fromCache())
            return cached;
        const std::shared_ptr<const Rank> rank = m_trace->read(stop);
        const std::shared_ptr<const Rank> cached = addToCache(*rank, stop) ? fromCache() : nullptr;
        return cached ? cached : rank;
    }

    std::shared_ptr<const RankLayout> layOut(const Rank& rank, const std::stop_token& stop) const override
    {
        std::unique_lock lock(m_mutex);
        const std::shared_ptr<const Mapped> last = m_last.lock();
        lock.unlock();
        try {
            if (last && &last->rank == &rank)
                return std::make_shared<const RankLayout>(last->file.layout(rank));
        } catch (const DamagedIndex& damage) {
            if (m_isInIndex)
                note(m_damage, damage);
            else
                dropFromCache();
        }
        return m_trace->layOut(rank, stop);
    }

    MemoryBudget& budget() const override { return m_trace->budget(); }
    std::vector<std::string> absentFiles() const override
    {
        return m_isInIndex ? std::vector<std::string>() : m_trace->absentFiles();
    }
    std::string damage() const override
    {
        const std::lock_guard lock(m_notesMutex);
        return m_damage;
    }
    std::string obstacle() const override
    {
        const std::lock_guard lock(m_notesMutex);
        return m_obstacle;
    }

private:
    struct Mapped {
        SliceFile file;
        Rank rank;
    };

    std::filesystem::path pathInIndex() const { return m_place.index / m_place.key.fileName; }

    std::string note(std::string& sentence, const DamagedIndex& damage) const
    {
        const std::lock_guard lock(m_notesMutex);
        return sentence = pathText(pathInIndex()) + " cannot be used: " + damage.what() +
                          ". “traceloom index --slices” writes it again from the trace.";
    }

    // Work that wants the rank at the same time shares one mapping.
    std::shared_ptr<const Rank> mapped(const std::filesystem::path& path) const
    {
        const std::lock_guard lock(m_mutex);
        std::shared_ptr<const Mapped> own = m_last.lock();
        if (!own) {
            const SliceFile file(path, m_place.key.identity);
            Rank rank = file.rank();
            rank.info.files = m_outline->info.files;
            m_last = own = std::make_shared<const Mapped>(Mapped{file, std::move(rank)});
        }
        return {own, &own->rank};
    }

    std::shared_ptr<const Rank> fromCache() const
    {
        try {
            if (m_place.cache && isThere(m_place.cache->pathOf(m_place.key)))
                return mapped(m_place.cache->pathOf(m_place.key));
        } catch (const DamagedIndex&) {
            dropFromCache();
        }
        return nullptr;
    }

    void dropFromCache() const
    {
        std::error_code isGone;
        std::filesystem::remove(m_place.cache->pathOf(m_place.key), isGone);
    }

    bool addToCache(const Rank& rank, const std::stop_token& stop) const
    {
        try {
            return m_place.cache && !m_place.cache->isFull() && rank.fingerprint() == m_outline->fingerprint() &&
                   m_place.cache->add(m_place.key, {m_place.key.identity, rank, *m_trace->layOut(rank, stop)});
        } catch (const IndexNotWritten&) {
            return false; // which costs only time
        }
    }

    const SlicesPlace m_place;
    const std::shared_ptr<const Rank> m_outline;
    const std::shared_ptr<const RankSource> m_trace;
    const bool m_isInIndex;
    mutable std::mutex m_mutex;
    mutable std::weak_ptr<const Mapped> m_last;
    mutable std::mutex m_notesMutex; // the window asks for these, and must not wait for a mapping
    mutable std::string m_damage;
    mutable std::string m_obstacle;
};

} // namespace

std::shared_ptr<const RankSource> storedSource(SlicesPlace place, std::shared_ptr<const Rank> outline,
                                               std::shared_ptr<const RankSource> trace)
{
    return std::make_shared<const StoredSource>(std::move(place), std::move(outline), std::move(trace));
}

} // namespace traceloom
