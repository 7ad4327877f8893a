#include "layout/group_names.h"

#include "layout/card.h"

#include <algorithm>
#include <cmath>

namespace tfscope::layout {
namespace {

constexpr double namePixels = 11;
constexpr double nameRowPixels = 16;

/// Which parts of the view are taken, in squares of a few pixels. A frame may ask about 100,000 boxes.
class TakenSpace {
public:
    TakenSpace(const Rect& view, double scale)
        : m_view(view), m_side(2 / scale), m_columns(static_cast<int>(view.width / m_side) + 1),
          m_rows(static_cast<int>(view.height / m_side) + 1), m_cells(static_cast<size_t>(m_columns) * m_rows) {}

    bool isFree(Point point) const { return !m_cells[rowOf(point.y) * m_columns + columnOf(point.x)]; }

    bool isFree(const Rect& rect) const {
        for (size_t row = rowOf(rect.y); row <= rowOf(rect.bottom()); ++row) {
            const uint8_t* cells = &m_cells[row * m_columns];
            if (std::any_of(cells + columnOf(rect.x), cells + columnOf(rect.right()) + 1, std::identity()))
                return false;
        }
        return true;
    }

    void take(const Rect& rect) {
        for (size_t row = rowOf(rect.y); row <= rowOf(rect.bottom()); ++row) {
            uint8_t* cells = &m_cells[row * m_columns];
            std::fill(cells + columnOf(rect.x), cells + columnOf(rect.right()) + 1, 1);
        }
    }

private:
    size_t rowOf(double y) const { return static_cast<size_t>(std::clamp((y - m_view.y) / m_side, 0.0, m_rows - 1.0)); }
    size_t columnOf(double x) const {
        return static_cast<size_t>(std::clamp((x - m_view.x) / m_side, 0.0, m_columns - 1.0));
    }

    Rect m_view;
    double m_side;
    int m_columns;
    int m_rows;
    std::vector<uint8_t> m_cells;
};

} // namespace

std::vector<int> boxesOfInterest(const Scene& scene, const PaintOptions& options) {
    std::vector<int> boxes = options.selected;
    for (int box = 1; box < std::ssize(options.found); ++box)
        if (options.found[box])
            boxes.push_back(box);
    for (int box = 1; options.heat && box < std::ssize(options.heat->shares); ++box)
        if (options.heat->shares[box] >= 1)
            boxes.push_back(box);
    std::erase_if(boxes, [&](int box) { return scene.boxes[box].open; });
    return boxes;
}

std::vector<GroupName> placeGroupNames(const Scene& scene, const PaintOptions& options, const std::vector<int>& shown) {
    constexpr size_t mostNames = 120;
    const Rect view = options.visible.value_or(scene.bounds());
    const double size = namePixels / options.scale;
    const double height = nameRowPixels / options.scale;
    TakenSpace names(view, options.scale);
    TakenSpace marked(view, options.scale);
    std::vector<bool> isMarked(scene.boxes.size());
    for (const int box : boxesOfInterest(scene, options)) {
        isMarked[box] = true;
        if (scene.boxes[box].rect.meets(view))
            marked.take(scene.boxes[box].rect);
    }

    std::vector<GroupName> placed;
    for (const int index : shown) {
        const Box& box = scene.boxes[index];
        // A frame's name follows the top of the view while its own top is out of sight.
        const double middle =
            box.open ? std::min(std::max(box.rect.y, view.y + height), box.rect.bottom()) : box.rect.centre().y;
        if (!box.group || placed.size() == mostNames ||
            (!box.open && !names.isFree(Point{box.rect.centre().x, middle})))
            continue;
        const double width = textWidth(box.title, namePixels, true) / options.scale + size / 2;
        const double aside = size / 2;
        const double inside = box.open && width < box.rect.width ? box.rect.x + aside : box.rect.centre().x - width / 2;
        for (const double left : {inside, box.rect.x - width - aside, box.rect.right() + aside}) {
            const Rect rect{left, middle - height / 2, width, height};
            if (!names.isFree(rect) || !(marked.isFree(rect) || (isMarked[index] && left == inside &&
                                                                 width <= box.rect.width && height <= box.rect.height)))
                continue;
            names.take(rect);
            placed.push_back({index, rect, size});
            break;
        }
    }
    return placed;
}

} // namespace tfscope::layout
