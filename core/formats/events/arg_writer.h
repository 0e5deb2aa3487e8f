#pragma once

#include "core/model/building/rank_builder.h"

namespace traceloom {

// Collects the args of one slice after another, and stores each distinct set once. Of two with one key, the later wins.
class ArgWriter {
public:
    explicit ArgWriter(RankBuilder& out) : m_out(out) {}

    StringId intern(std::string_view text) { return m_out.strings().intern(text); }
    void addText(StringId key, StringId text) { m_words.insert(m_words.end(), {key, text}); }
    void addText(std::string_view key, std::string_view text) { addText(intern(key), intern(text)); }
    // Text that stays text, whatever it looks like.
    void addString(StringId key, StringId text) { addText(key, text | stringMark); }
    void addInteger(StringId key, std::int64_t value)
    {
        addText(key, integerMark);
        m_integers.push_back(value);
    }
    void addInteger(std::string_view key, std::int64_t value) { addInteger(intern(key), value); }
    void addUnsigned(StringId key, std::uint64_t value);
    void addReal(StringId key, double value);
    void addAll(ArgsRef args);
    void discard()
    {
        m_words.clear();
        m_integers.clear();
    }

    // Ends the slice. `base` is a set of texts that come before those added.
    ArgsRef take(ArgSetId base = 0);

private:
    static constexpr StringId integerMark = ~StringId(0);
    static constexpr StringId stringMark = StringId(1) << 31;
    struct KnownSet {
        ArgSetId id = 0;
        bool hasRepeats = false;
    };

    KnownSet addSet(ArgSetId base);
    bool isOverridden(StringId key, std::size_t from) const;

    RankBuilder& m_out;
    std::vector<StringId> m_words; // keys and texts in turn
    std::vector<std::int64_t> m_integers;
    StringPool m_seen;
    std::vector<KnownSet> m_sets{1};
};

} // namespace traceloom
