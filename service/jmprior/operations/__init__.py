"""One plain function per operation, from request to response."""
