#include "analysis/profile/enclosing_ops.h"

#include "analysis/profile/ranges.h"

#include <algorithm>
#include <tuple>

namespace tfscope::analysis {
namespace {

/// Puts each span before those inside it.
auto nestingOrder(const session::Op& op) {
    return std::tuple(op.track, op.startNs, -op.endNs);
}

bool encloses(const session::Op& outer, const session::Op& inner) {
    const bool itself = outer.name == inner.name && nestingOrder(outer) == nestingOrder(inner);
    return !itself && outer.track == inner.track && outer.startNs <= inner.startNs && inner.endNs <= outer.endNs;
}

} // namespace

void EnclosingOps::add(const session::Op& op) {
    m_outers.push_back({op});
    const session::TimeRange extent = m_extent.value_or(session::TimeRange{op.startNs, op.endNs});
    m_extent = {std::min(extent.startNs, op.startNs), std::max(extent.endNs, op.endNs)};
}

void EnclosingOps::nest() {
    std::ranges::sort(m_outers, {}, [](const Outer& outer) { return nestingOrder(outer.op); });
    for (int index = 0; index < std::ssize(m_outers); ++index) {
        int parent = index - 1;
        while (parent >= 0 && !encloses(m_outers[parent].op, m_outers[index].op))
            parent = m_outers[parent].parent;
        m_outers[index].parent = parent;
    }
    m_nested = true;
}

void EnclosingOps::takeOut(const session::Op& op) {
    if (!m_nested)
        nest();
    const auto after = std::ranges::upper_bound(m_outers, nestingOrder(op), {},
                                                [](const Outer& outer) { return nestingOrder(outer.op); });
    int index = static_cast<int>(after - m_outers.begin()) - 1;
    while (index >= 0 && !encloses(m_outers[index].op, op))
        index = m_outers[index].parent;
    if (index >= 0)
        m_outers[index].inner.push_back({op.startNs, op.endNs});
}

std::vector<EnclosingOps::OwnTime> EnclosingOps::ownTimes() {
    std::vector<OwnTime> times;
    times.reserve(m_outers.size());
    for (Outer& outer : m_outers) {
        const session::Op& op = outer.op;
        OwnTime own{op, lengthInside(m_range, op.startNs, op.endNs), op.endNs - op.startNs};
        // The inner ops can lie inside each other too, and no moment comes off twice.
        std::ranges::sort(outer.inner, {}, &session::TimeRange::startNs);
        int64_t reachedNs = op.startNs;
        for (const session::TimeRange inner : outer.inner) {
            const int64_t startNs = std::max(reachedNs, inner.startNs);
            reachedNs = std::max(reachedNs, inner.endNs);
            own.inRangeNs -= lengthInside(m_range, startNs, reachedNs);
            own.wholeNs -= reachedNs - startNs;
        }
        times.push_back(own);
    }
    return times;
}

} // namespace tfscope::analysis
