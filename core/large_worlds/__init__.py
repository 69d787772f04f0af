"""Worlds that are built on disk, on this machine or on a cluster."""
