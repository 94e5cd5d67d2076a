"""Kernels and array builders for text companions."""
