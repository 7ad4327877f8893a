// Datasets that run a traced function on each element.

#include "runtime/exec/runner.h"
#include "runtime/flow/dataset.h"

#include <algorithm>
#include <mutex>
#include <thread>

namespace tfscope::runtime {
namespace {

using NextElement = std::optional<Tensors>;

int64_t orCoreCount(int64_t asked) {
    return asked > 0 ? asked : std::max(1U, std::thread::hardware_concurrency());
}

Cursor mapped(Cursor cursor, const BoundFunction& function) {
    return [cursor = std::move(cursor), function]() -> NextElement {
        NextElement element = cursor();
        return element ? function(std::move(*element)) : element;
    };
}

void mapDataset(KernelContext& k) {
    const DatasetPtr input = datasetOf(k.input(0));
    const BoundFunction function(k, "f", 1, k.inputCount());
    k.set(0, makeDataset(input->cardinality, [=] { return mapped(input->open(), function); }));
}

/// Deals the elements of a cursor to several threads in turn, so that reading those in turn restores the order.
class Dealer {
public:
    Dealer(Cursor cursor, size_t hands) : m_cursor(std::move(cursor)), m_hands(hands) {}

    NextElement next(size_t hand) {
        const std::lock_guard lock(m_mutex);
        while (m_cursor && m_hands[hand].empty()) {
            Card card;
            try {
                card.element = m_cursor();
            } catch (const std::exception&) {
                card.error = std::current_exception();
            }
            if (card.element || card.error)
                m_hands[m_dealt++ % m_hands.size()].push_back(std::move(card));
            else
                m_cursor = nullptr;
        }
        if (m_hands[hand].empty())
            return {};
        Card card = std::move(m_hands[hand].front());
        m_hands[hand].erase(m_hands[hand].begin());
        if (card.error)
            std::rethrow_exception(card.error);
        return std::move(card.element);
    }

private:
    struct Card {
        NextElement element;
        std::exception_ptr error;
    };

    std::mutex m_mutex;
    Cursor m_cursor;
    std::vector<std::vector<Card>> m_hands;
    size_t m_dealt = 0;
};

void parallelMapDataset(KernelContext& k) {
    constexpr int64_t kMostThreads = 64;
    const DatasetPtr input = datasetOf(k.input(0));
    const BoundFunction function(k, "f", 1, k.inputCount() - 1);
    const size_t threads =
        std::min(orCoreCount(scalarInput(k, k.inputCount() - 1, "num_parallel_calls", -1)), kMostThreads);
    k.set(0, makeDataset(input->cardinality, [=] {
              const auto dealer = std::make_shared<Dealer>(input->open(), threads);
              std::vector<Cursor> hands;
              for (size_t hand = 0; hand < threads; ++hand)
                  hands.push_back(readAhead(mapped([dealer, hand] { return dealer->next(hand); }, function), 1));
              return [hands = std::move(hands), turn = size_t{0}]() mutable { return hands[turn++ % hands.size()](); };
          }));
}

template <bool StopAtFirstMiss>
void filterDataset(KernelContext& k) {
    const BoundFunction predicate(k, "predicate", 1, k.inputCount());
    k.set(0, makeDataset(kUnknownCardinality, [predicate, input = datasetOf(k.input(0))] {
              return [predicate, cursor = input->open()]() -> NextElement {
                  for (;;) {
                      NextElement element = cursor();
                      if (!element || predicate.holdsFor(*element))
                          return element;
                      if (StopAtFirstMiss)
                          return {};
                      checkInterrupt();
                  }
              };
          }));
}

void scanDataset(KernelContext& k) {
    const int stateCount = inputLengths(k.op(), k.inputCount(), k.attrs())[1];
    const DatasetPtr input = datasetOf(k.input(0));
    const BoundFunction function(k, "f", 1 + stateCount, k.inputCount());
    k.set(0, makeDataset(input->cardinality, [=, initial = inputRange(k, 1, 1 + stateCount)] {
              return [function, cursor = input->open(), state = initial]() mutable -> NextElement {
                  const NextElement element = cursor();
                  if (!element)
                      return {};
                  const size_t count = state.size();
                  Tensors arguments = state;
                  arguments.append(*element);
                  const Tensors results = function(std::move(arguments));
                  if (results.size() < count)
                      fail("the function of a scan must give the new state first");
                  state = Tensors(std::span<const Tensor>(results).first(count));
                  return Tensors(std::span<const Tensor>(results).subspan(count));
              };
          }));
}

/// Takes `block` elements from each of `cycle` datasets in turn. A dataset that ends gives its place to the next.
void setInterleaved(KernelContext& k, const BoundFunction& function, size_t cycle, int64_t block) {
    k.set(0, makeDataset(kUnknownCardinality, [=, input = datasetOf(k.input(0))] {
              return [=, outer = mapped(input->open(), function), places = std::vector<Cursor>(cycle), turn = size_t{0},
                      taken = int64_t{0}]() mutable -> NextElement {
                  while (outer || std::ranges::any_of(places, [](const Cursor& place) { return place != nullptr; })) {
                      Cursor& place = places[turn];
                      if (!place && outer) {
                          const NextElement made = outer();
                          if (made && made->size() == 1)
                              place = datasetOf((*made)[0])->open();
                          else
                              outer = nullptr;
                      }
                      NextElement element = place ? place() : NextElement();
                      if (!element)
                          place = nullptr;
                      if (!element || ++taken == block) {
                          turn = (turn + 1) % cycle;
                          taken = 0;
                      }
                      if (element)
                          return element;
                  }
                  return {};
              };
          }));
}

void interleaveDataset(KernelContext& k) {
    const int last = k.inputCount() - 2;
    setInterleaved(k, {k, "f", 1, last}, orCoreCount(scalarInput(k, last, "cycle_length", -1)),
                   scalarInput(k, last + 1, "block_length", 1));
}

/// One pass over a Python generator. The first function opens it and gives a ticket, which the other two take.
class GeneratorPass {
public:
    GeneratorPass(const BoundFunction& open, BoundFunction next, BoundFunction close)
        : m_ticket(open({})), m_next(std::move(next)), m_close(std::move(close)) {}
    GeneratorPass(const GeneratorPass&) = delete;
    GeneratorPass& operator=(const GeneratorPass&) = delete;

    ~GeneratorPass() {
        try {
            m_close(m_ticket);
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): nobody is left to tell.
        }
    }

    NextElement next() const {
        try {
            return m_next(m_ticket);
        } catch (const Error& error) {
            if (error.code != ErrorCode::OutOfRange)
                throw;
            return {};
        }
    }

private:
    Tensors m_ticket;
    BoundFunction m_next;
    BoundFunction m_close;
};

void generatorDataset(KernelContext& k) {
    const SmallVector<int, 4> lengths = inputLengths(k.op(), k.inputCount(), k.attrs());
    const int closeStart = lengths[0] + lengths[1];
    const BoundFunction open(k, "init_func", 0, lengths[0]);
    const BoundFunction next(k, "next_func", lengths[0], closeStart);
    const BoundFunction close(k, "finalize_func", closeStart, k.inputCount());
    k.set(0, makeDataset(kUnknownCardinality, [=] {
              return [=, pass = std::shared_ptr<GeneratorPass>()]() mutable {
                  if (!pass)
                      pass = std::make_shared<GeneratorPass>(open, next, close);
                  return pass->next();
              };
          }));
}

OpBuilder defineOverElements(std::string_view name, std::string_view attr, std::string_view moreInputs = {}) {
    return defineDatasetOp(
               fmt::format("{}(input_dataset: variant, other_arguments: list(Targuments){})", name, moreInputs))
        .attr(attr, AttrKind::Function);
}

void defineFunctionDatasets() {
    defineOverElements("MapDataset", "f").kernel(mapDataset);
    defineOverElements("ParallelMapDatasetV2", "f", ", num_parallel_calls: int64").kernel(parallelMapDataset);
    defineOverElements("FilterDataset", "predicate").kernel(filterDataset<false>);
    defineOverElements("TakeWhileDataset", "predicate").kernel(filterDataset<true>);
    defineOverElements("FlatMapDataset", "f").kernel([](KernelContext& k) {
        setInterleaved(k, {k, "f", 1, k.inputCount()}, 1, 1);
    });
    defineOverElements("InterleaveDataset", "f", ", cycle_length: int64, block_length: int64")
        .kernel(interleaveDataset);
    defineDatasetOp(
        "ScanDataset(input_dataset: variant, initial_state: list(Tstate), other_arguments: list(Targuments))")
        .attr("f", AttrKind::Function)
        .kernel(scanDataset);
    defineDatasetOp("GeneratorDataset(init_func_other_args: list(Tinit_func_args), "
                    "next_func_other_args: list(Tnext_func_args), finalize_func_other_args: list(Tfinalize_func_args))")
        .attr("init_func", AttrKind::Function)
        .attr("next_func", AttrKind::Function)
        .attr("finalize_func", AttrKind::Function)
        .kernel(generatorDataset);
}

const OpGroup kFunctionDatasets(defineFunctionDatasets);

} // namespace
} // namespace tfscope::runtime
