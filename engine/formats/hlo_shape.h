#pragma once

#include "graph.pb.h"
#include "hlo.pb.h"

namespace tfscope::formats {

bool isTuple(const proto::HloShape& shape);
/// DT_INVALID where TensorFlow has no such type.
proto::DataType dataTypeOf(const proto::HloShape& shape);
/// As XLA spells it, less the layout: "f32[32,<=10]", or "(s32[], f32[8])".
std::string hloShapeText(const proto::HloShape& shape);

} // namespace tfscope::formats
