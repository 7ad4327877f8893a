#include "formats/sorted_table.h"

#include "formats/byte_coding.h"
#include "formats/format_error.h"

namespace tfscope::formats {
namespace {

constexpr std::string_view kTableMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
constexpr size_t kFooterHandlesSize = 40;
constexpr size_t kFooterSize = kFooterHandlesSize + kTableMagic.size();
// Shared prefixes let a small file spell out keys of quadratic size.
constexpr size_t kLongestKey = 1U << 14U;

/// Appends a block with its trailer, and returns the handle that locates it.
std::string appendBlock(std::string& file, const SortedTable& entries) {
    std::string block;
    std::string restarts;
    for (const auto& [key, value] : entries) {
        appendFixed32(restarts, static_cast<uint32_t>(block.size()));
        appendVarint(block, 0); // Nothing is shared with the key before.
        appendVarint(block, key.size());
        appendVarint(block, value.size());
        block += key;
        block += value;
    }
    if (entries.empty())
        appendFixed32(restarts, 0);
    block += restarts;
    appendFixed32(block, static_cast<uint32_t>(restarts.size() / 4));

    std::string handle;
    appendVarint(handle, file.size());
    appendVarint(handle, block.size());
    block.push_back('\0'); // Not compressed.
    file += block;
    appendFixed32(file, maskChecksum(crc32c(block)));
    return handle;
}

void readBlock(std::string_view file, ByteReader& handle, SortedTable& entries) {
    ByteReader stored(file);
    stored.take(handle.varint());
    const std::string_view block = stored.take(handle.varint());
    const std::string_view compression = stored.take(1);
    if (stored.fixed32() != maskChecksum(crc32c(compression, crc32c(block))))
        throw FormatError("a block of the index fails its checksum");
    if (compression[0] != '\0')
        throw FormatError("the index is compressed");
    if (block.size() < 4)
        throw FormatError("a block of the index is too short");
    const uint64_t restartsSize = 4 * (uint64_t{ByteReader(block.substr(block.size() - 4)).fixed32()} + 1);
    if (restartsSize > block.size())
        throw FormatError("a block of the index is too short");

    ByteReader reader(block.substr(0, block.size() - restartsSize));
    std::string key;
    while (!reader.atEnd()) {
        const uint64_t shared = reader.varint();
        const uint64_t unshared = reader.varint();
        const uint64_t valueSize = reader.varint();
        if (shared > key.size() || unshared > kLongestKey - shared)
            throw FormatError("a key of the index is malformed");
        key.resize(shared);
        key += reader.take(unshared);
        if (!entries.emplace(key, reader.take(valueSize)).second)
            throw FormatError("the index has the same key twice");
    }
}

} // namespace

std::string encodeSortedTable(const SortedTable& table) {
    std::string file;
    SortedTable blocks;
    if (!table.empty())
        blocks[table.rbegin()->first] = appendBlock(file, table);
    std::string footer = appendBlock(file, {});
    footer += appendBlock(file, blocks);
    footer.resize(kFooterHandlesSize);
    return file.append(footer).append(kTableMagic);
}

SortedTable decodeSortedTable(std::string_view file) {
    if (file.size() < kFooterSize || !file.ends_with(kTableMagic))
        throw FormatError("this is not the index of a checkpoint");
    ByteReader footer(file.substr(file.size() - kFooterSize, kFooterHandlesSize));
    footer.varint(); // The offset and size of the block of filters, which checkpoints leave empty.
    footer.varint();
    SortedTable blocks;
    readBlock(file, footer, blocks);
    SortedTable table;
    for (const auto& block : blocks) {
        ByteReader handle(block.second);
        readBlock(file, handle, table);
    }
    return table;
}

} // namespace tfscope::formats
