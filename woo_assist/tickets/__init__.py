"""A ticket's way in and out: finding its order in any store."""
