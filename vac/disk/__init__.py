"""Paths, the lock, and the atomic write. Nothing here knows of contracts or tasks."""
