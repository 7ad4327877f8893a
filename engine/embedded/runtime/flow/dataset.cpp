// What all datasets share, and the ops that consume one.

#include "runtime/flow/dataset.h"

#include "runtime/autodiff/gradient.h"
#include "runtime/core/environment.h"
#include "runtime/exec/runner.h"

#include <mutex>

namespace tfscope::runtime {

Tensor makeDataset(int64_t cardinality, std::function<Cursor()> open) {
    auto dataset = std::make_shared<Dataset>();
    dataset->cardinality = cardinality;
    dataset->open = std::move(open);
    return Tensor::ofPayload(DType::Variant, std::move(dataset));
}

DatasetPtr datasetOf(const Tensor& handle) {
    const Dataset& dataset = handle.payload<Dataset>();
    return {*handle.data<PayloadPtr>(), &dataset};
}

Tensor datasetOfElements(std::vector<Tensors> elements) {
    const auto all = std::make_shared<const std::vector<Tensors>>(std::move(elements));
    return makeDataset(std::ssize(*all), [all] {
        return [all, next = size_t{0}]() mutable {
            return next < all->size() ? std::optional((*all)[next++]) : std::nullopt;
        };
    });
}

BoundFunction::BoundFunction(const KernelContext& context, std::string_view attr, int first, int last)
    : m_function(context.attr(attr).function()), m_captures(inputRange(context, first, last)) {}

Tensors BoundFunction::operator()(Tensors arguments) const {
    arguments.append(m_captures);
    const std::vector<Output>& inputs = m_function->inputs();
    if (arguments.size() != inputs.size())
        fail("{} takes {} tensors, and was given {}", m_function->name(), inputs.size(), arguments.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
        const ValueType& type = inputs[i].type();
        if (arguments[i].dtype() != type.dtype || !type.shape.isCompatibleWith(arguments[i].shape()))
            fail("{} was traced for {} {}, and was given {} {}", m_function->name(), type.dtype, type.shape,
                 arguments[i].dtype(), arguments[i].shape());
    }
    Tensors results(m_function->outputs().size());
    Runner(*m_function).run(arguments, results);
    return results;
}

bool BoundFunction::holdsFor(const Tensors& element) const {
    const Tensors verdict = (*this)(element);
    if (verdict.size() != 1 || verdict[0].dtype() != DType::Bool || verdict[0].size() != 1)
        fail("a predicate must give one bool");
    return *verdict[0].data<bool>();
}

OpBuilder defineDatasetOp(std::string_view nameAndInputs) {
    return defineOp(intern(fmt::format("{} -> (handle: variant)", nameAndInputs)))
        .attr("output_types", std::vector<DType>())
        .attr("output_shapes", std::vector<Shape>())
        .effect(Effect::Random)
        .shape([](ShapeContext& c) { c.set(0, {}); })
        .noGradient();
}

Tensors inputRange(const KernelContext& context, int first, int last) {
    Tensors inputs;
    for (int i = first; i < last; ++i)
        inputs.push_back(context.input(i));
    return inputs;
}

int64_t scalarInput(const KernelContext& context, int index, std::string_view what, int64_t minimum) {
    const Tensor& input = context.input(index);
    if (input.rank() != 0)
        fail("{} must be a scalar, but has shape {}", what, input.shape());
    if (input.integerAt() < minimum)
        fail("{} must be at least {}, but is {}", what, minimum, input.integerAt());
    return input.integerAt();
}

namespace {

class DatasetIterator : public Payload {
public:
    void restart(Cursor cursor) {
        const auto lock = acquire();
        m_cursor = std::move(cursor);
    }

    std::optional<Tensors> next() {
        const auto lock = acquire();
        std::optional<Tensors> element = m_cursor ? m_cursor() : std::nullopt;
        if (!element)
            m_cursor = nullptr;
        return element;
    }

private:
    /// Whoever has the lock may be waiting for the GIL.
    std::unique_lock<std::mutex> acquire() {
        std::unique_lock lock(m_mutex, std::try_to_lock);
        if (!lock) {
            const LongRun waiting;
            lock.lock();
        }
        return lock;
    }

    std::mutex m_mutex;
    Cursor m_cursor;
};

struct OptionalElement : Payload {
    explicit OptionalElement(std::optional<Tensors> element) : element(std::move(element)) {}

    // TensorFlow's gradient of a branch keeps its intermediate values in optionals, so gradients pass through them.
    PayloadPtr plus(const Payload& other) const override {
        const auto* addend = dynamic_cast<const OptionalElement*>(&other);
        if (!addend || !addend->element)
            return std::make_shared<OptionalElement>(element);
        auto sum = std::make_shared<OptionalElement>(addend->element);
        for (size_t i = 0; element && i < std::min(element->size(), sum->element->size()); ++i)
            (*sum->element)[i] = runOp(opNamed("AddN"), Tensors{(*element)[i], (*sum->element)[i]})[0];
        return sum;
    }

    PayloadPtr zerosLike() const override {
        auto zeros = std::make_shared<OptionalElement>(element);
        for (size_t i = 0; element && i < element->size(); ++i)
            (*zeros->element)[i] = runOp(opNamed("ZerosLike"), Tensors{(*element)[i]})[0];
        return zeros;
    }

    std::optional<Tensors> element;
};

void setOptional(KernelContext& k, std::optional<Tensors> element) {
    k.set(0, Tensor::ofPayload(DType::Variant, std::make_shared<OptionalElement>(std::move(element))));
}

void setComponents(KernelContext& k, Tensors element) {
    const std::vector<Shape>& shapes = k.attr("output_shapes").shapes();
    if (static_cast<int>(element.size()) != k.outputCount() || shapes.size() != element.size())
        fail("an element has {} components, and not {}", element.size(), k.outputCount());
    for (int i = 0; i < k.outputCount(); ++i) {
        if (element[i].dtype() != k.outputType(i) || !shapes[i].isCompatibleWith(element[i].shape()))
            fail("component {} of an element is {} {}, and not {} {}", i, element[i].dtype(), element[i].shape(),
                 k.outputType(i), shapes[i]);
        k.set(i, std::move(element[i]));
    }
}

OpBuilder defineElementOp(std::string_view nameAndInputs) {
    return defineOp(intern(fmt::format("{} -> (components: list(output_types))", nameAndInputs)))
        .attr("output_shapes", AttrKind::Shapes)
        .effect(Effect::Writes)
        .shape([](ShapeContext& c) {
            const std::vector<Shape>& shapes = c.attr("output_shapes").shapes();
            for (int i = 0; i < c.outputCount() && i < std::ssize(shapes); ++i)
                c.set(i, shapes[i]);
        });
}

OpBuilder defineScalarOp(std::string_view signature) {
    return defineOp(signature).shape([](ShapeContext& c) { c.set(0, {}); });
}

void defineDatasetConsumers() {
    defineScalarOp("AnonymousIteratorV3() -> (handle: resource)")
        .attr("output_types", AttrKind::Types)
        .attr("output_shapes", AttrKind::Shapes)
        .effect(Effect::Random)
        .kernel([](KernelContext& k) {
            k.set(0, Tensor::ofPayload(DType::Resource, std::make_shared<DatasetIterator>()));
        });
    defineOp("MakeIterator(dataset: variant, iterator: resource) -> ()")
        .effect(Effect::Writes)
        .kernel([](KernelContext& k) { k.input(1).payload<DatasetIterator>().restart(datasetOf(k.input(0))->open()); })
        .noGradient();
    defineElementOp("IteratorGetNext(iterator: resource)").noGradient().kernel([](KernelContext& k) {
        std::optional<Tensors> element = k.input(0).payload<DatasetIterator>().next();
        if (!element)
            fail(ErrorCode::OutOfRange, "the iterator has reached the end of its dataset");
        setComponents(k, std::move(*element));
    });
    defineScalarOp("IteratorGetNextAsOptional(iterator: resource) -> (optional: variant)")
        .attr("output_types", AttrKind::Types)
        .attr("output_shapes", AttrKind::Shapes)
        .effect(Effect::Writes)
        .noGradient()
        .kernel([](KernelContext& k) { setOptional(k, k.input(0).payload<DatasetIterator>().next()); });
    defineElementOp("DatasetToSingleElement(dataset: variant)").noGradient().kernel([](KernelContext& k) {
        const Cursor cursor = datasetOf(k.input(0))->open();
        std::optional<Tensors> element = cursor();
        if (!element || cursor())
            fail("the dataset must have exactly one element");
        setComponents(k, std::move(*element));
    });
    defineElementOp("ReduceDataset(input_dataset: variant, initial_state: list(Tstate), "
                    "other_arguments: list(Targuments))")
        .attr("f", AttrKind::Function)
        .noGradient()
        .kernel([](KernelContext& k) {
            const int firstCapture = std::min(1 + k.outputCount(), k.inputCount());
            const BoundFunction reduce(k, "f", firstCapture, k.inputCount());
            const Cursor cursor = datasetOf(k.input(0))->open();
            Tensors state = inputRange(k, 1, firstCapture);
            while (const std::optional<Tensors> element = cursor()) {
                state.append(*element);
                state = reduce(std::move(state));
                checkInterrupt();
            }
            setComponents(k, std::move(state));
        });
    defineScalarOp("DatasetCardinality(input_dataset: variant) -> (cardinality: int64)").kernel([](KernelContext& k) {
        k.set(0, Tensor::scalar(datasetOf(k.input(0))->cardinality));
    });

    defineScalarOp("OptionalNone() -> (optional: variant)").kernel([](KernelContext& k) {
        setOptional(k, std::nullopt);
    });
    defineScalarOp("OptionalFromValue(components: list(Toutput_types)) -> (optional: variant)")
        .kernel([](KernelContext& k) { setOptional(k, inputRange(k, 0, k.inputCount())); })
        .gradient([](GradientContext& g) {
            std::vector<DType> types;
            std::vector<Shape> shapes;
            for (int i = 0; i < g.inputCount(); ++i) {
                types.push_back(g.input(i).dtype());
                shapes.push_back(g.input(i).shape());
            }
            const Values parts = applyAll("OptionalGetValue", Values{g.upstream()},
                                          {{"output_types", types}, {"output_shapes", shapes}});
            for (int i = 0; i < g.inputCount(); ++i)
                g.set(i, parts[i]);
        });
    defineScalarOp("OptionalHasValue(optional: variant) -> (has_value: bool)").kernel([](KernelContext& k) {
        k.set(0, Tensor::scalar(k.input(0).payload<OptionalElement>().element.has_value()));
    });
    defineElementOp("OptionalGetValue(optional: variant)")
        .effect(Effect::None)
        .kernel([](KernelContext& k) {
            const std::optional<Tensors>& element = k.input(0).payload<OptionalElement>().element;
            if (!element)
                fail("the optional has no value");
            setComponents(k, *element);
        })
        .gradient([](GradientContext& g) {
            Values parts;
            for (int i = 0; i < g.outputCount(); ++i)
                parts.push_back(g.upstream(i));
            g.set(0, applyAll("OptionalFromValue", parts)[0]);
        });
}

const OpGroup kDatasetConsumers(defineDatasetConsumers);

} // namespace
} // namespace tfscope::runtime
