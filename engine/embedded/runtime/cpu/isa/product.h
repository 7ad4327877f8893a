#pragma once

// The matrix product. A block of b is packed into panels that stay in the L2 cache; strips of six rows of a, read in
// place, pass over them; and each strip and panel make one tile of c in registers.

#include "runtime/cpu/isa/elementwise.h"
#include "runtime/cpu/loops.h"

#include <memory>

namespace tfscope::cpu::isa {

constexpr int tileRows = 6;
#if defined(EIGEN_VECTORIZE_AVX512) || defined(EIGEN_VECTORIZE_NEON)
constexpr int tilePackets = 4;
#else
constexpr int tilePackets = 2;
#endif
template <typename T>
constexpr int panelWidth = tilePackets* lanes<T>;
constexpr int64_t blockDepth = 256;
template <typename T>
constexpr int64_t blockWidth = 1024 / sizeof(T);

template <typename T>
struct Tile {
    int64_t depth;
    MatrixView<T> a;
    const T* b;
    int64_t bRowStep;
    T* c;
    int64_t cRowStep;
    bool accumulate;
};

template <typename T, int rows, int packets>
[[gnu::flatten]] void multiplyTile(const Tile<T>& tile) {
    Packet<T> sums[rows][packets];
#pragma GCC unroll 6
    for (int row = 0; row < rows; ++row) {
        __builtin_prefetch(tile.c + row * tile.cRowStep + packets * lanes<T> - 1, 1);
#pragma GCC unroll 4
        for (int column = 0; column < packets; ++column)
            sums[row][column] = splat(T{0});
    }
    const T* a = tile.a.data;
    const T* b = tile.b;
    const int64_t aRowStep = tile.a.rowStep;
    const int64_t aColumnStep = tile.a.columnStep;
    const int64_t bRowStep = tile.bRowStep;
#pragma GCC unroll 4
    for (int64_t left = tile.depth; left > 0; --left, a += aColumnStep, b += bRowStep) {
        Packet<T> across[packets];
#pragma GCC unroll 4
        for (int column = 0; column < packets; ++column)
            across[column] = load(b + column * lanes<T>);
#pragma GCC unroll 6
        for (int row = 0; row < rows; ++row) {
            const Packet<T> factor = splat(a[row * aRowStep]);
#pragma GCC unroll 4
            for (int column = 0; column < packets; ++column)
                sums[row][column] = simd::pmadd(factor, across[column], sums[row][column]);
        }
    }
    T* const c = tile.c;
    const int64_t cRowStep = tile.cRowStep;
    const bool accumulate = tile.accumulate;
#pragma GCC unroll 6
    for (int row = 0; row < rows; ++row) {
#pragma GCC unroll 4
        for (int column = 0; column < packets; ++column) {
            T* to = c + row * cRowStep + column * lanes<T>;
            simd::pstoreu(to, accumulate ? simd::padd(load(to), sums[row][column]) : sums[row][column]);
        }
    }
}

template <typename T, int... index>
auto tileKernel(int64_t rows, int64_t packets, std::integer_sequence<int, index...>) {
    static constexpr void (*kernels[])(const Tile<T>&) = {
        multiplyTile<T, index / tilePackets + 1, index % tilePackets + 1>...};
    return kernels[(rows - 1) * tilePackets + packets - 1];
}

template <typename T>
void multiplyTile(Tile<T> tile, int64_t rows, int64_t width) {
    const auto kernel = tileKernel<T>(rows, (width + lanes<T> - 1) / lanes<T>,
                                      std::make_integer_sequence<int, tileRows * tilePackets>());
    if (width % lanes<T> == 0)
        return kernel(tile);
    T padded[tileRows * panelWidth<T>];
    kernel({tile.depth, tile.a, tile.b, tile.bRowStep, padded, panelWidth<T>, false});
    for (int64_t row = 0; row < rows; ++row) {
        T* to = tile.c + row * tile.cRowStep;
        for (int64_t column = 0; column < width; ++column)
            to[column] = padded[row * panelWidth<T> + column] + (tile.accumulate ? to[column] : T{0});
    }
}

/// Copies depth x width elements of b into rows of panelWidth, padded with zeros.
template <typename T>
void packPanel(MatrixView<T> b, int64_t depth, int64_t width, T* panel) {
    if (width < panelWidth<T>)
        std::fill_n(panel, depth * panelWidth<T>, T{0});
    if (b.columnStep != 1)
        return transposeLoop(b.data, b.columnStep, panel, panelWidth<T>, width, depth);
    for (int64_t row = 0; row < depth; ++row, panel += panelWidth<T>) {
        const T* from = b.data + row * b.rowStep;
        int64_t column = 0;
        for (; column + lanes<T> <= width; column += lanes<T>)
            simd::pstoreu(panel + column, load(from + column));
        for (; column < width; ++column)
            panel[column] = from[column];
    }
}

/// Packs whole panels row by row, which reads b in the order that it lies in memory.
template <typename T>
void packBlock(MatrixView<T> b, int64_t depth, int64_t width, T* block) {
    const int64_t whole = b.columnStep == 1 ? width - width % panelWidth<T> : 0;
    for (int64_t row = 0; whole > 0 && row < depth; ++row) {
        for (int64_t column = 0; column < whole; column += panelWidth<T>) {
#pragma GCC unroll 4
            for (int lane = 0; lane < panelWidth<T>; lane += lanes<T>)
                simd::pstoreu(block + column * depth + row * panelWidth<T> + lane,
                              load(b.data + row * b.rowStep + column + lane));
        }
    }
    for (int64_t column = whole; column < width; column += panelWidth<T>)
        packPanel(b.from(0, column), depth, std::min<int64_t>(panelWidth<T>, width - column), block + column * depth);
}

/// Static, because GCC exports the guard of a thread_local in any other template, and modules would then share it.
template <typename T>
static T* packingSpace() {
    struct alignas(64) Space {
        T values[blockDepth * blockWidth<T>];
    };
    thread_local const std::unique_ptr<Space> space(new Space);
    return space->values;
}

template <typename T>
void finishRows(const Product<T>& p, int64_t row, int64_t rows, int64_t column, int64_t width) {
    const auto add = [](auto a, auto b) { return simd::padd(a, b); };
    for (int64_t i = row; (p.bias || p.activation) && i < row + rows; ++i) {
        T* c = p.c + i * p.cRowStep + column;
        if (p.bias)
            binaryLoop<T, decltype(add)>(c, c, p.bias + column, width, Repeated::Neither);
        if (p.activation)
            p.activation(c, c, nullptr, width, Repeated::Neither);
    }
}

template <typename T>
void multiplyBlock(const Product<T>& p, int64_t column, int64_t width, int64_t level, int64_t depth) {
    const MatrixView<T> b = p.b.from(level, column);
    // Packing pays only if the block is read several times and does not already sit in the L1 cache.
    const bool small = p.m <= tileRows || depth * b.rowStep * static_cast<int64_t>(sizeof(T)) <= 20480;
    // A last panel that ends within a packet is always packed, since reading it in place would overrun b.
    const int64_t whole = width % lanes<T> == 0 ? width : width - width % panelWidth<T>;
    const int64_t inPlace = small && b.columnStep == 1 ? whole : 0;
    T* block = inPlace < width ? packingSpace<T>() : nullptr;
    if (block)
        packBlock(b.from(0, inPlace), depth, width - inPlace, block);

    T strip[tileRows * blockDepth];
    for (int64_t row = 0; row < p.m;) {
        // Two strips of four beat six and two, which cannot keep the multipliers busy.
        const int64_t left = p.m - row;
        const int64_t rows =
            left > tileRows && left < tileRows + 4 ? (left + 1) / 2 : std::min<int64_t>(left, tileRows);
        MatrixView<T> a = p.a.from(row, level);
        // The columns of a transposed a are far apart, and would evict each other between panels.
        if (a.columnStep != 1 && rows == tileRows && width > 2 * panelWidth<T>) {
            for (int64_t i = 0; i < depth; ++i)
                std::memcpy(strip + i * tileRows, a.data + i * a.columnStep, tileRows * sizeof(T));
            a = {strip, 1, tileRows};
        }
        for (int64_t offset = 0; offset < width; offset += panelWidth<T>) {
            const Tile<T> tile{depth,
                               a,
                               offset < inPlace ? b.data + offset : block + (offset - inPlace) * depth,
                               offset < inPlace ? b.rowStep : panelWidth<T>,
                               p.c + row * p.cRowStep + column + offset,
                               p.cRowStep,
                               p.accumulate || level > 0};
            multiplyTile(tile, rows, std::min<int64_t>(panelWidth<T>, width - offset));
        }
        if (level + depth == p.k)
            finishRows(p, row, rows, column, width);
        row += rows;
    }
}

template <typename T>
T dot(const T* a, const T* b, int64_t n) {
    Packet<T> sums[2] = {splat(T{0}), splat(T{0})};
    int64_t i = 0;
    for (; i + 2 * lanes<T> <= n; i += 2 * lanes<T>) {
        sums[0] = simd::pmadd(load(a + i), load(b + i), sums[0]);
        sums[1] = simd::pmadd(load(a + i + lanes<T>), load(b + i + lanes<T>), sums[1]);
    }
    T sum = simd::predux(simd::padd(sums[0], sums[1]));
    for (; i < n; ++i)
        sum += a[i] * b[i];
    return sum;
}

template <typename T>
void productLoop(const Product<T>& p) {
    // A matrix times a vector reads each element once, so there is nothing to gain from packing.
    const bool byDots = p.a.columnStep == 1 && p.b.rowStep == 1 && (p.n == 1 || p.m == 1);
    if (byDots || p.k == 0) {
        for (int64_t row = 0; row < p.m; ++row) {
            for (int64_t column = 0; column < p.n; ++column) {
                T& c = p.c[row * p.cRowStep + column];
                c = dot(p.a.from(row, 0).data, p.b.from(0, column).data, p.k) + (p.accumulate ? c : T{0});
            }
        }
        return finishRows(p, 0, p.m, 0, p.n);
    }
    const int64_t levels = (p.k + blockDepth - 1) / blockDepth;
    const int64_t depth = levels == 1 ? p.k : (p.k + levels - 1) / levels;
    for (int64_t column = 0; column < p.n; column += blockWidth<T>) {
        for (int64_t level = 0; level < p.k; level += depth)
            multiplyBlock(p, column, std::min(blockWidth<T>, p.n - column), level, std::min(depth, p.k - level));
    }
}

} // namespace tfscope::cpu::isa
