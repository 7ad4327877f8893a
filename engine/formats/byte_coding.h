#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// The integer codings and the checksum that a checkpoint's index and data share.
namespace tfscope::formats {

/// CRC-32C of `bytes`, continuing from the checksum of what came before.
uint32_t crc32c(std::string_view bytes, uint32_t before = 0);
/// The form in which checksums are stored.
uint32_t maskChecksum(uint32_t checksum);

void appendVarint(std::string& out, uint64_t value);
void appendFixed32(std::string& out, uint32_t value);

/// Takes values off the front of a buffer. Throws FormatError rather than read past its end.
class ByteReader {
public:
    explicit ByteReader(std::string_view bytes) : m_rest(bytes) {}

    uint64_t varint();
    uint32_t fixed32();
    std::string_view take(uint64_t count);
    bool atEnd() const { return m_rest.empty(); }

private:
    std::string_view m_rest;
};

} // namespace tfscope::formats
