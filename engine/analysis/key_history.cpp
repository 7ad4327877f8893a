#include "analysis/key_history.h"

#include "analysis/key_diff.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

constexpr size_t shortHistory = 256;
constexpr size_t recentKeys = 16;

uint64_t mixHash(uint64_t seed, uint64_t value) {
    uint64_t mixed = (seed ^ value) * 0x9e3779b97f4a7c15;
    mixed ^= mixed >> 29;
    return mixed * 0xbf58476d1ce4e5b9 + 1;
}

uint64_t mixHash(uint64_t seed, const std::string& text) {
    return mixHash(seed, std::hash<std::string>()(text));
}

/// A tree's hash is the sum over its nodes, so a subtree can be taken out by subtraction. For each subtree, `holes`
/// gets what to add to the whole to put a wildcard in its place.
uint64_t hashSubtree(const session::KeyNode& node, uint64_t path, std::vector<uint64_t>& holes) {
    uint64_t sum = mixHash(mixHash(mixHash(path, static_cast<uint64_t>(node.kind)), node.eq), node.dtype);
    if (node.shape) {
        for (const int64_t size : *node.shape)
            sum = mixHash(sum, size);
    }
    for (const session::KeyNode& item : node.items)
        sum += hashSubtree(item, mixHash(path, item.step), holes);
    holes.push_back(path - sum);
    return sum;
}

/// The hashes of the arguments with their context, of the arguments alone, and of those with each part left out.
std::vector<uint64_t> neighbourhoodHashes(const session::Key& key) {
    std::vector<uint64_t> hashes{0, 0};
    uint64_t whole = 0;
    for (const session::KeyParameter& parameter : key.parameters)
        whole += hashSubtree(parameter.type, mixHash(0, parameter.name), hashes);
    for (const auto& [name, value] : key.context)
        hashes.front() = mixHash(mixHash(hashes.front(), name), value);
    for (uint64_t& hash : hashes)
        hash += whole;
    return hashes;
}

} // namespace

void KeyHistory::add(session::Id trace, const session::Key& key) {
    for (const uint64_t hash : neighbourhoodHashes(key))
        m_latestByHash[hash] = m_entries.size();
    m_entries.push_back({trace, &key});
}

session::Id KeyHistory::nearest(const session::Key& wanted) const {
    std::vector<size_t> candidates;
    const bool isShort = m_entries.size() <= shortHistory;
    for (size_t index = isShort ? 0 : m_entries.size() - recentKeys; index < m_entries.size(); ++index)
        candidates.push_back(index);
    if (!isShort) {
        for (const uint64_t hash : neighbourhoodHashes(wanted)) {
            if (const auto found = m_latestByHash.find(hash); found != m_latestByHash.end())
                candidates.push_back(found->second);
        }
        std::ranges::sort(candidates);
        candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
    }

    session::Id best = 0;
    std::pair<size_t, size_t> fewest;
    for (const size_t index : candidates) {
        const Entry& entry = m_entries[index];
        const std::pair distance{countArgumentChanges(*entry.key, wanted), contextChanges(*entry.key, wanted).size()};
        if (!best || distance <= fewest) {
            best = entry.trace;
            fewest = distance;
        }
    }
    return best;
}

} // namespace tfscope::analysis
