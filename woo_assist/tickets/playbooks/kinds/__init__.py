"""One playbook for each kind of request: a pure function from the request and its case to a `Handling`."""
