"""Offline work on clips."""
