// Diagonals and bands of matrices.

#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_moves.h"
#include "runtime/ops/value_math.h"

#include <algorithm>

namespace tfscope::runtime::ops {
namespace {

/// Diagonals `low` to `high`, where 0 is the main one and positive ones lie above it. Several are stored as the rows
/// of a matrix, from the highest, and the shorter ones are padded on the side that `align` does not name.
struct Band {
    explicit Band(const Tensor& k) {
        if (k.rank() > 1 || k.size() < 1 || k.size() > 2 || k.integerAt(0) > k.integerAt(k.size() - 1))
            fail("k must be one diagonal, or the lowest and the highest of a band");
        low = k.integerAt(0);
        high = k.integerAt(k.size() - 1);
    }

    int packedRank() const { return low == high ? 1 : 2; }

    Shape packedShape(const Shape& matrices) const {
        const int64_t rows = withRankAtLeast(matrices, 2).dim(-2);
        const int64_t columns = matrices.dim(-1);
        int64_t longest = kUnknownDim;
        if (rows != kUnknownDim && columns != kUnknownDim) {
            for (const int64_t k : {low, high}) {
                if (k != 0 && (k <= -rows || k >= columns))
                    fail("matrices of shape {} have no diagonal {}", matrices, k);
            }
            longest = std::min(rows + std::min<int64_t>(high, 0), columns - std::max<int64_t>(low, 0));
        }
        return matrices.slice(0, -2) + (low == high ? Shape{longest} : Shape{high - low + 1, longest});
    }

    /// Calls copy(in the matrices, in the packed form, sizes) for each diagonal.
    template <class Copy>
    void forEachDiagonal(const OpContext& c, const Tensor& matrices, const Copy& copy) const {
        const int64_t rows = matrices.dim(-2);
        const int64_t columns = matrices.dim(-1);
        const int64_t longest = packedShape(matrices.shape()).dim(-1);
        const std::string& align = c.attr("align").string();
        for (int64_t k = low; k <= high && matrices.size() > 0; ++k) {
            const int64_t length = std::min(rows + std::min<int64_t>(k, 0), columns - std::max<int64_t>(k, 0));
            const bool left = (k >= 0 && align.starts_with("LEFT")) || (k <= 0 && align.ends_with("LEFT"));
            copy(Layout{k >= 0 ? k : -k * columns, {rows * columns, columns + 1}},
                 Layout{(high - k) * longest + (left ? 0 : longest - length), {(high - low + 1) * longest, 1}},
                 Shape{matrices.size() / (rows * columns), length});
        }
    }

    int64_t low;
    int64_t high;
};

void writeBand(KernelContext& c, Tensor matrices, const Tensor& packed, const Band& band) {
    mergeShapes(packed.shape(), band.packedShape(matrices.shape()));
    matrices = writable(std::move(matrices));
    band.forEachDiagonal(c, matrices, [&](const Layout& full, const Layout& compact, const Shape& sizes) {
        copyStrided(matrices, full, packed, compact, sizes);
    });
    c.set(0, std::move(matrices));
}

void diagonalMatrixShape(ShapeContext& c) {
    withRank(c.shape(4), 0, "the padding value");
    const Tensor k = c.constant(1);
    if (!k || !c.shape(0).hasRank())
        return;
    const Band band(k);
    const int64_t length = withRankAtLeast(c.shape(0), band.packedRank(), "the diagonals").dim(-1);
    const Shape batch = c.shape(0).slice(0, -band.packedRank());
    const std::optional<int64_t> rows = knownInteger(c, 2);
    const std::optional<int64_t> columns = knownInteger(c, 3);
    if (!rows || !columns || length == kUnknownDim)
        return c.set(0, batch + Shape{rows.value_or(kUnknownDim), columns.value_or(kUnknownDim)});

    const int64_t fewestRows = length - std::min<int64_t>(band.high, 0);
    const int64_t fewestColumns = length + std::max<int64_t>(band.low, 0);
    const int64_t side = std::max(fewestRows, fewestColumns);
    const bool square = *rows == -1 && *columns == -1;
    const Shape matrix{square        ? side
                       : *rows == -1 ? fewestRows
                                     : *rows,
                       square           ? side
                       : *columns == -1 ? fewestColumns
                                        : *columns};
    if (matrix[0] < fewestRows || matrix[1] < fewestColumns || (matrix[0] != fewestRows && matrix[1] != fewestColumns))
        fail("diagonals of length {} do not fit a matrix of shape {}", length, matrix);
    c.set(0, batch + matrix);
}

void bandPartKernel(KernelContext& c) {
    const Tensor& x = c.input(0);
    Tensor result = Tensor::zeros(x.dtype(), c.inferredShape(0));
    const int64_t rows = x.dim(-2);
    const int64_t columns = x.dim(-1);
    const int64_t below = c.input(1).integerAt();
    const int64_t above = c.input(2).integerAt();
    if (below > rows || above > columns)
        fail("a band of {} below and {} above the diagonal is wider than shape {}", below, above, x.shape());
    for (int64_t line = 0; x.size() > 0 && line < x.size() / columns; ++line) {
        const int64_t row = line % rows;
        const int64_t first = below < 0 ? 0 : std::max<int64_t>(row - below, 0);
        const int64_t last = above < 0 ? columns : std::min(row + above + 1, columns);
        if (first < last)
            copyElements(result, line * columns + first, x, line * columns + first, last - first);
    }
    c.set(0, std::move(result));
}

Value bandOf(const GradientContext& c, const Value& matrices, const Value& k) {
    return apply("MatrixDiagPartV3", {matrices, k, scalarOf(matrices.dtype(), 0)}, {{"align", c.attr("align")}});
}

Value withBand(const GradientContext& c, const Value& matrices, const Value& packed, const Value& k) {
    return apply("MatrixSetDiagV3", {matrices, packed, k}, {{"align", c.attr("align")}});
}

void defineDiagonalOps() {
    defineOp("MatrixDiagV3(diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T) -> (output: T)")
        .attr("align", "RIGHT_LEFT")
        .shape(diagonalMatrixShape)
        .kernel([](KernelContext& c) {
            writeBand(c, broadcasted(c.input(4), c.inferredShape(0)), c.input(0), Band(c.input(1)));
        })
        .gradient([](GradientContext& c) { c.set(0, bandOf(c, c.upstream(), c.input(1))); });
    defineOp("MatrixSetDiagV3(input: T, diagonal: T, k: int32) -> (output: T)")
        .attr("align", "RIGHT_LEFT")
        .shape([](ShapeContext& c) {
            if (const Tensor k = c.constant(2))
                mergeShapes(c.shape(1), Band(k).packedShape(c.shape(0)));
            c.set(0, c.shape(0));
        })
        .kernel([](KernelContext& c) { writeBand(c, c.take(0), c.input(1), Band(c.input(2))); })
        .gradient([](GradientContext& c) {
            c.set(0, withBand(c, c.upstream(), zerosLike(c.input(1)), c.input(2)));
            c.set(1, bandOf(c, c.upstream(), c.input(2)));
        });
    defineOp("MatrixDiagPartV3(input: T, k: int32, padding_value: T) -> (diagonal: T)")
        .attr("align", "RIGHT_LEFT")
        .shape([](ShapeContext& c) {
            withRank(c.shape(2), 0, "the padding value");
            if (const Tensor k = c.constant(1))
                c.set(0, Band(k).packedShape(c.shape(0)));
        })
        .kernel([](KernelContext& c) {
            Tensor packed = writable(broadcasted(c.input(2), c.inferredShape(0)));
            Band(c.input(1))
                .forEachDiagonal(c, c.input(0), [&](const Layout& full, const Layout& compact, const Shape& sizes) {
                    copyStrided(packed, compact, c.input(0), full, sizes);
                });
            c.set(0, std::move(packed));
        })
        .gradient([](GradientContext& c) { c.set(0, withBand(c, zerosLike(c.input(0)), c.upstream(), c.input(1))); });
    defineOp("MatrixBandPart(input: T, num_lower: Tindex, num_upper: Tindex) -> (band: T)")
        .types("Tindex", kIndexTypes, DType::Int64)
        .shape(shapeOfFirstInput)
        .kernel(bandPartKernel)
        .gradient([](GradientContext& c) {
            c.set(0, apply("MatrixBandPart", {c.upstream(), c.input(1), c.input(2)}));
        });
}

const OpGroup kDiagonalOps(defineDiagonalOps);

} // namespace
} // namespace tfscope::runtime::ops
