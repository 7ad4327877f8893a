#include "formats/without_values.h"

#include "formats/format_error.h"
#include "formats/graph_file.h"
#include "graph.pb.h"
#include "hlo.pb.h"

#include <google/protobuf/descriptor.pb.h>

#include <set>

namespace tfscope::formats {
namespace {

namespace pb = google::protobuf;

/// By message, the fields that stay. The numbers and texts of an attribute depend on its name.
bool isFieldKept(const pb::FieldDescriptor& field, bool inFormAttribute) {
    using Names = std::set<std::string_view>;
    static const std::map<std::string_view, Names> kept{
        {"GraphDef", {"node", "library", "versions"}},
        {"VersionDef", {"producer", "min_consumer"}},
        {"FunctionDefLibrary", {"function"}},
        {"FunctionDef", {"signature", "node_def", "ret", "attr", "control_ret", "arg_attr"}},
        {"ArgAttrs", {"attr"}},
        {"OpDef", {"name", "input_arg", "output_arg", "is_stateful", "control_output"}},
        {"ArgDef", {"name", "type", "handle_data", "is_ref"}},
        {"HandleData", {"dtype", "shape"}},
        {"NodeDef", {"name", "op", "input", "device", "attr"}},
        {"AttrValue", {"list", "type", "shape", "tensor", "func"}},
        {"ListValue", {"type", "shape", "tensor", "func"}},
        {"NameAttrList", {"name", "attr"}},
        {"TensorProto", {"dtype", "tensor_shape"}},
        {"TensorShapeProto", {"dim", "unknown_rank"}},
        {"Dim", {"size"}},
        {"HloProto", {"hlo_module", "buffer_assignment"}},
        {"HloModule", {"name", "computations", "id", "entry_computation_id"}},
        {"HloComputation", {"name", "instructions", "id", "root_id"}},
        {"HloInstruction",
         {"name", "opcode", "shape", "metadata", "parameter_number", "fusion_kind", "tuple_index", "dimensions",
          "custom_call_target", "id", "operand_ids", "control_predecessor_ids", "called_computation_ids",
          "comparison_direction"}},
        {"HloShape", {"element_type", "dimensions", "tuple_shapes", "is_dynamic_dimension"}},
        {"HloOpMetadata", {"op_type", "op_name"}},
        {"HloBuffers", {"logical_buffers", "buffer_allocations", "heaps"}},
        {"Buffer", {"id", "size", "defined_at"}},
        {"Location", {"instruction_id"}},
        {"Allocation", {"size", "is_thread_local", "is_entry_computation_parameter", "maybe_live_out", "is_constant"}},
        {"Heap", {"events"}},
        {"Event", {"kind", "buffer", "shared_with"}},
    };
    const pb::Descriptor& owner = *field.containing_type();
    if (owner.options().map_entry() || (inFormAttribute && Names{"s", "i", "b"}.contains(field.name())))
        return true;
    const auto fields = kept.find(owner.name());
    return fields != kept.end() && fields->second.contains(field.name());
}

bool isFormAttribute(std::string_view name) {
    static const std::set<std::string_view> names{"N",
                                                  "_XlaMustCompile",
                                                  "adj_x",
                                                  "adj_y",
                                                  "axis",
                                                  "batch_dims",
                                                  "begin_mask",
                                                  "data_format",
                                                  "dilations",
                                                  "ellipsis_mask",
                                                  "end_mask",
                                                  "equation",
                                                  "fused_ops",
                                                  "index",
                                                  "is_training",
                                                  "keep_dims",
                                                  "ksize",
                                                  "new_axis_mask",
                                                  "num",
                                                  "num_split",
                                                  "padding",
                                                  "shrink_axis_mask",
                                                  "squeeze_dims",
                                                  "strides",
                                                  "transpose_a",
                                                  "transpose_b"};
    return names.contains(name);
}

void clearUnlisted(pb::Message& message, bool inFormAttribute) {
    const pb::Reflection& reflection = *message.GetReflection();
    std::vector<const pb::FieldDescriptor*> fields;
    reflection.ListFields(message, &fields);
    reflection.MutableUnknownFields(&message)->Clear();
    if (const pb::Descriptor& type = *message.GetDescriptor(); type.name() == "AttrEntry")
        inFormAttribute = isFormAttribute(reflection.GetString(message, type.map_key()));
    for (const pb::FieldDescriptor* field : fields) {
        if (!isFieldKept(*field, inFormAttribute)) {
            reflection.ClearField(&message, field);
        } else if (field->message_type() && !field->is_repeated()) {
            clearUnlisted(*reflection.MutableMessage(&message, field), inFormAttribute);
        } else if (field->message_type()) {
            for (int index = reflection.FieldSize(message, field) - 1; index >= 0; --index) {
                pb::Message& item = *reflection.MutableRepeatedMessage(&message, field, index);
                clearUnlisted(item, inFormAttribute);
                const pb::Descriptor& type = *item.GetDescriptor();
                if (type.name() == "AttrEntry" &&
                    !item.GetReflection()->GetMessage(item, type.map_value()).ByteSizeLong()) {
                    reflection.SwapElements(&message, field, index, reflection.FieldSize(message, field) - 1);
                    reflection.RemoveLast(&message, field);
                }
            }
        }
    }
}

} // namespace

std::string graphWithoutValues(std::string_view graphDef) {
    proto::GraphDef graph = *parseGraphDef(graphDef);
    clearUnlisted(graph, false);
    return graphDefBytes(graph);
}

std::string programWithoutValues(std::string_view hlo) {
    proto::HloProto program;
    if (!program.ParseFromArray(hlo.data(), static_cast<int>(hlo.size())))
        throw FormatError("A recorded XLA program is damaged. Record the script again.");
    clearUnlisted(program, false);
    return program.SerializeAsString();
}

} // namespace tfscope::formats
