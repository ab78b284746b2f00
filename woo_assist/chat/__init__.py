"""The two chat services: a chat-completions client and the command interpreter."""
