"""What the server keeps: rows in a database, and files under the hash of their content."""
