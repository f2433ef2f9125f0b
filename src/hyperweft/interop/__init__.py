"""Conversion to and from the objects of other libraries, none of which is required."""
