// Which tensors the first eager ops took and gave, for tfscope_worker/history.py.

#include "pybind_support.h"
#include "recording.h"

#include <algorithm>

namespace tfscope::python {

namespace {

constexpr uint64_t kKeptOpsPerLine = 256;
constexpr size_t kMostKeptOps = 50'000;

struct KeptOp {
    const runtime::OpDef* op;
    uint32_t site;
    bool givesFloats;
    runtime::SmallVector<uint64_t, 2> inputs;
    runtime::SmallVector<uint64_t, 2> outputs;
};

std::vector<KeptOp>& keptOps = *new std::vector<KeptOp>;
int keepingAllOps = 0;

py::list listKeptOps() {
    const auto idsOf = [](const auto& ids) {
        return toPy(listObject(ids, [](uint64_t id) { return integerObject(static_cast<int64_t>(id)); }));
    };
    py::list rows;
    for (const KeptOp& kept : keptOps) {
        const std::string name(kept.op->name);
        rows.append(py::make_tuple(name, kept.site, idsOf(kept.inputs), idsOf(kept.outputs), kept.givesFloats));
    }
    return rows;
}

void addOpHistory(PyObject* object) {
    auto module = py::reinterpret_borrow<py::module_>(object);
    module.def("keep_all_ops", [](int change) { keepingAllOps += change; });
    module.def("count_kept_ops", [] { return keptOps.size(); });
    module.def("kept_ops", listKeptOps);
}

const BindingGroup kOpHistory(addOpHistory);

} // namespace

void keepOp(const UserLine& line, const runtime::OpDef& op, std::span<const Value> inputs,
            std::span<const Value> outputs) {
    if ((keepingAllOps <= 0 && line.count >= kKeptOpsPerLine) || keptOps.size() >= kMostKeptOps)
        return;
    KeptOp& kept = keptOps.emplace_back(KeptOp{&op, line.site, false, {}, {}});
    for (const Value& input : inputs)
        kept.inputs.push_back(input.id());
    for (const Value& output : outputs) {
        kept.outputs.push_back(output.id());
        kept.givesFloats |= runtime::kDifferentiableTypes.contains(output.dtype());
    }
}

} // namespace tfscope::python
