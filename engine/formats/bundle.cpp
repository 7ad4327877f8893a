#include "formats/bundle.h"

#include "checkpoint.pb.h"
#include "formats/byte_coding.h"
#include "formats/format_error.h"

namespace tfscope::formats {
namespace {

BundleEntry decodeBundleEntry(const std::string& key, const std::string& encoded, int shardCount) {
    proto::BundleEntryProto stored;
    if (!stored.ParseFromString(encoded) || stored.offset() < 0 || stored.size() < 0 || stored.shard_id() < 0 ||
        stored.shard_id() >= shardCount || stored.shape().unknown_rank())
        throw FormatError("the entry of '" + key + "' is malformed");
    if (stored.slices_size() > 0)
        throw FormatError("'" + key + "' is stored in slices, which only TensorFlow can join");
    BundleEntry entry{.dtype = stored.dtype(),
                      .shape = {},
                      .elementCount = 1,
                      .shard = stored.shard_id(),
                      .offset = static_cast<uint64_t>(stored.offset()),
                      .size = static_cast<uint64_t>(stored.size()),
                      .checksum = stored.crc32c()};
    for (const auto& dim : stored.shape().dim()) {
        if (dim.size() < 0 || __builtin_mul_overflow(entry.elementCount, dim.size(), &entry.elementCount))
            throw FormatError("the shape of '" + key + "' is impossible");
        entry.shape.push_back(dim.size());
    }
    return entry;
}

std::string_view storedBytes(const BundleEntry& entry, std::string_view shard) {
    ByteReader reader(shard);
    reader.take(entry.offset);
    return reader.take(entry.size);
}

void requireChecksum(uint32_t stored, uint32_t computed) {
    if (stored != maskChecksum(computed))
        throw FormatError("the elements of a tensor fail their checksum");
}

/// Lengths are stored as varints, but enter the checksum as 32-bit numbers.
uint32_t extendWithNumber(uint32_t checksum, uint64_t number) {
    std::string bytes;
    appendFixed32(bytes, static_cast<uint32_t>(number));
    return crc32c(bytes, checksum);
}

} // namespace

BundleIndex decodeBundleIndex(std::string_view file) {
    const SortedTable table = decodeSortedTable(file);
    const auto first = table.find("");
    proto::BundleHeaderProto header;
    if (first == table.end() || !header.ParseFromString(first->second) || header.num_shards() < 0)
        throw FormatError("the index has no valid header");
    if (header.endianness() != 0)
        throw FormatError("the checkpoint was written by a big-endian machine");
    BundleIndex index{.shardCount = header.num_shards(), .entries = {}};
    for (const auto& [key, encoded] : table) {
        if (!key.empty())
            index.entries.emplace(key, decodeBundleEntry(key, encoded, index.shardCount));
    }
    return index;
}

std::string_view plainElements(const BundleEntry& entry, std::string_view shard, size_t elementSize) {
    uint64_t expected = 0;
    if (__builtin_mul_overflow(entry.elementCount, elementSize, &expected) || expected != entry.size)
        throw FormatError("the size of a tensor does not fit its shape");
    const std::string_view bytes = storedBytes(entry, shard);
    requireChecksum(entry.checksum, crc32c(bytes));
    return bytes;
}

std::vector<std::string_view> stringElements(const BundleEntry& entry, std::string_view shard) {
    ByteReader reader(storedBytes(entry, shard));
    std::vector<uint64_t> lengths;
    uint32_t checksum = 0;
    for (int64_t i = 0; i < entry.elementCount; ++i) {
        lengths.push_back(reader.varint());
        checksum = extendWithNumber(checksum, lengths.back());
    }
    const uint32_t lengthsChecksum = reader.fixed32();
    requireChecksum(lengthsChecksum, checksum);
    checksum = extendWithNumber(checksum, lengthsChecksum);

    std::vector<std::string_view> elements;
    for (const uint64_t length : lengths) {
        elements.push_back(reader.take(length));
        checksum = crc32c(elements.back(), checksum);
    }
    requireChecksum(entry.checksum, checksum);
    return elements;
}

BundleWriter::BundleWriter() {
    proto::BundleHeaderProto header;
    header.set_num_shards(1);
    header.mutable_version()->set_producer(1);
    m_table[""] = header.SerializeAsString();
}

void BundleWriter::addPlain(const std::string& key, int dtype, const std::vector<int64_t>& shape,
                            std::string_view elements) {
    const size_t offset = m_data.size();
    m_data += elements;
    describe(key, dtype, shape, offset, crc32c(elements));
}

void BundleWriter::addStrings(const std::string& key, const std::vector<int64_t>& shape,
                              const std::vector<std::string_view>& elements) {
    const size_t offset = m_data.size();
    uint32_t checksum = 0;
    for (const std::string_view element : elements) {
        appendVarint(m_data, element.size());
        checksum = extendWithNumber(checksum, element.size());
    }
    appendFixed32(m_data, maskChecksum(checksum));
    checksum = extendWithNumber(checksum, maskChecksum(checksum));
    for (const std::string_view element : elements) {
        m_data += element;
        checksum = crc32c(element, checksum);
    }
    describe(key, proto::DT_STRING, shape, offset, checksum);
}

void BundleWriter::describe(const std::string& key, int dtype, const std::vector<int64_t>& shape, size_t offset,
                            uint32_t checksum) {
    proto::BundleEntryProto entry;
    entry.set_dtype(static_cast<proto::DataType>(dtype));
    proto::TensorShapeProto& stored = *entry.mutable_shape();
    for (const int64_t dim : shape)
        stored.add_dim()->set_size(dim);
    entry.set_offset(static_cast<int64_t>(offset));
    entry.set_size(static_cast<int64_t>(m_data.size() - offset));
    entry.set_crc32c(maskChecksum(checksum));
    if (!m_table.emplace(key, entry.SerializeAsString()).second)
        throw FormatError("a checkpoint cannot hold two tensors under the key '" + key + "'");
}

} // namespace tfscope::formats
