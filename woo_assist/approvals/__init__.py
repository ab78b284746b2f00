"""Proposals: their states, the policy that routes them, and applying each one once."""
