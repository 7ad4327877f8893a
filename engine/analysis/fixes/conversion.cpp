#include "analysis/fixes/conversion.h"

#include "analysis/fixes/key_algebra.h"
#include "analysis/fixes/value_flow.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tfscope::analysis {
namespace {

using session::KeyNode;
using Sample = Evidence::Sample;

/// Returns whether it is all Python numbers.
bool gatherNumbers(const KeyNode& node, std::vector<double>& numbers) {
    if (node.kind == KeyNode::Kind::List || node.kind == KeyNode::Kind::Tuple)
        return std::ranges::all_of(node.items, [&](const KeyNode& item) { return gatherNumbers(item, numbers); });
    const std::optional<double> number = node.type == "bool" ? std::optional<double>(node.text == "True")
                                                             : constantNumber({.kind = "Constant", .text = node.text});
    if (node.kind != KeyNode::Kind::Literal || !number)
        return false;
    numbers.push_back(*number);
    return true;
}

/// What the calls passed at one path.
struct Passed {
    std::set<std::string> tensorDtypes;
    std::set<std::string> pythonDtypes; ///< That TensorFlow gives to the Python values when it is not told.
    std::vector<double> numbers;
    bool isList = false;

    void add(const KeyNode& node) {
        isList |= !node.items.empty();
        for (const KeyNode& item : node.items)
            add(item);
        if (const std::optional<KeyNode> tensor = node.items.empty() ? asTensor(node) : std::nullopt) {
            (node.kind == KeyNode::Kind::Tensor ? tensorDtypes : pythonDtypes).insert(tensor->dtype);
            gatherNumbers(node, numbers);
        }
    }

    bool staysBelow(double bound) const {
        return std::ranges::all_of(numbers, [&](double number) { return std::abs(number) <= bound; });
    }
};

void forgetValues(KeyNode& node) {
    node.eq = 0;
    for (KeyNode& item : node.items)
        forgetValues(item);
}

class ConversionJudge {
public:
    ConversionJudge(Evidence& evidence, const std::set<std::string>& paths) : m_evidence(evidence), m_paths(paths) {
        for (const Sample& sample : evidence.samples()) {
            for (const TracedNode& node : sample.nodes) {
                if (node.isConstant())
                    m_constants[node.name].emplace_back(&sample, &node);
            }
        }
    }

    Conversions judge() {
        for (const std::string& path : m_paths) {
            if (const std::optional<Hazard> obstacle = follow(path))
                refuse(path, *obstacle);
        }
        // One that stays a Python value tells traces apart, so the others are judged again without it.
        while (!m_flows.empty() && !settle()) {
        }
        return std::move(m_result);
    }

private:
    using Sightings = std::vector<std::pair<const Sample*, const TracedNode*>>; ///< Of one constant.

    void refuse(std::string path, const Hazard& obstacle) {
        m_flows.erase(path);
        m_result.refused.emplace(std::move(path), obstacle);
    }

    /// Reads the source.
    std::optional<Hazard> follow(const std::string& path) {
        Passed& passed = m_passed[path];
        for (const session::Key* key : m_evidence.keys()) {
            const KeyNode* node = nodeAt(*key, path);
            if (!node || !asTensor(*node))
                return Hazard{fmt::format("`{}` is {} in one call", path, node ? describeNode(*node) : "missing")};
            passed.add(*node);
        }
        const Syntax& definition = m_evidence.definition();
        if (const Syntax& decorator = foreignDecorator(definition))
            return m_evidence.obstacleAt(decorator, fmt::format("hands `{}` to `@{}`", path, decorator.code()));
        const std::string root = path.substr(0, path.find_first_of("[."));
        FollowedValue value{.binding = &definition.parameter(root),
                            .steps = path.substr(root.size()),
                            .name = path,
                            .isList = passed.isList,
                            .isText = passed.pythonDtypes.contains("string"),
                            .numbers = passed.numbers};
        if (!*value.binding) {
            value.binding = &definition.child("args").child("kwarg");
            value.steps.insert(0, "['" + root + "']");
        }
        if (!*value.binding)
            return Hazard{fmt::format("the code that receives `{}` was not recorded", path)};
        value.fedOp = [&](const Syntax& at, std::string_view ops, bool derived) {
            return feedsOp(path, at, ops, derived);
        };
        return (m_flows[path] = followValue(m_evidence, value)).obstacle;
    }

    bool feedsOp(const std::string& path, const Syntax& at, std::string_view ops, bool derived) {
        for (const Sample& sample : m_evidence.samples()) {
            for (const TracedNode& node : sample.nodes) {
                const auto isFed = [&](size_t input) {
                    const auto constant = m_constants.find(sample.nodes[input].name);
                    return constant != m_constants.end() &&
                           (derived ? varies(constant->second, false) : isValueOf(constant->second, path));
                };
                if (isAmong(node.op, ops) && m_evidence.madeBy(node, at) && std::ranges::any_of(node.inputs, isFed))
                    return true;
            }
        }
        return false;
    }

    /// Whether the constant holds what was passed at the path, in every trace that was given Python numbers.
    static bool isValueOf(const Sightings& constant, const std::string& path) {
        bool seen = false;
        for (const auto& [sample, node] : constant) {
            std::vector<double> passed;
            if (const KeyNode* value = nodeAt(*sample->key, path); !value || !gatherNumbers(*value, passed))
                continue;
            const double tolerance = node->dtype.ends_with("float16") ? 1e-2 : 1e-6;
            if (!std::ranges::equal(passed, node->numbers, [&](double wanted, double held) {
                    return std::abs(wanted - held) <= tolerance * std::max(std::abs(wanted), tolerance * tolerance);
                }))
                return false;
            seen = true;
        }
        return seen;
    }

    bool varies(const Sightings& constant, bool amongAlike) {
        std::map<std::string, const std::string*> first;
        return std::ranges::any_of(constant, [&](const auto& sighting) {
            const std::string& content = sighting.second->content;
            return *first.emplace(amongAlike ? m_rest[sighting.first] : "", &content).first->second != content;
        });
    }

    /// Reads the graphs. Returns false if it had to refuse a path.
    bool settle() {
        m_result.possible.clear();
        for (const Sample& sample : m_evidence.samples())
            m_rest[&sample] = restOfKey(sample);
        for (const auto& [path, flow] : m_flows) {
            if (const std::optional<Hazard> obstacle = chooseDtype(path, flow)) {
                refuse(path, *obstacle);
                return false;
            }
        }
        if (const std::optional<Hazard> obstacle = otherDifference()) {
            m_result.possible.clear();
            while (!m_flows.empty())
                refuse(m_flows.begin()->first, *obstacle);
        }
        return true;
    }

    /// The same for traces that are to become one.
    std::string restOfKey(const Sample& sample) const {
        session::Key key = *sample.key;
        for (session::KeyParameter& parameter : key.parameters) {
            forEachPath(parameter.type, parameter.name, [&](KeyNode& node, const std::string& path) {
                if (m_flows.contains(path))
                    forgetValues(node);
            });
        }
        const session::Trace& trace = m_evidence.run.trace(sample.trace);
        return fmt::format("{} {} {}", trace.object, trace.createdVariables ? trace.id : 0, fingerprint(key, true));
    }

    /// The dtypes of the constants that one use made.
    std::set<std::string> dtypesAt(const std::string& path, const ValueUse& use) {
        const bool hasAlike = std::ranges::any_of(m_rest, [&](const auto& one) {
            return std::ranges::count(m_rest, one.second, &decltype(m_rest)::value_type::second) > 1;
        });
        std::set<std::string> dtypes;
        for (const auto& entry : m_constants) {
            const Sightings& constant = entry.second;
            const auto isArgument = [&](const std::string& each) { return isValueOf(constant, each); };
            if (!isMadeAt(*constant.front().second, use) ||
                !(use.derived ? varies(constant, hasAlike) && std::ranges::none_of(m_paths, isArgument)
                              : isArgument(path)))
                continue;
            if (!use.derived && isCastAt(path, constant))
                continue;
            for (const auto& [sample, node] : constant)
                dtypes.insert(node->dtype);
        }
        // Arithmetic can give the value back, as `n % 100` does.
        return dtypes.empty() && use.derived ? dtypesAt(path, {use.at, use.kind}) : dtypes;
    }

    bool isMadeAt(const TracedNode& node, const ValueUse& use) const {
        // What the function returns is converted after its last line.
        return use.at == &m_evidence.definition() ? !node.inBody : m_evidence.madeBy(node, *use.at);
    }

    bool isCastAt(const std::string& path, const Sightings& constant) const {
        const Sample& sample = *constant.front().first;
        const TracedNode& node = *constant.front().second;
        const auto castsIt = [&](const ValueUse& use) {
            return use.kind == ValueUse::Kind::Cast && isMadeAt(node, use);
        };
        const auto index = static_cast<size_t>(&node - sample.nodes.data());
        return std::ranges::any_of(m_flows.at(path).uses, castsIt) &&
               std::ranges::any_of(sample.nodes, [&](const TracedNode& user) {
                   return user.op == "Cast" && std::ranges::count(user.inputs, index) > 0;
               });
    }

    std::optional<Hazard> chooseDtype(const std::string& path, const ValueFlow& flow) {
        const Passed& passed = m_passed.at(path);
        const std::set<std::string>& own = passed.pythonDtypes;
        std::set<std::string> needed = passed.tensorDtypes;
        for (const ValueUse& use : flow.uses) {
            const bool takesAny = use.kind == ValueUse::Kind::Cast && !use.derived;
            if (takesAny || use.kind == ValueUse::Kind::Printed || own.contains("string"))
                continue;
            const std::set<std::string> dtypes = dtypesAt(path, use);
            if (dtypes.empty() && (use.derived || passed.tensorDtypes.empty()))
                return m_evidence.obstacleAt(*use.at,
                                             fmt::format("uses `{}`, and no graph shows as which dtype", path));
            needed.insert(dtypes.begin(), dtypes.end());
            if (needed.size() > 1) {
                return m_evidence.obstacleAt(
                    *use.at, fmt::format("needs `{}` as both {} and {}", path, *needed.begin(), *needed.rbegin()),
                    "Cast it with `tf.cast` where it is used.");
            }
        }
        if (needed.size() > 1)
            return Hazard{fmt::format("`{}` is both {} and {}", path, *needed.begin(), *needed.rbegin())};
        const std::string dtype = !needed.empty()                          ? *needed.begin()
                                  : own.empty() || own.contains("float32") ? "float32"
                                                                           : *own.rbegin();
        for (const std::string& each : own) {
            const bool fits = each == dtype || (each.starts_with("int") && dtype != "bool" && dtype != "string") ||
                              (each == "float32" && dtype.find("float") != std::string::npos);
            if (!fits)
                return Hazard{fmt::format("`{}` is needed as {}, which one of its values cannot be", path, dtype)};
        }
        for (const ValueUse& use : flow.uses) {
            if (changesResult(use, passed, dtype)) {
                return m_evidence.obstacleAt(
                    *use.at, fmt::format("would give another result with `{}` as a tensor of {}", path, dtype),
                    use.computed ? "Do that arithmetic outside the function, and pass in its result." : "");
            }
        }
        m_result.possible[path] = {dtype, own.empty() || own == std::set{dtype}, flow.constants};
        return std::nullopt;
    }

    static bool changesResult(const ValueUse& use, const Passed& passed, const std::string& dtype) {
        constexpr double largestExactFloat = 1 << 24;
        const bool isWhole = dtype == "int32" || dtype == "int64";
        if (use.kind == ValueUse::Kind::Printed)
            return !isWhole || use.computed;
        if (use.computed)
            return dtype == "float32" ? use.inexact : dtype == "int32" ? use.overflows : !isWhole && dtype != "float64";
        if (use.kind != ValueUse::Kind::Cast || passed.pythonDtypes == std::set{dtype})
            return false;
        // A cast now starts from another dtype.
        const bool hasFloats = passed.pythonDtypes.contains("float32");
        return dtype == "float32" ? !passed.staysBelow(largestExactFloat)
                                  : !isWhole && (dtype != "float64" || hasFloats);
    }

    /// Traces that are to become one must differ in nothing but the constants that the values became.
    std::optional<Hazard> otherDifference() {
        std::map<std::string, const Sample*> firstAlike;
        for (const Sample& sample : m_evidence.samples()) {
            const std::vector<TracedNode>& first = firstAlike.emplace(m_rest[&sample], &sample).first->second->nodes;
            const std::vector<const TracedNode*> ours = opsOf(first);
            const std::vector<const TracedNode*> theirs = opsOf(sample.nodes);
            for (size_t index = 0; index < std::max(ours.size(), theirs.size()); ++index) {
                if (index == ours.size() || index == theirs.size())
                    return differenceAt(*(index == ours.size() ? theirs : ours)[index], "builds other ops");
                if (ours[index]->op != theirs[index]->op || ours[index]->attributes != theirs[index]->attributes)
                    return differenceAt(*theirs[index], "builds other ops");
                m_result.opensShapes |= ours[index]->shapes != theirs[index]->shapes;
            }
        }
        for (const auto& [name, constant] : m_constants) {
            const TracedNode& node = *constant.front().second;
            if (varies(constant, true) && !isExplained(node))
                return differenceAt(node, "puts another constant in the graph");
        }
        return std::nullopt;
    }

    /// Without constants and casts, which come and go as a value is an int or a float.
    static std::vector<const TracedNode*> opsOf(const std::vector<TracedNode>& nodes) {
        std::vector<const TracedNode*> ops;
        for (const TracedNode& node : nodes) {
            if (!node.isConstant() && node.op != "Cast")
                ops.push_back(&node);
        }
        return ops;
    }

    bool isExplained(const TracedNode& constant) const {
        // Shapes that follow from a value become constants too, wherever a gradient needs them.
        if (m_result.opensShapes && constant.dtype == "int32")
            return true;
        return std::ranges::any_of(m_flows, [&](const auto& entry) {
            return std::ranges::any_of(entry.second.uses, [&](const ValueUse& use) { return isMadeAt(constant, use); });
        });
    }

    Hazard differenceAt(const TracedNode& node, std::string_view what) const {
        const session::Site& site = m_evidence.run.site(node.site);
        const std::string place = site.line ? m_evidence.run.place(site.file, site.line) : "the function";
        return {fmt::format("{} {} in each trace, so one graph would not compute the same", place, what)};
    }

    Evidence& m_evidence;
    const std::set<std::string>& m_paths;
    std::map<std::string, Sightings> m_constants;
    std::map<std::string, Passed> m_passed;
    std::map<std::string, ValueFlow> m_flows; ///< Of the paths that are not refused.
    std::map<const Sample*, std::string> m_rest;
    Conversions m_result;
};

} // namespace

std::string conversionCode(const std::string& path, const Conversion& conversion) {
    return fmt::format("tf.convert_to_tensor({}{})", path, conversion.dtypeIsImplied ? "" : ", tf." + conversion.dtype);
}

Conversions judgeConversions(Evidence& evidence, const std::set<std::string>& paths) {
    return ConversionJudge(evidence, paths).judge();
}

} // namespace tfscope::analysis
