#include "analysis/steps/flops.h"

#include "graph.pb.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

namespace tfscope::analysis {
namespace {

const proto::AttrValue& attributeOf(const proto::NodeDef& node, const std::string& name) {
    const auto found = node.attr().find(name);
    return found == node.attr().end() ? proto::AttrValue::default_instance() : found->second;
}

double matrixMultiplyAdds(const proto::NodeDef& node, const Sizes& left, const Sizes& right) {
    if (left.size() < 2 || right.size() < 2)
        return 0;
    const bool flipped = attributeOf(node, "transpose_b").b() || attributeOf(node, "adj_y").b();
    double count = elementsOf({left.end()[-2], left.end()[-1], right.end()[flipped ? -2 : -1]});
    for (int64_t axis = 3; axis <= std::max(std::ssize(left), std::ssize(right)); ++axis) {
        const auto sizeIn = [&](const Sizes& sizes) { return axis <= std::ssize(sizes) ? sizes.end()[-axis] : 1; };
        count *= static_cast<double>(std::max(sizeIn(left), sizeIn(right)));
    }
    return count;
}

double einsumMultiplyAdds(std::string_view equation, const std::vector<Sizes>& inputs) {
    // An axis of the ellipsis goes by its distance from the ellipsis's end, which no letter has.
    std::map<int64_t, int64_t> sizes;
    equation = equation.substr(0, equation.find("->"));
    for (const Sizes& input : inputs) {
        const std::string_view labels = equation.substr(0, equation.find(','));
        equation.remove_prefix(std::min(labels.size() + 1, equation.size()));
        const size_t dots = labels.find("...");
        const size_t before = std::min(dots, labels.size());
        const size_t after = dots == std::string_view::npos ? 0 : labels.size() - dots - 3;
        if (input.size() < before + after)
            return 0;
        for (size_t axis = 0; axis < input.size(); ++axis) {
            const size_t fromEnd = input.size() - axis;
            const int64_t label = axis < before      ? labels[axis]
                                  : fromEnd <= after ? labels[labels.size() - fromEnd]
                                                     : -static_cast<int64_t>(fromEnd - after);
            sizes[label] = std::max(sizes[label], input[axis]);
        }
    }
    double count = 1;
    for (const auto& [label, size] : sizes)
        count *= static_cast<double>(size);
    return count;
}

size_t channelAxisOf(const proto::NodeDef& node, size_t rank) {
    return attributeOf(node, "data_format").s().starts_with("NC") ? 1 : rank - 1;
}

/// Each place of the output takes the whole filter once, also when the convolution is grouped or depthwise.
double convolutionMultiplyAdds(const proto::NodeDef& node, const Sizes& input, const Sizes& filter, Sizes output) {
    if (input.size() < 3 || filter.size() != input.size())
        return 0;
    output.resize(input.size(), -1);
    const size_t channels = channelAxisOf(node, input.size());
    const auto listed = [&](const std::string& name, size_t axis) -> int64_t {
        const auto& values = attributeOf(node, name).list().i();
        return static_cast<int>(axis) < values.size() ? std::max<int64_t>(1, values[static_cast<int>(axis)]) : 1;
    };
    double places = static_cast<double>(input[0]);
    for (size_t axis = 1, spatial = 0; axis < input.size(); ++axis) {
        if (axis == channels)
            continue;
        const int64_t reach = (filter[spatial++] - 1) * listed("dilations", axis);
        const int64_t starts = input[axis] - (attributeOf(node, "padding").s() == "VALID" ? reach : 0);
        places *= output[axis] >= 0
                      ? static_cast<double>(output[axis])
                      : std::ceil(static_cast<double>(starts) / static_cast<double>(listed("strides", axis)));
    }
    return places * elementsOf(filter);
}

} // namespace

double elementsOf(const Sizes& sizes) {
    double count = 1;
    for (const int64_t size : sizes)
        count *= static_cast<double>(std::max<int64_t>(size, 0));
    return count;
}

std::string shapeText(const Sizes& sizes) {
    if (sizes == Sizes{-1})
        return {};
    std::vector<std::string> parts;
    for (const int64_t size : sizes)
        parts.push_back(size < 0 ? "None" : std::to_string(size));
    return fmt::format("({}{})", fmt::join(parts, ", "), sizes.size() == 1 ? "," : "");
}

bool isProduct(std::string_view op) {
    return op == "MatMul" || op.starts_with("BatchMatMul") || op == "Einsum" || op == "Conv2D" || op == "Conv3D" ||
           op == "DepthwiseConv2dNative" || op == "Conv2DBackpropInput" || op == "Conv3DBackpropInputV2";
}

std::optional<double> countFlops(const proto::NodeDef& node, const std::vector<Sizes>& inputs, const Sizes& output) {
    const std::string& op = node.op();
    if (op == "Einsum" && inputs.size() < 2)
        return 0;
    const bool isTransposed = op.find("BackpropInput") != std::string::npos;
    const auto isOpen = [](const Sizes& sizes) { return std::ranges::count(sizes, -1) > 0; };
    if (inputs.size() < (isTransposed ? 3U : 2U) || std::ranges::any_of(inputs, isOpen))
        return std::nullopt;
    if (isTransposed) {
        Sizes places = inputs[2];
        if (places.size() < 3)
            return std::nullopt;
        places[channelAxisOf(node, places.size())] = 1;
        return 2 * elementsOf(places) * elementsOf(inputs[1]);
    }
    if (op == "Einsum")
        return 2 * einsumMultiplyAdds(attributeOf(node, "equation").s(), inputs);
    if (op.find("MatMul") != std::string::npos)
        return 2 * matrixMultiplyAdds(node, inputs[0], inputs[1]);
    return 2 * convolutionMultiplyAdds(node, inputs[0], inputs[1], output);
}

std::vector<Sizes> parseProfiledShapes(std::string_view text) {
    std::vector<Sizes> shapes;
    for (size_t at = text.find('['); at != std::string_view::npos; at = text.find('[', at + 1)) {
        Sizes& sizes = shapes.emplace_back();
        const char* end = text.data() + text.size();
        int64_t size = 0;
        for (const char* next = text.data() + at; next < end && (*next == '[' || *next == ',');) {
            const auto [after, fault] = std::from_chars(next + 1, end, size);
            if (fault != std::errc())
                break;
            sizes.push_back(size);
            next = after;
        }
    }
    return shapes;
}

} // namespace tfscope::analysis
