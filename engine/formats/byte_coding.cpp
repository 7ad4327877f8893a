#include "formats/byte_coding.h"

#include "formats/format_error.h"

#include <isa-l/crc.h>

namespace tfscope::formats {

uint32_t crc32c(std::string_view bytes, uint32_t before) {
    constexpr size_t longestPiece = 1 << 30; // The library counts in an int.
    uint32_t state = ~before;
    for (size_t start = 0; start < bytes.size(); start += longestPiece) {
        const std::string_view piece = bytes.substr(start, longestPiece);
        state = crc32_iscsi(reinterpret_cast<unsigned char*>(const_cast<char*>(piece.data())),
                            static_cast<int>(piece.size()), state);
    }
    return ~state;
}

uint32_t maskChecksum(uint32_t checksum) {
    return ((checksum >> 15U) | (checksum << 17U)) + 0xA282EAD8U;
}

void appendVarint(std::string& out, uint64_t value) {
    for (; value >= 0x80U; value >>= 7U)
        out.push_back(static_cast<char>(value | 0x80U));
    out.push_back(static_cast<char>(value));
}

void appendFixed32(std::string& out, uint32_t value) {
    for (unsigned shift = 0; shift < 32; shift += 8)
        out.push_back(static_cast<char>(value >> shift));
}

uint64_t ByteReader::varint() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const auto byte = static_cast<uint8_t>(take(1)[0]);
        value |= static_cast<uint64_t>(byte & 0x7FU) << shift;
        if (byte < 0x80U)
            return value;
    }
    throw FormatError("a number is longer than 64 bits");
}

uint32_t ByteReader::fixed32() {
    uint32_t value = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
        value |= static_cast<uint32_t>(static_cast<uint8_t>(take(1)[0])) << shift;
    return value;
}

std::string_view ByteReader::take(uint64_t count) {
    if (count > m_rest.size())
        throw FormatError("the data ends too early");
    const std::string_view taken = m_rest.substr(0, count);
    m_rest.remove_prefix(count);
    return taken;
}

} // namespace tfscope::formats
