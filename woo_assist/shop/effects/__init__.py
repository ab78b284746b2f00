"""What a write will do beyond the fields that it sets. Each effect is a type, and its sentence stands with it."""
