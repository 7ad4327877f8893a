#include "analysis/fixes/call_sites.h"

#include <algorithm>

namespace tfscope::analysis {
namespace {

/// Whether the expression is `tf.function(f)` or `tf.function(...)(f)` for the function's own `def` or lambda.
bool wrapsDefinition(Evidence& evidence, const Syntax& call) {
    const Syntax& wrapped = call.argument(0, "func");
    return call.is("Call") && isTfFunction(call.child("func")) &&
           (&wrapped == &evidence.definition() || (wrapped.is("Name Attribute") && wrapped.text == evidence.name()));
}

/// What a name or `self.name` may stand for.
std::vector<const Syntax*> meaningsOf(Evidence& evidence, const Syntax& reference) {
    if (reference.is("Name"))
        return reference.tree->reaching(reference);
    std::vector<const Syntax*> found;
    for (const SyntaxTree* tree : std::set{reference.tree, evidence.definition().tree}) {
        for (const Syntax& node : tree->nodes()) {
            const bool isMember =
                node.is("Attribute") ? node.stored : node.is("FunctionDef") && node.parent().is("ClassDef");
            if (isMember && node.text == reference.text)
                found.push_back(&node);
        }
    }
    return found;
}

/// Whether calling the expression surely calls the function, with no argument added or left out.
bool meansFunction(Evidence& evidence, const Syntax& expression, int depth = 0) {
    constexpr int deepest = 6;
    const Syntax& definition = evidence.definition();
    // Without the decorator, the `def` itself is plain Python.
    const bool isDecorated =
        std::ranges::any_of(definition.all("decorator_list"), [](const Syntax* each) { return isTfFunction(*each); });
    if (wrapsDefinition(evidence, expression))
        return true;
    if (depth > deepest || !expression)
        return false;
    const auto means = [&](const Syntax& other) { return meansFunction(evidence, other, depth + 1); };
    if (expression.is("Call")) {
        // An instance of its class, or what a function that defines it returns.
        const Syntax& maker = definition.scope();
        const auto givesOther = [&](const Syntax& node) {
            return node.is("Return") && &node.function() == &maker && !means(node.child("value"));
        };
        return expression.child("func").text == maker.text &&
               (maker.is("ClassDef") ? isDecorated && definition.text == "__call__"
                                     : maker.is("FunctionDef") && std::ranges::none_of(maker.subtree(), givesOther));
    }
    if (!expression.is("Name Attribute"))
        return false;
    if (const std::string imported = expression.tree->qualified(expression); !imported.empty())
        return isDecorated && imported.ends_with('.' + definition.text) && expression.tree != definition.tree &&
               !definition.scope().above && tensorflowName(expression).empty();
    if (expression.is("Attribute") && expression.child("value").text == definition.scope().text)
        return false; // Called on the class, it takes the instance first.
    const std::vector<const Syntax*> meanings = meaningsOf(evidence, expression);
    return !meanings.empty() && std::ranges::all_of(meanings, [&](const Syntax* meaning) {
        const bool isReplaced = expression.is("Attribute") && meanings.size() > 1;
        return meaning == &definition ? isDecorated || isReplaced : means(assignedValue(*meaning));
    });
}

} // namespace

const Syntax& wrappingOf(Evidence& evidence, const session::FunctionObject& object) {
    const std::vector<const Syntax*> decorators = evidence.definition().all("decorator_list");
    const auto own = std::ranges::find_if(decorators, [](const Syntax* each) { return isTfFunction(*each); });
    const session::Site& site = evidence.run.site(object.site);
    if (own != decorators.end() && site.file == (*own)->tree->file() && decorators.front()->line <= site.line &&
        site.line <= evidence.definition().line)
        return **own;
    for (const Syntax& node : evidence.program.tree(site.file).nodes()) {
        if (node.line <= site.line && site.line <= node.endLine && wrapsDefinition(evidence, node))
            return node.child("func").is("Call") ? node.child("func") : node;
    }
    return Syntax::none();
}

std::vector<const Syntax*> callsAt(Evidence& evidence, Id id) {
    if (!evidence.definition())
        return {};
    const session::Site& site = evidence.run.site(id);
    std::vector<const Syntax*> calls;
    for (const Syntax& node : evidence.program.tree(site.file).nodes()) {
        if (node.line <= site.line && site.line <= node.endLine && node.is("Call") &&
            (node.line == site.line || node.child("func").endLine == site.line) &&
            meansFunction(evidence, node.child("func")))
            calls.push_back(&node);
    }
    return std::ranges::any_of(calls, &Syntax::unpacksArguments) ? std::vector<const Syntax*>() : calls;
}

const Syntax& passedFor(const Syntax& call, const session::Key& key, const std::string& parameter) {
    const auto found = std::ranges::find(key.parameters, parameter, &session::KeyParameter::name);
    return found == key.parameters.end() ? Syntax::none() : call.argument(found - key.parameters.begin(), parameter);
}

} // namespace tfscope::analysis
