"""Simplifying rules, and learning them directly."""
