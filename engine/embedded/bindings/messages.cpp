// Read-only protocol buffer messages for Python, so that a GraphDef needs no protobuf package.

#include "pybind_support.h"

#include "graph.pb.h"

#include <google/protobuf/util/message_differencer.h>

namespace tfscope::python {

namespace {

namespace pb = google::protobuf;

/// Shares ownership of the outermost message.
struct MessageView {
    std::shared_ptr<const pb::Message> message;
};

MessageView parseMessage(const std::string& type, const std::string& bytes) {
    const pb::Descriptor* descriptor = proto::GraphDef::descriptor()->file()->FindMessageTypeByName(type);
    std::shared_ptr<pb::Message> message(
        descriptor ? pb::MessageFactory::generated_factory()->GetPrototype(descriptor)->New() : nullptr);
    if (!message || !message->ParseFromString(bytes))
        throw py::value_error("these bytes are not a " + type);
    return {message};
}

const pb::FieldDescriptor& fieldNamed(const MessageView& view, const std::string& name) {
    const pb::FieldDescriptor* field = view.message->GetDescriptor()->FindFieldByName(name);
    if (!field)
        throw py::attribute_error(view.message->GetDescriptor()->name() + " has no field " + name);
    return *field;
}

/// Item `index` of a repeated field, or with -1 the value of a single one.
py::object fieldItem(const MessageView& view, const pb::FieldDescriptor* field, int index) {
    const pb::Message& m = *view.message;
    const pb::Reflection& r = *m.GetReflection();
    const bool single = index < 0;
    switch (field->cpp_type()) {
    case pb::FieldDescriptor::CPPTYPE_INT32:
        return py::int_(single ? r.GetInt32(m, field) : r.GetRepeatedInt32(m, field, index));
    case pb::FieldDescriptor::CPPTYPE_INT64:
        return py::int_(single ? r.GetInt64(m, field) : r.GetRepeatedInt64(m, field, index));
    case pb::FieldDescriptor::CPPTYPE_UINT32:
        return py::int_(single ? r.GetUInt32(m, field) : r.GetRepeatedUInt32(m, field, index));
    case pb::FieldDescriptor::CPPTYPE_UINT64:
        return py::int_(single ? r.GetUInt64(m, field) : r.GetRepeatedUInt64(m, field, index));
    case pb::FieldDescriptor::CPPTYPE_ENUM:
        return py::int_(single ? r.GetEnumValue(m, field) : r.GetRepeatedEnumValue(m, field, index));
    case pb::FieldDescriptor::CPPTYPE_FLOAT:
        return py::float_(single ? r.GetFloat(m, field) : r.GetRepeatedFloat(m, field, index));
    case pb::FieldDescriptor::CPPTYPE_DOUBLE:
        return py::float_(single ? r.GetDouble(m, field) : r.GetRepeatedDouble(m, field, index));
    case pb::FieldDescriptor::CPPTYPE_BOOL:
        return py::bool_(single ? r.GetBool(m, field) : r.GetRepeatedBool(m, field, index));
    case pb::FieldDescriptor::CPPTYPE_STRING: {
        const std::string text = single ? r.GetString(m, field) : r.GetRepeatedString(m, field, index);
        return field->type() == pb::FieldDescriptor::TYPE_BYTES ? py::object(py::bytes(text)) : py::str(text);
    }
    default:
        return py::cast(
            MessageView{{view.message, single ? &r.GetMessage(m, field) : &r.GetRepeatedMessage(m, field, index)}});
    }
}

py::object fieldValue(const MessageView& view, const std::string& name) {
    const pb::FieldDescriptor* field = &fieldNamed(view, name);
    if (!field->is_repeated())
        return fieldItem(view, field, -1);
    py::list items;
    for (int i = 0; i < view.message->GetReflection()->FieldSize(*view.message, field); ++i) {
        const py::object item = fieldItem(view, field, i);
        items.append(field->is_map() ? py::make_tuple(item.attr("key"), item.attr("value")) : item);
    }
    return field->is_map() ? py::object(py::dict(items)) : items;
}

py::object chosenField(const MessageView& view, const std::string& name) {
    const pb::OneofDescriptor* group = view.message->GetDescriptor()->FindOneofByName(name);
    const pb::FieldDescriptor* field =
        group ? view.message->GetReflection()->GetOneofFieldDescriptor(*view.message, group) : nullptr;
    return field ? py::object(py::str(field->name())) : py::none();
}

void addMessages(PyObject* module) {
    py::class_<MessageView>(module, "Message")
        .def(py::init(&parseMessage))
        .def("__getattr__", fieldValue)
        .def("__repr__", [](const MessageView& view) { return view.message->DebugString(); })
        .def(
            "__eq__",
            [](const MessageView& a, const MessageView& b) {
                return a.message->GetDescriptor() == b.message->GetDescriptor() &&
                       pb::util::MessageDifferencer::Equals(*a.message, *b.message);
            },
            py::is_operator())
        .def("SerializeToString", [](const MessageView& view) { return py::bytes(view.message->SerializeAsString()); })
        .def("ByteSize", [](const MessageView& view) { return view.message->ByteSizeLong(); })
        .def("WhichOneof", chosenField)
        .def("HasField", [](const MessageView& view, const std::string& name) {
            const pb::FieldDescriptor& field = fieldNamed(view, name);
            return !field.is_repeated() && view.message->GetReflection()->HasField(*view.message, &field);
        });
}

const BindingGroup kMessages(addMessages);

} // namespace

} // namespace tfscope::python
