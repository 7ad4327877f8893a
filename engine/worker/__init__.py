"""The process that runs a script under tfscope. It uses the standard library only; see docs/protocol.md."""
