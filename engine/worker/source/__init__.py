"""The one reading of the user's source, by Python's own parser: for following lines, and for the session."""
