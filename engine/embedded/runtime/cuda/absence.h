#pragma once

#include <string>

namespace tfscope::cuda {

/// Why there is no GPU to use and what to do, from the error of cudaGetDeviceCount or of the first call on the device,
/// and the CUDA versions that the driver and the toolkit have (as 13000 for 13.0; 0 for no driver).
inline std::string explainAbsence(int error, const std::string& errorText, int driver, int toolkit) {
    constexpr int noMemory = 2, insufficientDriver = 35, noDevice = 100, noKernelImage = 209, newerPtx = 222;
    const auto version = [](int number) {
        return std::to_string(number / 1000) + '.' + std::to_string(number % 1000 / 10);
    };
    if (driver == 0)
        return "no NVIDIA driver is installed. Install one for CUDA " + version(toolkit) + " or later.";
    if (error == insufficientDriver || error == newerPtx)
        return "the NVIDIA driver supports CUDA " + version(driver) + ", and tfscope was built with CUDA " +
               version(toolkit) + ". Update the driver, or build tfscope with an older toolkit.";
    if (error == noDevice)
        return "the NVIDIA driver sees no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES.";
    if (error == noMemory)
        return "the GPU has no free memory. Close what is using it, or choose another with CUDA_VISIBLE_DEVICES.";
    if (error == noKernelImage)
        return "the GPU is older than compute capability 7.5. Use a newer one, or the CPU.";
    return "CUDA does not start: " + errorText + ". Check nvidia-smi.";
}

} // namespace tfscope::cuda
