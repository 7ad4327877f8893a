"""The process that runs a script under tfscope, as docs/contributors/protocol.md describes. It needs no package."""
