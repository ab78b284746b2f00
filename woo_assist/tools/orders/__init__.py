"""Finding, showing and changing orders."""
