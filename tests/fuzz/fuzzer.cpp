// libFuzzer's entry point. FUZZ_TARGET names the decoder, and its seeds are written to the folder FUZZ_CORPUS.

#include "formats/format_error.h"
#include "fuzz/targets/target.h"

#include <algorithm>
#include <fstream>

namespace {

tfscope::fuzz::Target chosen;

} // namespace

extern "C" int LLVMFuzzerInitialize(int*, char***) {
    const char* name = std::getenv("FUZZ_TARGET");
    const char* corpus = std::getenv("FUZZ_CORPUS");
    for (const auto& target : tfscope::fuzz::allTargets())
        if (name && target.name == name)
            chosen = target;
    if (!chosen.decode || !corpus)
        throw std::invalid_argument("set FUZZ_TARGET to events, xspace, graph or bundle, and FUZZ_CORPUS to a folder");
    for (size_t index = 0; index < chosen.seeds.size(); ++index)
        std::ofstream(std::string(corpus) + "/seed" + std::to_string(index), std::ios::binary) << chosen.seeds[index];
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    try {
        chosen.decode({data, size});
    } catch (const tfscope::formats::FormatError&) {
        // The one way in which a decoder may refuse.
    }
    return 0;
}
