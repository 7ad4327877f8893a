#include "report/document/html.h"

#include "support/files.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace tfscope::report {
namespace {

std::string htmlText(std::string_view text) {
    std::string html;
    for (const char character : text) {
        switch (character) {
        case '&': html += "&amp;"; break;
        case '<': html += "&lt;"; break;
        case '>': html += "&gt;"; break;
        case '"': html += "&quot;"; break;
        case '\n':
        case '\t': html += character; break;
        default: static_cast<unsigned char>(character) < 0x20 ? html += "\uFFFD" : html += character;
        }
    }
    return html;
}

std::string shapeSvg(const Shape& shape) {
    const Point& at = shape.points.front();
    const std::string_view ink = colourName(shape.ink);
    const std::string opacity = shape.opacity < 1 ? fmt::format(R"( opacity="{:.2f}")", shape.opacity) : "";
    const std::string tooltip = shape.text.empty() ? "" : "<title>" + htmlText(shape.text) + "</title>";
    switch (shape.kind) {
    case Shape::Kind::Box:
        return fmt::format(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"{}>{}</rect>)", ink,
                           at.x, at.y, shape.points[1].x - at.x, shape.points[1].y - at.y, opacity, tooltip);
    case Shape::Kind::Ring:
        return fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}">{}</circle>)", ink, at.x, at.y,
                           shape.weight, tooltip);
    case Shape::Kind::Label:
        return fmt::format(R"(<text class="{}{}" x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", ink,
                           shape.bold ? " bold" : "", at.x, at.y,
                           std::array{"start", "middle", "end"}.at(static_cast<size_t>(shape.anchor)),
                           htmlText(shape.text));
    case Shape::Kind::Line: break;
    }
    std::string points;
    for (const Point& point : shape.points)
        points += fmt::format("{}{:.1f},{:.1f}", points.empty() ? "" : " ", point.x, point.y);
    return fmt::format(R"(<polyline class="{}{}" points="{}" stroke-width="{}"{}/>)", ink,
                       shape.dashed ? " dashed" : "", points, shape.weight, opacity);
}

std::string idOfSection(std::string title) {
    std::ranges::transform(title, title.begin(),
                           [](char letter) { return letter == ' ' ? '-' : static_cast<char>(letter | 0x20); });
    return title;
}

/// A long name may wrap after each of its scopes, and nowhere else.
std::string codeCellHtml(std::string_view text) {
    constexpr size_t longestUnbroken = 28;
    if (text.size() <= longestUnbroken)
        return "<span>" + htmlText(text) + "</span>";
    std::string html;
    for (const char character : htmlText(text))
        html.append(1, character).append(character == '/' ? "<wbr>" : "");
    return "<div>" + html + "</div>";
}

/// The HTML of each kind of block.
struct HtmlOf {
    const Document& document;

    template <class Parts>
    std::string all(const Parts& parts) const {
        std::string html;
        for (const auto& part : parts)
            html += std::visit(*this, part) + "\n";
        return html;
    }

    std::string operator()(const Subheading& heading) const {
        return fmt::format("<h3>{} <small>{}</small></h3>", htmlText(heading.text), htmlText(heading.detail));
    }

    std::string operator()(const Paragraph& paragraph) const {
        std::string html = paragraph.muted ? R"(<p class="muted">)" : "<p>";
        html += paragraph.lead.empty() ? "" : "<strong>" + htmlText(paragraph.lead) + "</strong> ";
        bool code = false;
        for (const std::string_view piece : splitAtBackticks(paragraph.text))
            html += std::exchange(code, !code) ? "<code>" + htmlText(piece) + "</code>" : htmlText(piece);
        return html + "</p>";
    }

    std::string operator()(const Excerpt& excerpt) const {
        std::string html = "<pre>";
        int number = excerpt.firstLine;
        for (const std::string& line : excerpt.lines) {
            html += fmt::format(R"(<span{} data-line="{}">{}</span>)",
                                number == excerpt.markedLine ? R"( class="here")" : "", number, htmlText(line));
            ++number;
        }
        return html + "</pre>";
    }

    std::string operator()(const Tiles& row) const {
        std::string html = R"(<div class="tiles">)";
        for (size_t index = 0; index < row.tiles.size(); ++index) {
            const std::string content = fmt::format("<b>{}</b><span>{}</span>", htmlText(row.tiles[index].value),
                                                    htmlText(row.tiles[index].label));
            const bool leads = index < row.sections.size() &&
                               std::ranges::count(document.sections, row.sections[index], &Section::title) > 0;
            html += leads ? fmt::format(R"(<a href="#{}">{}</a>)", idOfSection(row.sections[index]), content)
                          : "<div>" + content + "</div>";
        }
        return html + "</div>";
    }

    std::string operator()(const Table& table) const {
        std::string html = R"(<div class="scroll"><table>)";
        for (size_t row = table.rows[0][0].empty() ? 1 : 0; row < table.rows.size(); ++row) {
            html += "<tr>";
            for (size_t column = 0; column < table.rows[row].size(); ++column) {
                const std::string& cell = table.rows[row][column];
                std::string text = row > 0 && table.columns.at(column) == 'c' ? codeCellHtml(cell) : htmlText(cell);
                if (std::ranges::count(table.marked, std::pair(row, column)))
                    text = "<mark>" + htmlText(cell) + "</mark>";
                html += fmt::format(R"(<{0} class="{1}">{2}</{0}>)", row == 0 ? "th" : "td", table.columns.at(column),
                                    text);
            }
            html += "</tr>\n";
        }
        return html + "</table></div>";
    }

    std::string operator()(const Figure& figure) const {
        std::string html =
            figure.caption.empty() ? "<figure>" : "<figure><figcaption>" + htmlText(figure.caption) + "</figcaption>";
        html +=
            fmt::format(R"(<svg class="chart" viewBox="0 0 {:.0f} {:.0f}" font-size="{}" role="img" aria-label="{}">)",
                        figure.chart.width, figure.chart.height, Chart::fontSize, htmlText(figure.chart.description));
        for (const Shape& shape : figure.chart.shapes)
            html += shapeSvg(shape);
        return html + "</svg>" + (figure.footnote.empty() ? "" : (*this)(Paragraph{figure.footnote, "", true})) +
               "</figure>";
    }

    std::string operator()(const Columns& columns) const {
        return R"(<div class="columns">)" + all(columns.parts) + "</div>";
    }

    std::string operator()(const Picture& picture) const {
        // Shrunk to the page, but no further than its text can be read: the rest scrolls.
        const double width = std::clamp(Document::width - 24, picture.width * 0.6, picture.width);
        return fmt::format(R"(<div class="picture" tabindex="0"><div style="width:{:.0f}px">{}</div></div>)", width,
                           picture.svg);
    }

    std::string operator()(const Card& card) const {
        return fmt::format(
            R"(<article class="{}"><header><span class="badge">{}</span><h3>{}</h3><small>{}</small></header>{}</article>)",
            colourName(card.ink), htmlText(card.badge), htmlText(card.title), htmlText(card.detail), all(card.parts));
    }
};

std::string inkStyles() {
    std::string light;
    std::string dark;
    std::string classes;
    for (const support::Swatch& ink : support::palette()) {
        light += fmt::format("--{}:#{:06x};", ink.name, ink.light);
        dark += fmt::format("--{}:#{:06x};", ink.name, ink.dark);
        classes += fmt::format(".{0}{{--ink:var(--{0})}}", ink.name);
    }
    return fmt::format(":root{{{}}}\n@media screen and (prefers-color-scheme:dark){{:root{{{}}}}}\n{}\n", light, dark,
                       classes);
}

/// In one pass, so that a script's text that looks like a field is never taken for one.
std::string filled(std::string_view pattern, const std::map<std::string, std::string, std::less<>>& fields) {
    std::string page;
    for (size_t open = pattern.find("{{"); open != std::string_view::npos; open = pattern.find("{{")) {
        const size_t close = std::min(pattern.find("}}", open), pattern.size() - 2);
        const auto field = fields.find(pattern.substr(open + 2, close - open - 2));
        page.append(pattern.substr(0, open)).append(field == fields.end() ? "" : field->second);
        pattern.remove_prefix(close + 2);
    }
    return page.append(pattern);
}

} // namespace

std::string htmlPage(const Document& document) {
    std::string contents;
    std::string sections;
    for (const Section& section : document.sections) {
        const std::string id = idOfSection(section.title);
        contents += fmt::format(R"(<a href="#{}">{}</a>)", id, htmlText(section.title));
        sections += fmt::format("<section id=\"{}\">\n<h2>{}</h2>\n{}</section>\n", id, htmlText(section.title),
                                HtmlOf{document}.all(section.blocks));
    }
    const auto resource = [](std::string_view name) {
        return support::readFile(support::installedPath("share/tfscope/report/" + std::string(name)));
    };
    return filled(resource("report.html"), {{"title", htmlText(document.title)},
                                            {"subtitle", htmlText(document.subtitle)},
                                            {"style", inkStyles() + resource("report.css")},
                                            {"summary", HtmlOf{document}.all(document.summary)},
                                            {"contents", std::move(contents)},
                                            {"sections", std::move(sections)}});
}

} // namespace tfscope::report
