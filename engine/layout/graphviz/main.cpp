// tfscope-dot: places the vertices of layered graphs with Graphviz. See layout/placer.h for why it is a process.
//
// It reads one problem per line: the counts of vertices and edges, `rank width` for each vertex, and
// `tail head weight` for each edge. It answers with a line that has the x of each vertex's centre.

#include <gvc.h>
#include <gvplugin.h>

#include <cmath>
#include <iostream>
#include <string>
#include <vector>

extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library;

namespace {

constexpr double pointsPerInch = 72;

// Graphviz before version 3 takes char* for strings that it only reads.
char* text(const char* value) {
    return const_cast<char*>(value);
}

Agsym_t* declare(Agraph_t* graph, int kind, const char* name, const char* value) {
    return agattr(graph, kind, text(name), text(value));
}

bool solve(GVC_t* context) {
    size_t vertexCount = 0;
    size_t edgeCount = 0;
    if (!(std::cin >> vertexCount >> edgeCount))
        return false;

    Agraph_t* graph = agopen(text("band"), Agdirected, nullptr);
    declare(graph, AGRAPH, "splines", "none");
    declare(graph, AGRAPH, "nodesep", "0.28");
    declare(graph, AGRAPH, "nslimit", "8");
    declare(graph, AGNODE, "shape", "box");
    declare(graph, AGNODE, "label", "");
    declare(graph, AGNODE, "fixedsize", "true");
    Agsym_t* rankAttribute = declare(graph, AGRAPH, "rank", "");
    Agsym_t* widthAttribute = declare(graph, AGNODE, "width", "1");
    Agsym_t* weightAttribute = declare(graph, AGEDGE, "weight", "1");

    std::vector<Agnode_t*> vertices;
    std::vector<size_t> ranks(vertexCount);
    std::vector<Agraph_t*> rows;
    for (size_t& rank : ranks) {
        double width = 0;
        std::cin >> rank >> width;
        while (rows.size() <= rank) {
            rows.push_back(agsubg(graph, nullptr, 1));
            agxset(rows.back(), rankAttribute, text("same"));
        }
        vertices.push_back(agnode(graph, text(std::to_string(vertices.size()).c_str()), 1));
        agxset(vertices.back(), widthAttribute, text(std::to_string(width / pointsPerInch).c_str()));
        agsubnode(rows[rank], vertices.back(), 1);
    }
    for (size_t i = 0; i < edgeCount; ++i) {
        size_t tail = 0;
        size_t head = 0;
        std::string weight;
        std::cin >> tail >> head >> weight;
        agxset(agedge(graph, vertices.at(tail), vertices.at(head), nullptr, 1), weightAttribute, text(weight.c_str()));
    }

    if (gvLayout(context, graph, "dot") != 0)
        return false;
    for (Agnode_t* vertex : vertices)
        std::cout << std::lround(ND_coord(vertex).x) << ' ';
    std::cout << '\n' << std::flush;
    gvFreeLayout(context, graph);
    agclose(graph);
    return true;
}

} // namespace

int main() {
    std::ios::sync_with_stdio(false);
    const lt_symlist_t plugins[] = {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}, {}};
    GVC_t* context = gvContextPlugins(plugins, 0);
    while (solve(context)) {
    }
    gvFreeContext(context);
}
