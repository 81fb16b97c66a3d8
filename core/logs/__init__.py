"""Log lines that say which request or task they belong to, and hold neither memory content nor secrets."""
