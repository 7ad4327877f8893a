#include "graph_text.h"

#include "formats/format_error.h"
#include "formats/graph_file.h"
#include "layout/diff.h"
#include "layout/node_text.h"
#include "layout/placer.h"
#include "layout/repeats.h"
#include "layout/timing.h"
#include "report/graph_dot.h"
#include "report/graph_svg.h"

#include <QTemporaryDir>
#include <QTest>
#include <QXmlStreamReader>

#include <random>
#include <set>
#include <thread>

using namespace tfscope;
using layout::Change;

namespace {

layout::Graph parse(const std::string& text, const layout::GraphHints& hints = {}) {
    return layout::buildGraph(formats::decodeGraphFile(text, "test").graph, hints);
}

struct Picture {
    layout::Graph graph;
    layout::Hierarchy hierarchy;
    layout::Scene scene;

    explicit Picture(layout::Graph from, bool open = false) : graph(std::move(from)), hierarchy(buildHierarchy(graph)) {
        draw(open ? openFolding(hierarchy) : readableFolding(hierarchy, hierarchy.root()));
    }

    void draw(const layout::Folding& folding) {
        static layout::Placer placer;
        scene = buildScene(graph, hierarchy, folding, placer);
    }

    int boxOf(int node) const { return scene.boxOfItem[hierarchy.itemOf[node]]; }
    const layout::Box& box(const std::string& node) const { return scene.boxes[boxOf(graph.find(node))]; }

    QStringList titles() const {
        QStringList result;
        for (size_t box = 1; box < scene.boxes.size(); ++box)
            result << QString::fromStdString(scene.boxes[box].title);
        return result;
    }
};

QStringList chipsOf(const layout::Box& box) {
    QStringList texts;
    for (const layout::Chip& chip : box.chips)
        texts << QString::fromStdString(chip.text);
    return texts;
}

QStringList changed(const layout::Graph& diff, Change change) {
    QStringList names;
    for (const layout::Node& node : diff.nodes)
        if (node.change == change)
            names << QString::fromStdString(node.name());
    return names;
}

/// Scopes, hubs, long and control edges, constants, and now and then a cycle.
std::string randomLines(std::mt19937& random, int count) {
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    std::vector<std::string> names;
    for (int i = 0; i < count; ++i) {
        std::string scope;
        for (int depth = below(3); depth > 0; --depth)
            scope += "s" + std::to_string((i / 12 + (below(9) == 0)) % (3 + depth)) + "/";
        names.push_back(scope + "n" + std::to_string(i));
    }
    std::string lines;
    for (int i = 0; i < count; ++i) {
        if (i == 0 || below(6) == 0) {
            lines += names[i] + (below(2) ? " Const 1\n" : " Placeholder\n");
            continue;
        }
        lines += names[i] + " Op" + std::to_string(below(3));
        for (int inputs = 1 + below(3); inputs > 0; --inputs) {
            const int kind = below(40);
            const int source = kind == 0   ? below(count)
                               : kind < 6  ? 0
                               : kind < 12 ? below(i)
                                           : std::max(0, i - 1 - below(4));
            lines += (below(8) ? " " : " ^") + names[source];
        }
        lines += "\n";
    }
    return lines;
}

bool hasChipFor(const Picture& picture, int box, int far) {
    for (const layout::Chip& chip : picture.scene.boxes[box].chips)
        for (const int node : chip.nodes)
            if (picture.boxOf(node) == far)
                return true;
    return false;
}

/// The first rule that the picture breaks, or nothing.
QString faultOf(const Picture& picture) {
    const auto& boxes = picture.scene.boxes;
    for (size_t a = 1; a < boxes.size(); ++a) {
        const layout::Rect& outer = boxes[boxes[a].parent].rect;
        if (!outer.contains({boxes[a].rect.x, boxes[a].rect.y}) ||
            !outer.contains({boxes[a].rect.right(), boxes[a].rect.bottom()}))
            return "a box leaves its frame";
        for (size_t b = 1; b < a; ++b)
            if (boxes[a].parent == boxes[b].parent && boxes[a].rect.meets(boxes[b].rect))
                return "two boxes overlap";
    }
    std::set<std::tuple<int, int, bool>> linked;
    for (const layout::Link& link : picture.scene.links) {
        linked.emplace(link.from, link.to, link.control);
        if (link.route.empty() && !(hasChipFor(picture, link.from, link.to) && hasChipFor(picture, link.to, link.from)))
            return "an edge that is not drawn lacks a port";
        if (!link.route.empty() && !(boxes[link.from].rect.grown(0.5).contains(link.route.front()) &&
                                     boxes[link.to].rect.grown(0.5).contains(link.route.back())))
            return "an edge misses its box";
        if (!std::ranges::is_sorted(link.route, {}, &layout::Point::y))
            return "an edge runs upwards";
    }
    for (int node = 0; node < std::ssize(picture.graph.nodes); ++node)
        for (const layout::Input& input : picture.graph.nodes[node].inputs)
            if (!picture.hierarchy.isBadge[input.node] && picture.boxOf(input.node) != picture.boxOf(node) &&
                !linked.contains({picture.boxOf(input.node), picture.boxOf(node), input.control}))
                return "an edge has vanished";
    return {};
}

const std::string calling =
    graphText("x Placeholder\nunrelated Placeholder\ncall PartitionedCall x unrelated @f\nIdentity Identity call") +
    "library { function { signature { name: 'f' input_arg { name: 'a' } input_arg { name: 'b' } }" +
    graphText("quick Neg a\nslow Exp a\nsum AddV2 quick:y:0 slow:y:0", "node_def") +
    "ret { key: 'out' value: 'sum:z:0' } } }";

} // namespace

class LayoutTest : public QObject {
    Q_OBJECT

private slots:
    void showsConstantsAndVariablesAsBadges() {
        const layout::GraphHints hints{.captures = {{"handle", {true, "kernel:0"}}, {"table", {false, ""}}}};
        const Picture picture(
            parse(graphText("x Placeholder\nhandle Placeholder\ntable Placeholder\nread ReadVariableOp handle\n"
                            "half Const 0.5\nop Custom x read half table\nIdentity Identity op"),
                  hints));
        QCOMPARE(picture.titles(), (QStringList{"x", "table", "Custom", "Identity"}));
        QCOMPARE(chipsOf(picture.box("op")), (QStringList{"0.5", "kernel"}));
        QCOMPARE(picture.box("x").look, layout::Look::Input);
        QCOMPARE(picture.box("table").look, layout::Look::Capture);
        QCOMPARE(picture.box("Identity").look, layout::Look::Output);
    }

    void foldsAnUnrolledLoopIntoOnePass() {
        Picture picture(parse(graphText(unrolledLines(300))));
        QCOMPARE(picture.titles(), (QStringList{"x", "× 300", "Mul", "Tanh", "Identity"}));
        QCOMPARE(chipsOf(picture.box("mul_299")), (QStringList{"0.5", "↻ tanh_0, pass before"}));
        QCOMPARE(faultOf(picture), QString());
        picture.draw(openFolding(picture.hierarchy));
        QCOMPARE(picture.titles().count("Tanh"), 300);
        QCOMPARE(faultOf(picture), QString());
    }

    void findsTheLongestRepeat() {
        const auto found = layout::findRepeats({9, 1, 1, 2, 1, 1, 2, 1, 1, 2, 1, 1, 2, 1, 7}, 4);
        QCOMPARE(found.size(), 1U);
        QCOMPARE(std::tuple(found[0].start, found[0].period, found[0].passes), std::tuple(1, 3, 4));
        QVERIFY(layout::findRepeats({1, 2, 1, 2, 1, 2, 3}, 4).empty());
    }

    void keepsEveryEdgeOfRandomGraphs() {
        std::mt19937 random(7);
        for (int round = 0; round < 30; ++round) {
            Picture picture(parse(graphText(randomLines(random, 10 + 12 * round))), true);
            QCOMPARE(picture.scene.warning, "");
            QCOMPARE(faultOf(picture), QString());
            layout::Folding folding = openFolding(picture.hierarchy);
            for (layout::Fold& fold : folding)
                fold = random() % 3 ? std::min(fold, layout::Fold::Open) : layout::Fold::Closed;
            picture.draw(folding);
            QCOMPARE(faultOf(picture), QString());
        }
    }

    void slicesAFlatGraphThatIsTooLargeToRead() {
        std::mt19937 random(1);
        std::string lines = "n0 Placeholder\n";
        for (int i = 1; i < 5000; ++i)
            lines +=
                "n" + std::to_string(i) + " Op" + std::to_string(random() % 50) + " n" + std::to_string(i - 1) + "\n";
        const Picture picture(parse(graphText(lines)));
        QCOMPARE(picture.titles().filter("part").size(), 50);
        QCOMPARE(faultOf(picture), QString());
    }

    void followsEdgesThroughCalls() {
        const layout::Graph graph = parse(calling);
        const auto upstream = graph.reach({graph.find("f::slow")}, true);
        QVERIFY(upstream[graph.find("x")] && !upstream[graph.find("unrelated")] && !upstream[graph.find("f::quick")]);
        const auto downstream = graph.reach({graph.find("x")}, false);
        QVERIFY(downstream[graph.find("f::sum")] && downstream[graph.find("Identity")] &&
                !downstream[graph.find("f::b")]);
    }

    void addsTimesUpAndFindsTheCriticalPath() {
        Picture picture(parse(calling));
        const size_t size = picture.graph.nodes.size();
        layout::NodeTimes times{std::vector<double>(size), std::vector<double>(size), std::vector<int64_t>(size)};
        for (const auto& [name, ns] :
             {std::pair{"f::quick", 100}, {"f::slow", 600}, {"f::sum", 50}, {"Identity", 250}}) {
            times.totalNs[picture.graph.find(name)] = ns;
            times.counts[picture.graph.find(name)] = 1;
        }
        const auto path = criticalPath(picture.graph, times);
        QVERIFY(path[picture.graph.find("f::slow")] && path[picture.graph.find("call")] &&
                !path[picture.graph.find("f::quick")]);
        picture.draw(layout::Folding(picture.hierarchy.items.size()));
        const layout::Heat heat = heatOf(picture.scene, picture.hierarchy, times, layout::TimingQuery::Measure::Share);
        QCOMPARE(heat.labels[picture.boxOf(picture.graph.find("call"))], "75.0%");
        QCOMPARE(heat.labels[picture.boxOf(picture.graph.find("x"))], "");
    }

    void diffSeesThroughRenumbering() {
        const layout::Graph before =
            parse(graphText("x Placeholder\ny Placeholder\nk Const 2\nadd AddV2 x k\nold Neg add"));
        const layout::Graph diff = diffGraphs(
            before, parse(graphText("x Placeholder\ny Placeholder\nadd AddV2 y y\nk Const 2\nadd_1 AddV2 x k")));
        QCOMPARE(changed(diff, Change::Added), QStringList{"add"});
        QCOMPARE(changed(diff, Change::Removed), QStringList{"old"});
        QCOMPARE(changed(diff, Change::Changed), QStringList{});
        QCOMPARE(diff.nodes[diff.nodes[diff.find("old")].inputs[0].node].name(), "add_1");
        QCOMPARE(diffSummary(diffGraphs(parse(calling), parse(calling))), "no differences");
    }

    void diffKeepsAChangedPassOutOfItsRepeat() {
        std::string lines = unrolledLines(40);
        lines.replace(lines.find("mul_20/y Const 0.5"), 18, "mul_20/y Const 0.7");
        const Picture picture(diffGraphs(parse(graphText(unrolledLines(40))), parse(graphText(lines))));
        QCOMPARE(picture.graph.nodes[picture.graph.find("mul_20/y")].changes, "value: 0.5 → 0.7");
        QCOMPARE(chipsOf(picture.box("mul_20")).value(0), "0.7");
        QCOMPARE(picture.box("mul_20").change, Change::Changed);
    }

    void namesWhatIsWrongWithAGraph() {
        const auto problems = [](const std::string& text) {
            const Picture picture(parse(text), true);
            return picture.graph.problems;
        };
        using Texts = std::vector<std::string>;
        QCOMPARE(problems(graphText("a Neg gone")), Texts{"a has a dangling input: no node is named gone."});
        QCOMPARE(problems(graphText("a Neg b\nb Neg a")),
                 Texts{"The graph has a cycle: a depends on itself through b."});
        QCOMPARE(problems(graphText("m Merge n\ni Neg m\nn NextIteration i")), Texts{});
        QCOMPARE(problems(graphText("a PartitionedCall @f")), Texts{"a calls f, which is not in the graph's library."});
        QCOMPARE(problems(graphText("a f") + "library { function { signature { name: 'f' }" +
                          graphText("b f", "node_def") + "} }"),
                 Texts{"The call of f at b cannot be opened: the function is recursive."});
    }

    void survivesDamagedFiles() {
        std::mt19937 random(3);
        const std::string whole =
            formats::graphDefBytes(*formats::decodeGraphFile(calling + graphText(unrolledLines(6)), "").graph);
        int drawn = 0;
        for (int round = 0; round < 400; ++round) {
            std::string bytes = whole.substr(0, round % 4 ? whole.size() : random() % whole.size());
            if (!bytes.empty())
                bytes[random() % bytes.size()] = static_cast<char>(random() % 128);
            try {
                const Picture picture(parse(bytes), true);
                QCOMPARE(faultOf(picture), QString());
                ++drawn;
            } catch (const formats::FormatError& error) {
                QVERIFY(std::string_view(error.what()).starts_with("test "));
            }
        }
        QVERIFY(drawn > 50 && drawn < 400);
    }

    void keepsNamesAsText() {
        const Picture picture(parse("node { name: \"<b>&\\\"\\\\N\\001\" op: \"</text>\" }"));
        QXmlStreamReader reader(QByteArray::fromStdString(report::sceneImage(picture.scene, {}).svg));
        QStringList texts;
        while (!reader.atEnd())
            if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text")
                texts << reader.readElementText();
        QVERIFY2(!reader.hasError(), qPrintable(reader.errorString()));
        QVERIFY(texts.contains("</text>") && texts.contains("<b>&\"\\N�"));
        QVERIFY(report::graphDot(picture.graph).find("<b>&amp;\\\"\\\\N") != std::string::npos);
    }

    void spellsConstants() {
        const auto text = [](const std::string& tensor) {
            return layout::constantText(
                parse("node { name: 'c' op: 'Const' attr { key: 'value' value { tensor {" + tensor + "} } } }")
                    .nodes[0],
                5);
        };
        const std::string square = " tensor_shape { dim { size: 2 } dim { size: 2 } }";
        QCOMPARE(text("dtype: DT_INT32 int_val: [1, 2]" + square), "[[1, 2], [2, 2]]");
        QCOMPARE(text("dtype: DT_INT8 tensor_content: \"\\001\\002\\003\\377\"" + square), "[[1, 2], [3, -1]]");
        QCOMPARE(text("dtype: DT_HALF half_val: 15872 tensor_shape { dim { size: 9 } }"),
                 "[1.5, 1.5, 1.5, 1.5, 1.5, …");
        QCOMPARE(text("dtype: DT_FLOAT" + square), "float32 2×2");
    }

    void doesWithoutGraphviz() {
        Picture picture(parse(calling));
        for (const char* program : {"/no/such/program", "/bin/false"}) {
            layout::Placer placer(program);
            picture.scene = buildScene(picture.graph, picture.hierarchy, openFolding(picture.hierarchy), placer);
            QVERIFY(picture.scene.warning.find("less tidy") != std::string::npos);
            QCOMPARE(faultOf(picture), QString());
        }
    }

    void cancelsALayoutThatHangs() {
        const QTemporaryDir folder;
        QFile program(folder.filePath("hang"));
        QVERIFY(program.open(QIODevice::WriteOnly));
        program.write("#!/bin/sh\nexec sleep 600\n");
        program.setPermissions(QFile::ReadOwner | QFile::ExeOwner);
        program.close();
        const Picture picture(parse(calling));
        layout::Placer placer(program.fileName().toStdString());
        std::atomic<bool> stop = false;
        const std::jthread canceller([&] {
            QTest::qSleep(50);
            stop = true;
        });
        QVERIFY_THROWS_EXCEPTION(layout::Interrupted, buildScene(picture.graph, picture.hierarchy,
                                                                 openFolding(picture.hierarchy), placer, {}, stop));
    }
};

QTEST_APPLESS_MAIN(LayoutTest)
#include "layout_test.moc"
