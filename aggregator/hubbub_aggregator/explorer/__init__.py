"""Small experiments that run the real mechanisms on synthetic people."""
