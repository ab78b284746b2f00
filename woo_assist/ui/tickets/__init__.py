"""From a pasted message to its reply: parts of the Chat, Search and Settings pages."""
