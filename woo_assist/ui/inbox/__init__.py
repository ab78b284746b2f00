"""The Inbox page: the queue, and the workspace of one ticket."""
