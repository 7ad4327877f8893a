#include "report/document/document.h"

namespace tfscope::report {

std::vector<std::string_view> splitAtBackticks(std::string_view text) {
    std::vector<std::string_view> pieces;
    while (true) {
        const size_t open = text.find('`');
        const size_t close = open == std::string_view::npos ? open : text.find('`', open + 1);
        if (close == std::string_view::npos)
            break;
        pieces.insert(pieces.end(), {text.substr(0, open), text.substr(open + 1, close - open - 1)});
        text.remove_prefix(close + 1);
    }
    pieces.push_back(text);
    return pieces;
}

} // namespace tfscope::report
