#include "block_log.h"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace tfscope::python {

namespace {

constexpr size_t kMostBlocks = 20'000;

} // namespace

BlockLog::BlockLog()
    : m_listener([this](const void* block, size_t bytes, bool allocated) {
          if (allocated && m_blocks.size() < kMostBlocks) {
              m_live[block] = m_blocks.size();
              m_blocks.push_back({bytes, protocol::nowNs()});
          } else if (const auto known = m_live.extract(block)) {
              m_blocks[known.mapped()].diedNs = protocol::nowNs();
          }
      }),
      m_outer(std::exchange(runtime::blockListener(), &m_listener)) {}

BlockLog::~BlockLog() {
    runtime::blockListener() = m_outer;
}

std::string BlockLog::frame(const protocol::CallRecord& call) const {
    if (m_blocks.empty() || m_blocks.size() == kMostBlocks)
        return {};
    std::string rows;
    for (const Block& block : m_blocks) {
        rows += fmt::format(R"({}{{"bytes":{},"born_ns":{},"died_ns":{}}})", rows.empty() ? "" : ",", block.bytes,
                            block.bornNs - call.executeNs,
                            block.diedNs ? std::to_string(block.diedNs - call.executeNs) : "null");
    }
    const std::string event =
        fmt::format(R"({{"event":"observation","kind":"step_blocks","trace":{},"call":{},"time_ns":{},)"
                    R"("data":{{"allocator":"of the embedded engine","blocks":[{}]}}}})",
                    call.trace, call.id, call.executeNs, rows);
    const auto length = static_cast<uint32_t>(event.size());
    const std::array<uint32_t, 3> head{4 + length, static_cast<uint32_t>(protocol::FrameType::Event), length};
    return std::string(reinterpret_cast<const char*>(head.data()), sizeof head) + event;
}

} // namespace tfscope::python
