#include "analysis/fixes/tensor_parameters.h"

#include <algorithm>
#include <sstream>

namespace tfscope::analysis {
namespace {

struct TensorParameters {
    std::string_view functions; ///< Without `math.`, `nn.` or `linalg.`.
    std::string_view names;     ///< In order, with `-` for one that must stay a Python value.
};

constexpr TensorParameters tensorParameters[] = {
    {"cast abs negative sign square sqrt rsqrt exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh sigmoid "
     "floor ceil round reciprocal erf lgamma logical_not cumsum",
     "x"},
    {"add subtract multiply divide truediv floordiv floormod mod pow maximum minimum squared_difference divide_no_nan "
     "multiply_no_nan equal not_equal less less_equal greater greater_equal logical_and logical_or",
     "x y"},
    {"reduce_sum reduce_mean reduce_max reduce_min reduce_prod reduce_any reduce_all reduce_logsumexp", "input_tensor"},
    {"convert_to_tensor constant", "value"},
    {"identity expand_dims squeeze argmax argmin as_string", "input"},
    {"relu softplus", "features"},
    {"softmax log_softmax", "logits"},
    {"matmul matvec", "a b"},
    {"scalar_mul", "scalar x"},
    {"clip_by_value", "t clip_value_min clip_value_max"},
    {"clip_by_norm", "t clip_norm"},
    {"clip_by_global_norm", "- clip_norm"},
    {"where", "condition x y"},
    {"cond", "pred"},
    {"reshape", "tensor shape"},
    {"fill", "dims value"},
    {"tile", "input multiples"},
    {"roll", "input shift"},
    {"range", "start limit delta"},
    {"linspace", "start stop"},
    {"gather gather_nd", "params indices"},
    {"embedding_lookup", "- ids"},
    {"one_hot", "indices"},
    {"top_k", "input k"},
    {"stack", "values"},
    {"random.normal random.truncated_normal", "- mean stddev"},
    {"random.stateless_normal", "- seed mean stddev"},
    {"random.stateless_uniform", "- seed"},
    {"strings.length strings.lower strings.upper strings.strip strings.to_hash_bucket_fast strings.to_number "
     "strings.as_string",
     "input"},
    {"io.read_file", "filename"},
};

std::string withoutFamily(std::string name) {
    for (const std::string_view family : {"math.", "nn.", "linalg.", "dtypes."}) {
        if (name.starts_with(family))
            name.erase(0, family.size());
    }
    return name;
}

const TensorParameters* parametersOfFunction(const std::string& name) {
    const auto* row = std::ranges::find_if(tensorParameters,
                                           [&](const TensorParameters& each) { return isAmong(name, each.functions); });
    return row == std::end(tensorParameters) ? nullptr : row;
}

} // namespace

bool takesTensor(const Syntax& call, const Syntax& argument) {
    const std::string function = withoutFamily(tensorflowName(call.child("func")));
    const TensorParameters* row = parametersOfFunction(function);
    // Along any other axis, `tf.stack` needs a Python list.
    if (!row || call.unpacksArguments() || (function == "stack" && call.argument(1, "axis")))
        return false;
    std::istringstream names{std::string(row->names)};
    size_t position = 0;
    for (std::string name; names >> name; ++position) {
        if (name != "-" && &call.argument(position, name) == &argument)
            return true;
    }
    return false;
}

bool givesTensor(const Syntax& call) {
    const std::string function = withoutFamily(tensorflowName(call.child("func")));
    return !isAmong(function, "cond top_k clip_by_global_norm") &&
           (parametersOfFunction(function) ||
            isAmong(function,
                    "Variable zeros ones zeros_like ones_like eye shape size concat transpose einsum tensordot "
                    "norm pad random.uniform stop_gradient l2_loss add_n dropout"));
}

} // namespace tfscope::analysis
