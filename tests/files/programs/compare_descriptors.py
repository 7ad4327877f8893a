"""Prints each way in which a set of our descriptors differs from TensorFlow's, and then how many fields it saw."""

import sys

from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.descriptor import FieldDescriptor as Field
from tensorflow.compiler.xla.service import hlo_pb2
from tensorflow.core.protobuf import saved_model_pb2, tensor_bundle_pb2, trackable_object_graph_pb2
from tensorflow.tsl.profiler.protobuf import xplane_pb2

# These two are never text, so a type only has to be the same on the wire.
BINARY_ONLY = ("hlo.proto", "xspace.proto")
ON_THE_WIRE = {Field.TYPE_STRING: Field.TYPE_BYTES, Field.TYPE_ENUM: Field.TYPE_INT32}
ROOTS = [
    saved_model_pb2.SavedModel,
    tensor_bundle_pb2.BundleHeaderProto,
    tensor_bundle_pb2.BundleEntryProto,
    trackable_object_graph_pb2.TrackableObjectGraph,
    xplane_pb2.XSpace,
    hlo_pb2.HloProto,
]
seen = set()


def repeats(field):
    return field.is_repeated if hasattr(field, "is_repeated") else field.label == Field.LABEL_REPEATED


def form(field, binary_only):
    if binary_only:
        return ON_THE_WIRE.get(field.type, field.type), repeats(field)
    return field.type, repeats(field), field.name


def compare(ours, theirs):
    if (ours, theirs) in seen:
        return
    seen.add((ours, theirs))
    binary_only = ours.file.name in BINARY_ONLY
    for field in ours.fields:
        other = theirs.fields_by_number.get(field.number)
        if other is None or form(field, binary_only) != form(other, binary_only):
            print(field.full_name, "is", other and form(other, binary_only))
        elif field.message_type:
            compare(field.message_type, other.message_type)
        elif field.enum_type:
            values = {(value.name, value.number) for value in field.enum_type.values}
            for value in other.enum_type.values:
                if (value.name, value.number) not in values:
                    print(field.enum_type.full_name, "lacks", value.name)


def messages_in(messages):
    for message in messages.values():
        yield message
        yield from messages_in(message.nested_types_by_name)


pool = descriptor_pool.DescriptorPool()
with open(sys.argv[1], "rb") as stream:
    files = [
        pool.AddSerializedFile(each.SerializeToString())
        for each in descriptor_pb2.FileDescriptorSet.FromString(stream.read()).file
    ]
for root in ROOTS:
    compare(pool.FindMessageTypeByName("tfscope.proto." + root.DESCRIPTOR.name), root.DESCRIPTOR)
reached = {ours for ours, _ in seen}
for file in files:
    for message in messages_in(file.message_types_by_name):
        if message not in reached:
            print(message.full_name, "was not reached")
print(sum(len(message.fields) for message in reached))
