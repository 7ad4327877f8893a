#pragma once

#include "runtime/core/op_context.h"

namespace tfscope::runtime::ops {

/// How a window slides along one axis of an image. Sizes may be unknown in a shape rule.
struct WindowAxis {
    int64_t input;
    int64_t taps;
    int64_t stride;
    int64_t dilation;
    int64_t before; ///< Padding.
    int64_t output;

    /// Where a tap of the window at an output position falls in the input. It may fall outside.
    int64_t source(int64_t position, int64_t tap) const { return position * stride - before + tap * dilation; }
    bool contains(int64_t index) const { return index >= 0 && index < input; }
};

/// The geometry of a convolution or pooling over images of shape [batch, height, width, channels].
struct Window {
    /// Reads the op's strides, padding and dilations, and throws if they or the shapes are invalid.
    Window(const OpContext& context, const Shape& images, int64_t height, int64_t width);

    Shape outputShape(int64_t outputChannels) const { return {batch, rows.output, columns.output, outputChannels}; }

    int64_t batch;
    int64_t channels;
    WindowAxis rows;
    WindowAxis columns;
};

/// The height and width entries of an attribute such as strides, whose batch and channel entries must be 1.
std::pair<int64_t, int64_t> spatialEntries(const OpContext& context, std::string_view attr);

/// Declares the attributes that all windowed ops have.
OpBuilder defineWindowedOp(std::string_view signature);
/// Those of this op's attributes that another windowed op also has.
Attrs windowAttrsFor(std::string_view op, const OpContext& context);

} // namespace tfscope::runtime::ops
