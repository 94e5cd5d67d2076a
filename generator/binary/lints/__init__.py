"""Warnings about definitions that compile."""
