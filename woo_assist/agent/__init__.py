"""The agent loop. It knows nothing of models, stores or approvals beyond its four protocols."""
