"""Loop files to start from. Each works in the page's editor, and with `chalklm train --loop`."""
