// Printing and checking.

#include "runtime/ops/shape_rules.h"
#include "runtime/ops/tensor_math.h"
#include "runtime/ops/tensor_text.h"
#include "runtime/ops/value_math.h"

#include <cmath>
#include <cstdio>
#include <ctime>

namespace tfscope::runtime::ops {
namespace {

std::vector<std::string_view> textBetweenPlaceholders(const OpContext& c) {
    std::string_view text = c.attr("template").string();
    const std::string& placeholder = c.attr("placeholder").string();
    std::vector<std::string_view> pieces;
    for (size_t at = 0; !placeholder.empty() && (at = text.find(placeholder)) != std::string_view::npos;) {
        pieces.push_back(text.substr(0, at));
        text.remove_prefix(at + placeholder.size());
    }
    if (std::ssize(pieces) != c.inputCount())
        fail("the template has {} placeholders for {} tensors", pieces.size(), c.inputCount());
    pieces.push_back(text);
    return pieces;
}

void formatKernel(KernelContext& c) {
    const std::vector<std::string_view> pieces = textBetweenPlaceholders(c);
    std::string text(pieces[0]);
    for (int input = 0; input < c.inputCount(); ++input)
        text.append(summaryOf(c.input(input), c.attr("summarize").integer())).append(pieces[input + 1]);
    c.set(0, Tensor::scalar(std::move(text)));
}

void printKernel(KernelContext& c) {
    withRank(c.input(0).shape(), 0, "the text");
    const std::string text = *c.input(0).data<std::string>() + c.attr("end").string();
    const std::string& stream = c.attr("output_stream").string();
    constexpr std::string_view filePrefix = "file://";
    const bool toFile = stream.starts_with(filePrefix);
    std::FILE* out = toFile               ? std::fopen(stream.c_str() + filePrefix.size(), "a")
                     : stream == "stdout" ? stdout
                                          : stderr;
    if (!out)
        fail(ErrorCode::NotFound, "{} cannot be opened for writing", stream);
    std::fwrite(text.data(), 1, text.size(), out);
    (toFile ? std::fclose : std::fflush)(out);
}

void assertKernel(KernelContext& c) {
    if (c.input(0).size() != 1 || c.input(0).rank() > 1)
        fail("the condition must be a scalar, but its shape is {}", c.input(0).shape());
    if (*c.input(0).data<bool>())
        return;
    std::string message = "an assertion does not hold:";
    for (int input = 1; input < c.inputCount(); ++input) {
        const Tensor& datum = c.input(input);
        const bool isText = datum.dtype() == DType::String && datum.rank() == 0;
        message.append(" ").append(isText ? *datum.data<std::string>()
                                          : summaryOf(datum, c.attr("summarize").integer()));
    }
    fail("{}", message);
}

void checkNumericsKernel(KernelContext& c) {
    const Tensor x = widened(c.input(0));
    visitFloat(x.dtype(), [&]<class T>(T) {
        for (int64_t i = 0; i < x.size(); ++i) {
            if (!std::isfinite(x.data<T>()[i]))
                fail("{}: element {} is {}", c.attr("message").string(), i, std::isnan(x.data<T>()[i]) ? "NaN" : "Inf");
        }
    });
    c.set(0, c.input(0));
}

void defineDebugOps() {
    defineOp("StringFormat(inputs: list(T)) -> (output: string)")
        .attr("template", "%s")
        .attr("placeholder", "%s")
        .attr("summarize", 3)
        .shape([](ShapeContext& c) {
            textBetweenPlaceholders(c);
            c.set(0, Shape());
        })
        .kernel(formatKernel)
        .noGradient();
    defineOp("PrintV2(input: string) -> ()")
        .attr("output_stream", "stderr")
        .attr("end", "\n")
        .effect(Effect::Writes)
        .kernel(printKernel)
        .noGradient();
    defineOp("Assert(condition: bool, data: list(T)) -> ()")
        .attr("summarize", 3)
        .effect(Effect::Writes)
        .kernel(assertKernel)
        .noGradient();
    defineOp("CheckNumerics(tensor: T) -> (output: T)")
        .types("T", kFloatTypes)
        .attr("message", AttrKind::String)
        .effect(Effect::Writes)
        .shape(shapeOfFirstInput)
        .kernel(checkNumericsKernel)
        .gradient([](GradientContext& c) {
            const std::string message = fmt::format("the gradient of {}", c.attr("message").string());
            c.set(0, apply("CheckNumerics", {c.upstream()}, {{"message", message}}));
        });
    defineOp("Timestamp() -> (ts: float64)")
        .effect(Effect::Writes)
        .shape(scalarShape)
        .kernel([](KernelContext& c) {
            std::timespec now{};
            std::timespec_get(&now, TIME_UTC);
            c.set(0, Tensor::scalar(static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec)));
        })
        .noGradient();
}

const OpGroup kDebugOps(defineDebugOps);

} // namespace
} // namespace tfscope::runtime::ops
