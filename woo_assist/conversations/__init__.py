"""Conversations: transcripts, the background turn runner and summaries."""
