#pragma once

#include <sstream>
#include <string>

/// A GraphDef in text format, from lines of "NAME OP INPUT...". A Const takes its value in place of inputs.
inline std::string graphText(const std::string& lines, const std::string& field = "node") {
    std::istringstream stream(lines);
    std::string text;
    for (std::string line; std::getline(stream, line);) {
        std::istringstream words(line);
        std::string name;
        std::string op;
        if (!(words >> name >> op))
            continue;
        text += field + " { name: '" + name + "' op: '" + op + "'";
        for (std::string word; words >> word;) {
            if (op == "Const")
                text += " attr { key: 'value' value { tensor { dtype: DT_FLOAT float_val: " + word + " } } }";
            else if (word.starts_with('@'))
                text += " attr { key: 'f' value { func { name: '" + word.substr(1) + "' } } }";
            else
                text += " input: '" + word + "'";
        }
        text += " }\n";
    }
    return text;
}

/// x, then `passes` times h = Tanh(Mul(h, 0.5)).
inline std::string unrolledLines(int passes) {
    std::string lines = "x Placeholder\n";
    std::string last = "x";
    for (int pass = 0; pass < passes; ++pass) {
        const std::string n = std::to_string(pass);
        lines += "mul_" + n + "/y Const 0.5\nmul_" + n + " Mul " + last + " mul_" + n + "/y\n";
        last = "tanh_" + n;
        lines += last + " Tanh mul_" + n + "\n";
    }
    return lines + "Identity Identity " + last + "\n";
}
