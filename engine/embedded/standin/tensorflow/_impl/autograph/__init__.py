"""AutoGraph: runs a Python function so that control flow on tensors becomes control flow in the graph."""

from .calls import call, call_if_enabled, disabled, listeners

__all__ = ["call", "call_if_enabled", "disabled", "listeners"]
