"""Benchmarks of imgquant against its peers. See docs/benchmarks.md."""
