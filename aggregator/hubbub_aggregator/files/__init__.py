"""Report files: one envelope a line, each ready to POST."""
