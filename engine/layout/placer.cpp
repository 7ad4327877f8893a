#include "layout/placer.h"

#include "support/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace tfscope::layout {
namespace {

constexpr size_t bandSize = 240;
constexpr size_t maxAnswers = 20000;
constexpr int pollMs = 10;
constexpr int patienceMs = 10000;
constexpr int maxFailures = 3;
constexpr double vertexGap = 20;

std::vector<double> sideBySide(const Layers& band) {
    std::unordered_map<int, double> used;
    std::vector<double> xs;
    for (const auto& vertex : band.vertices) {
        xs.push_back(used[vertex.rank] + vertex.width / 2);
        used[vertex.rank] += vertex.width + vertexGap;
    }
    for (size_t i = 0; i < xs.size(); ++i)
        xs[i] -= (used[band.vertices[i].rank] - vertexGap) / 2;
    return xs;
}

struct Ranks {
    std::vector<std::vector<int>> vertices;
    std::vector<std::vector<Layers::Edge>> arriving;
};

/// The rank after the band that starts at `first`: where few edges cross, once the band is half full.
size_t endOfBand(const Ranks& ranks, size_t first) {
    size_t best = 0;
    size_t size = 0;
    for (size_t rank = first; rank < ranks.vertices.size(); ++rank) {
        const bool full = size + ranks.vertices[rank].size() > bandSize;
        if (rank > first && (size >= bandSize / 2 || full) &&
            (!best || ranks.arriving[rank].size() <= ranks.arriving[best].size()))
            best = rank;
        if (full && best)
            return best;
        size += ranks.vertices[rank].size();
    }
    return ranks.vertices.size();
}

/// Mirrors and shifts a band so that the edges that arrive from the band above are as upright as they can be.
void alignBand(const std::vector<int>& members, const std::vector<Layers::Edge>& arriving, std::vector<double>& xs) {
    if (arriving.empty())
        return;
    const auto fit = [&](double sign) {
        std::vector<double> offsets;
        offsets.reserve(arriving.size());
        for (const auto& edge : arriving)
            offsets.push_back(xs[edge.tail] - sign * xs[edge.head]);
        std::ranges::sort(offsets);
        const double shift = offsets[offsets.size() / 2];
        double slant = 0;
        for (const double offset : offsets)
            slant += std::abs(offset - shift);
        return std::pair{slant, shift};
    };
    const double sign = fit(-1).first < fit(1).first ? -1 : 1;
    const double shift = fit(sign).second;
    for (const int vertex : members)
        xs[vertex] = sign * xs[vertex] + shift;
}

} // namespace

Placer::Placer(std::string program)
    : m_program(program.empty() ? support::installedPath("lib/tfscope/native/tfscope-dot") : std::move(program)) {}

Placer::~Placer() {
    end();
}

std::string Placer::takeFailure() {
    m_failures = 0;
    return std::exchange(m_failure, {});
}

std::vector<double> Placer::place(const Layers& layers, const std::atomic<bool>& stop) {
    Ranks ranks;
    for (size_t i = 0; i < layers.vertices.size(); ++i) {
        const size_t rank = layers.vertices[i].rank;
        ranks.vertices.resize(std::max(ranks.vertices.size(), rank + 1));
        ranks.vertices[rank].push_back(static_cast<int>(i));
    }
    ranks.arriving.resize(ranks.vertices.size());
    for (const auto& edge : layers.edges)
        ranks.arriving[layers.vertices[edge.head].rank].push_back(edge);

    std::vector<double> xs(layers.vertices.size());
    std::vector<int> local(xs.size());
    for (size_t first = 0, last = 0; first < ranks.vertices.size(); first = last) {
        last = endOfBand(ranks, first);
        Layers band;
        std::vector<int> members;
        for (size_t rank = first; rank < last; ++rank) {
            for (const int vertex : ranks.vertices[rank]) {
                local[vertex] = static_cast<int>(members.size());
                members.push_back(vertex);
                band.vertices.push_back({static_cast<int>(rank - first), layers.vertices[vertex].width});
            }
            if (rank > first)
                for (const auto& edge : ranks.arriving[rank])
                    band.edges.push_back({local[edge.tail], local[edge.head], edge.weight});
        }
        const bool chain = members.size() == last - first;
        const std::vector<double> placed = chain ? std::vector<double>(members.size()) : placeBand(band, stop);
        for (size_t i = 0; i < members.size(); ++i)
            xs[members[i]] = placed[i];
        alignBand(members, ranks.arriving[first], xs);
    }
    return xs;
}

std::vector<double> Placer::placeBand(const Layers& band, const std::atomic<bool>& stop) {
    std::string problem = fmt::format("{} {}", band.vertices.size(), band.edges.size());
    for (const auto& vertex : band.vertices)
        fmt::format_to(std::back_inserter(problem), " {} {}", vertex.rank, std::lround(vertex.width));
    for (const auto& edge : band.edges)
        fmt::format_to(std::back_inserter(problem), " {} {} {}", edge.tail, edge.head, edge.weight);
    problem += '\n';
    if (const auto known = m_answers.find(problem); known != m_answers.end())
        return known->second;
    if (m_failures >= maxFailures)
        return sideBySide(band);

    const std::string answer = ask(problem, stop);
    std::vector<double> xs;
    char* next = nullptr;
    for (const char* at = answer.c_str();; at = next) {
        const long x = std::strtol(at, &next, 10);
        if (next == at)
            break;
        xs.push_back(static_cast<double>(x));
    }
    if (xs.size() != band.vertices.size()) {
        end();
        ++m_failures;
        if (m_failure.empty())
            m_failure = "Graphviz failed on a part of this graph, so that part is less tidy.";
        return sideBySide(band);
    }
    if (m_answers.size() >= maxAnswers)
        m_answers.clear();
    return m_answers[problem] = xs;
}

std::string Placer::ask(const std::string& problem, const std::atomic<bool>& stop) {
    if (m_process < 0 && !start())
        return {};
    std::string answer;
    size_t sent = 0;
    for (int waited = 0; !answer.ends_with('\n');) {
        if (stop) {
            end();
            throw Interrupted();
        }
        const bool sending = sent < problem.size();
        pollfd event{m_socket, static_cast<short>(sending ? POLLOUT : POLLIN), 0};
        if (poll(&event, 1, pollMs) <= 0) {
            if ((waited += pollMs) > patienceMs)
                return {};
            continue;
        }
        char buffer[4096];
        const ssize_t size = sending
                                 ? send(m_socket, &problem[sent], problem.size() - sent, MSG_NOSIGNAL | MSG_DONTWAIT)
                                 : recv(m_socket, buffer, sizeof buffer, 0);
        if (size <= 0)
            return {};
        if (sending)
            sent += size;
        else
            answer.append(buffer, size);
    }
    return answer;
}

bool Placer::start() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    char* arguments[] = {m_program.data(), nullptr};
    const int error = posix_spawn(&m_process, m_program.c_str(), &actions, nullptr, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        m_process = -1;
        m_failure =
            fmt::format("Cannot start {} ({}), so the layout is less tidy. Installing tfscope again mends that.",
                        m_program, std::strerror(error));
        return false;
    }
    m_socket = ends[0];
    return true;
}

void Placer::end() {
    if (m_process < 0)
        return;
    close(m_socket);
    kill(m_process, SIGKILL);
    waitpid(m_process, nullptr, 0);
    m_process = -1;
}

} // namespace tfscope::layout
