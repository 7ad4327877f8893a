#pragma once

#include "formats/sorted_table.h"

#include <cstdint>
#include <vector>

/// TensorFlow's tensor bundle: PREFIX.index, which describes each tensor, and PREFIX.data-00000-of-00001 and further
/// shards, which hold the elements. Nothing here touches files. Damaged input throws FormatError.
namespace tfscope::formats {

struct BundleEntry {
    int dtype = 0; ///< A proto::DataType.
    std::vector<int64_t> shape;
    int64_t elementCount = 0;
    int shard = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
    uint32_t checksum = 0;
};

struct BundleIndex {
    int shardCount = 0;
    std::map<std::string, BundleEntry, std::less<>> entries;
};

BundleIndex decodeBundleIndex(std::string_view file);

/// The checked bytes of a tensor whose elements each take `elementSize`, as a view of `shard`.
std::string_view plainElements(const BundleEntry& entry, std::string_view shard, size_t elementSize);
/// The checked elements of a string tensor, as views of `shard`.
std::vector<std::string_view> stringElements(const BundleEntry& entry, std::string_view shard);

/// Builds a bundle of one shard.
class BundleWriter {
public:
    BundleWriter();

    void addPlain(const std::string& key, int dtype, const std::vector<int64_t>& shape, std::string_view elements);
    void addStrings(const std::string& key, const std::vector<int64_t>& shape,
                    const std::vector<std::string_view>& elements);

    std::string index() const { return encodeSortedTable(m_table); }
    const std::string& data() const { return m_data; }

private:
    void describe(const std::string& key, int dtype, const std::vector<int64_t>& shape, size_t offset,
                  uint32_t checksum);

    SortedTable m_table;
    std::string m_data;
};

} // namespace tfscope::formats
