"""The Approvals page, and the view of one proposal that the chat shares."""
