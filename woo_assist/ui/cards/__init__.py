"""Cards: a record at a glance, with forms for the everyday changes."""
