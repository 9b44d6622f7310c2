"""Pulsar beside its peers; scripts/bench runs every bench_*.py in this folder."""

from .comparison import Command, Comparison, benchmark

__all__ = ["Command", "Comparison", "benchmark"]
