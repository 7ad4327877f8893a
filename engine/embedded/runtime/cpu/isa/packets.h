#pragma once

// Exact square roots. The approximations that this also turns off for Eigen's arrays stay available to packets.
#define EIGEN_FAST_MATH 0
#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>

#include <cstdint>

namespace tfscope::cpu::isa {

/// Eigen's packet functions: one source for every instruction set's vectors, and for scalars too.
namespace simd = Eigen::internal;

template <typename T>
using Packet = typename simd::packet_traits<T>::type;

template <typename T>
constexpr int lanes = simd::packet_traits<T>::size;

template <typename T>
EIGEN_ALWAYS_INLINE Packet<T> load(const T* from) {
    return simd::ploadu<Packet<T>>(from);
}

template <typename T>
EIGEN_ALWAYS_INLINE Packet<T> splat(T value) {
    return simd::pset1<Packet<T>>(value);
}

/// The constant as a packet or scalar like `like`.
template <typename P>
EIGEN_ALWAYS_INLINE P constantLike(const P& /*like*/, double value) {
    return simd::pset1<P>(static_cast<typename simd::unpacket_traits<P>::type>(value));
}

} // namespace tfscope::cpu::isa
