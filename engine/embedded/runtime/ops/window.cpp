#include "runtime/ops/window.h"

#include "runtime/ops/shape_rules.h"

#include <algorithm>

namespace tfscope::runtime::ops {
namespace {

WindowAxis slideAlong(const OpContext& c, int axis, int64_t input, int64_t taps, int64_t stride, int64_t dilation) {
    const std::string& padding = c.attr("padding").string();
    int64_t before = 0;
    int64_t after = 0;
    if (padding == "EXPLICIT" && c.op().findAttr("explicit_paddings")) {
        const std::vector<int64_t>& amounts = c.attr("explicit_paddings").integers();
        if (amounts.size() != 8 || std::ranges::min(amounts) < 0 ||
            (amounts[0] | amounts[1] | amounts[6] | amounts[7]) != 0)
            fail("explicit padding has 8 amounts, none negative, and 0 for the batch and the channels");
        before = amounts[2 * axis];
        after = amounts[2 * axis + 1];
    } else if (padding != "SAME" && padding != "VALID") {
        fail("the padding must be SAME or VALID, not {}", padding);
    }
    if (taps == 0)
        fail("a window cannot be empty");

    WindowAxis result{input, taps, stride, dilation, before, kUnknownDim};
    const int64_t span = taps == kUnknownDim ? kUnknownDim : addDims(multiplyDims(taps - 1, dilation), 1);
    if (input != kUnknownDim && padding == "SAME") {
        result.output = input / stride + (input % stride != 0);
        result.before = std::max<int64_t>((result.output - 1) * stride - input + span, 0) / 2;
    } else if (input != kUnknownDim && span != kUnknownDim) {
        const int64_t padded = addDims(addDims(input, before), after);
        if (padded - span < -stride)
            fail("a window of size {} does not fit an axis of size {}", span, padded);
        result.output = padded < span ? 0 : (padded - span) / stride + 1;
    }
    return result;
}

} // namespace

std::pair<int64_t, int64_t> spatialEntries(const OpContext& context, std::string_view attr) {
    const std::vector<int64_t>& entries = context.attr(attr).integers();
    if (entries.size() != 4 || std::ranges::min(entries) < 1 || std::ranges::max(entries) > INT32_MAX)
        fail("{} must have 4 positive entries", attr);
    if (entries[0] != 1 || entries[3] != 1)
        fail(ErrorCode::Unimplemented, "{} must be 1 for the batch and the channels", attr);
    return {entries[1], entries[2]};
}

Window::Window(const OpContext& context, const Shape& images, int64_t height, int64_t width) {
    if (context.attr("data_format").string() != "NHWC")
        fail(ErrorCode::Unimplemented, "the kernel takes images in NHWC format only");
    const Shape shape = withRank(images, 4, "the images");
    const auto strides = spatialEntries(context, "strides");
    const auto dilations =
        context.op().findAttr("dilations") ? spatialEntries(context, "dilations") : std::pair<int64_t, int64_t>(1, 1);
    batch = shape[0];
    channels = shape[3];
    rows = slideAlong(context, 1, shape[1], height, strides.first, dilations.first);
    columns = slideAlong(context, 2, shape[2], width, strides.second, dilations.second);
}

OpBuilder defineWindowedOp(std::string_view signature) {
    return defineOp(signature)
        .types("T", kFloatTypes)
        .attr("strides", AttrKind::Ints)
        .attr("padding", AttrKind::String)
        .attr("data_format", "NHWC");
}

Attrs windowAttrsFor(std::string_view op, const OpContext& context) {
    Attrs attrs;
    for (const Attr& attr : context.attrs()) {
        if (opNamed(op).findAttr(attr.name))
            attrs.set(attr.name, attr.value);
    }
    return attrs;
}

} // namespace tfscope::runtime::ops
