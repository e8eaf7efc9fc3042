"""Sharing results: merging boards, adding to them, checking them and exploring their errors."""

from sedboard.publishing.api import leaderboard

__all__ = ["leaderboard"]
