"""Tells which rule of tracing an exception broke, from its class, its frames and the values in them.

No rule is ever read from a message. A backend marks the exceptions that it raises itself, in two attributes:

_tfscope_rule  (rule, subject), where the subject is the tensor or the name at fault. An empty rule means that an op
               refused its inputs, as it would eagerly.
_tfscope_node  Of an error in a running graph: (op type, whether XLA was to compile it and has no kernel for it, the
               user's places that made the node, the op's own message), or a function that gives them or None.

What Python itself refuses, and what lies in the user's source, is worked out here, for both backends.
"""
