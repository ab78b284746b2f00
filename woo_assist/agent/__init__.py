"""The agent loop and its three seams. It knows nothing of models, stores or approvals beyond them."""
