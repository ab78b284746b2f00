"""Reading one store's records, for tools, cards, tickets and Attention alike."""
