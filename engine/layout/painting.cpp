#include "layout/painting.h"

#include "layout/card.h"
#include "layout/group_names.h"

#include <algorithm>
#include <cmath>

namespace tfscope::layout {
namespace {

constexpr double fullDetailScale = 0.55;
constexpr double titlesScale = 0.21;
constexpr double fadedShare = 0.78;

class ScenePainter {
public:
    ScenePainter(const Scene& scene, const PaintOptions& options, Canvas& canvas)
        : m_scene(scene), m_options(options), m_colours(options.colours), m_canvas(canvas),
          m_visible(options.visible.value_or(scene.bounds()).grown(24)), m_full(options.scale >= fullDetailScale),
          m_outlines(options.scale >= titlesScale),
          m_isDiff(!scene.boxes.empty() && scene.boxes[0].change != Change::Same) {}

    void paint() {
        std::vector<int> shown;
        for (int box = 1; box < std::ssize(m_scene.boxes); ++box)
            if (m_scene.boxes[box].rect.meets(m_visible))
                shown.push_back(box);
        for (const int box : shown)
            if (m_scene.boxes[box].open)
                paintFrame(box);
        paintLinks();
        for (const int box : shown) {
            if (!m_scene.boxes[box].open)
                paintCard(box);
            else if (m_full)
                paintHeader(box);
        }
        if (m_full)
            for (const Link& link : m_scene.links)
                if (link.labelRect.width > 0 && link.labelRect.meets(m_visible))
                    paintLabel(link);
        for (const int box : shown)
            paintMarks(box);
        paintPortLinks();
        if (!m_full)
            for (const GroupName& name : placeGroupNames(m_scene, m_options, shown))
                paintName(name);
    }

private:
    bool isLit(int box) const { return m_options.lit.empty() || m_options.lit[box]; }
    bool isFocus(int box) const {
        return box == m_options.hovered || (m_options.selected.size() == 1 && box == m_options.selected[0]);
    }
    Rgb shade(Rgb colour, bool lit) const { return lit ? colour : mix(colour, m_colours.canvas, fadedShare); }
    /// Lines keep a visible width however far out the view is.
    double lineWidth(double width) const { return std::max(width, (width > 1.5 ? width : 0.8) / m_options.scale); }

    Rgb accentOf(const Box& box) const {
        if (m_isDiff)
            return m_colours.accent(box.change);
        return m_colours.accent(m_options.heat && !box.group ? Look::Group : box.look);
    }

    Rgb groundOf(int index) const {
        if (index <= 0)
            return m_colours.canvas;
        const Box& box = m_scene.boxes[index];
        int depth = 0;
        for (int outer = box.parent; outer > 0; outer = m_scene.boxes[outer].parent)
            ++depth;
        return mix(m_colours.canvas, accentOf(box), depth % 2 ? 0.025 : 0.075);
    }

    void paintFrame(int index) {
        const Box& box = m_scene.boxes[index];
        const Rgb border = shade(mix(m_colours.canvas, accentOf(box), 0.5), isLit(index));
        m_canvas.box(box.rect, m_outlines ? 10 : 0, groundOf(index),
                     {border, lineWidth(1), m_outlines && box.look == Look::Fused});
    }

    void paintHeader(int index) {
        const Box& box = m_scene.boxes[index];
        // Edges enter through the header, and pass behind its words.
        const double titleRow = (box.group ? foldMarkWidth : 0) + textWidth(box.title, titleSize, true) + 12 +
                                textWidth(box.tag, smallSize);
        m_canvas.box({box.rect.x + 8, box.rect.y + 6, titleRow + 4, 16}, 0, groundOf(index), {});
        if (!box.subtitle.empty())
            m_canvas.box({box.rect.x + 8, box.rect.y + 22, textWidth(box.subtitle, smallSize) + 4, 14}, 0,
                         groundOf(index), {});
        paintWords(index);
    }

    void paintName(const GroupName& name) {
        const Box& box = m_scene.boxes[name.box];
        const bool lit = isLit(name.box);
        const bool onItsCard = !box.open && m_outlines && box.rect.contains({name.rect.x, name.rect.centre().y});
        if (!onItsCard) {
            const bool hot = m_options.heat && !box.open;
            m_canvas.box(name.rect, name.size / 3,
                         shade(hot ? m_colours.heat(m_options.heat->shares[name.box]) : m_colours.card, lit),
                         {shade(mix(m_colours.card, accentOf(box), 0.5), lit), 1 / m_options.scale});
        }
        m_canvas.text(
            name.rect.centre(), box.title,
            {name.size, shade(box.open ? accentOf(box) : m_colours.text, lit), true, TextStyle::Align::Centre});
    }

    void paintCard(int index) {
        const Box& box = m_scene.boxes[index];
        const bool lit = isLit(index);
        const Rgb accent = accentOf(box);
        const bool plain = m_isDiff && box.change == Change::Same;
        Rgb fill = mix(m_colours.card, accent, plain ? 0 : m_colours.dark ? 0.17 : 0.1);
        const double share = m_options.heat ? m_options.heat->shares[index] : -1;
        if (m_options.heat)
            fill = m_colours.heat(share);
        if (!m_outlines)
            return m_canvas.box(box.rect, 0, shade(share > 0.02 ? fill : mix(fill, accent, plain ? 0.25 : 0.6), lit),
                                {});

        const bool terminal = box.look == Look::Input || box.look == Look::Capture || box.look == Look::Output;
        const Stroke border{shade(mix(m_colours.card, accent,
                                      plain            ? 0.4
                                      : isFocus(index) ? 1
                                                       : 0.7),
                                  lit),
                            lineWidth(terminal ? 1.4 : 1),
                            box.look == Look::Capture || box.look == Look::Missing || box.change == Change::Removed};
        const double radius = !m_full ? 0 : terminal ? 15 : 5;
        if (box.group)
            m_canvas.box(box.rect.moved({4, 4}), radius, shade(mix(m_colours.card, accent, 0.22), lit), border);
        m_canvas.box(box.rect, radius, shade(fill, lit), border);
        if (m_full)
            return paintWords(index);
        if (box.group)
            return;
        const double widest = (box.rect.width - 10) / textWidth(box.title, 100, true) * 100;
        const double size = 2 * std::floor(std::min({widest, 0.8 * box.rect.height, 11 / m_options.scale}) / 2);
        m_canvas.text(box.rect.centre(), box.title, {size, shade(m_colours.text, lit), true, TextStyle::Align::Centre});
    }

    void paintWords(int index) {
        const Box& box = m_scene.boxes[index];
        const bool lit = isLit(index);
        const bool hot = m_options.heat && !box.open && m_options.heat->shares[index] > 0.15;
        const Rgb faint = shade(hot ? m_colours.text : m_colours.faint, lit);
        const Rgb accent = shade(accentOf(box), lit);
        Point at{box.rect.x + cardPadding, box.rect.y + 14};
        if (!box.subtitle.empty())
            m_canvas.text({at.x, at.y + 15}, box.subtitle, {smallSize, faint});
        if (box.group && box.open)
            m_canvas.triangle({at.x, at.y - 3}, {at.x + 10, at.y - 3}, {at.x + 5, at.y + 4}, accent);
        else if (box.group)
            m_canvas.triangle({at.x + 1, at.y - 5}, {at.x + 1, at.y + 5}, {at.x + 8, at.y}, accent);
        at.x += box.group ? foldMarkWidth : 0;
        m_canvas.text(at, box.title, {titleSize, box.open ? accent : shade(m_colours.text, lit), true});
        if (box.open)
            m_canvas.text({at.x + textWidth(box.title, titleSize, true) + 10, at.y + 0.5}, box.tag, {smallSize, faint});
        else if (!box.tag.empty())
            m_canvas.text({box.rect.right() - cardPadding, at.y + 0.5}, box.tag,
                          {smallSize, faint, false, TextStyle::Align::Right});
        for (const Chip& chip : box.chips)
            paintChip(chip, chip.rect.moved({box.rect.x, box.rect.y}), lit);
    }

    void paintChip(const Chip& chip, const Rect& rect, bool lit) {
        const bool badge = chip.kind == Chip::Kind::Constant || chip.kind == Chip::Kind::Variable;
        const Look look = chip.kind == Chip::Kind::Variable  ? Look::Variable
                          : chip.kind == Chip::Kind::Carried ? Look::Repeat
                                                             : Look::Constant;
        const Rgb accent = m_isDiff ? m_colours.accent(chip.change) : m_colours.accent(look);
        const Stroke outline{shade(mix(m_colours.card, accent, 0.6), lit), 0.8,
                             chip.kind == Chip::Kind::After || chip.change == Change::Removed};
        const bool outlined = !badge || chip.change != Change::Same;
        m_canvas.box(rect, badge ? 3 : 8, shade(mix(m_colours.card, accent, badge ? 0.27 : 0), lit),
                     outlined ? outline : Stroke());
        m_canvas.text(
            rect.centre(), chip.text,
            {smallSize, shade(badge ? m_colours.text : m_colours.faint, lit), false, TextStyle::Align::Centre});
    }

    void paintRoute(std::span<const Point> route, Stroke stroke) {
        stroke.width = lineWidth(stroke.width);
        stroke.dashed = stroke.dashed && m_outlines;
        m_canvas.curve(route, stroke);
        const Point tip = route.back();
        if (m_outlines)
            m_canvas.triangle({tip.x - 4, tip.y - 7}, {tip.x + 4, tip.y - 7}, tip, stroke.colour);
    }

    void paintLinks() {
        std::vector<const Link*> focused;
        for (const Link& link : m_scene.links) {
            if (link.route.empty() || !link.bounds.meets(m_visible) || link.bounds.height * m_options.scale < 2)
                continue;
            const bool lit = isLit(link.from) && isLit(link.to);
            const Rgb colour = link.change != Change::Same     ? m_colours.accent(link.change)
                               : lit && !m_options.lit.empty() ? m_colours.text
                                                               : m_colours.edge;
            if (isFocus(link.from) || isFocus(link.to))
                focused.push_back(&link);
            else
                paintRoute(link.route, {shade(colour, lit), 1.2, link.control || link.change == Change::Removed});
        }
        for (const Link* link : focused)
            paintRoute(link->route, {m_colours.selection, 1.8, link->control || link->change == Change::Removed});
    }

    /// The edges behind the ports of the box in focus.
    void paintPortLinks() {
        constexpr int most = 24;
        if (m_options.hovered == none && m_options.selected.size() != 1)
            return;
        int painted = 0;
        for (const Link& link : m_scene.links) {
            if (!link.route.empty() || link.from == link.to || !(isFocus(link.from) || isFocus(link.to)))
                continue;
            const Rect& from = m_scene.boxes[link.from].rect;
            const Rect& to = m_scene.boxes[link.to].rect;
            const Point route[] = {{from.right() - 14, from.bottom()}, {to.right() - 14, to.y}};
            if (++painted <= most)
                paintRoute(route, {mix(m_colours.selection, m_colours.canvas, 0.35), 1.2, link.control});
        }
    }

    void paintLabel(const Link& link) {
        const Point centre = link.labelRect.centre();
        int ground = 0;
        for (int box : {link.from, link.to}) {
            while (box > 0 && !m_scene.boxes[box].rect.contains(centre))
                box = m_scene.boxes[box].parent;
            ground = std::max(ground, box);
        }
        m_canvas.box(link.labelRect.grown(-1), 0, groundOf(ground), {});
        m_canvas.text(link.labelRect.centre(), link.label,
                      {smallSize, shade(m_colours.faint, isLit(link.from)), false, TextStyle::Align::Centre});
    }

    void paintTab(const Box& box, const std::string& text, Rgb fill, Rgb ink, Rgb border) {
        const double width = textWidth(text, smallSize, true) + 10;
        const Rect tab{box.rect.right() - width + 6, box.rect.y - 10, width, 16};
        m_canvas.box(tab, 8, fill, {border, 0.8});
        m_canvas.text(tab.centre(), text, {smallSize, ink, true, TextStyle::Align::Centre});
    }

    void paintMarks(int index) {
        const Box& box = m_scene.boxes[index];
        const double radius = m_outlines ? 9 : 0;
        if (!m_options.found.empty() && m_options.found[index])
            m_canvas.box(box.rect.grown(4), radius, {}, {m_colours.accent(Look::Variable), lineWidth(2), m_outlines});
        if (std::ranges::binary_search(m_options.selected, index))
            m_canvas.box(box.rect.grown(3), radius, {}, {m_colours.selection, lineWidth(2)});
        if (!m_full || !isLit(index))
            return;
        if (m_options.heat && !m_options.heat->labels[index].empty()) {
            const Rgb fill = box.open ? m_colours.card : m_colours.heat(m_options.heat->shares[index]);
            paintTab(box, m_options.heat->labels[index], fill, m_colours.text, m_colours.edge);
        } else if (box.change != Change::Same && !(box.open && box.change == Change::Changed)) {
            const char* word = box.change == Change::Added     ? "+ added"
                               : box.change == Change::Removed ? "− removed"
                                                               : "changed";
            paintTab(box, word, accentOf(box), m_colours.card, accentOf(box));
        }
    }

    const Scene& m_scene;
    const PaintOptions& m_options;
    const SceneColours& m_colours;
    Canvas& m_canvas;
    Rect m_visible;
    bool m_full;
    bool m_outlines;
    bool m_isDiff;
};

} // namespace

double controlHeight(Point from, Point to) {
    return to.y >= from.y ? std::min((to.y - from.y) * 0.55, 120.0) : 70;
}

void paintScene(const Scene& scene, const PaintOptions& options, Canvas& canvas) {
    ScenePainter(scene, options, canvas).paint();
}

double heatLegendWidth(const std::string& caption) {
    return std::max(250.0, textWidth(caption, smallSize) + 20);
}

void paintHeatLegend(const Heat& heat, const std::string& caption, Point corner, const SceneColours& colours,
                     Canvas& canvas) {
    constexpr int steps = 24;
    constexpr double step = 6;
    canvas.box({corner.x, corner.y, heatLegendWidth(caption), heatLegendHeight}, 6, colours.card,
               {mix(colours.card, colours.edge, 0.5), 1});
    canvas.text({corner.x + 10, corner.y + 13}, caption, {smallSize, colours.text});
    const Rect ramp{corner.x + 22, corner.y + 26, steps * step, 11};
    for (int i = 0; i < steps; ++i)
        canvas.box({ramp.x + i * step, ramp.y, ramp.width - i * step, ramp.height}, 0, colours.heat(i / (steps - 1.0)),
                   {});
    canvas.box(ramp, 0, {}, {colours.edge, 0.6});
    canvas.text({corner.x + 10, ramp.centre().y}, "0", {smallSize, colours.faint});
    canvas.text({ramp.right() + 6, ramp.centre().y}, heat.hottest, {smallSize, colours.faint});
}

} // namespace tfscope::layout
