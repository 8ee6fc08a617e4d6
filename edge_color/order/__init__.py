"""Deciding the channel order: sources of evidence, a scheduler, and one policy."""
