"""Records the processes that a script starts. docs/contributors/probe.md has the method."""
