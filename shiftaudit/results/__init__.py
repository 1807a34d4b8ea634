"""Frozen records of what an audit found, and their JSON form."""
