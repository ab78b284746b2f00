"""The protocols that a model is asked in: a module for each, which writes its requests and reads its replies."""
