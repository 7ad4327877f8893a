"""Ties the nodes of tf.data's own model of a running pipeline to the stages as they were written.

TensorFlow has rewritten the pipeline by then: it fuses stages, drops idle ones and adds a prefetch.
"""

from __future__ import annotations

import difflib
import itertools
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .stages import Written

VARIATIONS = re.compile(r"_|Dataset|V\d|Parallel|Finite|Forever|Empty|Memory|File(?=Cache)|Impl|From|Legacy")
JOINS = ("Zip", "Concatenate", "DirectedInterleave")
UNSEEN = ("Options", "Restructured", "Variant", "Root")


class Figures:
    def __init__(self) -> None:
        self.self_ns = 0
        self.elements = 0
        self.parallelism = 0
        self.buffered = 0
        self.capacity = 0
        self.fused = False


def measure(written: Written, model: Any) -> dict[int, Figures]:
    """By the id of each stage that is at work."""
    found: dict[int, Figures] = {}
    _align(written, model.nodes, model.output, found)
    return found


def _align(last: Written, nodes: Any, output: int, found: dict[int, Figures]) -> None:
    """Both chains run from the output to a source or a join."""
    chain = [last]
    while len(chain[-1].inputs) == 1:
        chain.append(chain[-1].inputs[0])
    running = [nodes[output]]
    while running[-1].inputs and running[-1].name not in JOINS:
        running.append(nodes[running[-1].inputs[0]])

    ours = _runs((VARIATIONS.sub("", each.kind), each) for each in chain if not each.is_idle)
    theirs = _runs(pair for node in running for pair in _parts(node))
    matcher = difflib.SequenceMatcher(None, [kind for kind, _ in ours], [kind for kind, _ in theirs], autojunk=False)
    for verdict, start, end, their_start, their_end in matcher.get_opcodes():
        stages = [each for _, run in ours[start:end] for each in run]
        if verdict == "equal":
            for (_, run), (_, their_run) in zip(ours[start:end], theirs[their_start:their_end]):
                _assign(run, their_run, nodes, found)
        elif stages and verdict == "replace":
            extra = [node for kind, run in theirs[their_start:their_end] if kind != "Prefetch" for node in run]
            _assign(stages[:1], extra, nodes, found)
    if running[-1].name in JOINS and len(running[-1].inputs) == len(chain[-1].inputs):
        for source, node in zip(chain[-1].inputs, running[-1].inputs):
            _align(source, nodes, node, found)


def _parts(node: Any) -> list[tuple[str, Any]]:
    """`MapAndBatch` is two stages, and its time is the map's."""
    first, _, second = VARIATIONS.sub("", node.name).partition("And")
    return [(second, None), (first, node)] if second else [(first, node)]


def _runs(pairs: Any) -> list[tuple[str, list[Any]]]:
    seen = (pair for pair in pairs if pair[0] not in UNSEEN)
    return [(kind, [each for _, each in run]) for kind, run in itertools.groupby(seen, lambda pair: pair[0])]


def _assign(run: list[Written], their_run: list[Any], nodes: Any, found: dict[int, Figures]) -> None:
    """Like stages that have become fewer cannot be told apart, so the last gets their time."""
    shares = [[node] for node in their_run] if len(run) == len(their_run) else [their_run] + [[None]] * (len(run) - 1)
    for written, share in zip(run, shares):
        figures = found.setdefault(id(written.stage), Figures())
        figures.fused = share == [None]
        for node in filter(None, share):
            inner = [] if node.name in JOINS else node.inputs[1:]
            figures.self_ns += node.processing_time + sum(_time_below(nodes, each) for each in inner)
            counted = nodes[node.inputs[0]] if "And" in node.name and node.inputs else node
            figures.elements = max(figures.elements, counted.num_elements)
            for parameter in node.parameters:
                if parameter.name == "parallelism":
                    figures.parallelism = int(parameter.state_value)
                elif parameter.name == "buffer_size":
                    figures.capacity = int(parameter.state_value)
            figures.buffered += node.buffered_elements


def _time_below(nodes: Any, key: int) -> int:
    """That of a dataset which a stage's function made, as in `interleave`."""
    return nodes[key].processing_time + sum(_time_below(nodes, each) for each in nodes[key].inputs)
