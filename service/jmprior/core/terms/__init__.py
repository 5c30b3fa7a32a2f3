"""What the coefficients multiply: terms, their transforms, the columns that they expand into, and their algebra."""
