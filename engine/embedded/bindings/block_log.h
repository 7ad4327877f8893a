#pragma once

#include "protocol/records.h"
#include "runtime/core/memory.h"

#include <map>
#include <string>
#include <vector>

namespace tfscope::python {

/// Notes the large blocks that this thread allocates and frees for as long as it lives.
class BlockLog {
public:
    BlockLog();
    ~BlockLog();
    BlockLog(const BlockLog&) = delete;
    BlockLog& operator=(const BlockLog&) = delete;

    /// A whole frame with the call's `step_blocks` fact. Empty if there were no blocks, or too many.
    std::string frame(const protocol::CallRecord& call) const;

private:
    struct Block {
        size_t bytes = 0;
        int64_t bornNs = 0;
        int64_t diedNs = 0;
    };

    std::vector<Block> m_blocks;
    std::map<const void*, size_t> m_live;
    runtime::BlockListener m_listener;
    const runtime::BlockListener* m_outer;
};

} // namespace tfscope::python
