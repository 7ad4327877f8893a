#include "pybind_support.h"

#include "runtime/gpu/gpu.h"
#include "runtime/gpu/timing.h"

#include <dlfcn.h>

namespace tfscope::python {

namespace {

/// Beside this extension, unless the variable names another, as tests do.
std::string gpuPluginPath() {
    if (const char* named = std::getenv("TFSCOPE_GPU_PLUGIN"))
        return named;
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&gpuPluginPath), &self);
    const std::string path = self.dli_fname;
    return path.substr(0, path.rfind('/') + 1) + "libtfscope_cuda.so";
}

/// Tries once, and keeps the answer in `gpu_problem`: why there is no GPU, or "".
py::object openGpu(py::handle module) {
    if (module.attr("gpu_problem").is_none()) {
        module.attr("gpu_problem") = runtime::gpu::open(gpuPluginPath());
        if (runtime::gpu::isOpen() && !module.attr("on_gpu_open").is_none())
            module.attr("on_gpu_open")();
    }
    return module.attr("gpu_problem");
}

py::dict takeGpuTimings() {
    const runtime::gpu::Timings timings = runtime::gpu::takeTimings();
    py::list rows;
    for (const auto& [claim, activity] : timings.activities)
        rows.append(py::make_tuple(claim.call, claim.name, static_cast<int>(activity.kind), activity.name,
                                   activity.stream, activity.startNs, activity.endNs, activity.launchNs,
                                   activity.bytes));
    py::dict fallbacks;
    for (const auto& [op, count] : timings.fallbacks)
        fallbacks[py::str(op)] = count;
    return py::dict(py::arg("rows") = rows, py::arg("dropped") = timings.dropped, py::arg("untimed") = timings.untimed,
                    py::arg("unattributed") = timings.unattributed, py::arg("clock_stepped") = timings.clockStepped,
                    py::arg("used") = timings.used, py::arg("fallbacks") = fallbacks);
}

void addGpu(PyObject* object) {
    auto module = py::reinterpret_borrow<py::module_>(object);
    module.attr("gpu_problem") = py::none();
    module.attr("on_gpu_open") = py::none();
    module.def("gpu_open", [object] { return openGpu(object); });
    module.def("is_on_gpu", [](py::handle tensor) {
        return isTensor(tensor.ptr()) && valueOf(tensor.ptr()).tensor().device() == runtime::Device::Gpu;
    });
    module.def("gpu_name", runtime::gpu::deviceName);
    module.def("gpu_is_emulated", runtime::gpu::isEmulated);
    module.def("gpu_make_default", runtime::gpu::makeDefault);
    module.def("gpu_start_timing", runtime::gpu::startTiming);
    module.def("gpu_take_timings", takeGpuTimings);
}

const BindingGroup kGpu(addGpu);

} // namespace

} // namespace tfscope::python
