"""New tags, made from the words of a query's own title, description and URL."""
