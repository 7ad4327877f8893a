// The CPU's peak float32 rate: independent multiply-adds on its widest vectors, with no memory traffic.

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif
constexpr int kChains = 12;
using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));

/// Returns how many floating-point operations it did.
extern "C" double multiplyAdd(long rounds, float factor) {
    Vector sums[kChains];
    for (int chain = 0; chain < kChains; ++chain)
        sums[chain] = Vector{} + static_cast<float>(chain);
    for (long round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
        for (Vector& sum : sums)
            sum = sum * factor + factor;
    }
    Vector total{};
    for (const Vector& sum : sums)
        total += sum;
    [[maybe_unused]] const volatile Vector kept = total;
    return 2.0 * kLanes * kChains * static_cast<double>(rounds);
}
