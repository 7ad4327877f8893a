#include "runtime/cpu/loops.h"

#include <dlfcn.h>

#include <cstdlib>
#include <string>
#include <string_view>

extern "C" const tfscope::cpu::Loops* tfscopeCpuLoops();

namespace tfscope::cpu {
namespace {

#if defined(__x86_64__)
const Loops* loadLoops(const std::string& instructionSet) {
    Dl_info self;
    if (dladdr(reinterpret_cast<void*>(&loadLoops), &self) == 0)
        return nullptr;
    const std::string path = self.dli_fname;
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    // The modules lie beside the Python extension, and at a fixed place from the programs.
    for (const char* relative : {"./", "../" TFSCOPE_NATIVE_DIR "/"}) {
        const std::string file = folder + relative + "libtfscope_cpu_" + instructionSet + ".so";
        if (void* module = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
            if (void* entry = dlsym(module, "tfscopeCpuLoops"))
                return reinterpret_cast<decltype(&tfscopeCpuLoops)>(entry)();
        }
    }
    return nullptr;
}

const Loops* widerLoops() {
    const char* setting = std::getenv("TFSCOPE_ISA");
    const std::string_view limit = setting ? setting : "";
    __builtin_cpu_init();
    const bool avx2 = limit != "baseline" && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi2");
    const bool avx512 = avx2 && limit != "avx2" && __builtin_cpu_supports("avx512f") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512vl");
    const Loops* found = avx512 ? loadLoops("avx512") : nullptr;
    return !found && avx2 ? loadLoops("avx2") : found;
}
#else
const Loops* widerLoops() {
    return nullptr;
}
#endif

} // namespace

const Loops& loops() {
    static const Loops* const chosen = [] {
        const Loops* wider = widerLoops();
        return wider ? wider : tfscopeCpuLoops();
    }();
    return *chosen;
}

} // namespace tfscope::cpu
