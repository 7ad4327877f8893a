#include "device.h"

#include <dlfcn.h>
#include <unistd.h>

namespace tfscope::cuda {

Device& openDevice(const std::string& plugin) {
    if (access(plugin.c_str(), F_OK) != 0)
        throw DeviceError("this tfscope was built without the CUDA toolkit. Install the toolkit, then build it again.");
    // Never closed: CUPTI may call back into it until the process ends.
    void* library = dlopen(plugin.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = library ? dlsym(library, pluginEntry) : nullptr;
    if (!entry)
        throw DeviceError(std::string("the GPU plugin does not load (") + dlerror() +
                          "). Install the CUDA toolkit that tfscope was built with, or build tfscope again.");
    return *reinterpret_cast<PluginEntry>(entry)();
}

} // namespace tfscope::cuda
