"""What WordPress does around every REST route: routing, credentials, validation and paging."""
