#include "runtime/cpu/gemm.h"

#include "runtime/cpu/thread_pool.h"

#include <algorithm>

namespace tfscope::cpu {
namespace {

int64_t partsOf(int64_t total, int64_t length) {
    return (total + length - 1) / length;
}

} // namespace

template <typename T>
void gemm(const Product<T>& product) {
    const auto run = loopsOf<T>().gemm;
    const int64_t cost = productCost(product.m, product.n, product.k);
    if (cost < parallelCost || threadCount() == 1)
        return run(product);

    // Each tile packs its own columns of b, so cutting columns is free and cutting rows repeats that work. Big
    // products get more tiles than threads, so that a slow core holds up less.
    const int64_t perThread = std::clamp<int64_t>(cost / (threadCount() * 16 * parallelCost), 1, 4);
    const int64_t wanted = std::min(threadCount() * perThread, 2 * cost / parallelCost);
    int64_t rowParts = 1;
    int64_t columnParts = 1;
    while (rowParts * columnParts < wanted) {
        const int64_t width = product.n / columnParts;
        if (width >= 240 || (width >= 32 && 2 * width > product.m / rowParts))
            columnParts *= 2;
        else
            rowParts *= 2;
    }
    const int64_t rows = partsOf(partsOf(product.m, rowParts), 6) * 6;
    const int64_t columns = partsOf(partsOf(product.n, columnParts), 16) * 16;
    const int64_t across = partsOf(product.n, columns);

    runTasks(partsOf(product.m, rows) * across, [&](int64_t index) {
        const int64_t row = index / across * rows;
        const int64_t column = index % across * columns;
        Product<T> tile = product;
        tile.m = std::min(rows, product.m - row);
        tile.n = std::min(columns, product.n - column);
        tile.a = product.a.from(row, 0);
        tile.b = product.b.from(0, column);
        tile.c += row * product.cRowStep + column;
        if (tile.bias)
            tile.bias += column;
        run(tile);
    });
}

template void gemm(const Product<float>&);
template void gemm(const Product<double>&);

} // namespace tfscope::cpu
