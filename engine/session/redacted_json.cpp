#include "session/redacted_json.h"

#include <fmt/core.h>

#include <algorithm>

namespace tfscope::session {
namespace {

using support::Json;

// A rule is an object with a rule for each field that stays, where "*" stands for any other, or one of these words:
//   number   a number or a truth value, and never a text
//   word     a text that cannot be a value: a file, a node, a type, a shape, or one of our own terms
//   name     a piece of the user's code, of which only the leading name stays
//   value    a text that gives way to a number
// A rule for a list is that of its items.
constexpr std::string_view factRules = R"({
  "script_ended": {}, "variable_created": {}, "last_statement": {}, "epoch": {}, "differentiated": {},
  "line_sample": {"ns": "number", "consumer": "number"},
  "object_died": {"eq": "number"},
  "function_died": {"object": "number"},
  "not_seen": {"what": "word"},
  "variables_used": {"variables": "number", "digest": "value"},
  "stale_read": {"name": "name", "holder": "name", "sort": "word", "was": "value", "now": "value"},
  "effect": {"effect": "word", "name": "name", "in_graph_loop": "number"},
  "python_loop": {"keyword": "word", "over": "name", "end_line": "number", "copies": "number", "longest": "number",
                  "over_parts": "number"},
  "array_read": {"name": "name", "bytes": "number"},
  "tensor_escaped": {"name": "name", "tensor": "word"},
  "list_changed": {"name": "name"},
  "used_after_fork": {"fork": "number"},
  "no_gradient": {"number": "number", "name": "name", "cause": "word", "op": "word", "node": "word", "cut": "number",
                  "tape": "number", "variable": "number", "expected": "number"},
  "gradient_found": {"number": "number"},
  "collective": {"ns": "number"},
  "own_work": {"ns": "number"},
  "same_seed": {"calls": "number"},
  "dataset_made": {"method": "word"},
  "dataset_pass": {"span_ns": "number", "gradients_before": "number", "differentiated": "number",
                   "stages": {"name": "word", "seed": "value", "data": "value", "object": "number", "site": "number",
                              "reader": "number", "count": "number", "library": "number", "reshuffles": "number",
                              "traces": "number"}},
  "layer": {"layer": "number", "parent": "number", "name": "word", "type": "word", "library": "number",
            "parameters": "number"},
  "op_shapes": {"op": "number", "shapes": "word", "count": "number"},
  "pipeline": {"readers": "number", "wait_ns": "number", "waits": "number", "passes": "number",
               "stages": {"name": "word", "function": "name", "loader": "word", "python": "name", "site": "number",
                          "function_site": "number", "python_site": "number", "library": "number", "parallel": "number",
                          "fused": "number", "workers": "number", "self_ns": "number", "elements": "number",
                          "parallelism": "number", "buffered": "number", "capacity": "number", "readings": "number"}},
  "trace_times": {"autograph_ns": "number", "gradients_ns": "number"},
  "keras_eager": {"name": "word", "compiled_at": "number"},
  "not_vectorized": {"op": "word", "direct": "number"},
  "peak": {"flops": "number", "bytes_per_second": "number", "spent_ns": "number"},
  "memory": {"resident": "number", "low": "number", "peak": "number", "own": "number", "available": "number",
             "allocators": {"device": "word", "bytes": "number"}},
  "memory_holders": {"holders": {"name": "name", "sort": "word", "site": "number", "bytes": "number", "items": "number",
                                 "sampled": "number", "bounded": "number", "adds": "number"}},
  "step_blocks": {"allocator": "word", "blocks": {"node": "word", "shape": "word", "bytes": "number",
                                                  "born_ns": "number", "died_ns": "number"}},
  "models_made": {"count": "number", "span_ns": "number"},
  "not_converted": {"obstacle": "word"},
  "error_explained": {"rule": "word", "subject": "name", "node": "number", "under_keras": "number"},
  "replay": {"function": "number", "spent_ns": "number", "graph_ns": "number", "eager_ns": "number",
             "refused": "value"},
  "tried": {"file": "word", "name": "word", "line": "number", "decorated": "number"},
  "xla_function": {"function": "number", "written": "number"},
  "xla_model": {"name": "word", "written": "number", "declined": "number", "layers": "word"},
  "xla_refusal": {"function": "number", "type": "word"}
})";

constexpr std::string_view detailsRule = R"({
  "sites": {"*": "number"}, "layers": {"*": "number"}, "parts": {"*": "word"}, "origins": {"*": "word"},
  "captures": {"node": "word", "kind": "word", "name": "name", "bytes": "number", "shape": "word"},
  "constants": {"node": "word", "bytes": "number", "site": "number"}
})";

constexpr std::string_view errorRule =
    R"({"type": "word", "file": "word", "line": "number", "frames": "word", "missing_name": "word"})";

constexpr std::string_view optionsRule = R"({
  "module": "number", "children": "number", "backend": "word", "device": "word", "op_timing": "word", "eager": "number",
  "skip_calls": "number", "max_calls": "number", "keep_running": "number", "timeout_ms": "number"
})";

constexpr std::string_view environmentRule = R"({
  "tfscope": "word", "Processor": "word", "System": "word", "Python": "word", "NumPy": "word", "Keras": "word",
  "GPU": "word"
})";

/// "self.history[…]" for "self.history['loss']", and "…" for "0.25".
std::string leadingName(const std::string& code) {
    const auto inName = [](unsigned char c) {
        return c >= 0x80 || std::isalnum(c) || c == '_' || c == '.' || c == '/';
    };
    const bool isNumber = code.find_first_of("0123456789.") == 0;
    std::string name(code.begin(), isNumber ? code.begin() : std::ranges::find_if_not(code, inName));
    // A slash is a part of "dense/kernel", but not of "x/255".
    for (size_t slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
        if (name.find_first_of("0123456789.", slash) == slash + 1)
            name.resize(slash);
    }
    if (name.size() == code.size())
        return name;
    return name + (code[name.size()] == '[' ? "[…]" : code[name.size()] == '(' ? "(…)" : "…");
}

} // namespace

int64_t JsonRedactor::numberOf(const std::string& text) {
    return m_numbers.try_emplace(text, std::ssize(m_numbers) + 1).first->second;
}

Json JsonRedactor::filter(const Json& value, const Json& rule) {
    if (value.is_array()) {
        Json items = Json::array();
        for (const Json& item : value)
            items.push_back(filter(item, rule));
        return items;
    }
    if (value.is_object() != rule.is_object())
        return {};
    if (value.is_object()) {
        Json kept = Json::object();
        for (const auto& [name, field] : value.items()) {
            const auto fieldRule = rule.find(rule.contains(name) ? name : "*");
            if (Json result = fieldRule == rule.end() ? Json() : filter(field, *fieldRule); !result.is_null())
                kept[name] = std::move(result);
        }
        return kept;
    }
    if (rule == "word" || (rule == "number" && !value.is_string()))
        return value;
    if (!value.is_string() || rule == "number")
        return {};
    const auto& text = value.get_ref<const std::string&>();
    return rule == "name" || text.empty() ? leadingName(text) : fmt::format("<value #{}>", numberOf(text));
}

Json JsonRedactor::keyNode(const Json& node, bool inDict) {
    static const Json rule =
        support::parseJson(R"({"kind": "word", "type": "word", "dtype": "word", "shape": "number", "eq": "number",
                               "length": "number"})");
    Json kept = filter(node, rule);
    const std::string kind = support::textMember(node, "kind");
    if (const std::string step = support::textMember(node, "step"); !step.empty()) {
        const bool isKey =
            step.starts_with('[') && (inDict || step.find_first_not_of("[0123456789]") != std::string::npos);
        kept["step"] = isKey ? fmt::format("[<key #{}>]", numberOf(step)) : step;
    }
    if (const std::string text = support::textMember(node, "text"); !text.empty()) {
        const std::string type = support::textMember(node, "type");
        kept["text"] = fmt::format("<{} #{}>", type.empty() ? kind : type, numberOf(text));
    }
    for (const Json& item : support::arrayMember(node, "items"))
        kept["items"].push_back(keyNode(item, kind == "dict"));
    return kept;
}

std::string JsonRedactor::key(std::string_view tree) {
    static const Json rule = support::parseJson(R"({"context": {"*": "value"}})");
    const Json key = support::parseJson(tree);
    Json kept = filter(key, rule);
    kept["parameters"] = Json::array();
    for (const Json& parameter : support::arrayMember(key, "parameters")) {
        // A compilation's parameter is a path, such as "batch['ids']".
        std::string name = support::textMember(parameter, "name");
        if (const std::string plain = leadingName(name); plain != name)
            name = fmt::format("{} #{}", plain, numberOf(name));
        kept["parameters"].push_back({{"name", name},
                                      {"passing", support::textMember(parameter, "passing")},
                                      {"type", keyNode(support::member(parameter, "type"), false)}});
    }
    return support::dumpJson(kept);
}

std::optional<std::string> JsonRedactor::fact(const std::string& kind, std::string_view data) {
    static const Json rules = support::parseJson(factRules);
    if (!rules.contains(kind))
        return std::nullopt;
    Json kept = filter(support::parseJson(data), rules.at(kind));
    if (kind == "not_seen")
        kept["message"] = fmt::format("Something of the kind `{}`.", support::textMember(kept, "what"));
    return support::dumpJson(kept);
}

std::string JsonRedactor::details(std::string_view json) {
    static const Json rule = support::parseJson(detailsRule);
    return support::dumpJson(filter(support::parseJson(json), rule));
}

std::string JsonRedactor::error(std::string_view json) {
    return support::dumpJson(filter(support::parseJson(json), support::parseJson(errorRule)));
}

std::string JsonRedactor::options(std::string_view json) {
    return support::dumpJson(filter(support::parseJson(json), support::parseJson(optionsRule)));
}

std::string JsonRedactor::environment(std::string_view json) {
    return support::dumpJson(filter(support::parseJson(json), support::parseJson(environmentRule)));
}

} // namespace tfscope::session
