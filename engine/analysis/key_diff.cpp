#include "analysis/key_diff.h"

#include "support/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace tfscope::analysis {
namespace {

using session::Key;
using session::KeyNode;
using session::KeyParameter;
using NodeKind = KeyNode::Kind;

constexpr std::array<std::pair<std::string_view, std::string_view>, 12> causeSpellings{{
    {"first_call", "First call"},
    {"python_value", "Python value"},
    {"shape", "Shape"},
    {"dtype", "Dtype"},
    {"kind", "Kind of argument"},
    {"structure", "Structure"},
    {"object_identity", "Another object"},
    {"new_function", "New function"},
    {"variable_creation", "Variable creation"},
    {"context", "Context"},
    {"failed_before", "Failed before"},
    {"unknown", "Unknown"},
}};

bool isContainerNode(const KeyNode& node) {
    return node.kind == NodeKind::List || node.kind == NodeKind::Tuple || node.kind == NodeKind::Dict ||
           node.kind == NodeKind::Record;
}

bool shapeAccepts(const KeyNode& cached, const KeyNode& wanted) {
    if (!cached.shape)
        return true;
    return wanted.shape && std::ranges::equal(*cached.shape, *wanted.shape,
                                              [](int64_t size, int64_t other) { return size < 0 || size == other; });
}

/// What tells two nodes apart, leaving aside the contents of their items.
std::optional<Cause> ownDifference(const KeyNode& cached, const KeyNode& wanted) {
    if (cached.kind != wanted.kind)
        return isContainerNode(cached) && isContainerNode(wanted) ? Cause::Structure : Cause::Kind;
    switch (cached.kind) {
    case NodeKind::Tensor:
    case NodeKind::Variable:
        if (cached.dtype != wanted.dtype)
            return Cause::DType;
        if (!shapeAccepts(cached, wanted))
            return Cause::Shape;
        if (cached.kind == NodeKind::Variable && cached.eq != wanted.eq)
            return Cause::ObjectIdentity;
        return std::nullopt;
    case NodeKind::Literal: return cached.eq == wanted.eq ? std::nullopt : std::optional(Cause::PythonValue);
    case NodeKind::Object: return cached.eq == wanted.eq ? std::nullopt : std::optional(Cause::ObjectIdentity);
    default: break;
    }
    if (cached.length != wanted.length ||
        (!cached.length && !std::ranges::equal(cached.items, wanted.items, {}, &KeyNode::step, &KeyNode::step)))
        return Cause::Structure;
    if (cached.kind == NodeKind::Record && cached.type != wanted.type)
        return Cause::Structure;
    return cached.eq == wanted.eq ? std::nullopt : std::optional(Cause::PythonValue);
}

std::string describeSide(const KeyNode* node, Cause cause) {
    if (!node)
        return "absent";
    if (cause == Cause::Shape)
        return describeShape(node->shape);
    if (cause == Cause::DType)
        return node->dtype;
    if (cause == Cause::Kind && node->kind == NodeKind::Tensor)
        return "tensor " + describeNode(*node);
    if (cause == Cause::PythonValue && node->length)
        return node->text;
    if (cause == Cause::PythonValue && node->kind == NodeKind::Record)
        return fmt::format("{} with {}", node->type, node->text);
    return describeNode(*node);
}

/// Walks two keys together. With no list to fill it only counts, which is what the search for the nearest key needs.
class KeyWalk {
public:
    explicit KeyWalk(std::vector<Change>* changes) : m_changes(changes) {}

    size_t compare(const Key& cached, const Key& wanted) {
        if (std::ranges::equal(cached.parameters, wanted.parameters, {}, &KeyParameter::name, &KeyParameter::name)) {
            for (size_t index = 0; index < wanted.parameters.size(); ++index)
                compareParameters(cached.parameters[index], wanted.parameters[index]);
        } else {
            compareByName(cached, wanted);
        }
        return m_count;
    }

private:
    static bool isStarred(const KeyParameter& parameter) { return parameter.passing == "var_positional"; }

    static const KeyParameter* named(const Key& key, const std::string& name) {
        const auto found = std::ranges::find(key.parameters, name, &KeyParameter::name);
        return found == key.parameters.end() ? nullptr : &*found;
    }

    void compareByName(const Key& cached, const Key& wanted) {
        const auto before = std::ranges::count_if(cached.parameters, isStarred);
        const auto after = std::ranges::count_if(wanted.parameters, isStarred);
        bool lengthToReport = before != after;
        const auto reportsLength = [&](const KeyParameter& parameter) {
            if (!isStarred(parameter) || before == after)
                return false;
            if (std::exchange(lengthToReport, false) && (++m_count, m_changes)) {
                m_changes->push_back({parameter.name.substr(0, parameter.name.find('[')), Cause::Structure,
                                      support::countOf(before, "item"), support::countOf(after, "item")});
            }
            return true;
        };
        for (const KeyParameter& parameter : wanted.parameters) {
            if (reportsLength(parameter))
                continue;
            if (const KeyParameter* other = named(cached, parameter.name))
                compareParameters(*other, parameter);
            else
                add(parameter.name, Cause::Structure, nullptr, &parameter.type);
        }
        for (const KeyParameter& parameter : cached.parameters) {
            if (!reportsLength(parameter) && !named(wanted, parameter.name))
                add(parameter.name, Cause::Structure, &parameter.type, nullptr);
        }
    }

    void compareParameters(const KeyParameter& cached, const KeyParameter& wanted) {
        compareNodes(m_changes ? wanted.name : std::string(), cached.type, wanted.type);
    }

    void compareNodes(const std::string& path, const KeyNode& cached, const KeyNode& wanted) {
        if (const std::optional<Cause> cause = ownDifference(cached, wanted)) {
            add(path, *cause, &cached, &wanted);
            return;
        }
        for (size_t index = 0; index < std::min(cached.items.size(), wanted.items.size()); ++index) {
            const KeyNode& item = wanted.items[index];
            compareNodes(m_changes ? path + item.step : path, cached.items[index], item);
        }
    }

    void add(const std::string& path, Cause cause, const KeyNode* before, const KeyNode* after) {
        ++m_count;
        if (!m_changes)
            return;
        Change change{path, cause, describeSide(before, cause), describeSide(after, cause), before, after};
        if (change.from == change.to) // A new object can take the address of one that has died.
            change.to = "another " + change.to;
        m_changes->push_back(std::move(change));
    }

    std::vector<Change>* m_changes;
    size_t m_count = 0;
};

std::string describeDictKeys(const KeyNode& dict) {
    constexpr size_t shown = 8;
    std::string keys;
    for (size_t index = 0; index < std::min(dict.items.size(), shown); ++index) {
        const std::string& step = dict.items[index].step;
        keys += (index ? ", " : "") + (step.size() > 2 ? step.substr(1, step.size() - 2) : step);
    }
    if (dict.items.size() > shown)
        keys += fmt::format(" and {} more", dict.items.size() - shown);
    return "dict {" + keys + "}";
}

} // namespace

std::string_view nameOf(Cause cause) {
    return causeSpellings.at(static_cast<size_t>(cause)).first;
}

std::string_view titleOf(Cause cause) {
    return causeSpellings.at(static_cast<size_t>(cause)).second;
}

std::vector<Change> argumentChanges(const Key& cached, const Key& wanted) {
    std::vector<Change> changes;
    KeyWalk(&changes).compare(cached, wanted);
    return changes;
}

size_t countArgumentChanges(const Key& cached, const Key& wanted) {
    return KeyWalk(nullptr).compare(cached, wanted);
}

std::vector<Change> contextChanges(const Key& cached, const Key& wanted) {
    std::vector<Change> changes;
    for (const auto& [name, value] : wanted.context) {
        const auto before = cached.context.find(name);
        if (before == cached.context.end())
            changes.push_back({name, Cause::Context, "default", value});
        else if (before->second != value)
            changes.push_back({name, Cause::Context, before->second, value});
    }
    for (const auto& [name, value] : cached.context) {
        if (!wanted.context.contains(name))
            changes.push_back({name, Cause::Context, value, "default"});
    }
    return changes;
}

std::string describeShape(const std::optional<std::vector<int64_t>>& shape) {
    if (!shape)
        return "unknown rank";
    std::string sizes;
    for (const int64_t size : *shape)
        sizes += (sizes.empty() ? "" : ", ") + (size < 0 ? "None" : std::to_string(size));
    return "(" + sizes + (shape->size() == 1 ? ",)" : ")");
}

std::string describeNode(const KeyNode& node) {
    switch (node.kind) {
    case NodeKind::Tensor: return node.dtype + " " + describeShape(node.shape);
    case NodeKind::Variable:
        return fmt::format("variable {} {}{}{}", node.dtype, describeShape(node.shape), node.text.empty() ? "" : " ",
                           node.text);
    case NodeKind::Literal:
    case NodeKind::Object: return node.text;
    case NodeKind::List: return fmt::format("list of {}", node.size());
    case NodeKind::Tuple: return fmt::format("tuple of {}", node.size());
    case NodeKind::Dict: return describeDictKeys(node);
    case NodeKind::Record: return fmt::format("{} of {}", node.type, node.items.size());
    }
    return {};
}

std::string describeChange(const Change& change) {
    return fmt::format("{}: {} → {}", change.argument, change.from, change.to);
}

} // namespace tfscope::analysis
