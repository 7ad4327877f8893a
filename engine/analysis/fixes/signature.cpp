#include "analysis/fixes/signature.h"

#include "analysis/fixes/key_algebra.h"
#include "analysis/key_diff.h"
#include "analysis/outline.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::analysis {
namespace {

using session::KeyNode;
using Sightings = std::vector<const KeyNode*>; ///< One argument, or one part of it, in each key.

class SpecWriter {
public:
    explicit SpecWriter(std::string tf) : m_tf(std::move(tf)) {}

    const std::string& obstacle() const { return m_obstacle; }

    std::string write(const std::string& path, const Sightings& nodes) {
        const KeyNode& first = *nodes.front();
        const bool sameLayout = std::ranges::all_of(nodes, [&](const KeyNode* node) {
            return node->kind == first.kind &&
                   std::ranges::equal(node->items, first.items, {}, &KeyNode::step, &KeyNode::step);
        });
        if (!sameLayout || (first.items.empty() && first.kind != KeyNode::Kind::Dict))
            return writeTensor(path, nodes);
        if (first.kind == KeyNode::Kind::Record && !isNamedTuple(first))
            return refuse(fmt::format("`{}` is a `{}`, which needs a spec of its own", path, first.type));

        std::string items;
        for (size_t index = 0; index < first.items.size(); ++index) {
            const std::string& step = first.items[index].step;
            Sightings parts;
            for (const KeyNode* node : nodes)
                parts.push_back(&node->items[index]);
            items += index ? ", " : "";
            if (first.kind == KeyNode::Kind::Dict && step.size() > 2)
                items += step.substr(1, step.size() - 2) + ": ";
            items += write(path + step, parts);
        }
        switch (first.kind) {
        case KeyNode::Kind::Dict: return "{" + items + "}";
        case KeyNode::Kind::List: return "[" + items + "]";
        case KeyNode::Kind::Tuple: return "(" + items + (first.items.size() == 1 ? ",)" : ")");
        default: return first.type + "(" + items + ")";
        }
    }

private:
    static bool isNamedTuple(const KeyNode& record) {
        return record.text.empty() && !record.type.ends_with("Spec") && record.items.front().step.starts_with('.');
    }

    std::string writeTensor(const std::string& path, const Sightings& nodes) {
        std::optional<KeyNode> spec;
        bool dtypeIsFixed = false; // A Python number is converted to whatever the spec says, and a tensor is not.
        for (const KeyNode* node : nodes) {
            const std::optional<KeyNode> tensor = asTensor(*node);
            if (!tensor)
                return refuse(
                    fmt::format("`{}` is not always a tensor or a number: it is {}", path, describeNode(*node)));
            const bool isTensor = node->kind == KeyNode::Kind::Tensor;
            if (!spec)
                spec = tensor;
            if (tensor->dtype != spec->dtype) {
                if ((isTensor && dtypeIsFixed) || tensor->dtype == "string" || spec->dtype == "string")
                    return refuse(fmt::format("`{}` is both {} and {}", path, spec->dtype, tensor->dtype));
                if (isTensor || (!dtypeIsFixed && tensor->dtype == "float32"))
                    spec->dtype = tensor->dtype;
            }
            dtypeIsFixed |= isTensor;
            widenShapes(*spec, *tensor);
        }
        std::string sizes;
        for (const int64_t size : spec->shape.value_or(std::vector<int64_t>()))
            sizes += (sizes.empty() ? "" : ", ") + (size < 0 ? "None" : std::to_string(size));
        return fmt::format("{0}.TensorSpec({1}, {0}.{2})", m_tf, spec->shape ? "[" + sizes + "]" : "None", spec->dtype);
    }

    std::string refuse(std::string obstacle) {
        if (m_obstacle.empty())
            m_obstacle = std::move(obstacle);
        return {};
    }

    std::string m_tf;
    std::string m_obstacle;
};

/// Whether a parameter always had the default that the `def` gives it, so that a signature can leave it out.
bool keptItsDefault(const Outline::Scope* definition, const std::string& name, const Sightings& nodes) {
    if (!definition)
        return false;
    const auto parameter = std::ranges::find(definition->parameters, name, &Outline::Parameter::name);
    return parameter != definition->parameters.end() && std::ranges::all_of(nodes, [&](const KeyNode* node) {
               return node->kind == KeyNode::Kind::Literal && node->text == parameter->defaultValue;
           });
}

} // namespace

Signature narrowestSignature(const session::Run& run, const session::Function& function,
                             const std::vector<const session::Key*>& keys, const std::string& tf) {
    const std::vector<session::KeyParameter>& parameters = keys.front()->parameters;
    std::vector<Sightings> columns(parameters.size());
    for (const session::Key* key : keys) {
        if (!std::ranges::equal(key->parameters, parameters, {}, &session::KeyParameter::name,
                                &session::KeyParameter::name))
            return {.obstacle = "the calls pass different numbers of arguments"};
        for (size_t index = 0; index < columns.size(); ++index)
            columns[index].push_back(&key->parameters[index].type);
    }
    Outlines outlines(run);
    const Outline::Scope* definition = outlines.of(function.file).functionAt(function.line);
    while (!columns.empty() && keptItsDefault(definition, parameters[columns.size() - 1].name, columns.back()))
        columns.pop_back();

    SpecWriter writer(tf);
    std::string specs;
    for (size_t index = 0; index < columns.size(); ++index) {
        const session::KeyParameter& parameter = parameters[index];
        if (parameter.passing == "keyword_only" || parameter.passing == "var_keyword")
            return {.obstacle = fmt::format("`{}` can only be passed by keyword", parameter.name)};
        specs += (index ? ", " : "") + writer.write(parameter.name, columns[index]);
    }
    return writer.obstacle().empty() ? Signature{"[" + specs + "]"} : Signature{.obstacle = writer.obstacle()};
}

} // namespace tfscope::analysis
