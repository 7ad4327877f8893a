#pragma once

// Every kernel. Its position in this list is how the engine names it to a device.

#include "elementwise.h"
#include "movement.h"
#include "random.h"
#include "reductions.h"
#include "windows.h"

#include <array>

namespace tfscope::cuda {

template <class... Kernels>
struct KernelList {
    template <class... More>
    using Plus = KernelList<Kernels..., More...>;
    template <template <class> class Kernel>
    using ForFloats = Plus<Kernel<float>, Kernel<double>>;
    template <template <class> class Kernel>
    using ForNumbers = Plus<Kernel<float>, Kernel<double>, Kernel<int32_t>, Kernel<int64_t>>;
    template <template <class> class Kernel>
    using ForWords = Plus<Kernel<uint8_t>, Kernel<uint16_t>, Kernel<uint32_t>, Kernel<uint64_t>>;

    template <class Kernel>
    static constexpr int positionOf() {
        static_assert((std::is_same_v<Kernel, Kernels> || ...) && std::is_trivially_copyable_v<Kernel>);
        int position = 0;
        (void)((std::is_same_v<Kernel, Kernels> || (++position, false)) || ...);
        return position;
    }

    /// `Launcher<Kernel>::launch` of each, by position.
    template <template <class> class Launcher>
    static constexpr std::array launchers{&Launcher<Kernels>::launch...};
};

// clang-format off
using Catalogue = KernelList<Cast, Predicate<bool>, Reduce<uint8_t>>
    ::ForNumbers<Arithmetic>::ForNumbers<Predicate>::ForNumbers<Reduce>::ForNumbers<ArgExtreme>
    ::ForWords<Select>::ForWords<Move>::ForWords<Gather>::ForWords<OneHot>
    ::ForFloats<ScatterAdd>::ForFloats<Softmax>::ForFloats<Patches>::ForFloats<SumPatches>::ForFloats<Pool>
    ::ForFloats<Random>;
// clang-format on

} // namespace tfscope::cuda
