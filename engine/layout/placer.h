#pragma once

#include <atomic>
#include <exception>
#include <string>
#include <unordered_map>
#include <vector>

namespace tfscope::layout {

struct Interrupted : std::exception {
    const char* what() const noexcept override { return "The layout was cancelled."; }
};

/// A graph whose every edge goes from one rank to the next. Ranks count from 0, and an edge joins each to the next.
struct Layers {
    struct Vertex {
        int rank = 0;
        double width = 0;
    };
    struct Edge {
        int tail = 0;
        int head = 0;
        int weight = 1;
    };
    std::vector<Vertex> vertices;
    std::vector<Edge> edges;
};

/// Orders and spaces the vertices of each rank with Graphviz's dot, and remembers the answers.
///
/// Graphviz is not thread-safe, can abort, and slows down badly with size. So it runs in a child process, which is
/// killed on cancellation, and gets bands of a few hundred vertices. One thread at a time may use a Placer.
class Placer {
public:
    /// `program` defaults to the installed tfscope-dot.
    explicit Placer(std::string program = {});
    ~Placer();
    Placer(const Placer&) = delete;
    Placer& operator=(const Placer&) = delete;

    /// The x of each vertex's centre. Throws Interrupted.
    std::vector<double> place(const Layers& layers, const std::atomic<bool>& stop);

    /// Why some vertices were merely put side by side since the last call, or empty.
    std::string takeFailure();

private:
    std::vector<double> placeBand(const Layers& band, const std::atomic<bool>& stop);
    std::string ask(const std::string& problem, const std::atomic<bool>& stop);
    bool start();
    void end();

    std::string m_program;
    std::string m_failure;
    int m_failures = 0;
    int m_process = -1;
    int m_socket = -1;
    std::unordered_map<std::string, std::vector<double>> m_answers;
};

} // namespace tfscope::layout
