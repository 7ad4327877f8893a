"""The parts of the core that most programs never ask for, and so never load."""
