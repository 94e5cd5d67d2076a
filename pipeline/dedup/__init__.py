"""Recognise records that were seen before."""
