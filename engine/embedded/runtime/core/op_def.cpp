#include "runtime/core/op_def.h"

#include <deque>
#include <unordered_map>

namespace tfscope::runtime {

namespace {

struct OpRegistry {
    std::vector<void (*)()> groups;
    std::deque<OpDef> ops;
    std::unordered_map<std::string_view, const OpDef*> byName;
};

OpRegistry& growingRegistry() {
    static auto& registry = *new OpRegistry;
    return registry;
}

const OpRegistry& completeRegistry() {
    static const OpRegistry& registry = []() -> const OpRegistry& {
        for (const auto define : growingRegistry().groups)
            define();
        return growingRegistry();
    }();
    return registry;
}

std::string_view withoutSpaces(std::string_view text) {
    while (text.starts_with(' '))
        text.remove_prefix(1);
    while (text.ends_with(' '))
        text.remove_suffix(1);
    return text;
}

int declareAttr(OpDef& op, std::string_view name, AttrKind kind, int impliedBy = -1) {
    if (const AttrDef* known = op.findAttr(name))
        return static_cast<int>(known - op.attrs.data());
    op.attrs.push_back({.name = name, .kind = kind, .impliedBy = impliedBy});
    return static_cast<int>(op.attrs.size()) - 1;
}

ArgDef parseArgument(OpDef& op, std::string_view text, int input) {
    const size_t colon = text.find(':');
    ArgDef arg{.name = withoutSpaces(text.substr(0, colon))};
    std::string_view type = withoutSpaces(text.substr(colon + 1));
    if (type.starts_with("list(")) {
        arg.typeListAttr = type.substr(5, type.size() - 6);
        declareAttr(op, arg.typeListAttr, AttrKind::Types, input);
        return arg;
    }
    if (const size_t star = type.find('*'); star != std::string_view::npos) {
        arg.numberAttr = withoutSpaces(type.substr(0, star));
        declareAttr(op, arg.numberAttr, AttrKind::Int, input);
        type = withoutSpaces(type.substr(star + 1));
    }
    arg.dtype = dtypeNamed(type);
    if (arg.dtype == DType::Invalid) {
        arg.typeAttr = type;
        arg.typeIndex = declareAttr(op, type, AttrKind::Type, input);
    }
    return arg;
}

/// `text` is "(a: T, b: T)".
std::vector<ArgDef> parseArguments(OpDef& op, std::string_view text, bool areInputs) {
    std::vector<ArgDef> args;
    text = text.substr(1, text.size() - 2);
    while (!withoutSpaces(text).empty()) {
        const size_t end = std::min(text.find(','), text.size());
        args.push_back(parseArgument(op, text.substr(0, end), areInputs ? static_cast<int>(args.size()) : -1));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return args;
}

} // namespace

const AttrDef* OpDef::findAttr(std::string_view attr) const {
    for (const AttrDef& candidate : attrs) {
        if (candidate.name == attr)
            return &candidate;
    }
    return nullptr;
}

OpBuilder& OpBuilder::types(std::string_view attr, DTypeSet allowed, DType defaultType) {
    AttrDef& def = m_op.attrs[declareAttr(m_op, attr, AttrKind::Type)];
    def.allowed = allowed;
    if (defaultType != DType::Invalid)
        def.defaultValue = defaultType;
    return *this;
}

OpBuilder& OpBuilder::attr(std::string_view name, AttrValue defaultValue) {
    const int index = declareAttr(m_op, name, defaultValue.kind());
    m_op.attrs[index].defaultValue = std::move(defaultValue);
    return *this;
}

OpBuilder& OpBuilder::attr(std::string_view name, AttrKind requiredKind) {
    declareAttr(m_op, name, requiredKind);
    return *this;
}

OpBuilder& OpBuilder::effect(Effect effect) {
    m_op.effect = effect;
    return *this;
}

OpBuilder& OpBuilder::shape(ShapeRule rule) {
    m_op.shapeRule = rule;
    return *this;
}

OpBuilder& OpBuilder::kernel(Kernel kernel) {
    m_op.cpuKernel = kernel;
    return *this;
}

OpBuilder& OpBuilder::gradient(GradientRule rule) {
    m_op.gradientRule = rule;
    return *this;
}

OpBuilder& OpBuilder::noGradient() {
    m_op.differentiable = false;
    return *this;
}

OpBuilder& OpBuilder::elementLoops(const cpu::ElementLoop* loops) {
    m_op.elementLoops = loops;
    return *this;
}

OpBuilder& OpBuilder::data(const void* data) {
    m_op.data = data;
    return *this;
}

OpBuilder defineOp(std::string_view signature) {
    signature = intern(signature);
    OpRegistry& registry = growingRegistry();
    OpDef& op = registry.ops.emplace_back();
    const size_t open = signature.find('(');
    const size_t arrow = signature.find("->");
    op.name = signature.substr(0, open);
    op.index = static_cast<int>(registry.ops.size()) - 1;
    op.inputs = parseArguments(op, withoutSpaces(signature.substr(open, arrow - open)), true);
    op.outputs = parseArguments(op, withoutSpaces(signature.substr(arrow + 2)), false);
    for (const ArgDef& arg : op.inputs)
        op.hasListInput |= arg.isList();
    if (!registry.byName.emplace(op.name, &op).second)
        fail(ErrorCode::Internal, "the op {} is defined twice", op.name);
    return OpBuilder(op);
}

OpGroup::OpGroup(void (*define)()) {
    growingRegistry().groups.push_back(define);
}

const OpDef* findOp(std::string_view name) {
    const auto& byName = completeRegistry().byName;
    const auto found = byName.find(name);
    return found == byName.end() ? nullptr : found->second;
}

const OpDef& opNamed(std::string_view name) {
    const OpDef* op = findOp(name);
    if (!op)
        fail(ErrorCode::NotFound, "the embedded engine has no {} op. Run with --backend tensorflow to use it", name);
    return *op;
}

std::vector<const OpDef*> allOps() {
    std::vector<const OpDef*> ops;
    for (const OpDef& op : completeRegistry().ops)
        ops.push_back(&op);
    return ops;
}

} // namespace tfscope::runtime
