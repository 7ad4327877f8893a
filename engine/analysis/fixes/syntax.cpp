#include "analysis/fixes/syntax.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>

namespace tfscope::analysis {
namespace {

constexpr std::string_view functionKinds = "FunctionDef AsyncFunctionDef Lambda";

/// Whether the binding has surely happened by the time that the read does.
bool alwaysComesBefore(const Syntax& binding, const Syntax& read) {
    const Syntax& statement = binding.statement();
    if (statement.is("For") && statement.child("target").contains(binding))
        return std::ranges::any_of(statement.all("body"), [&](const Syntax* part) { return part->contains(read); });
    if (!statement.is("Assign AnnAssign AugAssign") || &statement >= &read || statement.contains(read))
        return false;
    // The block of a `with` always runs, so it counts as a part of the block around it.
    const Syntax* inBlock = &statement;
    while (inBlock->parent().is("With") && !inBlock->parent().contains(read))
        inBlock = &inBlock->parent();
    return std::ranges::any_of(inBlock->parent().all(inBlock->role),
                               [&](const Syntax* sibling) { return sibling->contains(read); });
}

bool isDecoratedWith(const Syntax& function, std::string_view name) {
    return std::ranges::any_of(function.all("decorator_list"), [&](const Syntax* each) { return each->text == name; });
}

} // namespace

bool isAmong(std::string_view word, std::string_view words) {
    for (size_t start = 0; start < words.size();) {
        const size_t end = std::min(words.find(' ', start), words.size());
        if (words.substr(start, end - start) == word)
            return true;
        start = end + 1;
    }
    return false;
}

const Syntax& Syntax::none() {
    static const Syntax empty;
    return empty;
}

bool Syntax::is(std::string_view kinds) const {
    return isAmong(kind, kinds);
}

const Syntax& Syntax::child(std::string_view wanted) const {
    const auto found = std::ranges::find(children, wanted, &Syntax::role);
    return found == children.end() ? none() : **found;
}

std::vector<const Syntax*> Syntax::all(std::string_view wanted) const {
    std::vector<const Syntax*> found = children;
    std::erase_if(found, [&](const Syntax* each) { return !isAmong(each->role, wanted); });
    return found;
}

bool Syntax::contains(const Syntax& other) const {
    return tree && other.tree == tree && this <= &other && &other < this + size;
}

const Syntax& Syntax::statement() const {
    const Syntax* node = this;
    while (node->above && (!isAmong(node->role, "body orelse finalbody") || node->above->is("IfExp Lambda")))
        node = node->above;
    return *node;
}

const Syntax& Syntax::scope() const {
    if (kind == "arg")
        return parent().parent();
    const Syntax* node = this;
    for (; node->above; node = node->above) {
        const Syntax& outer = *node->above;
        if ((node->role == "body" && (outer.is(functionKinds) || outer.is("ClassDef"))) ||
            (outer.is("ListComp SetComp DictComp GeneratorExp") &&
             !outer.child("generators").child("iter").contains(*this)))
            return outer;
    }
    return *node;
}

const Syntax& Syntax::function() const {
    const Syntax* outer = &scope();
    while (outer->above && !outer->is(functionKinds))
        outer = &outer->scope();
    return *outer;
}

const Syntax& Syntax::parameter(std::string_view name) const {
    for (const Syntax* each : child("args").children) {
        if (each->is("arg") && each->text == name)
            return *each;
    }
    return none();
}

const Syntax& Syntax::argument(size_t position, std::string_view keyword) const {
    for (const Syntax* each : all("keywords")) {
        if (!keyword.empty() && each->text == keyword)
            return each->child("value");
    }
    const std::vector<const Syntax*> positional = all("args");
    return position < positional.size() ? *positional[position] : none();
}

bool Syntax::unpacksArguments() const {
    return std::ranges::any_of(children, [](const Syntax* each) {
        return each->is("Starred") || (each->is("keyword") && each->text.empty());
    });
}

std::string Syntax::code() const {
    constexpr size_t longest = 48;
    const std::string_view whole = tree ? tree->text().substr(start, end - start) : "";
    size_t length = std::min({whole.size(), whole.find('\n'), longest});
    while (length > 0 && length < whole.size() && (static_cast<unsigned char>(whole[length]) & 0xc0) == 0x80)
        --length;
    return std::string(whole.substr(0, length)) + (length < whole.size() ? "…" : "");
}

SyntaxTree::SyntaxTree(std::string file, std::string_view text, const Outline& outline)
    : m_file(std::move(file)), m_encoding(outline.encoding), m_text(text) {
    readRows(outline.tree);
    indexBindings();
}

void SyntaxTree::readRows(const std::string& rows) {
    m_nodes.reserve(std::ranges::count(rows, '\n') + 1); // Nodes point at each other, so they must not move.
    std::istringstream stream(rows);
    for (std::string row; std::getline(stream, row);) {
        std::istringstream fields(row);
        Syntax node{.tree = this, .size = 1};
        int64_t parent = 0;
        fields >> node.kind >> node.role >> parent >> node.stored >> node.line >> node.endLine >> node.start >>
            node.end;
        // A session can come from anywhere.
        if (!fields || parent >= std::ssize(m_nodes) || (parent < 0) != m_nodes.empty())
            return m_nodes.clear();
        node.end = std::min(node.end, m_text.size());
        node.start = std::min(node.start, node.end);
        if (node.is("alias"))
            fields >> node.text >> node.imported;
        else
            std::getline(fields.ignore(), node.text);
        Syntax& added = m_nodes.emplace_back(std::move(node));
        if (parent >= 0) {
            added.above = &m_nodes[parent];
            m_nodes[parent].children.push_back(&added);
        }
    }
    for (size_t index = m_nodes.size(); index-- > 1;)
        m_nodes[m_nodes[index].above - m_nodes.data()].size += m_nodes[index].size;
}

void SyntaxTree::indexBindings() {
    for (const Syntax& node : m_nodes) {
        if (!node.is("Global Nonlocal"))
            continue;
        std::istringstream names(node.text);
        for (std::string name; names >> name;)
            m_declarations[{&node.scope(), name}] = &node;
    }
    std::vector<const Syntax*> declared;
    for (const Syntax& node : m_nodes) {
        const bool binds = (node.stored && node.is("Name")) ||
                           node.is("arg alias FunctionDef AsyncFunctionDef ClassDef ExceptHandler MatchAs MatchStar");
        if (!binds || node.text.empty())
            continue;
        const Syntax* scope = node.parent().is("NamedExpr") ? &node.function() : &node.scope();
        if (m_declarations.contains({scope, node.text}))
            declared.push_back(&node);
        else
            m_bindings[{scope, node.text}].push_back(&node);
    }
    for (const Syntax* node : declared)
        m_bindings[{ownerOf(node->text, node->scope()), node->text}].push_back(node);
}

const Syntax* SyntaxTree::ownerOf(const std::string& name, const Syntax& scope) const {
    for (const Syntax* at = &scope; at->above; at = &at->scope()) {
        const auto declaration = m_declarations.find({at, name});
        if (declaration != m_declarations.end() && declaration->second->is("Global"))
            break;
        // A method does not see the names of its class.
        if ((at == &scope || !at->is("ClassDef")) && m_bindings.contains({at, name}))
            return at;
    }
    return m_nodes.data();
}

const std::vector<const Syntax*>& SyntaxTree::bindings(const std::string& name, const Syntax& at) const {
    static const std::vector<const Syntax*> unbound;
    const auto found = m_bindings.find({ownerOf(name, at.scope()), name});
    return found == m_bindings.end() ? unbound : found->second;
}

std::vector<const Syntax*> SyntaxTree::reaching(const Syntax& name) const {
    std::vector<const Syntax*> found = bindings(name.text, name);
    const Syntax* last = nullptr;
    for (const Syntax* binding : found) {
        if (binding->function().contains(name) && alwaysComesBefore(*binding, name) && (!last || binding > last))
            last = binding;
    }
    const auto comesRoundAgain = [&](const Syntax& binding) {
        for (const Syntax* loop = &name; *loop; loop = &loop->parent()) {
            if (loop->is("For While") && loop->contains(binding) && !(last && loop->contains(*last)))
                return true;
        }
        return false;
    };
    std::erase_if(found, [&](const Syntax* binding) {
        if (last && binding < last)
            return true;
        if (binding == last || binding->is("arg") || &binding->scope() != &name.scope())
            return false;
        const Syntax& statement = binding->statement();
        const bool isLater =
            binding > &name || (statement.is("Assign AnnAssign AugAssign") && statement.contains(name));
        return isLater && !comesRoundAgain(*binding);
    });
    return found;
}

std::string SyntaxTree::qualified(const Syntax& expression) const {
    std::string path;
    const Syntax* root = &expression;
    for (; root->is("Attribute"); root = &root->child("value"))
        path.insert(0, '.' + root->text);
    if (!root->is("Name"))
        return {};
    const std::vector<const Syntax*>& bound = bindings(root->text, *root);
    if (bound.empty()) // A live notebook's cell has its imports in another.
        return (root->text == "tf" ? "tensorflow" : root->text == "np" ? "numpy" : "builtins." + root->text) + path;
    const auto isSameImport = [&](const Syntax* each) { return each->imported == bound.front()->imported; };
    return bound.front()->is("alias") && std::ranges::all_of(bound, isSameImport) ? bound.front()->imported + path : "";
}

const Syntax& SyntaxTree::functionAt(int line) const {
    const auto found = std::find_if(m_nodes.rbegin(), m_nodes.rend(), [line](const Syntax& node) {
        if (node.endLine < line || !node.is(functionKinds))
            return false;
        const Syntax& decorator = node.child("decorator_list");
        return (decorator ? decorator : node).line <= line;
    });
    return found == m_nodes.rend() ? Syntax::none() : *found;
}

const SyntaxTree& Program::tree(const std::string& file) {
    if (const auto known = m_trees.find(file); known != m_trees.end())
        return known->second;
    const session::Source* source = m_run.source(file);
    const std::shared_ptr<const Outline> outline = source ? outlineOf(*source) : std::make_shared<const Outline>();
    return m_trees.try_emplace(file, file, source ? std::string_view(source->text) : "", *outline).first->second;
}

const Syntax& Program::definitionOf(const session::Function& function) {
    const Syntax* found = nullptr;
    for (const Syntax& node : tree(function.file).nodes()) {
        const Syntax& decorator = node.is("FunctionDef") ? node.child("decorator_list") : Syntax::none();
        const bool isNamed = node.is("Lambda") ? function.name == "<lambda>" && (!found || !found->contains(node))
                                               : node.is("FunctionDef") && node.text == function.name;
        if (isNamed && (decorator ? decorator : node).line <= function.line && function.line <= node.line) {
            if (found)
                return Syntax::none();
            found = &node;
        }
    }
    return found ? *found : Syntax::none();
}

const Syntax& Program::calleeOf(const Syntax& call) {
    const Syntax& callee = call.child("func");
    const Syntax& owner = callee.is("Attribute") ? callee.child("value") : callee;
    if (!owner.is("Name Attribute"))
        return Syntax::none();
    if (const std::string qualified = call.tree->qualified(callee); !qualified.empty())
        return importedDefinition(qualified);
    const std::vector<const Syntax*>& bound = call.tree->bindings(owner.text, owner);
    if (bound.size() != 1 || !owner.is("Name"))
        return Syntax::none();
    const Syntax& binding = *bound.front();
    if (callee.is("Name"))
        return binding.is("FunctionDef") ? binding : Syntax::none();

    // A method of the same object, which no other class of the file can have overridden.
    const Syntax& type = binding.scope().parent();
    if (!binding.is("arg") || !type.is("ClassDef") || &binding != binding.parent().children.front())
        return Syntax::none();
    const auto isNamesake = [&](const Syntax& node) { return node.text == callee.text && node.is("FunctionDef"); };
    const auto method = std::ranges::find_if(type.children, [&](const Syntax* each) { return isNamesake(*each); });
    const bool isOnly = method != type.children.end() && std::ranges::count_if(call.tree->nodes(), isNamesake) == 1;
    return isOnly ? **method : Syntax::none();
}

const Syntax& Program::importedDefinition(std::string_view qualified) {
    qualified.remove_prefix(std::min(qualified.find_first_not_of('.'), qualified.size()));
    const size_t dot = qualified.rfind('.');
    if (dot == std::string_view::npos)
        return Syntax::none();
    std::string module = '/' + std::string(qualified.substr(0, dot));
    std::ranges::replace(module, '.', '/');
    for (const session::Source& source : m_run.sources) {
        if (!source.file.ends_with(module + ".py") && !source.file.ends_with(module + "/__init__.py"))
            continue;
        const SyntaxTree& file = tree(source.file);
        const auto& bound = file.bindings(std::string(qualified.substr(dot + 1)), Syntax::none());
        if (bound.size() == 1 && bound.front()->is("FunctionDef"))
            return *bound.front();
    }
    return Syntax::none();
}

std::string Program::place(const Syntax& node) const {
    return node.tree ? m_run.place(node.tree->file(), node.line) : "";
}

std::string tensorflowName(const Syntax& expression) {
    const std::string qualified = expression.tree ? expression.tree->qualified(expression) : "";
    for (const std::string_view package : {"tensorflow.compat.v1.", "tensorflow.compat.v2.", "tensorflow."}) {
        if (qualified.starts_with(package))
            return qualified.substr(package.size());
    }
    return {};
}

const Syntax& assignedValue(const Syntax& target) {
    return target.parent().is("Assign AnnAssign NamedExpr") ? target.parent().child("value") : Syntax::none();
}

std::optional<double> applyOperator(std::string_view name, double left, double right) {
    const double quotient = left / right;
    const std::pair<std::string_view, double> results[] = {{"Add", left + right},
                                                           {"Sub", left - right},
                                                           {"Mult", left * right},
                                                           {"Div", quotient},
                                                           {"FloorDiv", std::floor(quotient)},
                                                           {"Mod", left - right * std::floor(quotient)},
                                                           {"Pow", std::pow(left, right)}};
    const auto* found = std::ranges::find_if(results, [&](const auto& each) { return each.first == name; });
    return found == std::end(results) ? std::nullopt : std::optional(found->second);
}

std::optional<double> constantNumber(const Syntax& expression, int depth) {
    constexpr int deepest = 8;
    if (depth > deepest)
        return std::nullopt;
    if (expression.is("Constant")) {
        double value = 0;
        const char* last = expression.text.data() + expression.text.size();
        const auto [stop, error] = std::from_chars(expression.text.data(), last, value);
        return error == std::errc() && stop == last ? std::optional(value) : std::nullopt;
    }
    if (expression.is("Name")) {
        const std::vector<const Syntax*> bound = expression.tree->reaching(expression);
        return bound.size() == 1 ? constantNumber(assignedValue(*bound.front()), depth + 1) : std::nullopt;
    }
    if (!expression.is("BinOp") && !(expression.is("UnaryOp") && expression.text == "USub"))
        return std::nullopt;
    const bool negates = expression.is("UnaryOp");
    const std::optional<double> left = negates ? 0.0 : constantNumber(expression.child("left"), depth + 1);
    const std::optional<double> right = constantNumber(expression.child(negates ? "operand" : "right"), depth + 1);
    return left && right ? applyOperator(negates ? "Sub" : expression.text, *left, *right) : std::nullopt;
}

std::vector<const Syntax*> positionalParameters(const Syntax& function) {
    std::vector<const Syntax*> parameters = function.child("args").all("posonlyargs args");
    if (function.parent().is("ClassDef") && !parameters.empty() && !isDecoratedWith(function, "staticmethod"))
        parameters.erase(parameters.begin());
    return parameters;
}

} // namespace tfscope::analysis
