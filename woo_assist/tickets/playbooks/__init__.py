"""From what a customer asks for to the changes that answer it, and the paragraphs of the reply."""
