#include "runtime/flow/checkpoint_files.h"

#include "formats/bundle.h"
#include "formats/format_error.h"
#include "runtime/flow/graph_import.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace tfscope::runtime {
namespace {

using CheckpointFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void failOnFile(std::string_view verb, const std::string& path) {
    const int reason = errno;
    const ErrorCode code = reason == ENOENT   ? ErrorCode::NotFound
                           : reason == EACCES ? ErrorCode::PermissionDenied
                           : reason == ENOSPC ? ErrorCode::ResourceExhausted
                                              : ErrorCode::FailedPrecondition;
    fail(code, "cannot {} {}: {}", verb, path, std::strerror(reason)); // NOLINT(concurrency-mt-unsafe)
}

std::string readCheckpointFile(const std::string& path) {
    const CheckpointFile file(std::fopen(path.c_str(), "rb"), std::fclose);
    if (!file)
        failOnFile("read", path);
    std::string contents;
    char block[1 << 16];
    while (const size_t count = std::fread(block, 1, sizeof block, file.get()))
        contents.append(block, count);
    if (std::ferror(file.get()) != 0)
        failOnFile("read", path);
    return contents;
}

/// Writes beside the file and renames, so that a failure leaves an earlier checkpoint whole.
void replaceCheckpointFile(const std::string& path, std::string_view contents) {
    const std::string draft = path + ".partial";
    const CheckpointFile file(std::fopen(draft.c_str(), "wb"), std::fclose);
    if (!file || std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
        std::fflush(file.get()) != 0 || std::rename(draft.c_str(), path.c_str()) != 0)
        failOnFile("write", path);
}

std::string shardPath(const std::string& prefix, int shard, int count) {
    return fmt::format("{}.data-{:05}-of-{:05}", prefix, shard, count);
}

template <class Read>
auto reportingDamage(const std::string& prefix, const Read& read) {
    try {
        return read();
    } catch (const formats::FormatError& error) {
        fail(ErrorCode::DataLoss, "the checkpoint {} is damaged: {}", prefix, error.what());
    }
}

Tensor decodeStoredTensor(const formats::BundleEntry& entry, std::string_view shard) {
    const DType dtype = importDType(entry.dtype);
    if (dtype == DType::String) {
        const std::vector<std::string_view> elements = formats::stringElements(entry, shard);
        Tensor tensor(dtype, Shape(entry.shape));
        std::copy(elements.begin(), elements.end(), tensor.data<std::string>());
        return tensor;
    }
    if (!kPlainTypes.contains(dtype))
        fail(ErrorCode::Unimplemented, "only TensorFlow can restore a tensor of {}", dtype);
    return tensorOfBytes(dtype, Shape(entry.shape), formats::plainElements(entry, shard, sizeOf(dtype)));
}

const std::string& checkedPrefix(const KernelContext& k, int tensorCount) {
    if (k.input(0).size() != 1 || k.input(1).size() != tensorCount || k.input(2).size() != tensorCount)
        fail("one prefix is needed, and a name and a slice for each of the {} tensors", tensorCount);
    for (int i = 0; i < tensorCount; ++i) {
        if (!k.input(2).data<std::string>()[i].empty())
            fail(ErrorCode::Unimplemented, "only TensorFlow can save or restore a slice of a tensor");
    }
    return *k.input(0).data<std::string>();
}

void saveKernel(KernelContext& k) {
    const std::string& prefix = checkedPrefix(k, k.inputCount() - 3);
    formats::BundleWriter writer;
    try {
        for (int i = 3; i < k.inputCount(); ++i) {
            const Tensor& tensor = k.input(i);
            const std::string& key = k.input(1).data<std::string>()[i - 3];
            const std::vector<int64_t> shape(tensor.shape().begin(), tensor.shape().end());
            if (tensor.dtype() == DType::String)
                writer.addStrings(key, shape, {tensor.data<std::string>(), tensor.data<std::string>() + tensor.size()});
            else if (kPlainTypes.contains(tensor.dtype()))
                writer.addPlain(key, static_cast<int>(tensor.dtype()), shape, {tensor.data<char>(), tensor.byteSize()});
            else
                fail(ErrorCode::Unimplemented, "only TensorFlow can save a tensor of {}", tensor.dtype());
        }
    } catch (const formats::FormatError& error) {
        fail("{}", error.what());
    }
    replaceCheckpointFile(shardPath(prefix, 0, 1), writer.data());
    replaceCheckpointFile(prefix + ".index", writer.index());
}

void restoreKernel(KernelContext& k) {
    const std::string& prefix = checkedPrefix(k, k.outputCount());
    reportingDamage(prefix, [&] {
        const formats::BundleIndex index = formats::decodeBundleIndex(readCheckpointFile(prefix + ".index"));
        std::map<int, std::string> shards;
        for (int i = 0; i < k.outputCount(); ++i) {
            const std::string& key = k.input(1).data<std::string>()[i];
            const auto found = index.entries.find(key);
            if (found == index.entries.end())
                fail(ErrorCode::NotFound, "the checkpoint {} has no tensor '{}'", prefix, key);
            const formats::BundleEntry& entry = found->second;
            if (importDType(entry.dtype) != k.outputType(i))
                fail("'{}' was saved as {}, and not as {}", key, importDType(entry.dtype), k.outputType(i));
            if (!shards.contains(entry.shard))
                shards[entry.shard] = readCheckpointFile(shardPath(prefix, entry.shard, index.shardCount));
            k.set(i, decodeStoredTensor(entry, shards[entry.shard]));
        }
    });
}

void defineCheckpointOps() {
    defineOp("SaveV2(prefix: string, tensor_names: string, shape_and_slices: string, tensors: list(dtypes)) -> ()")
        .effect(Effect::Writes)
        .kernel(saveKernel)
        .noGradient();
    defineOp("RestoreV2(prefix: string, tensor_names: string, shape_and_slices: string) -> (tensors: list(dtypes))")
        .effect(Effect::Writes)
        .kernel(restoreKernel)
        .noGradient();
}

const OpGroup kCheckpointOps(defineCheckpointOps);

} // namespace

std::map<std::string, ValueType> listCheckpoint(const std::string& prefix) {
    return reportingDamage(prefix, [&] {
        std::map<std::string, ValueType> types;
        for (const auto& [key, entry] : formats::decodeBundleIndex(readCheckpointFile(prefix + ".index")).entries)
            types[key] = {importDType(entry.dtype), Shape(entry.shape), nullptr};
        return types;
    });
}

} // namespace tfscope::runtime
