"""Kernels and array builders for binary companions."""
