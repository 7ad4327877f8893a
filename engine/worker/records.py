"""The fixed-size records of the protocol, laid out as in engine/protocol/records.h."""

from __future__ import annotations

import struct

EVENT, CALLS, OPS, PHASES = 1, 2, 3, 4

MISS, FAILED, NESTED, EAGER, OPS_TIMED, DIRECT, SKIPPED, REPLAY, COMPILED, LAUNCHED = (1 << bit for bit in range(10))

IMPORT, OPTIMIZE, COMPILE, INPUT_WAIT, SAMPLED, CALLBACK, DEVICE_WAIT = range(1, 8)

# Each begins with the frame's size and type.
EVENT_HEAD = struct.Struct("<III")
# id, start_ns, execute_ns, end_ns, elements, object, trace, key, site, track, flags
CALL = struct.Struct("<IIQqqqQIIIIII")
# call, start_ns, end_ns, launch_ns, bytes, name, track
OP = struct.Struct("<IIQqqqQII")
# call, start_ns, end_ns, kind, track, site, trace
PHASE = struct.Struct("<IIQqqIIII")

CALL_SIZE, OP_SIZE, PHASE_SIZE = CALL.size - 8, OP.size - 8, PHASE.size - 8
