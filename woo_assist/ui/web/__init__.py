"""The web server around the pages: its lifespan, its gate, sign-in and the navigation."""
