"""Records the processes that a script starts. docs/processes.md has the method."""
