"""Conversations: a turn from question to stored answer, what it remembers, and the transcripts."""
