"""Plain HTTP: the routes beside the pages, signing in, and the gate that every request passes."""
