"""The private parts of the stand-in package."""
