"""A reader for each format but plain text. The page fetches this folder when it first needs one."""
