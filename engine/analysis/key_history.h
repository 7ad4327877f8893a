#pragma once

#include "session/run.h"

#include <unordered_map>

namespace tfscope::analysis {

/// The keys that one tf.function object has traced, for finding the nearest to a new one.
///
/// A short history is searched whole. In a long one the candidates are the latest keys and, found by hash, every key
/// that is equal or differs in one place, so a search takes constant time. The result can then be inexact only when
/// the nearest key is both old and two or more changes away.
class KeyHistory {
public:
    /// The key must outlive the history.
    void add(session::Id trace, const session::Key& key);
    /// The trace with the fewest changed arguments, then the fewest changes of context, then the latest. 0 if empty.
    session::Id nearest(const session::Key& wanted) const;

private:
    struct Entry {
        session::Id trace;
        const session::Key* key;
    };

    std::vector<Entry> m_entries;
    std::unordered_map<uint64_t, size_t> m_latestByHash;
};

} // namespace tfscope::analysis
