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
    SpecWriter(const Syntax& definition, const Conversions& conversions, Speller spell)
        : m_definition(definition), m_conversions(conversions), m_spell(std::move(spell)) {}

    const std::string& obstacle() const { return m_obstacle; }

    const std::set<std::string>& converted() const { return m_converted; }

    std::string write(const std::string& path, const Sightings& nodes) {
        const KeyNode& first = *nodes.front();
        const bool sameLayout = std::ranges::all_of(nodes, [&](const KeyNode* node) {
            return node->kind == first.kind &&
                   std::ranges::equal(node->items, first.items, {}, &KeyNode::step, &KeyNode::step);
        });
        const bool isNumbers = asTensor(first) && std::ranges::none_of(first.items, holdsTensor);
        if (!sameLayout || isNumbers || (first.items.empty() && first.kind != KeyNode::Kind::Dict))
            return writeTensor(path, nodes);
        if (first.kind == KeyNode::Kind::Record && !(isNamedTuple(first) && isInScope(first.type)))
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
    static bool holdsTensor(const KeyNode& node) {
        return node.kind == KeyNode::Kind::Tensor || std::ranges::any_of(node.items, holdsTensor);
    }

    static bool isNamedTuple(const KeyNode& record) {
        return record.text.empty() && !record.type.ends_with("Spec") && record.items.front().step.starts_with('.');
    }

    /// Whether the class has its name by the time that the decorator runs.
    bool isInScope(const std::string& type) const {
        return m_definition &&
               std::ranges::any_of(m_definition.tree->bindings(type, m_definition), [&](const Syntax* binding) {
                   return binding < &m_definition && !binding->contains(m_definition);
               });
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
            if (!isTensor)
                m_converted.insert(path);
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
        const auto conversion = m_conversions.possible.find(path);
        const std::string dtype = conversion == m_conversions.possible.end() ? spec->dtype : conversion->second.dtype;
        return fmt::format("{}({}, {})", m_spell("TensorSpec"), spec->shape ? "[" + sizes + "]" : "None",
                           m_spell(dtype));
    }

    std::string refuse(std::string obstacle) {
        if (m_obstacle.empty())
            m_obstacle = std::move(obstacle);
        return {};
    }

    const Syntax& m_definition;
    const Conversions& m_conversions;
    Speller m_spell;
    std::set<std::string> m_converted;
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

Signature writeSignature(Evidence& evidence, SpecWriter& writer) {
    const session::Function& function = evidence.run.function(evidence.function.id);
    const std::vector<const session::Key*>& keys = evidence.keys();
    const std::vector<session::KeyParameter>& parameters = keys.front()->parameters;
    std::vector<Sightings> columns(parameters.size());
    for (const session::Key* key : keys) {
        if (!std::ranges::equal(key->parameters, parameters, {}, &session::KeyParameter::name,
                                &session::KeyParameter::name))
            return {.obstacle = "the calls pass different numbers of arguments"};
        for (size_t index = 0; index < columns.size(); ++index)
            columns[index].push_back(&key->parameters[index].type);
    }
    Outlines outlines(evidence.run);
    const Outline::Scope* definition = outlines.of(function.file).functionAt(function.line);
    while (!columns.empty() && keptItsDefault(definition, parameters[columns.size() - 1].name, columns.back()))
        columns.pop_back();

    std::string specs;
    for (size_t index = 0; index < columns.size(); ++index) {
        const session::KeyParameter& parameter = parameters[index];
        if (parameter.passing == "keyword_only" || parameter.passing == "var_keyword")
            return {.obstacle = fmt::format("`{}` can only be passed by keyword", parameter.name)};
        specs += (index ? ", " : "") + writer.write(parameter.name, columns[index]);
    }
    return writer.obstacle().empty() ? Signature{"[" + specs + "]"} : Signature{.obstacle = writer.obstacle()};
}

} // namespace

std::set<std::string> pathsThatASignatureConverts(Evidence& evidence) {
    const Conversions none;
    SpecWriter writer(evidence.definition(), none, [](const std::string& name) { return name; });
    writeSignature(evidence, writer);
    return writer.converted();
}

Signature narrowestSignature(Evidence& evidence, const Conversions& conversions, const Speller& spell) {
    SpecWriter writer(evidence.definition(), conversions, spell);
    return writeSignature(evidence, writer);
}

} // namespace tfscope::analysis
